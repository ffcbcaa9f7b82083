"""The range of values that becomes black to white in deep images. It is one for a data set, and sees no label."""

import math

import numpy as np

from tlrun.data.pixels import Range

_SAMPLED_PIXELS = 1 << 16
_HOT_PIXELS = 0.0005
_ODD_IMAGES = 0.02
_LEAST_FILLED = 1 / 4


def extent(values: np.ndarray) -> Range:
    """An image's darkest and brightest values, but for a few hot or dead pixels."""
    step = max(1, math.isqrt(values.size // _SAMPLED_PIXELS))
    sample = values[::step, ::step]
    finite = sample[np.isfinite(sample)]
    if not finite.size:
        raise ValueError("its values are NaN or infinite")
    low, high = np.quantile(finite, [_HOT_PIXELS, 1 - _HOT_PIXELS], method="nearest")
    return float(low), float(high)


def shared_range(extents: np.ndarray, whole_numbers: bool) -> Range:
    """The usual range that the images fill, such as 0 to 1 or 0 to 4095, or else their own.

    Scaling each image alone would erase brightness, which may be just what tells the classes apart.
    """
    low = float(np.quantile(extents[:, 0], _ODD_IMAGES, method="higher"))
    high = float(np.quantile(extents[:, 1], 1 - _ODD_IMAGES, method="lower"))
    tops = [*([] if whole_numbers else [1]), *(2**bits - 1 for bits in (8, 10, 12, 14, 16))]
    top = next((top for top in tops if high <= top), math.inf)
    if low >= 0 and high - low >= _LEAST_FILLED * top:
        return 0.0, float(top)
    margin = (high - low) / 10  # for the odd images
    low, high = max(low - margin, float(extents.min())), min(high + margin, float(extents.max()))
    return low, high if high > low else low + 1
