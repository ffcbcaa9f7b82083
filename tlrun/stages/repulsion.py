"""Moves the classes' mean outputs apart, each held back by its class's spread: Eqs. 4 to 8 of the ATDL paper."""

import warnings
from dataclasses import dataclass

import numpy as np
lazy from scipy import optimize
lazy from sklearn import covariance, exceptions

_LASSO_PENALTY = 0.1  # on correlations, so that it does not depend on the outputs' scale
_MOST_OUTPUTS_FOR_LASSO = 50  # its time grows with their cube
_MOST_SAMPLES_FOR_PAIRS = 2000
_MOST_CYCLES = 50
_SETTLED = 1e-3  # standard deviations
_TINY = 1e-12


@dataclass(frozen=True)
class Spread:
    """A class's covariance, as standard deviations along some axes and one for all other directions."""

    axes: np.ndarray
    deviations: np.ndarray
    elsewhere: float
    estimator: str

    def stretch(self, steps: np.ndarray) -> np.ndarray:
        """The covariance's square root times a vector. Working with it spares an inverse."""
        return self.elsewhere * steps + (self.axes @ steps * (self.deviations - self.elsewhere)) @ self.axes


def spread_of(outputs: np.ndarray) -> Spread:
    """By the paper's graphical lasso where the samples suffice for it, and else by shrinkage."""
    (samples, size), centred = outputs.shape, outputs - outputs.mean(0)
    scales = centred.std(0)
    if not scales.any():
        return Spread(np.zeros((0, size)), np.zeros(0), 0.0, "none")
    if 1 < size < samples and size <= _MOST_OUTPUTS_FOR_LASSO and scales.all():
        correlations = np.corrcoef(centred.T)
        try:
            with warnings.catch_warnings(action="error", category=exceptions.ConvergenceWarning):
                sparse, _ = covariance.graphical_lasso(correlations, _LASSO_PENALTY, tol=1e-2)
        except FloatingPointError, exceptions.ConvergenceWarning:
            return _shrunk(centred)
        variances, axes = np.linalg.eigh(sparse * np.outer(scales, scales))
        return Spread(axes.T, np.sqrt(variances.clip(0)), 0.0, "graphical lasso")
    return _shrunk(centred)


def _shrunk(centred: np.ndarray) -> Spread:
    """scikit-learn's OAS, without its outputs x outputs matrix. Ledoit and Wolf's is singular at two samples."""
    samples, size = centred.shape
    _, singular, axes = np.linalg.svd(centred, full_matrices=False)
    variances = singular**2 / samples
    mean, mean_square = variances.sum() / size, np.square(variances).sum() / size**2
    divisor = (samples + 1) * (mean_square - mean**2 / size)
    shrinkage = min((mean_square + mean**2) / divisor, 1.0) if divisor > 0 else 1.0
    return Spread(axes, np.sqrt((1 - shrinkage) * variances + shrinkage * mean), np.sqrt(shrinkage * mean), "OAS")


def pair_distances(outputs: list[np.ndarray], squared: bool) -> np.ndarray:
    """d of Eq. 5: the mean distance between two classes' outputs. Of many samples, evenly spaced ones serve."""
    most = max(2, _MOST_SAMPLES_FOR_PAIRS // len(outputs))
    some = [each[:: -(-len(each) // most)] for each in outputs]
    points, counts = np.concatenate(some), np.array([len(each) for each in some])
    points = points - points.mean(0)
    lengths = np.square(points).sum(1)
    squares = (lengths[:, None] + lengths - 2 * points @ points.T).clip(0)
    shares = np.repeat(np.diag(1 / counts), counts, axis=1)
    return shares @ (squares if squared else np.sqrt(squares)) @ shares.T


def energy(
    steps: np.ndarray, mean: np.ndarray, spread: Spread, others: np.ndarray, strengths: np.ndarray
) -> tuple[float, np.ndarray]:
    """Minus Eq. 7, as a sum, and its gradient. The vector lies `steps` standard deviations from its mean."""
    gaps = mean + spread.stretch(steps) - others
    squares = np.square(gaps).sum(1) + _TINY * strengths + _TINY**2
    return steps @ steps / 2 + (strengths / squares).sum(), steps - 2 * spread.stretch(strengths / squares**2 @ gaps)


def repel(means: np.ndarray, spreads: list[Spread], strengths: np.ndarray) -> np.ndarray:
    """One vector at a time goes to its best place beside the others, until none moves."""
    vectors, steps = means.copy(), np.zeros_like(means)
    for _ in range(_MOST_CYCLES):
        before = steps.copy()
        for own, spread in enumerate(spreads):
            rest = np.arange(len(means)) != own
            given = (means[own], spread, vectors[rest], strengths[own, rest])
            steps[own] = optimize.minimize(energy, steps[own], given, "L-BFGS-B", jac=True, tol=1e-6).x
            vectors[own] = means[own] + spread.stretch(steps[own])
        if np.linalg.norm(steps - before, axis=1).max() < _SETTLED:
            break
    return vectors


def separation(vectors: np.ndarray) -> float:
    """Eq. 8: the mean squared distance between two vectors."""
    return float(2 * vectors.var(0, ddof=1).sum())
