"""Show the cache's size, or clear it."""

import argparse
from collections.abc import Sequence

from tlrun.cache import Cache


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        "tlrun cache",
        description=f"{__doc__} TLRUN_CACHE moves it; TLRUN_CACHE_GB sets its budget.",
    )
    parser.add_argument("action", nargs="?", choices=["clear"], help="delete what it holds; no result is lost")
    cache = Cache()
    if parser.parse_args(arguments).action == "clear":
        cache.clear()
    print(f"{cache.folder}: {cache.size() / 1e6:,.1f} MB of {cache.budget / 1e6:,.0f} MB")
    return 0
