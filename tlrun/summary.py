"""A run's scores and times, from its saved predictions and its folds' records."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from tlrun import metrics
from tlrun.metrics import Tally

ACTIVITIES = ("loading", "selection", "features", "training", "prediction")


def summarise(description: dict[str, Any], rows: pd.DataFrame, records: list[dict[str, Any]]) -> dict[str, Any]:
    classes, positive_name = description["data"]["classes"], description["data"]["positive"]
    positive = None if positive_name is None else classes.index(positive_name)
    folds = [fold for _, fold in rows.groupby(["repeat", "fold"])]
    matrices = np.stack([confusion_of(fold, classes) for fold in folds])
    # Two folds' models need not share a scale, so their probabilities are never ranked together.
    aurocs = np.stack([metrics.class_aurocs(*targets_and_probabilities(fold, classes)) for fold in folds])

    by_fold = pd.DataFrame(
        metrics.overall_scores(Tally.of(matrices), positive) | {"auroc": metrics.across_classes(aurocs, positive)}
    )
    pooled = matrices.sum(axis=0)
    overall = metrics.overall_scores(Tally.of(pooled), positive) | {"auroc": by_fold["auroc"].mean()}
    by_class = metrics.class_scores(Tally.of(pooled)) | {"auroc": metrics.defined_mean(aurocs, axis=0)}
    return description | {
        "complete": len(records) == description["split"]["folds"],
        "metrics": {name: float(value) for name, value in overall.items()},
        "fold_mean": by_fold.mean().to_dict(),
        "fold_std": by_fold.std().to_dict(),
        "per_class": pd.DataFrame(by_class, index=classes).assign(samples=pooled.sum(axis=1)).to_dict("index"),
        "confusion": pooled.tolist(),
        "seconds": _seconds(records),
        **_selection(records),
        "size": records[0]["size"],
        "folds": [
            record | {"metrics": scores, "confusion": matrix.tolist()}
            for record, scores, matrix in zip(records, by_fold.to_dict("records"), matrices, strict=True)
        ],
    }


def confusion_of(rows: pd.DataFrame, classes: list[str]) -> np.ndarray:
    numbers = pd.Index(classes).get_indexer
    return metrics.confusion(numbers(rows["label"]), numbers(rows["predicted"]), len(classes))


def targets_and_probabilities(rows: pd.DataFrame, classes: list[str]) -> tuple[np.ndarray, np.ndarray]:
    return pd.Index(classes).get_indexer(rows["label"]), rows[[f"p_{name}" for name in classes]].to_numpy()


def _seconds(records: list[dict[str, Any]]) -> dict[str, float]:
    spent = {activity: sum(record["seconds"].get(activity, 0.0) for record in records) for activity in ACTIVITIES}
    costs: Counter[str] = Counter()
    for record in records:
        costs |= Counter(record["feature_costs"])  # folds share a prefix, so it counts once
    # Loading is left out: the first job of a sweep pays it for all.
    classifying = costs.total() + spent["training"] + spent["prediction"]
    filters = [Counter(record["selection"]["costs"]) for record in records if "selection" in record]
    selecting = max((each["features"] for each in filters), default=0.0) + sum(each["clustering"] for each in filters)
    return spent | {
        "total": sum(spent.values()),
        "from_empty_cache": selecting + classifying,
        "selection_from_empty_cache": selecting,
        "classifier_from_empty_cache": classifying,
    }


def _selection(records: list[dict[str, Any]]) -> dict[str, Any]:
    """What became of the slices on the test sides."""
    slices, kept = (sum(record.get("selection", {}).get(key, 0) for record in records) for key in ("slices", "kept"))
    return {"selection": {"slices": slices, "kept": kept, "dropped": 1 - kept / slices}} if slices else {}
