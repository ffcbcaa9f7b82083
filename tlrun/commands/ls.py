"""List the data sets, backbones, strategies, papers and settings."""

import argparse
import textwrap
from collections.abc import Sequence

from tlrun.config import catalogue, papers


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("tlrun ls", description=__doc__)
    groups = {group: catalogue.options(group) for group in catalogue.GROUPS} | {"paper": papers.available()}
    parser.add_argument("group", nargs="?", choices=groups, help="list this group alone")
    only = parser.parse_args(arguments).group
    for group in [only] if only else groups:
        print(f"{group}=")
        for name, file in groups[group].items():
            print(f"  {name:16}{catalogue.description(file)}")
        _print_settings([key for key in [*catalogue.settings(), papers.SAME_DATA] if key.partition(".")[0] == group])
    if not only:
        print("other settings")
        _print_settings([key for key in catalogue.settings() if key.partition(".")[0] not in catalogue.GROUPS])
    return 0


def _print_settings(keys: list[str]) -> None:
    print(textwrap.fill("  ".join(f"{key}=" for key in keys), 110, initial_indent="  ", subsequent_indent="  "), "\n")
