"""Scores with intervals, from prediction rows."""

import functools

import numpy as np
import pandas as pd

from tlrun import metrics
from tlrun.metrics import Tally
from tlrun.report.bootstrap import TAIL, Bootstrap, Estimate
from tlrun.summary import confusion_of, targets_and_probabilities

TITLES = {
    "balanced_accuracy": "balanced accuracy",
    "accuracy": "accuracy",
    "precision": "precision",
    "recall": "recall",
    "specificity": "specificity",
    "npv": "NPV",
    "f1": "F1",
    "mcc": "MCC",
    "auroc": "AUROC",
}
COMPLEMENTS = {"fpr": "specificity", "fnr": "recall"}


class Scores:
    def __init__(self, rows: pd.DataFrame, classes: list[str], positive: str | None) -> None:
        self.rows, self.classes, self.positive_name = rows, classes, positive
        self.positive = None if positive is None else classes.index(positive)
        self.targets, self.probabilities = targets_and_probabilities(rows, classes)
        self.bootstrap = Bootstrap(rows["unit"].to_numpy())

    @functools.cached_property
    def folds(self) -> list[np.ndarray]:
        """The positions of each fold's rows."""
        return list(self.rows.groupby(["repeat", "fold"]).indices.values())

    @functools.cached_property
    def samples(self) -> np.ndarray:
        """How many of each class were tested. Repeats add none."""
        return np.bincount(self.targets[~self.rows["sample"].duplicated().to_numpy()], minlength=len(self.classes))

    @functools.cached_property
    def tested_units(self) -> frozenset[tuple[int, ...]]:
        """Each with its repeat and fold."""
        return frozenset(map(tuple, self.rows[["repeat", "fold", "unit"]].to_numpy().tolist()))

    @property
    def judged_classes(self) -> list[int]:
        """The classes that AUROC and the curves are averaged over."""
        return list(range(len(self.classes))) if self.positive is None else [self.positive]

    def only(self, mask: np.ndarray) -> Scores:
        return Scores(self.rows[mask], self.classes, self.positive_name)

    def by_group(self) -> Scores | None:
        """A row for each group with one label, from its mean probability. None unless most groups have one."""
        return self._pooled(_with_one_label(self.rows, "group"), ["repeat", "fold", "group"])

    def by_recording(self, seen: int | None = None) -> Scores | None:
        """Likewise for each recording, from all its tested windows or from the first few."""
        if (rows := self._windows_in_order) is not None and seen:
            rows = rows.groupby(["repeat", "recording"]).head(seen)
        return self._pooled(rows, ["repeat", "recording"])

    def estimate(self, name: str) -> Estimate:
        if name in COMPLEMENTS:
            value, low, high = self.estimate(COMPLEMENTS[name])
            return Estimate(1 - value, 1 - high, 1 - low)
        trials = self.samples.sum()
        if self.positive is not None and name in ("recall", "precision"):
            trials = self.samples[self.positive]
        elif self.positive is not None and name in ("specificity", "npv"):
            trials = self.samples[1 - self.positive]
        return _never_certain(self.bootstrap.estimate(self.resampled(name)), trials)

    def class_recalls(self) -> list[Estimate]:
        tally = self._tally(self.bootstrap.weights)
        recalls = metrics.ratio(tally.right, tally.true).T
        return [_never_certain(self.bootstrap.estimate(each), n) for each, n in zip(recalls, self.samples, strict=True)]

    def resampled(self, name: str) -> np.ndarray:
        """The score under each column of the bootstrap's weights."""
        return self._resampled_auroc if name == "auroc" else self._resampled_scores[name]

    def weighted(self, name: str, weights: np.ndarray) -> np.ndarray:
        if name == "auroc":
            return self._auroc(weights)
        return metrics.overall_scores(self._tally(weights), self.positive)[name]

    def of_folds(self, name: str) -> np.ndarray:
        if name == "auroc":
            aurocs = [metrics.class_aurocs(self.targets[fold], self.probabilities[fold]) for fold in self.folds]
            return metrics.across_classes(np.stack(aurocs), self.positive)
        matrices = np.stack([confusion_of(self.rows.iloc[fold], self.classes) for fold in self.folds])
        return metrics.overall_scores(Tally.of(matrices), self.positive)[name]

    def at_specificity(self, wanted: float) -> tuple[Estimate, Estimate] | None:
        """The sensitivity, and the specificity that was reached, with each fold's threshold from other folds.

        Every resample picks its thresholds anew, so the intervals hold their uncertainty too.
        """
        assert self.positive is not None
        scores, ill = self.probabilities[:, self.positive], self.targets == self.positive
        units, bundle_of, weights = self.rows["unit"].to_numpy(), self.bootstrap.bundle_of, self.bootstrap.weights
        right, total = np.zeros((2, 2, weights.shape[1]))
        for fold in self.folds:
            others = np.flatnonzero(~ill & ~np.isin(units, units[fold]))
            if not len(others):
                return None
            others = others[scores[others].argsort()]
            passed = weights[bundle_of[others]].cumsum(axis=0)
            thresholds = scores[others][(passed >= wanted * passed[-1]).argmax(axis=0)]
            for side, members in enumerate((fold[ill[fold]], fold[~ill[fold]])):
                counted = weights[bundle_of[members]]
                right[side] += (counted * ((scores[members, None] > thresholds) == ill[members, None])).sum(axis=0)
                total[side] += counted.sum(axis=0)
        sensitivity, specificity = map(self.bootstrap.estimate, metrics.ratio(right, total))
        return (
            _never_certain(sensitivity, self.samples[self.positive]),
            _never_certain(specificity, self.samples[1 - self.positive]),
        )

    @functools.cached_property
    def _windows_in_order(self) -> pd.DataFrame | None:
        if "recording" not in self.rows or (rows := _with_one_label(self.rows, "recording")) is None:
            return None
        # A split by window gave each window a unit, but here its recording is what is resampled.
        rows = rows.assign(unit=rows.groupby("recording")["unit"].transform("min"))
        return rows.sort_values("sample", key=lambda ids: ids.str.rpartition("#")[2].astype(int), kind="stable")

    def _pooled(self, rows: pd.DataFrame | None, keys: list[str]) -> Scores | None:
        if rows is None:
            return None
        columns = [f"p_{name}" for name in self.classes]
        firsts = {name: "first" for name in ("fold", "unit", "label") if name not in keys}
        rows = rows.groupby(keys, as_index=False).agg(firsts | dict.fromkeys(columns, "mean"))
        predicted = np.array(self.classes)[rows[columns].to_numpy().argmax(axis=1)]
        return Scores(rows.assign(sample=rows[keys[-1]], predicted=predicted), self.classes, self.positive_name)

    @functools.cached_property
    def _resampled_scores(self) -> dict[str, np.ndarray]:
        scores = metrics.overall_scores(self._tally(self.bootstrap.weights), self.positive)
        return {name: values.copy() for name, values in scores.items()}  # a view would keep every class's alive

    @functools.cached_property
    def _resampled_auroc(self) -> np.ndarray:
        return self._auroc(self.bootstrap.weights)

    def _tally(self, weights: np.ndarray) -> Tally:
        predicted = pd.Index(self.classes).get_indexer(self.rows["predicted"])
        counts = np.zeros((3, len(self.classes), len(weights)), dtype=np.float32)
        np.add.at(counts[0], (self.targets, self.bootstrap.bundle_of), predicted == self.targets)
        np.add.at(counts[1], (self.targets, self.bootstrap.bundle_of), 1)
        np.add.at(counts[2], (predicted, self.bootstrap.bundle_of), 1)
        return Tally(*(counts @ weights).astype(float).mT)

    def _auroc(self, weights: np.ndarray) -> np.ndarray:
        """The mean over folds, as in the summary: two folds' probabilities need not share a scale."""
        of_folds = []
        for fold in self.folds:
            counted = weights[self.bootstrap.bundle_of[fold]]
            of_classes = [
                _weighted_auroc(self.probabilities[fold, target], self.targets[fold] == target, counted)
                for target in self.judged_classes
            ]
            of_folds.append(metrics.defined_mean(np.stack(of_classes), axis=0))
        return metrics.defined_mean(np.stack(of_folds), axis=0)


def _with_one_label(rows: pd.DataFrame, column: str) -> pd.DataFrame | None:
    labels = rows.groupby(column)["label"].nunique()
    return rows[rows[column].map(labels) == 1] if (labels == 1).mean() > 0.5 else None


def _weighted_auroc(scores: np.ndarray, members: np.ndarray, weights: np.ndarray) -> np.ndarray:
    others = np.flatnonzero(~members)
    others = others[scores[others].argsort()]
    below = np.zeros((len(others) + 1, weights.shape[1]), dtype=weights.dtype)
    for place, other in enumerate(others):  # several times as fast as cumsum along the first axis
        np.add(below[place], weights[other], out=below[place + 1])
    beaten, not_above = (below[np.searchsorted(scores[others], scores[members], side)] for side in ("left", "right"))
    wins = (weights[members] * (beaten + not_above)).sum(axis=0, dtype=float) / 2
    return metrics.ratio(wins, weights[members].sum(axis=0, dtype=float) * below[-1])


def _never_certain(estimate: Estimate, trials: int) -> Estimate:
    """Resamples of a flawless score all agree, so the exact binomial bound for no mistakes is the limit."""
    flawless = TAIL ** (1 / max(trials, 1))
    value, low, high = estimate
    return Estimate(value, float(np.minimum(low, flawless)), float(np.maximum(high, 1 - flawless)))
