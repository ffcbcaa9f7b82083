"""A stretch of a recording as a picture."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from tlrun.config.datasets import Drawing
from tlrun.data import drawing
from tlrun.data.pixels import Range
from tlrun.data.traces import Trace
from tlrun.hashing import digest

_VERSION = 1  # raise it when the same values come to give other pixels


@dataclass(frozen=True, eq=False, kw_only=True)
class Window:
    trace: Trace
    start: int
    stop: int
    extent: Range
    """Its lowest and highest value."""
    kind: Drawing = "raw"
    scale: Range | None = None
    band: float = 1.0
    """The share of its frequencies that every recording has."""

    @classmethod
    def of(cls, trace: Trace, start: int, stop: int, band: float) -> Window:
        values = trace.read(start, stop)
        return cls(trace=trace, start=start, stop=stop, extent=(float(values.min()), float(values.max())), band=band)

    @functools.cached_property
    def digest(self) -> str:
        return digest(_VERSION, self.trace.digest, self.start, self.stop, self.kind, self.scale, self.band)

    def load(self) -> Image.Image:
        values = self.trace.read(self.start, self.stop)
        if self.kind != "spectrogram":
            return drawing.line(values, self.scale)
        assert self.scale is not None
        return drawing.spectrogram(values, self.scale[1], self.band)


def extent(windows: Sequence[Window]) -> Range:
    return min(window.extent[0] for window in windows), max(window.extent[1] for window in windows)


def drawn(windows: Sequence[Window], kind: Drawing, shared: Range) -> tuple[list[Window], Range | None]:
    """The windows as pictures of one kind, and the scale that they have in common."""
    scale = None if kind == "raw" else shared if kind == "transformed" else _rounded_amplitude(shared)
    return [dataclasses.replace(window, kind=kind, scale=scale) for window in windows], scale


def starts(trace: Trace, stretch: tuple[int, int], points: int, stride: int) -> list[range]:
    """Where the windows of a stretch begin, for each sweep that it touches. What is left of a sweep is dropped."""
    edges = np.unique(trace.edges.clip(*stretch)).tolist()
    return [range(first, end - points + 1, stride) for first, end in itertools.pairwise(edges)]


def _rounded_amplitude(shared: Range) -> Range:
    """Up to the next 10 dB, so that folds mostly have the same pictures, and so the same cached features."""
    amplitude = 10 ** (math.ceil(2 * math.log10((shared[1] - shared[0]) / 2 or 1)) / 2)
    return -amplitude, amplitude
