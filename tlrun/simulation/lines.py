"""Fits straight lines by Eq. 6, many at once.

The first axis of `x` and `y` is the points, and of a `line` its intercept and slope. Other axes are separate fits.
"""

from dataclasses import dataclass

import numpy as np

from tlrun.simulation.optimizers import Optimizer

TOLERANCE = 0.001


@dataclass(frozen=True)
class Fit:
    line: np.ndarray
    iterations: np.ndarray
    converged: np.ndarray


def predict(line: np.ndarray, x: np.ndarray) -> np.ndarray:
    return line[0] + line[1] * x


def gradient(line: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    residual = predict(line, x) - y
    return 2 / len(x) * np.array([residual.sum(0), (residual * x).sum(0)])


def distance(line: np.ndarray, other: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Eqs. 14 and 15. Both lines are read at the same x, so the term in x is zero."""
    return np.linalg.norm(predict(line - other, x), axis=0)


def least_squares(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The one minimum of Eq. 6, for which every optimizer is heading."""
    slope = ((x - x.mean(0)) * y).mean(0) / x.var(0)
    return np.array([y.mean(0) - slope * x.mean(0), slope])


def fit(
    start: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    optimizer: Optimizer,
    *,
    batch_size: int,
    most_iterations: int,
    shuffler: np.random.Generator | None,
) -> Fit:
    """An iteration is a pass over the points. Each fit ends after the first that leaves its gradient small."""
    line = start
    iterations = np.zeros(x.shape[1:], int)
    converged = np.zeros(x.shape[1:], bool)
    for _ in range(most_iterations):
        pass_x, pass_y = _shuffled(x, y, shuffler) if shuffler else (x, y)
        moved = line.copy()
        for first in range(0, len(x), batch_size):
            batch = slice(first, first + batch_size)
            moved -= optimizer.step(gradient(moved, pass_x[batch], pass_y[batch]))
        line = np.where(converged, line, moved)
        iterations += ~converged
        converged |= np.linalg.norm(gradient(line, x, y), axis=0) <= TOLERANCE
        if converged.all():
            break
    return Fit(line, iterations, converged)


def _shuffled(x: np.ndarray, y: np.ndarray, shuffler: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    order = shuffler.permuted(np.arange(x.size).reshape(x.shape), axis=0)
    return x.take(order), y.take(order)
