"""Run the slice filter alone, without labels, and save the kept slices with a contact sheet."""

import argparse
from collections.abc import Sequence
from pathlib import Path

lazy import numpy as np

from tlrun import terminal
from tlrun.cache import Cache
from tlrun.config import jobs, overrides
from tlrun.config.datasets import Volumes
from tlrun.config.selection import why_ignored
from tlrun.errors import InputError
from tlrun.files import writing_to
from tlrun.selection.destination import Destination
lazy from tlrun.data import volumes
lazy from tlrun.features import FeatureStore
lazy from tlrun.models.compute import settle
lazy from tlrun.selection import exporting, marks, masking
lazy from tlrun.selection.selector import Selector

_USUAL = {"dataset": "volumes", "selection": "rknet"}


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("tlrun slices", description=__doc__)
    parser.add_argument("settings", nargs="*", metavar="SETTING=VALUE", help="dataset.path=SCANS, and selection.*")
    parser.add_argument("--to", type=Path, required=True, metavar="DIR", help="your own files in it are left alone")
    options = parser.parse_intermixed_args(arguments)
    (typed,) = overrides.grid(overrides.parse(options.settings, sweep=False))
    job = jobs.job(_USUAL | typed)
    config, folder = job.config, options.to.expanduser()
    if not isinstance(config.dataset, Volumes):
        raise InputError(f"tlrun slices reads scans, and not dataset={typed['dataset']}. Set dataset=volumes.")
    with writing_to(folder):
        to = Destination(folder)
        to.check([exporting.DECISIONS, exporting.SHEET])

    samples = volumes.read_unlabelled([Path(config.dataset.path).expanduser()], config.dataset, config.cache)
    marked, everything = marks.read(config.selection, samples), np.arange(len(samples))
    marks.check(config.selection, marked, {"all": everything})
    for note in filter(None, [*(why_ignored(key, config.selection) for key in typed), *samples.notes, *marked.notes]):
        terminal.note(note)
    store = FeatureStore(settle(job), Cache() if config.cache else None)
    selected = Selector(config.selection, samples, marked, store, config.seed).fit(everything)
    with writing_to(folder):
        exporting.write(
            to, samples, masking.shown(config.selection, samples.pictures), selected.kept, selected.decisions
        )

    caveat = " (a filter with random weights)" if getattr(config.selection, "weights", None) == "random" else ""
    print(
        f"Kept {selected.kept.sum()} of {len(samples)} slices of {len(set(samples.wholes))} scans, "
        f"and dropped {1 - selected.kept.mean():.0%}{caveat}.\nDecisions: {folder / exporting.DECISIONS}\n"
        f"Slices: {folder / exporting.KEPT}\nContact sheet: {folder / exporting.SHEET}"
    )
    return 0
