"""Slices that a person named: in a table, in a column of the data's own table, or on the command line."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from tlrun.data import columns, sheets
from tlrun.data.names import folded
from tlrun.data.samples import Samples
from tlrun.errors import InputError, listing
from tlrun.selection.scans import spans
from tlrun.spreadsheet import as_text

SCAN, SLICE, SLICES, KEPT = "path", "slice", "slices", "kept"

_YES, _NO = {"1", "1.0", "true", "yes", "y", "x"}, {"0", "0.0", "false", "no", "n", ""}
_RANGE = re.compile(r"(\d{1,9})(?:\.0)?(?:-(\d{1,9}))?")
_TYPED = re.compile(r"\s*([^;]+?)#([\d\s,\-]+?)\s*(?:;|$)")
EXTENSION = re.compile(r"\.(nii(\.gz)?|dcm)$")


class Entry(NamedTuple):
    scan: str
    numbers: str
    place: str
    """Where the user can find it."""


def named(samples: Samples, setting: str, value: str, column: str | None = None) -> tuple[np.ndarray, list[str]]:
    """Whether each slice is named, and notes. `value` is a table's path, or like `a.nii.gz#12-15;b.nii.gz#7`."""
    path = Path(value).expanduser()
    if path.is_file():
        entries = _of_table(path, column)
    elif _TYPED.match(value) and not _TYPED.sub("", value).strip():
        entries = [Entry(scan, numbers, setting) for scan, numbers in _TYPED.findall(value)]
    else:
        raise InputError(f"{setting}={value} is neither a file nor a list such as 'a.nii.gz#12-15;b.nii.gz#7'.")
    scans = _matched({entry.scan for entry in entries}, samples.wholes, setting)
    if not scans:
        raise InputError(
            f"{setting}={value} names no slice of these scans, which are called {listing(spans(samples), most=3)}."
        )
    unknown = dict.fromkeys(entry.scan for entry in entries if entry.scan not in scans)
    notes = [f"{setting} names scans that are not used: {listing(unknown, most=3)}."] if unknown else []
    return _marked(samples, (each._replace(scan=scans[each.scan]) for each in entries if each.scan in scans)), notes


def in_own_table(samples: Samples, column: str | None) -> np.ndarray:
    if samples.columns is None or not (column or columns.matching(SLICES, samples.columns)):
        raise InputError(
            f"selection=list needs a list of these scans' slices. Give selection.slices=FILE, a table with the columns "
            f"{SCAN} and {SLICE}, or name the scans in a table whose column {SLICES} has cells such as 12-20."
        )
    cells = columns.column(samples.columns, column or SLICES, "selection.column")
    return _marked(
        samples, (Entry(name, cells.iloc[at.start], f"The column {cells.name}") for name, at in spans(samples).items())
    )


def _of_table(path: Path, column: str | None) -> list[Entry]:
    table = sheets.read(path, [SCAN, SLICE], None)
    scans, numbers = columns.matching(SCAN, table), columns.matching(SLICE, table) or columns.matching(SLICES, table)
    if not (scans and numbers):
        raise InputError(f"{path} needs the columns {SCAN} and {SLICE}, but has: {listing(table, most=40)}.")
    if column or columns.matching(KEPT, table):
        table = table[_answers(path, columns.column(table, column or KEPT, "selection.column"))]
        if blank := table.index[table[numbers[0]] == ""].tolist():
            raise InputError(f"{path} keeps rows {listing(blank)}, which name no slice. Fill in their {numbers[0]}.")
    table = table[table[numbers[0]] != ""]
    if nameless := table.index[table[scans[0]] == ""].tolist():
        raise InputError(f"{path} names no scan in rows {listing(nameless)}. Fill in their {scans[0]}.")
    rows = table[[scans[0], numbers[0]]].itertuples()
    return [Entry(scan, cell, f"Row {row} of {path}") for row, scan, cell in rows]


def _answers(path: Path, cells: pd.Series) -> pd.Series:
    answers = cells.map(folded)
    if len(odd := cells[~answers.isin(_YES | _NO)]):
        raise InputError(f"Row {odd.index[0]} of {path} has {odd.iloc[0]} as its {cells.name}. Write 1 or 0.")
    return answers.isin(_YES)


def _matched(typed: set[str], scans: Iterable[str], setting: str) -> dict[str, str]:
    """The scan of each name that has one: that of just this path, or else one whose path ends as the name does."""
    exact = {spelling: scan for scan in set(scans) for spelling in (as_text(scan), scan)}
    wholes = {_endings(name)[0] for name in typed}
    by_path: dict[str, set[str]] = defaultdict(set)
    by_ending: dict[str, set[str]] = defaultdict(set)
    for scan in set(exact.values()):
        endings = _endings(scan)
        by_path[endings[0]].add(scan)
        # Where a list has both p1 and later/p1, they are two scans, even if the data holds only one of them.
        for ending in () if endings[0] in wholes else endings:
            by_ending[ending].add(scan)

    found = {name: exact[name] for name in typed if name in exact}
    spelled: dict[str, str] = {}
    for name in sorted(typed - found.keys()):
        whole, *shorter = _endings(name)
        within = (by_path[ending] for ending in shorter if ending in by_path and ending not in wholes)
        fitting = by_path.get(whole) or by_ending.get(whole) or next(within, set())
        if len(fitting) > 1:
            raise InputError(f"In {setting}, {name} fits several scans: {listing(sorted(fitting), 3)}. Give its path.")
        for scan in fitting:
            found[name], other = scan, spelled.setdefault(scan, whole)
            if not (other in _endings(name) or whole in _endings(other)):
                raise InputError(f"In {setting}, both {name} and {other} fit the scan {scan}. Leave one out.")
    return found


def _endings(path: str) -> list[str]:
    """The longest first."""
    parts = [part for part in re.split(r"[/\\]", EXTENSION.sub("", folded(path))) if part not in ("", ".")]
    return ["/".join(parts[start:]) for start in range(len(parts))] or [""]


def _marked(samples: Samples, entries: Iterable[Entry]) -> np.ndarray:
    marked, places = np.zeros(len(samples), bool), spans(samples)
    for entry in entries:
        own = marked[places[entry.scan]]
        for first, last in _ranges(entry):
            if last >= len(own):
                raise InputError(
                    f"{entry.place} names slice {last} of {entry.scan}, whose slices are numbered 0 to {len(own) - 1}."
                )
            own[first : last + 1] = True
    return marked


def _ranges(entry: Entry) -> list[tuple[int, int]]:
    joined = re.sub(r"\s*(?:[-\N{EN DASH}\N{EM DASH}]|to)\s*", "-", entry.numbers)
    matches = [_RANGE.fullmatch(part) for part in re.split(r"[\s,;]+", joined) if part]
    ranges = [(int(match[1]), int(match[2] or match[1])) for match in matches if match]
    if len(ranges) < len(matches) or any(first > last for first, last in ranges):
        raise InputError(
            f"{entry.place} gives '{entry.numbers}' as the slices of {entry.scan}. Write numbers and ranges, such as "
            "4, 12-20. A spreadsheet keeps a range from becoming a date if the column is formatted as text."
        )
    return ranges
