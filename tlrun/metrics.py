"""Scores from labels and probabilities. An undefined score is NaN, never zero."""

from typing import NamedTuple

import numpy as np
import pandas as pd

NAMES = ("balanced_accuracy", "accuracy", "precision", "recall", "specificity", "npv", "f1", "mcc", "auroc")


def confusion(targets: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Rows are true classes, and columns predicted ones."""
    return np.bincount(targets * classes + predicted, minlength=classes**2).reshape(classes, classes)


class Tally(NamedTuple):
    """All that the scores need of a confusion matrix, or of a stack of them. The last axis is the class."""

    right: np.ndarray
    true: np.ndarray
    predicted: np.ndarray

    @classmethod
    def of(cls, matrix: np.ndarray) -> Tally:
        counts = matrix.astype(float)
        return cls(np.diagonal(counts, axis1=-2, axis2=-1), counts.sum(axis=-1), counts.sum(axis=-2))


def class_scores(tally: Tally) -> dict[str, np.ndarray]:
    """Each class against the rest."""
    tp, fn, fp = tally.right, tally.true - tally.right, tally.predicted - tally.right
    tn = tally.true.sum(axis=-1, keepdims=True) - tp - fn - fp
    recall, specificity = ratio(tp, tp + fn), ratio(tn, tn + fp)
    present, others_present = tp + fn > 0, tn + fp > 0
    # A class that is absent cannot be found, so its precision and F1 say nothing about the model.
    return {
        "balanced_accuracy": (recall + specificity) / 2,
        "accuracy": ratio(tp + tn, tp + tn + fp + fn),
        "precision": np.where(present, ratio(tp, tp + fp), np.nan),
        "recall": recall,
        "specificity": specificity,
        "npv": np.where(others_present, ratio(tn, tn + fn), np.nan),
        "f1": np.where(present, ratio(2 * tp, 2 * tp + fp + fn), np.nan),
        "mcc": _correlation(tp * tn - fp * fn, (tp + fn) * (tn + fp), (tp + fp) * (tn + fn)),
    }


def overall_scores(tally: Tally, positive: int | None) -> dict[str, np.ndarray]:
    """The positive class's scores where there is one, and else the mean over the classes."""
    each = class_scores(tally)
    several = (tally.true > 0).sum(axis=-1) > 1
    return {name: across_classes(values, positive) for name, values in each.items()} | {
        "balanced_accuracy": np.where(several, defined_mean(each["recall"]), np.nan),
        "accuracy": ratio(tally.right.sum(axis=-1), tally.true.sum(axis=-1)),
        "mcc": _mcc(tally),
    }


def class_aurocs(targets: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Each class against the rest, by the rank-sum formula."""
    members = targets[:, None] == np.arange(probabilities.shape[1])
    ranks = pd.DataFrame(probabilities).rank().to_numpy()
    count = members.sum(axis=0)
    return ratio((ranks * members).sum(axis=0) - count * (count + 1) / 2, count * (len(targets) - count))


def across_classes(values: np.ndarray, positive: int | None) -> np.ndarray:
    return defined_mean(values) if positive is None else values[..., positive]


def defined_mean(values: np.ndarray, axis: int = -1) -> np.ndarray:
    return ratio(np.nansum(values, axis=axis), np.isfinite(values).sum(axis=axis))


def _mcc(tally: Tally) -> np.ndarray:
    right, true, predicted = tally
    total = true.sum(axis=-1)
    covariance = right.sum(axis=-1) * total - (true * predicted).sum(axis=-1)
    true_spread, predicted_spread = (total**2 - (counts**2).sum(axis=-1) for counts in (true, predicted))
    return _correlation(covariance, true_spread, predicted_spread)


def _correlation(covariance: np.ndarray, true_spread: np.ndarray, predicted_spread: np.ndarray) -> np.ndarray:
    # One prediction for all is uncorrelated with the labels; one label for all leaves MCC undefined.
    mcc = np.nan_to_num(ratio(covariance, np.sqrt(true_spread * predicted_spread)))
    return np.where(true_spread > 0, mcc, np.nan)


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    undefined = np.full(np.shape(numerator), np.nan)
    return np.divide(numerator, denominator, out=undefined, where=denominator > 0)
