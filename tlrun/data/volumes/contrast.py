"""The range that a scan's own values fill. It scales MR, and tells MR from CT."""

import math

import numpy as np

from tlrun.data.pixels import Range

PERCENTILES = (0.5, 99.5)

_SAMPLED_VOXELS = 1 << 17
_FAT = -50
_RINGING = 0.03  # of the bright values


def extent(values: np.ndarray, lowest: float) -> Range:
    """Percentiles of what lies above the background, so that the width of the margin does not count."""
    sample = _sample(values)
    if not (above := sample[sample > lowest]).size:
        return lowest, max(float(values.max()), lowest + 1)
    low, high = np.percentile(above, PERCENTILES).tolist()
    return (low, high) if low < high else (lowest, high)


def looks_like_ct(values: np.ndarray) -> bool:
    """Air and fat lie far below zero in CT. MR dips below it only a little, once it is resampled or normalised."""
    low, high = np.percentile(_sample(values), PERCENTILES).tolist()
    return bool(low <= min(_FAT, -_RINGING * high))


def _sample(values: np.ndarray) -> np.ndarray:
    step = math.ceil(math.sqrt(values.size / _SAMPLED_VOXELS))
    return values[:, ::step, ::step]
