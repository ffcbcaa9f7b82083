"""RK-net's K-means over the slices' features, and the rule that says which cluster is relevant."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
lazy from sklearn.cluster import KMeans

from tlrun.config.selection import RKNet

_STARTS = 10
_CLEARLY_CENTRAL = 0.45  # slices that are spread evenly come to 0.5


@dataclass(frozen=True)
class Decisions:
    """Each array has an entry for each slice."""

    kept: np.ndarray
    cluster: np.ndarray
    distance: np.ndarray
    """From the nearest relevant centre."""


@dataclass(frozen=True)
class Clusters:
    centres: np.ndarray
    relevant: np.ndarray
    """Whether each cluster is kept."""

    def decide(self, points: np.ndarray, scans: Iterable[slice], fewest: int) -> Decisions:
        """A scan's decisions depend on no other scan. One that would lose every slice keeps its nearest."""
        distances = _distances(points, self.centres)
        cluster, distance = distances.argmin(axis=1), distances[:, self.relevant].min(axis=1)
        kept = self.relevant[cluster]
        for span in scans:
            if not kept[span].any():
                kept[span][distance[span].argsort(kind="stable")[:fewest]] = True
        return Decisions(kept, cluster, distance)


def relative_to_scans(features: np.ndarray, scans: Iterable[slice]) -> np.ndarray:
    """The direction in which each slice differs from its scan's mean. That leaves out the patient and the scanner."""
    points = np.concatenate([features[span] - features[span].mean(axis=0) for span in scans])
    return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), np.finfo(points.dtype).tiny)


def off_middle(scans: Iterable[slice]) -> np.ndarray:
    """For each slice, 0 in the middle of its scan and nearly 1 at either end."""
    counts = [span.stop - span.start for span in scans]
    return np.concatenate([np.abs(2 * np.arange(count) + 1 - count) / count for count in counts])


def fit(
    settings: RKNet, points: np.ndarray, offsets: np.ndarray, examples: np.ndarray, seed: int
) -> tuple[Clusters, bool]:
    """The clusters, and whether it is clear which are relevant. No label is given, so none can be used."""
    count = settings.clusters
    centres = KMeans(count, n_init=_STARTS, random_state=seed).fit(points).cluster_centers_
    cluster = _distances(points, centres).argmin(axis=1)
    if examples.any():
        return Clusters(centres, count * np.bincount(cluster[examples], minlength=count) >= examples.sum()), True
    # A scan is planned around what it is taken for, and its ends are the margin.
    means = np.array([offsets[cluster == each].mean() if each in cluster else np.inf for each in range(count)])
    return Clusters(centres, np.arange(count) == means.argmin()), bool(means.min() < _CLEARLY_CENTRAL)


def _distances(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return np.stack([np.linalg.norm(points - centre, axis=1) for centre in centres], axis=1)
