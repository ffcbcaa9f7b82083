"""Finds, from the head of a text file, where its numbers start and which columns hold the time and the signal."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tlrun.data.names import folded, tidy
from tlrun.data.traces import TraceError, chosen_channel

MISSING = {"", "na", "n/a", "#n/a", "null", "none"}

_DELIMITERS = ("\t", ";", "|", ",", None)
_TIME = re.compile(r"(?:(?:elapsed|relative)[ _]?)?(?:time(?:stamp)?|t|zeit|temps|tiempo|seconds?|secs?|ms)(?![a-z])")
_SECONDS_IN = {
    r"s|secs?|seconds?": 1.0,
    r"ms|msec|milliseconds?": 1e-3,
    r"[uμ]s|usec|microseconds?": 1e-6,
    r"ns|nanoseconds?": 1e-9,
    r"min|minutes?": 60.0,
}
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")
_GROUPED_DIGITS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Clock:
    column: int
    seconds: float | None
    """In one of its units, where that is known."""
    longest_step: float
    """A longer one is a gap."""


@dataclass(frozen=True)
class Layout:
    preamble: int
    """The number of lines above the first values."""
    delimiter: str | None
    decimal_comma: bool
    width: int
    signal: int
    clock: Clock | None


def find(head: Sequence[str], channel: str | None, decimal: str | None) -> Layout:
    delimiter = _delimiter(head, decimal)
    rows = [cells(line, delimiter) for line in head]
    shapes = [tuple(_is_number(cell) for cell in row) for row in rows]
    if not (counts := Counter(shape for shape in shapes if any(shape))):
        raise TraceError("it starts with no numbers. A recording is UTF-8 text with a value on each line")
    if counts.total() == 1:
        raise TraceError("it has just one line of numbers. Save a value on each line")
    usual = counts.most_common(1)[0][0]
    numeric = np.flatnonzero(usual).tolist()
    preamble = next(at for at, row in enumerate(rows) if len(row) == len(usual) and _holds_values(row, numeric))
    body = [row for row, shape in zip(rows, shapes, strict=True) if shape == usual]
    texts = {column: [row[column] for row in body] for column in numeric}
    decimal_comma = _has_decimal_commas([cell for column in texts.values() for cell in column], delimiter, decimal)
    values = {column: np.array([float(cell.replace(",", ".")) for cell in texts[column]]) for column in numeric}

    names, units = _headings(rows[:preamble], numeric, len(usual))
    time = _time_column(names, values)
    channels = [column for column in numeric if column != time and not (column == 0 and time and _counts(values[0]))]
    if not channels:
        raise TraceError("it has a time column, but no column of values")
    if channel is None and delimiter == "," and len(channels) == len(usual) == 2 and not any(names) and not decimal:
        raise TraceError(
            f"{head[preamble].strip()!r} in line {preamble + 1} may be one number or two. "
            "Set dataset.decimal=comma, or pick a column with dataset.channel=0 or 1"
        )
    signal = channels[chosen_channel([names[column] for column in channels], channel)]
    clock = None if time is None else _clock(time, f"{names[time]} {units[time]}", texts[time], values[time])
    return Layout(preamble, delimiter, decimal_comma, len(usual), signal, clock)


def cells(line: str, delimiter: str | None) -> list[str]:
    line = line.replace("\N{MINUS SIGN}", "-")
    if delimiter is None:
        return [cell.strip('"') for cell in line.split()]
    return [tidy(cell) for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]


def _delimiter(head: Sequence[str], decimal: str | None) -> str | None:
    """The first that parts most lines, and leaves a number in them."""
    lines = [line for line in head if line.strip()]
    for delimiter in _DELIMITERS:
        rows = [cells(line, delimiter) for line in lines]
        parted = sum(len(row) > 1 and any(map(_is_number, row)) for row in rows)
        if parted > len(lines) / 2 and not (delimiter == "," and _commas_are_decimal(lines, rows, decimal)):
            return delimiter
    return None


def _commas_are_decimal(lines: list[str], rows: list[list[str]], decimal: str | None) -> bool:
    numbers = [line.split() for line in lines if all(map(_is_number, line.split()))]
    spaced = sum(len(row) > 1 and not any(cell.endswith(",") for cell in row) for row in numbers) > len(lines) / 2
    return decimal == "comma" or spaced


def _is_number(cell: str) -> bool:
    try:
        float(cell.replace(",", "."))
    except ValueError:
        return False
    return True


def _holds_values(row: list[str], numeric: list[int]) -> bool:
    """Even faulty ones, which must not pass for a header."""
    first = row[numeric[0]]
    return _is_number(first) or first.lower() in MISSING - {""} or bool(_SPREADSHEET_ERROR.fullmatch(first))


def _has_decimal_commas(texts: list[str], delimiter: str | None, decimal: str | None) -> bool:
    marked = [text for text in texts if "," in text]
    if decimal or not marked:
        return decimal == "comma"
    if delimiter != ";" and all(map(_GROUPED_DIGITS.fullmatch, marked)):
        raise TraceError(
            f"the comma in {marked[0]} may mark decimals or thousands. "
            "Set dataset.decimal=comma, or save the numbers without marks for thousands"
        )
    return True


def _headings(preamble: list[list[str]], numeric: list[int], width: int) -> tuple[list[str], list[str]]:
    """The columns' names, and the line below them, which may hold their units."""
    # A comment such as "# gain 20" may have as many words as there are columns.
    remarks = [row for row in preamble if row[:1] == ["#"] and any(map(_is_number, row))]
    uncommented = [[cell.lstrip("# ") for cell in row if cell != "#"] for row in preamble if row not in remarks]
    fitting = [row for row in uncommented if len(row) == width and row[numeric[-1]]]
    timed = [at for at, row in enumerate(fitting) if any(_TIME.match(folded(row[column])) for column in numeric)]
    first = next((at for at in timed if at >= len(fitting) - 2), -1)
    names, units, *_ = [*fitting[first:], [""] * width, [""] * width]
    return names, units


def _time_column(names: list[str], values: dict[int, np.ndarray]) -> int | None:
    """The column that is called so, or else the first of several if it rises evenly."""
    named = [column for column in values if _TIME.match(folded(names[column]))]
    first = min(values)
    steps = np.diff(values[first])
    even = len(steps) > 0 and steps.min() > 0 and steps.max() <= 2.01 * steps.min()
    if len(values) == 1:  # its name may be a title, such as "Time series 4"
        return first if named and even else None
    return named[0] if named else first if even else None


def _counts(values: np.ndarray) -> bool:
    return bool((np.diff(values) == 1).all())


def _clock(column: int, heading: str, texts: list[str], times: np.ndarray) -> Clock:
    steps = np.diff(times[np.isfinite(times)])
    step = float(np.median(steps)) if len(steps) else 0.0
    if not step >= 0 or not steps.any():
        raise TraceError("its time column does not rise. Sort the lines by time")
    words = re.findall(r"[^\W\d_]+", folded(heading))
    named = [seconds for form, seconds in _SECONDS_IN.items() if any(re.fullmatch(form, word) for word in words)]
    # Without a unit, steps of one or more may be milliseconds or a count, and another name may be a ramp's.
    in_seconds = step < 1 and (not words or _TIME.match(folded(heading)))
    seconds = named[0] if named else 1.0 if in_seconds else None
    rounding = 10.0 ** -max(len(re.sub(r"^[^.,]*[.,]?", "", text)) for text in texts)
    return Clock(column, seconds, max(1.5 * step, step + 1.01 * rounding))
