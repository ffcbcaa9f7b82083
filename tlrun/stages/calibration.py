"""Turns held-out scores into probabilities for equal class priors."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.optimize import minimize  # torch's optimizers would import its compiler, which takes longer

from tlrun.stages.base import balanced_weights

_LARGEST_LOG = 20  # of a weight, so that the line search cannot overflow


@dataclass(frozen=True)
class Calibration:
    """A positive weight for each source of scores, and an offset for each class."""

    weights: np.ndarray
    offsets: np.ndarray

    def log_probabilities(self, scores: np.ndarray) -> np.ndarray:
        """From scores shaped sources x samples x classes."""
        logits = np.tensordot(self.weights, scores, 1) + self.offsets
        return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)


def calibrate(scores: np.ndarray, targets: np.ndarray, expected_weight: float) -> Calibration:
    """Minimises the class-balanced log loss. Samples with NaN scores were never held out.

    Weak priors keep the fit finite on separable data, and near `expected_weight` on scant data.
    """
    sources, _, classes = scores.shape
    known = np.isfinite(scores).all(axis=(0, 2))
    found = np.zeros(sources + classes)
    if len(set(targets[known])) == classes:
        inputs, truth = scores[:, known].astype(float) * expected_weight, np.eye(classes)[targets[known]]
        importance = balanced_weights(targets[known])[:, None]
        priors = np.repeat([0.25, 0.1], [sources, classes])

        def loss_and_gradient(point: np.ndarray) -> tuple[float, np.ndarray]:
            weights = np.exp(point[:sources])
            logs = Calibration(weights, point[sources:]).log_probabilities(inputs)
            errors = importance * (np.exp(logs) - truth)
            gradient = np.concat([weights * np.tensordot(inputs, errors), errors.sum(axis=0)]) + 2 * priors * point
            return (priors @ point**2 - np.sum(importance * truth * logs)) / len(truth), gradient / len(truth)

        bounds = [(-_LARGEST_LOG, _LARGEST_LOG)] * sources + [(None, None)] * classes
        found = minimize(loss_and_gradient, found, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-10).x
    return Calibration(np.exp(found[:sources]) * expected_weight, found[sources:])


def balanced_log_loss(log_probabilities: np.ndarray, targets: np.ndarray) -> float:
    losses = -log_probabilities[np.arange(len(targets)), targets]
    return float(np.average(losses, weights=balanced_weights(targets)))
