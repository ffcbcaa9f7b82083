"""The bootstrap over units. A resample is a weight for each unit, so a unit's rows and repeats stay together."""

import functools
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

RESAMPLES = 2000
TAIL = 0.025
# Even the whole range of four units misses their median one time in eight.
FEWEST_UNITS = 5
# More units are dealt at random into this many bundles: the spread is the same, and the cost is bounded.
_MOST_BUNDLES = 1000


class Estimate(NamedTuple):
    """A value and its 95% interval. What is undefined is NaN."""

    value: float
    low: float = np.nan
    high: float = np.nan


class Bootstrap:
    """Rows with the same units get the same resamples, which is what pairs two runs."""

    def __init__(self, units: np.ndarray) -> None:
        _, unit_of, sizes = np.unique(units, return_inverse=True, return_counts=True)
        self.units = len(sizes)
        self.bundle_of = (np.random.default_rng(0).permutation(self.units) % _MOST_BUNDLES)[unit_of]
        self.weights = _weights(min(self.units, _MOST_BUNDLES))
        """A row for each bundle. The first column is the data as it is, and each other one a resample."""
        self._tail = _widened_tail(sizes.sum() ** 2 / np.square(sizes).sum())

    def estimate(self, values: np.ndarray) -> Estimate:
        """Takes a statistic's value under each column of the weights."""
        return Estimate(float(values[0]), *self.interval(values[1:]))

    def interval(self, resampled: np.ndarray) -> tuple[float, float]:
        defined = resampled[np.isfinite(resampled)]
        if self.units < FEWEST_UNITS or not len(defined):
            return np.nan, np.nan
        low, high = np.quantile(defined, [self._tail, 1 - self._tail])
        return float(low), float(high)


@functools.lru_cache(maxsize=16)
def _weights(bundles: int) -> np.ndarray:
    draws = np.random.default_rng(1).integers(bundles, size=(RESAMPLES, bundles), dtype=np.int16)
    counts = [np.bincount(draw, minlength=bundles) for draw in draws]
    return np.ascontiguousarray(np.array([np.ones(bundles), *counts], dtype=np.float32).T)


def _widened_tail(units: float) -> float:
    """Plain percentiles are too narrow for few units. This is the expanded percentile interval's remedy."""
    normal, freedom = NormalDist(), max(units - 1, 1)
    z = normal.inv_cdf(TAIL)
    # Student's quantile by the Cornish-Fisher series, because importing SciPy would slow every command.
    t = z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
    return normal.cdf(t * np.sqrt((freedom + 1) / freedom))
