"""A run of values as a picture: a line plot without axes, or a spectrogram."""

import functools
import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
lazy import matplotlib

from tlrun.data.pixels import Range

SIDE = 224
MARGIN = 0.05
"""Above and below the range, as a share of it."""
DECIBELS = 100

_STRIPS = 2 * SIDE  # half a pixel wide, which smooths steep lines
_LEVELS = 4  # to a pixel's height
_FRAMES_AT_ONCE = 1024


def line(values: np.ndarray, scale: Range | None) -> Image.Image:
    """A black line, one pixel wide. Without a scale the values fill the picture; beyond one they run along its edge."""
    lows, highs = _envelope(values)
    low, high = scale or (lows.min(), highs.max())
    gain = SIDE / (1 + 2 * MARGIN) / (high - low) if high > low else 0
    # The pen is two strips wide, and is set down once on each edge between strips.
    lows, highs = np.minimum(lows[:-1], lows[1:]), np.maximum(highs[:-1], highs[1:])
    middles = SIDE / 2 - ((lows + highs) / 2 - (low + high) / 2) * gain
    reaches = np.hypot((highs - lows) * gain, 1) / 2
    tops = ((middles - reaches).clip(0, SIDE - 1) * _LEVELS + 0.5).astype(np.intp)
    bottoms = ((middles + reaches).clip(1, SIDE) * _LEVELS + 0.5).astype(np.intp)
    ink = _inked_down_to().take(bottoms, axis=0)
    ink -= _inked_down_to().take(tops, axis=0)
    columns = ink[0::2] + ink[1::2]
    grey = Image.frombuffer("L", (SIDE, SIDE), np.invert(columns, out=columns).data, "raw", "L", 0, 1)
    return grey.transpose(Image.Transpose.TRANSPOSE).convert("RGB")


def spectrogram(values: np.ndarray, loudest: float, band: float = 1.0) -> Image.Image:
    """Time runs right, and frequency up to `band` of the highest. A sine of amplitude `loudest` is brightest."""
    length = min(len(values), round(np.clip(3 * math.sqrt(len(values) * band), 8, 2 * SIDE) / band))
    count = max(SIDE, 2 * len(values) // length)
    starts = np.linspace(0, len(values) - length, count).round().astype(np.intp)
    taper = np.hanning(length + 2)[1:-1]
    taper *= 2 / taper.sum() / loudest
    powers = []
    for some in np.split(starts, range(_FRAMES_AT_ONCE, count, _FRAMES_AT_ONCE)):
        frames = sliding_window_view(values, length)[some].astype(float)
        spectra = np.fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * taper)
        powers.append(np.abs(spectra[:, : round(band * length / 2) + 1]).astype(np.float32) ** 2)
    power = Image.fromarray(np.concatenate(powers).T[::-1]).resize((SIDE, SIDE), Image.Resampling.BILINEAR)
    levels = 1 + 10 * np.log10(np.asarray(power).clip(10 ** (-DECIBELS / 10), 1)) / DECIBELS
    image = Image.fromarray((255 * levels).round().astype(np.uint8))
    image.putpalette(_colours())
    return image.convert("RGB")


def _envelope(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The line's lowest and highest value in each strip. Every point counts, so no spike is lost."""
    before, past, firsts, filled = _strips(len(values))
    left = values[before].astype(float)
    crossings = left + past * (values[before + 1] - left)
    lows, highs = np.minimum(crossings[:-1], crossings[1:]), np.maximum(crossings[:-1], crossings[1:])
    lows[filled] = np.minimum(lows[filled], np.minimum.reduceat(values, firsts))
    highs[filled] = np.maximum(highs[filled], np.maximum.reduceat(values, firsts))
    return lows, highs


@functools.lru_cache(maxsize=16)
def _strips(points: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """For each edge, the point before it and the way past that; the strips' first points, and the strips with any."""
    edges = np.linspace(0, points - 1, _STRIPS + 2)
    before = np.minimum(edges.astype(np.intp), points - 2)
    firsts = np.ceil(edges).astype(np.intp)
    firsts[-1] = points
    filled = np.flatnonzero(np.diff(firsts))
    return before, edges - before, firsts[filled], filled


@functools.cache
def _inked_down_to() -> np.ndarray:
    """For each level, a column of pixels that is inked from the top down to it, at half strength."""
    levels = np.arange(SIDE * _LEVELS + 1)[:, None] / _LEVELS
    return (127 * (levels - np.arange(SIDE)).clip(0, 1)).round().astype(np.uint8)


@functools.cache
def _colours() -> bytes:
    return matplotlib.colormaps["viridis"](np.arange(256), bytes=True)[:, :3].tobytes()
