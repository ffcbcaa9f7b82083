"""A recording in a text file. It is parsed in pieces into a temporary file, so its length costs no memory."""

import functools
import itertools
import math
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, TextIO

import numpy as np

from tlrun.data import trace_layout
from tlrun.data.trace_layout import MISSING, Clock, Layout
from tlrun.data.traces import Trace, TraceError, mapping

_HEAD_LINES = 200
_LINES_AT_ONCE = 1 << 16


def read(path: Path, channel: str | None, decimal: str | None) -> Trace:
    with _opened(path) as file:
        layout = trace_layout.find(list(itertools.islice(file, _HEAD_LINES)), channel, decimal)
    parsed = _parsed_values()
    offset, count = parsed.seek(0, os.SEEK_END), 0
    timing = _Timing(layout.clock) if layout.clock else None
    for rows in _pieces(path, layout):
        parsed.write(rows[:, 0].tobytes())
        if timing:
            timing.add(rows[:, 1], count)
        count += len(rows)
    parsed.flush()
    return Trace(
        mapped=mapping(parsed, float, offset, (count,)),
        sweeps=np.diff([0, *(timing.breaks if timing else ()), count]).tolist(),
        rate=timing.rate() if timing else None,
        place=functools.partial(_line_of, path, layout),
    )


@dataclass
class _Timing:
    """A sweep ends where the time jumps ahead or starts again."""

    clock: Clock
    breaks: list[int] = field(default_factory=list)
    last: float | None = None
    steps: int = 0
    duration: float = 0.0

    def add(self, times: np.ndarray, first_point: int) -> None:
        if self.last is not None:
            times, first_point = np.concatenate([[self.last], times]), first_point - 1
        steps = np.diff(times)
        even = (steps >= 0) & (steps <= self.clock.longest_step)
        self.breaks += (first_point + 1 + np.flatnonzero(~even)).tolist()
        self.last, self.steps, self.duration = times[-1], self.steps + even.sum(), self.duration + steps[even].sum()

    def rate(self) -> float | None:
        if not (self.clock.seconds and self.duration):
            return None
        return float(f"{self.steps / self.duration / self.clock.seconds:.5g}")  # as the times are rounded


@functools.cache
def _parsed_values() -> IO[bytes]:
    """One file for all recordings, as a process may hold only so many open."""
    return tempfile.TemporaryFile()


def _opened(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="replace")


def _pieces(path: Path, layout: Layout) -> Iterator[np.ndarray]:
    """Rows of a value and, where there is one, its time."""
    wanted = _wanted(layout)
    fields = np.dtype([(str(column), float if column in wanted else "U1") for column in range(layout.width)])
    with _opened(path) as file:
        batches = itertools.batched(itertools.islice(file, layout.preamble, None), _LINES_AT_ONCE, strict=False)
        for first, lines in zip(itertools.count(layout.preamble + 1, _LINES_AT_ONCE), batches):
            plain = [line.replace(",", ".") for line in lines] if layout.decimal_comma else lines
            if not any(map(str.strip, lines)):
                continue
            try:
                table = np.loadtxt(plain, fields, comments=None, delimiter=layout.delimiter, quotechar='"', ndmin=1)
                yield np.column_stack([table[str(column)] for column in wanted])
            except ValueError:  # line by line is slow, but takes missing values and names the place of a fault
                if rows := [row for number, line in enumerate(lines, first) if (row := _row(line, number, layout))]:
                    yield np.array(rows)


def _wanted(layout: Layout) -> list[int]:
    return [layout.signal, layout.clock.column] if layout.clock else [layout.signal]


def _row(line: str, number: int, layout: Layout) -> list[float] | None:
    """None for a line that is blank or a comment."""
    cells = trace_layout.cells(line, layout.delimiter)
    if not any(cells) or line.startswith("# "):
        return None
    cells += [""] * (layout.width - len(cells))
    texts = [cells[column].replace(",", ".") if layout.decimal_comma else cells[column] for column in _wanted(layout)]
    try:
        row = [math.nan if text.lower() in MISSING else float(text) for text in texts]
    except ValueError:
        raise TraceError(f"line {number} holds {line.strip()[:60]!r} where a number should be") from None
    if any(cells[layout.width :]):
        raise TraceError(f"line {number} has more cells than the lines above it: {line.strip()[:60]!r}")
    return row


def _line_of(path: Path, layout: Layout, point: int) -> str:
    with _opened(path) as file:
        lines = itertools.islice(enumerate(file, 1), layout.preamble, None)
        filled = (number for number, line in lines if line.strip(' \t\n,;|"') and not line.startswith("# "))
        return f"line {next(itertools.islice(filled, point, None))}"
