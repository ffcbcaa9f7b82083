"""Whether one run really beats another, and what the winner's score is worth."""

from collections.abc import Sequence

import numpy as np
lazy from scipy import special

from tlrun import metrics
from tlrun.report.bootstrap import Estimate
from tlrun.report.scores import Scores


def difference(first: Scores, second: Scores, name: str) -> Estimate:
    """The two must come from the same folds."""
    return first.bootstrap.estimate(first.resampled(name) - second.resampled(name))


def corrected_t_test(differences: np.ndarray, test_to_train: float) -> float:
    """Nadeau and Bengio's two-sided p-value for the folds' differences, whose training sets overlap."""
    defined = differences[np.isfinite(differences)]
    if len(defined) < 2:
        return np.nan
    if np.allclose(defined, defined[0]):  # with no spread, only the absence of a difference can be judged
        return 1.0 if np.isclose(defined[0], 0) else np.nan
    t = defined.mean() / np.sqrt((1 / len(defined) + test_to_train) * defined.var(ddof=1))
    return float(2 * special.stdtr(len(defined) - 1, -abs(t)))


def holm(p_values: np.ndarray) -> np.ndarray:
    order = np.argsort(p_values)  # NaN comes last, and so spreads to no other
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(p_values), 0, -1))
    return np.minimum(adjusted, 1)


def corrected_best(candidates: Sequence[Scores], name: str) -> Estimate:
    """Tsamardinos et al. (2018): pick the winner on each resample, and score it on the units left out."""
    bootstrap = candidates[0].bootstrap
    left_out = (bootstrap.weights[:, 1:] == 0).astype(np.float32)
    inside = np.stack([scores.resampled(name)[1:] for scores in candidates])
    outside = np.stack([scores.weighted(name, left_out) for scores in candidates])
    # Ties go by lot. To give them to the first in the ranking would use the units left out.
    lots = np.random.default_rng(0).random(inside.shape) * 1e-9
    winners = np.nan_to_num(inside + lots, nan=-np.inf).argmax(axis=0)
    earned = np.where(np.isfinite(inside).any(axis=0), outside[winners, np.arange(len(winners))], np.nan)
    return Estimate(float(metrics.defined_mean(earned)), *bootstrap.interval(earned))
