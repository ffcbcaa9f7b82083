"""The whole runs on one data set, best first."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tlrun.config.papers import Criterion
from tlrun.report import comparison
from tlrun.report.bootstrap import Estimate
from tlrun.report.runs import Run, whole_runs
from tlrun.report.scores import TITLES, Scores
from tlrun.results import RunFolder


class Pair(NamedTuple):
    first: Run
    second: Run
    p: float
    adjusted_p: float


@dataclass(frozen=True)
class Ranking:
    runs: list[Run]
    criterion: Criterion

    @property
    def best(self) -> Run:
        return self.runs[0]

    @property
    def title(self) -> str:
        level = self.best.level_name(self.criterion.level)
        return TITLES[self.criterion.score] + ("" if level == "sample" else f" by {level}")

    def scores(self, run: Run) -> Scores:
        return run.at(self.criterion.level) or run.by_sample

    def estimate(self, run: Run) -> Estimate:
        return self.scores(run).estimate(self.criterion.score)

    @functools.cached_property
    def rivals(self) -> list[Run]:
        """The runs that were tested on the winner's samples, the winner among them."""
        best = self.best
        return [run for run in self.runs if self._are_paired(run, best) or _tested(run) == _tested(best)]

    @functools.cached_property
    def corrected(self) -> Estimate | None:
        """The winner's score, less what it gained by being picked."""
        if len(self.rivals) < 2:
            return None
        return comparison.corrected_best([self.scores(run) for run in self.rivals], self.criterion.score)

    @functools.cached_property
    def pairs(self) -> list[Pair]:
        """Every two runs on the same folds. Holm's adjustment is over all, since the order was not known before."""
        of_folds = {run: self.scores(run).of_folds(self.criterion.score) for run in self.runs}
        pairs = [(a, b) for a, b in itertools.combinations(self.runs, 2) if self._are_paired(a, b)]
        p_values = [comparison.corrected_t_test(of_folds[a] - of_folds[b], _test_to_train(a)) for a, b in pairs]
        adjusted = comparison.holm(np.array(p_values))
        return [Pair(*pair, p, float(holm)) for pair, p, holm in zip(pairs, p_values, adjusted, strict=True)]

    def difference(self, pair: Pair) -> Estimate:
        return comparison.difference(self.scores(pair.first), self.scores(pair.second), self.criterion.score)

    def _are_paired(self, one: Run, other: Run) -> bool:
        """A selection may drop any slices. A run that lost a whole patient was scored on other data."""
        return split_key(one) == split_key(other) and self.scores(one).tested_units == self.scores(other).tested_units


def rankings(folders: Sequence[RunFolder], criterion: Criterion) -> list[Ranking]:
    """One for each data set, and one for the saved models that were tested on it.

    Data without groups to score is ranked by sample.
    """
    by_data = defaultdict(list)
    for folder in folders:
        data = (description := folder.description())["data"]
        # Recordings are one data set however they are cut and drawn, but a split by window is no rival to one without.
        source = data.get("recordings") or {"key": data["key"], "whole": True}
        by_data[source["key"], source["whole"], data["positive"], "external" in description].append(folder)
    return [_ranking(runs, criterion) for same in by_data.values() if (runs := whole_runs(same))]


def split_key(run: Run) -> str:
    return run.summary["split"]["key"]


def settled(criterion: Criterion, runs: Sequence[Run]) -> Criterion:
    """With a level that all the runs have."""
    whole = all(run.recordings and run.recordings["whole"] for run in runs)
    usual = ["group", "recording"] if all(run.is_of_scans for run in runs) else ["recording"] if whole else []
    levels: list[Any] = [criterion.level] if criterion.level else usual
    level: Any = next((level for level in levels if all(run.at(level) for run in runs)), "sample")
    return Criterion(score=criterion.score, level=level)


def _ranking(runs: list[Run], criterion: Criterion) -> Ranking:
    criterion = settled(criterion, runs)
    estimate = Ranking(runs, criterion).estimate
    return Ranking(sorted(runs, key=lambda run: np.nan_to_num(-estimate(run).value, nan=np.inf)), criterion)


def _tested(run: Run) -> frozenset[tuple[str, int]]:
    rows = run.by_sample.rows
    return frozenset(zip(rows["sample"].tolist(), rows["unit"].tolist(), strict=True))


def _test_to_train(run: Run) -> float:
    folds = run.summary["folds"]
    return sum(fold["test"] for fold in folds) / max(sum(fold["train"] for fold in folds), 1)
