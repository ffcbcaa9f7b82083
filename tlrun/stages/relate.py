"""Gives each class a relation vector among the network's outputs, and each sample the class of the nearest."""

import time
from collections import Counter
from typing import Any

import numpy as np
import torch

from tlrun.config.schema import Relate
from tlrun.models import sources
from tlrun.models.heads import NearestVector
from tlrun.models.network import Network
from tlrun.stages import repulsion
from tlrun.stages.base import Fitted, Lesson, Model, Start, size_of

_MOST_OUTPUTS_RECORDED = 20


def fit(stage: Relate, lesson: Lesson, start: Start) -> Fitted:
    lesson = lesson.augmented(stage.augment)
    rows = lesson.store.rows(start.network, stage.output, lesson.pictures)
    outputs = rows(np.arange(len(lesson.pictures))).flatten(1).float()
    of_classes = [outputs.numpy()[lesson.targets == target].astype(float) for target in range(lesson.classes)]
    vectors = means = np.stack([each.mean(0) for each in of_classes])

    began, choices = time.perf_counter(), {}
    if stage.repulsion:
        spreads = [repulsion.spread_of(each) for each in of_classes]
        vectors = repulsion.repel(means, spreads, repulsion.pair_distances(of_classes, stage.squared_pairs))
        used = Counter(spread.estimator for spread in spreads)
        choices["covariance"] = ", ".join(f"{name} for {count} classes" for name, count in sorted(used.items()))
    distances = {"before": repulsion.separation(means), "after": repulsion.separation(vectors)}
    record = {"distance": distances, "seconds": time.perf_counter() - began}

    head = NearestVector(torch.tensor(vectors).float())
    predicted = torch.cat([head(batch).argmax(1) for batch in outputs.split(64)]).numpy()
    names = sources.output_names(start.backbone, vectors.shape[1]) if stage.output == "logits" else None
    return Fitted(
        model=Model(start.network, stage.output, head),
        next=Start(start.backbone, start.network, (stage.output, head)),
        train_accuracy=float(np.mean(predicted == lesson.targets)),
        size=size_of(start.network.between("input", stage.output), head),
        choices=choices,
        findings={"relations": record | _strongest(vectors, names)},
    )


def check(stage: Relate, network: Network) -> None:
    network.position(stage.output)


def _strongest(vectors: np.ndarray, names: list[str] | None) -> dict[str, Any]:
    """Of many outputs, those that come first for some class."""
    best_places = (-vectors).argsort(1).argsort(1).min(0)
    shown = np.sort(best_places.argsort(kind="stable")[:_MOST_OUTPUTS_RECORDED]).tolist()
    return {
        "outputs": [names[at] if names else f"#{at}" for at in shown],
        "vectors": vectors[:, shown].round(4).tolist(),
    }
