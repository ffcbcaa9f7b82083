"""Cuts recordings into windows, and drops none in silence."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from tlrun.config.datasets import Signals
from tlrun.data import limits, windows
from tlrun.data.traces import Trace
from tlrun.data.windows import Window
from tlrun.errors import InputError, listing

SKIPPABLE = ("short", "nan")


@dataclass(frozen=True)
class Stretch:
    """A whole recording, or an event in one."""

    file: str
    trace: Trace
    start: int
    stop: int

    def __str__(self) -> str:
        whole = self.stop - self.start == len(self.trace)
        return self.file if whole else f"{self.file} from point {self.start}"


def cut(stretches: Sequence[Stretch], settings: Signals, skip: Collection[str]) -> tuple[list[list[Window]], list[str]]:
    """The windows of each stretch, and notes on what was left out."""
    places = [_places(stretch, settings) for stretch in stretches]
    count = sum(len(starts) for sweeps, _ in places for starts in sweeps)
    limits.check("The data", count, "windows", limits.WINDOWS, "Raise dataset.window or dataset.stride.")
    notes = _short_notes(stretches, [sweeps for sweeps, _ in places], settings.window, "short" in skip)

    slowest = min(stretch.trace.rate or np.inf for stretch in stretches)
    made = [
        [
            Window.of(stretch.trace, start, start + points, _band(stretch.trace, slowest))
            for starts in sweeps
            for start in starts
        ]
        for stretch, (sweeps, points) in zip(stretches, places, strict=True)
    ]
    notes += _missing_value_notes(stretches, made, "nan" in skip)
    flat = [stretch for stretch, own in zip(stretches, made, strict=True) if any(map(_is_flat, own))]
    if flat:
        notes.append(f"These have flat windows, which are used all the same: {listing(flat, most=3)}.")
    return made, notes


def is_finite(window: Window) -> bool:
    return bool(np.isfinite(window.extent).all())


def _places(stretch: Stretch, settings: Signals) -> tuple[list[range], int]:
    """Where the windows start in each sweep, and their length."""
    if settings.window is None:
        sweeps, points = [range(stretch.start, stretch.start + 1)], stretch.stop - stretch.start
    else:
        assert stretch.trace.rate is not None
        points, stride = (round(s * stretch.trace.rate) for s in (settings.window, settings.stride or settings.window))
        if points < 2 or stride < 1:
            raise InputError(
                f"At {stretch.trace.rate:g} Hz, a window of {stretch} has {points} points, and a stride {stride}. "
                "Raise dataset.window and dataset.stride, which are in seconds."
            )
        sweeps = windows.starts(stretch.trace, (stretch.start, stretch.stop), points, stride)
    limits.check(f"A window of {stretch}", points, "points", limits.WINDOW_POINTS, "Set a shorter dataset.window.")
    return sweeps, points


def _band(trace: Trace, slowest: float) -> float:
    return float(f"{slowest / trace.rate:.2g}") if trace.rate else 1.0


def _short_notes(
    stretches: Sequence[Stretch], sweeps: list[list[range]], window: float | None, skipped: bool
) -> list[str]:
    def length(stretch: Stretch) -> str:
        points = np.diff(stretch.trace.edges.clip(stretch.start, stretch.stop))
        seconds = f"{points.max() / (stretch.trace.rate or np.nan):.4g} s"
        return f"{seconds} in the longest of {count} sweeps" if (count := np.count_nonzero(points)) > 1 else seconds

    short = [f"{stretch} ({length(stretch)})" for stretch, own in zip(stretches, sweeps, strict=True) if not any(own)]
    if short and (not skipped or len(short) == len(stretches)):
        remedy = ", or leave them out with dataset.skip=short" if len(short) < len(stretches) else ""
        raise InputError(f"Shorter than dataset.window={window:g}: {listing(short)}. Set a shorter window{remedy}.")
    partly = [stretch for stretch, own in zip(stretches, sweeps, strict=True) if any(own) and not all(own)]
    cases: dict[str, Sequence[object]] = {
        "Left out by dataset.skip, as shorter than a window": short,
        "Sweeps that are shorter than a window are left out of": partly,
    }
    return [f"{what}: {listing(names, most=3)}." for what, names in cases.items() if names]


def _missing_value_notes(stretches: Sequence[Stretch], made: list[list[Window]], skipped: bool) -> list[str]:
    faulty = [
        (stretch.file, window)
        for stretch, own in zip(stretches, made, strict=True)
        for window in own
        if not is_finite(window)
    ]
    if not faulty:
        return []
    firsts = dict(reversed(faulty))
    places = listing(f"{file}, {_first_missing(firsts[file])}" for file in sorted(firsts))
    if skipped:
        return [f"Left out by dataset.skip: {len(faulty)} windows with missing values, first at {places}."]
    raise InputError(
        f"Values are missing, NaN or infinite, first at {places}. "
        f"Fill them in, or set dataset.skip=nan to leave out the windows that hold them ({len(faulty)})."
    )


def _first_missing(window: Window) -> str:
    values = window.trace.read(window.start, window.stop)
    return window.trace.place(window.start + int(np.isfinite(values).argmin()))


def _is_flat(window: Window) -> bool:
    return window.extent[0] == window.extent[1]
