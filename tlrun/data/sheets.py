"""A CSV, TSV or xlsx file as a table of text, whose index is the row number that a spreadsheet shows."""

import csv
import io
import itertools
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
lazy import openpyxl

from tlrun.data import limits
from tlrun.data.columns import matching
from tlrun.data.names import tidy
from tlrun.errors import InputError, listing, suggestion

type Rows = list[list[str]]

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50


def read(path: Path, wanted: Sequence[str], sheet: str | None) -> pd.DataFrame:
    """The names of the wanted columns show where the header is, and what parts the cells."""
    try:
        limits.check(str(path), path.stat().st_size, "bytes", limits.TABLE_BYTES, "Keep only the rows that you need.")
        rows = _workbook(path, wanted, sheet) if path.suffix.lower() in (".xlsx", ".xlsm") else _text(path, wanted)
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV UTF-8, or as xlsx.") from error
    except (OSError, KeyError, csv.Error, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read the table {path}: {getattr(error, 'strerror', None) or error}.") from error
    start = _header(rows, wanted)[1]
    body = {number: row for number, row in enumerate(rows[start + 1 :], start + 2) if any(row)}
    if not body:
        raise InputError(f"{path} has no rows below a header.")
    header = [tidy(name) for name in rows[start]]
    if overlong := [number for number, row in body.items() if any(row[len(header) :])]:
        raise InputError(
            f"{path} has more cells than its header in rows {listing(overlong)}. "
            "Name every column, and put quotes around a cell that holds the separator."
        )
    cells = [(row + [""] * len(header))[: len(header)] for row in body.values()]
    table = pd.DataFrame(cells, index=list(body), dtype=str)
    table = table[[at for at, name in enumerate(header) if name or (table[at] != "").any()]]
    if twice := [name for name in wanted if len(matching(name, header)) > 1]:
        raise InputError(f"{path} has more than one column called {listing(twice)}. Rename all but one.")
    names = [header[at] if header[at] and header[at] not in header[:at] else f"column{at + 1}" for at in table]
    return table.set_axis(names, axis="columns")


def _text(path: Path, wanted: Sequence[str]) -> Rows:
    text = path.read_text(encoding="utf-8-sig")

    def rows(delimiter: str) -> Iterator[list[str]]:
        return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)

    def fit(delimiter: str) -> tuple[int, ...]:
        return _header(list(itertools.islice(rows(delimiter), _HEADER_WITHIN)), wanted)[0]

    found = _tidied(path, rows(delimiter := max(_DELIMITERS, key=fit)))
    if text.count('"') % 2 and len(found) < text.count("\n") and any(delimiter in cell for cell in found[-1]):
        raise InputError(f"{path} has a quote in row {len(found)} that is never closed. Close or remove it.")
    return found


def _workbook(path: Path, wanted: Sequence[str], name: str | None) -> Rows:
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    limits.check(str(path), size, "bytes when unpacked", limits.TABLE_BYTES, "Save the one sheet as CSV UTF-8.")
    book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    titles = [sheet.title for sheet in book.worksheets]
    if name is not None and name not in titles:
        raise InputError(f"{path} has no sheet {name}. {suggestion(name, titles)}")

    def rows(title: str) -> Iterator[list[str]]:
        book[title].reset_dimensions()  # some writers state them wrongly
        return ([_as_shown(cell) for cell in row] for row in book[title].iter_rows())

    fits = {title: _header(list(itertools.islice(rows(title), _HEADER_WITHIN)), wanted)[0] for title in titles}
    whole = [title for title, fit in fits.items() if fit[0] == len(wanted)]
    if name is None and len(whole) > 1:
        raise InputError(f"{path} has several sheets that fit: {listing(whole)}. Pick one with dataset.sheet=NAME.")
    return _tidied(path, rows(name or max(fits, key=fits.__getitem__)))


def _as_shown(cell: Any) -> str:
    if isinstance(cell.value, bool):
        return str(cell.value).upper()
    if isinstance(cell.value, int | float) and cell.value == int(cell.value):
        return str(int(cell.value)).zfill(len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 0)
    return "" if cell.value is None else str(cell.value).removesuffix(" 00:00:00" if cell.is_date else "")


def _tidied(path: Path, rows: Iterable[list[str]]) -> Rows:
    found = [[cell.strip() for cell in row] for row in itertools.islice(rows, limits.ROWS + _HEADER_WITHIN)]
    if sum(map(any, found)) > limits.ROWS + 1:
        raise InputError(f"{path} has more rows than the limit, {limits.ROWS:,}. Keep only the rows that you need.")
    return found


def _header(rows: Rows, wanted: Sequence[str]) -> tuple[tuple[int, int], int]:
    """How well the best row fits, and its place: the first with most of the wanted names, or else the widest."""
    fits = [
        (sum(bool(matching(name, row)) for name in wanted), sum(map(bool, row)) > 1 and len(row))
        for row in rows[:_HEADER_WITHIN]
    ]
    best = max(fits, default=(0, 0))
    return best, fits.index(best) if fits else 0
