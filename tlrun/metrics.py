"""Scores from labels and probabilities. An undefined score is NaN, never zero."""

import numpy as np
import pandas as pd

NAMES = ("balanced_accuracy", "accuracy", "precision", "recall", "specificity", "npv", "f1", "mcc", "auroc")


def confusion(targets: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Rows are true classes, and columns predicted ones."""
    return np.bincount(targets * classes + predicted, minlength=classes**2).reshape(classes, classes)


def class_scores(matrix: np.ndarray) -> dict[str, np.ndarray]:
    """Each class against the rest. Takes one confusion matrix or a stack of them."""
    tp = np.diagonal(matrix, axis1=-2, axis2=-1).astype(float)
    fn, fp = matrix.sum(axis=-1) - tp, matrix.sum(axis=-2) - tp
    tn = matrix.sum(axis=(-2, -1))[..., None] - tp - fn - fp
    recall, specificity = _ratio(tp, tp + fn), _ratio(tn, tn + fp)
    present, others_present = tp + fn > 0, tn + fp > 0
    # A class that is absent cannot be found, so its precision and F1 say nothing about the model.
    return {
        "balanced_accuracy": (recall + specificity) / 2,
        "accuracy": _ratio(tp + tn, tp + tn + fp + fn),
        "precision": np.where(present, _ratio(tp, tp + fp), np.nan),
        "recall": recall,
        "specificity": specificity,
        "npv": np.where(others_present, _ratio(tn, tn + fn), np.nan),
        "f1": np.where(present, _ratio(2 * tp, 2 * tp + fp + fn), np.nan),
        "mcc": _mcc(np.stack([np.stack([tn, fp], -1), np.stack([fn, tp], -1)], -2)),
    }


def overall_scores(matrix: np.ndarray, positive: int | None) -> dict[str, np.ndarray]:
    """The positive class's scores where there is one, and else the mean over the classes."""
    each = class_scores(matrix)
    several = (matrix.sum(axis=-1) > 0).sum(axis=-1) > 1
    return {name: across_classes(values, positive) for name, values in each.items()} | {
        "balanced_accuracy": np.where(several, defined_mean(each["recall"]), np.nan),
        "accuracy": _ratio(np.trace(matrix, axis1=-2, axis2=-1), matrix.sum(axis=(-2, -1))),
        "mcc": _mcc(matrix),
    }


def class_aurocs(targets: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Each class against the rest, by the rank-sum formula."""
    members = targets[:, None] == np.arange(probabilities.shape[1])
    ranks = pd.DataFrame(probabilities).rank().to_numpy()
    count = members.sum(axis=0)
    return _ratio((ranks * members).sum(axis=0) - count * (count + 1) / 2, count * (len(targets) - count))


def across_classes(values: np.ndarray, positive: int | None) -> np.ndarray:
    return defined_mean(values) if positive is None else values[..., positive]


def defined_mean(values: np.ndarray, axis: int = -1) -> np.ndarray:
    return _ratio(np.nansum(values, axis=axis), np.isfinite(values).sum(axis=axis))


def _mcc(matrix: np.ndarray) -> np.ndarray:
    true, predicted = matrix.sum(axis=-1, dtype=float), matrix.sum(axis=-2, dtype=float)
    total = true.sum(axis=-1)
    covariance = np.trace(matrix, axis1=-2, axis2=-1) * total - (true * predicted).sum(axis=-1)
    true_spread, predicted_spread = (total**2 - (counts**2).sum(axis=-1) for counts in (true, predicted))
    # One prediction for all is uncorrelated with the labels; one label for all leaves MCC undefined.
    mcc = np.nan_to_num(_ratio(covariance, np.sqrt(true_spread * predicted_spread)))
    return np.where(true_spread > 0, mcc, np.nan)


def _ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    undefined = np.full(np.shape(numerator), np.nan)
    return np.divide(numerator, denominator, out=undefined, where=denominator > 0)
