"""Applies a job's selection, fold by fold."""

import dataclasses
import functools
import importlib
import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from tlrun import terminal
from tlrun.config.selection import Everything, RKNet, Selection
from tlrun.data.folds import Fold
from tlrun.data.samples import Samples
from tlrun.features import FeatureStore
from tlrun.selection import clusters, looks
from tlrun.selection.clusters import Clusters, Decisions
from tlrun.selection.marks import Marks
from tlrun.selection.scans import spans


@dataclass(frozen=True)
class Selected:
    kept: np.ndarray
    """Whether each sample is used."""
    clusters: Clusters | None = None
    decisions: Decisions | None = None
    costs: dict[str, float] = dataclasses.field(default_factory=dict)
    """Seconds from an empty cache: of the features, which folds share, and of the clustering."""

    def among(self, places: np.ndarray) -> np.ndarray:
        return places[self.kept[places]]

    def narrowed(self, fold: Fold) -> Fold:
        validation = None if fold.validation is None else self.among(fold.validation)
        return dataclasses.replace(
            fold, train=self.among(fold.train), test=self.among(fold.test), validation=validation
        )


class Selector:
    def __init__(self, settings: Selection, samples: Samples, marks: Marks, store: FeatureStore, seed: int) -> None:
        self._settings, self._samples, self._marks, self._store, self._seed = settings, samples, marks, store, seed
        self._has_warned = False

    def fit(self, taught: np.ndarray) -> Selected:
        """Learns from the samples at `taught` alone, and decides for all."""
        if not isinstance(settings := self._settings, RKNet):
            return Selected(self._marks.allowed)
        with self._store.stopwatch.timing("selection"):
            (points, cost), scans = self._points, spans(self._samples).values()
            start = time.perf_counter()
            offsets, examples = clusters.off_middle(scans)[taught], self._marks.examples[taught]
            fitted, is_clear = clusters.fit(settings, points[taught], offsets, examples, self._seed)
            decisions = fitted.decide(points, scans, settings.fewest)
            costs = {"features": cost, "clustering": time.perf_counter() - start}
        if not (is_clear or self._has_warned):
            self._has_warned = True
            terminal.note(
                "Warning: no cluster lies clearly nearest the middle of the scans, so the wrong one may be kept. "
                "Look at the sheet of tlrun slices, and name a few relevant slices in selection.examples."
            )
        return Selected(decisions.kept, fitted, decisions, costs)

    def record(self, selected: Selected, tested: np.ndarray) -> dict[str, Any]:
        """For the record of the fold whose test side this was, before any of it was dropped."""
        if isinstance(self._settings, Everything):
            return {}
        return {"selection": {"slices": len(tested), "kept": len(selected.among(tested)), "costs": selected.costs}}

    @functools.cached_property
    def _points(self) -> tuple[np.ndarray, float]:
        assert isinstance(self._settings, RKNet)
        with self._store.stopwatch.timing("loading"):
            importlib.import_module("sklearn.cluster")
            source = looks.Looks(self._settings, looks.network_of(self._settings, self._seed), self._store)
        return source.points(self._samples), source.cost
