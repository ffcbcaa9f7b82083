"""Finished runs, with names short enough for a table."""

import functools
import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tlrun import metrics
from tlrun.data.nouns import OF_IMAGES, OF_RECORDINGS, OF_SCANS, Nouns
from tlrun.report.scores import Scores
from tlrun.results import RunFolder

_ALWAYS_NAMED = ("backbone", "strategy")


@dataclass(frozen=True, eq=False)
class Run:
    folder: RunFolder
    summary: dict[str, Any]
    name: str

    @property
    def data(self) -> dict[str, Any]:
        return self.summary["data"]

    @property
    def settings(self) -> dict[str, str]:
        return self.summary["settings"]

    @property
    def caveats(self) -> tuple[str, ...]:
        return tuple(self.summary["caveats"])

    @property
    def recordings(self) -> dict[str, Any] | None:
        """None unless the samples are windows of recordings, or slices of scans."""
        return self.data.get("recordings")

    @property
    def external(self) -> dict[str, Any] | None:
        """None unless this is a saved model's test."""
        return self.summary.get("external")

    @property
    def nouns(self) -> Nouns:
        return _nouns(self.data)

    @property
    def is_of_scans(self) -> bool:
        return self.nouns == OF_SCANS

    @property
    def has_own_groups(self) -> bool:
        return _has_own_groups(self.data)

    def has_own(self, level: str) -> bool:
        """Whether its scores by group, or by recording, say anything that the others do not."""
        if level == "group":
            return self.has_own_groups
        return not (self.is_of_scans and self.recordings and self.recordings["count"] == self.data["groups"])

    @property
    def units(self) -> str:
        """What the split kept whole."""
        if self.has_own_groups:
            return f"{self.nouns.group}s"
        return f"{self.nouns.recording if self.recordings and self.recordings['whole'] else self.nouns.sample}s"

    def class_scores_of_folds(self, score: str) -> pd.DataFrame:
        """A row for each fold, and a column for each class."""
        tally = metrics.Tally.of(np.array([fold["confusion"] for fold in self.summary["folds"]]))
        return pd.DataFrame(metrics.class_scores(tally).get(score), columns=self.data["classes"], dtype=float)

    def level_name(self, level: str | None) -> str:
        return str(getattr(self.nouns, level or "sample"))

    def at(self, level: str | None) -> Scores | None:
        return self.by_group if level == "group" else self.by_recording if level == "recording" else self.by_sample

    @functools.cached_property
    def by_sample(self) -> Scores:
        return Scores(self.folder.predictions(), self.data["classes"], self.data["positive"])

    @functools.cached_property
    def by_group(self) -> Scores | None:
        return self.by_sample.by_group() if self.data["groups"] else None

    @functools.cached_property
    def by_recording(self) -> Scores | None:
        return self.by_sample.by_recording()


def whole_runs(folders: Sequence[RunFolder]) -> list[Run]:
    """Named so that they can be told from one another."""
    summaries = {folder: folder.summary() or {} for folder in folders if not folder.failure()}
    whole = {folder: summary for folder, summary in summaries.items() if summary.get("complete")}
    return [Run(folder, whole[folder], name) for folder, name in zip(whole, names(list(whole.values())), strict=True)]


def unfinished(folders: Sequence[RunFolder]) -> dict[RunFolder, str]:
    """The partial and the failed runs, and how far each came."""
    states = {}
    for folder in folders:
        summary = folder.summary() or folder.description() | {"folds": [], "complete": False}
        done = f"{len(summary['folds'])} of {summary['split']['folds']} folds"
        if folder.failure():
            states[folder] = f"failed after {done}"
        elif not summary["complete"]:
            states[folder] = f"partial: {done}"
    return states


def names(descriptions: Sequence[dict[str, Any]]) -> list[str]:
    """Backbone and strategy, and each setting that differs among the runs that share those two."""
    settings = [description["settings"] for description in descriptions]
    named = families = [" ".join(each[key] for key in _ALWAYS_NAMED) for each in settings]
    for key in dict.fromkeys(itertools.chain(*settings)):
        # A dotted setting is named only where it adds something: optimizer.lr often just follows optimizer.
        kin = named if "." in key else families
        variants = Counter(name for name, _ in set(zip(kin, (each.get(key) for each in settings), strict=True)))
        named = [
            f"{name} {key}={each[key]}" if variants[family] > 1 and key in each else name
            for name, family, each in zip(named, kin, settings, strict=True)
        ]
    return [
        f"{name} {description['key'][:6]}" if named.count(name) > 1 else name
        for name, description in zip(named, descriptions, strict=True)
    ]


def shared_caveats(caveats: Sequence[tuple[str, ...]]) -> list[str]:
    return [caveat for caveat in next(iter(caveats), ()) if all(caveat in each for each in caveats)]


def data_line(data: dict[str, Any]) -> str:
    nouns, recordings = _nouns(data), data.get("recordings")
    samples = f"{nouns.sample}s" + (f" of {recordings['count']} {nouns.recording}s" if recordings else "")
    groups = f" in {data['groups']} {nouns.group}s" if _has_own_groups(data) else ""
    positive = f", positive class {data['positive']}" if data["positive"] else ""
    return f"{data['name']}: {data['samples']} {samples}{groups}, {len(data['classes'])} classes{positive}"


def _nouns(data: dict[str, Any]) -> Nouns:
    return Nouns(*data["recordings"].get("nouns", OF_RECORDINGS)) if data.get("recordings") else OF_IMAGES


def _has_own_groups(data: dict[str, Any]) -> bool:
    """Other than its recordings. Patients count even where each has one scan."""
    return _nouns(data) == OF_SCANS or data["groups"] not in (None, (data.get("recordings") or {}).get("count"))
