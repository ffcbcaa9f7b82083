"""Check the data and its folds, and estimate time and cache size, without training."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from tlrun.commands import train
from tlrun.config.datasets import Signals
from tlrun.errors import InputError
lazy from tlrun import estimate, plan
lazy from tlrun.data import overview, window_sheet


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("tlrun check", description=__doc__)
    parser.add_argument("settings", nargs="*", metavar="SETTING=VALUE", help="the same as for a run")
    parser.add_argument("-m", "--multirun", action="store_true", help="check every combination of values")
    parser.add_argument("--draw", type=Path, metavar="FILE.png", help="save a sheet of windows, raw beside transformed")
    options = parser.parse_intermixed_args(arguments)
    _, _, checked = train.read([*options.settings, *["-m"] * options.multirun])

    source = plan.DataSource()
    if options.draw:
        config = checked[0].config
        if not isinstance(config.dataset, Signals):
            raise InputError("--draw shows the windows of dataset=signals.")
        window_sheet.draw(source.samples(config), config.dataset.range, options.draw)
        print(f"Sheet: {options.draw}")
    shown: set[int] = set()
    for job in checked:
        if id(samples := source.samples(job.config)) not in shown:
            overview.show_samples(samples)
        if id(split := source.split(job.config)) not in shown:
            overview.show_split(samples, split)
        shown |= {id(samples), id(split)}
    print()
    for job in checked:
        cost = estimate.cost(job, source.samples(job.config), source.split(job.config))
        name = " ".join(f"{key}={job.settings[key]}" for key in ("backbone", "strategy"))
        print(*job.notes, f"{name}: roughly {_duration(cost.seconds)} from an empty cache, which grows by "
              f"{cost.cache_bytes / 1e6:,.1f} MB.", sep="\n")  # fmt: skip
    return 0


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
