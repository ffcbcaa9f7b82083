"""What `tlrun slices` writes: the decisions, the kept slices and a contact sheet. They hold pixels and paths alone."""

import itertools
import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from tlrun import terminal
from tlrun.data.samples import Picture, Samples
from tlrun.selection import lists, sheet
from tlrun.selection.clusters import Decisions
from tlrun.selection.destination import Destination
from tlrun.selection.scans import spans
from tlrun.spreadsheet import write_csv

DECISIONS, SHEET, KEPT = "decisions.csv", "sheet.png", "kept"

_LONGEST_NAME = 60  # in letters, of up to four bytes each


def write(
    to: Destination, samples: Samples, shown: Sequence[Picture], kept: np.ndarray, decisions: Decisions | None
) -> None:
    scans = spans(samples)
    numbers = np.concatenate([np.arange(span.stop - span.start) for span in scans.values()])
    folders = _folders(scans)
    files = {at: f"{KEPT}/{folders[samples.wholes[at]]}/{numbers[at]:04}.png" for at in np.flatnonzero(kept).tolist()}
    to.check([DECISIONS, SHEET, *files.values()])
    with terminal.progress("writing", len(files)) as advance:
        for at, name in files.items():
            with to.file(name) as path:
                shown[at].load().save(path, "PNG", compress_level=1)
            advance(1)
    pictures = [own if is_kept else whole for own, whole, is_kept in zip(shown, samples.pictures, kept, strict=True)]
    with to.file(SHEET) as path:
        sheet.draw(pictures, kept, scans).save(path, "PNG")
    table = pd.DataFrame(
        {lists.SCAN: samples.wholes, lists.SLICE: numbers, lists.KEPT: kept.astype(int)}
        | ({"cluster": decisions.cluster, "distance": decisions.distance.round(4)} if decisions else {})
        | {"file": [files.get(at, "") for at in range(len(samples))]}
    )
    with to.file(DECISIONS) as path:
        write_csv(table, path)
    to.finish()


def _folders(scans: Iterable[str]) -> dict[str, str]:
    """A name of its own for each scan, also on a disk that ignores case."""
    folders: dict[str, str] = {}
    taken: set[str] = set()
    for scan in scans:
        stem = re.sub(r"[^\w\-]+", "_", lists.EXTENSION.sub("", scan)).strip("_")[-_LONGEST_NAME:] or "scan"
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        folders[scan] = next(name for name in names if name.casefold() not in taken)
        taken.add(folders[scan].casefold())
    return folders
