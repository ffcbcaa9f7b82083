"""Turns held-out scores into probabilities for equal class priors."""

from dataclasses import dataclass

import numpy as np
import torch

from tlrun.stages.base import balanced_weights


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
    log_weights = torch.zeros(sources, dtype=torch.float64, requires_grad=True)
    offsets = torch.zeros(classes, dtype=torch.float64, requires_grad=True)
    if len(set(targets[known])) == classes:
        inputs, truth = torch.tensor(scores[:, known]).double() * expected_weight, torch.tensor(targets[known])
        importance = torch.tensor(balanced_weights(targets[known]))
        optimizer = torch.optim.LBFGS([log_weights, offsets], max_iter=50, line_search_fn="strong_wolfe")

        def loss() -> torch.Tensor:
            optimizer.zero_grad()
            logits = torch.tensordot(log_weights.exp(), inputs, 1) + offsets
            misfit = torch.nn.functional.cross_entropy(logits, truth, reduction="none") @ importance
            total = (misfit + 0.25 * log_weights.square().sum() + 0.1 * offsets.square().sum()) / len(truth)
            total.backward()
            return total

        optimizer.step(loss)
    return Calibration(log_weights.detach().exp().numpy() * expected_weight, offsets.detach().numpy())


def balanced_log_loss(log_probabilities: np.ndarray, targets: np.ndarray) -> float:
    losses = -log_probabilities[np.arange(len(targets)), targets]
    return float(np.average(losses, weights=balanced_weights(targets)))
