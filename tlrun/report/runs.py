"""Finished runs, with names short enough for a table."""

import functools
import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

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

    @functools.cached_property
    def by_sample(self) -> Scores:
        return Scores(self.folder.predictions(), self.data["classes"], self.data["positive"])

    @functools.cached_property
    def by_group(self) -> Scores | None:
        return self.by_sample.by_group() if self.data["groups"] else None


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
    groups = f" in {data['groups']} groups" if data["groups"] else ""
    positive = f", positive class {data['positive']}" if data["positive"] else ""
    return f"{data['name']}: {data['samples']} samples{groups}, {len(data['classes'])} classes{positive}"
