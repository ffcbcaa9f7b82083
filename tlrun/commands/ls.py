"""List the data sets, backbones, strategies and settings."""

import argparse
import textwrap
from collections.abc import Sequence

from tlrun.config import catalogue


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("tlrun ls", description=__doc__)
    parser.add_argument("group", nargs="?", choices=catalogue.GROUPS, help="list this group alone")
    only = parser.parse_args(arguments).group
    for group in [only] if only else catalogue.GROUPS:
        print(f"{group}=")
        for name, file in catalogue.options(group).items():
            print(f"  {name:16}{catalogue.description(file)}")
        _print_settings([key for key in catalogue.settings() if key.partition(".")[0] == group])
    if not only:
        print("other settings")
        _print_settings([key for key in catalogue.settings() if key.partition(".")[0] not in catalogue.GROUPS])
    return 0


def _print_settings(keys: list[str]) -> None:
    print(textwrap.fill("  ".join(f"{key}=" for key in keys), 110, initial_indent="  ", subsequent_indent="  "), "\n")
