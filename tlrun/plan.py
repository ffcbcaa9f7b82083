"""A job with its data, its folds and its identity: all that is settled before training."""

import dataclasses
import functools
import os
import platform
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import pandas as pd
lazy import torch

from tlrun import terminal
from tlrun.config.datasets import AnyDataset
from tlrun.config.jobs import starts_afresh
from tlrun.config.schema import RANDOM_WEIGHTS, Config, Job
from tlrun.data import loading, splits
from tlrun.data.folds import Fold, Split
from tlrun.data.pixels import BACKGROUND
from tlrun.data.samples import Samples
from tlrun.data.turned import with_turned_copies
from tlrun.errors import InputError
from tlrun.hashing import digest
from tlrun.results import FORMAT, RunFolder
lazy from tlrun.models import weights
lazy from tlrun.models.compute import settle

if TYPE_CHECKING:  # a dataclass would resolve a lazy import at once
    from tlrun.models.compute import Compute

_LIBRARIES = ("tlrun", "torch", "torchvision", "timm", "pytorch-lightning", "torchmetrics", "scikit-learn",
              "numpy", "pillow", "hydra-core", "mlflow")  # fmt: skip


@dataclass(frozen=True)
class Plan:
    job: Job
    samples: Samples
    split: Split
    compute: Compute

    @functools.cached_property
    def key(self) -> str:
        """A digest of everything that changes the result, and of nothing else."""
        config = self.job.config
        models = [
            (msgspec.structs.replace(recipe.backbone, weights=weights.identity(recipe.backbone)), recipe.stages)
            for recipe in self.job.recipes
        ]
        tuner = (config.tune.keep, config.tune.folds) if len(models) > 1 else None
        data = (self.samples.key, self.samples.positive, self.split.key, config.protocol)
        return digest(FORMAT, data, models, tuner, config.seed, self.compute.precision)[:12]

    @functools.cached_property
    def folder(self) -> RunFolder:
        name = "-".join([self.samples.name, self.job.settings["backbone"], self.job.settings["strategy"]])
        return RunFolder.for_key(Path(self.job.config.out).expanduser(), name, self.key)

    def unfinished_folds(self) -> list[Fold]:
        wanted = [fold for fold in self.split.folds if self.job.config.cv.fold in (None, fold.number)]
        return [fold for fold in wanted if not self.folder.has_fold(fold)]

    def saved_config(self) -> dict[str, Any]:
        config = msgspec.to_builtins(self.job.config)
        config["cv"]["fold"] = None  # the folder is shared by the jobs of all folds
        if path := config["dataset"].get("path"):
            config["dataset"]["path"] = str(Path(path).expanduser().absolute())
        return {"format": FORMAT} | config | {"recipes": msgspec.to_builtins(self.job.recipes)}

    def description(self) -> dict[str, Any]:
        """The part of the summary that is known before any fold has run."""
        samples = self.samples
        return {
            "key": self.key,
            "settings": self.job.settings,
            "caveats": self._caveats(),
            "precision": self.compute.precision,
            "data": {
                "name": samples.name,
                "key": samples.key,
                "samples": len(samples),
                "groups": None if samples.groups is None else len(set(samples.groups)),
                "recordings": self._recordings(),
                "units": len(set(samples.units)),
                "copies": [[samples.wholes[at] for at in each] for each in samples.copies.sets()]
                if samples.copies
                else [],
                "scaling": samples.scaling,
                "background": BACKGROUND,
                "classes": samples.classes,
                "counts": Counter(samples.labels),
                "positive": samples.positive,
                "notes": [*samples.notes, *self.split.notes],
            },
            "split": {"key": self._pairing_key(), "folds": len(self.split.folds), "names": self.split.names},
            "environment": _environment(self.compute.device),
        }

    def _recordings(self) -> dict[str, Any] | None:
        if (recordings := self.samples.recordings) is None:
            return None
        return {"key": recordings.key, "count": len(set(recordings.names)), "whole": not self.samples.split_by_window}

    def _pairing_key(self) -> str:
        """Runs on the same folds of recordings are pairs, whatever the length of their windows."""
        if self.samples.recordings is None or self.samples.split_by_window:
            return self.split.key
        names = self.samples.wholes
        return digest([(f.repeat, f.number, sorted({names[at] for at in f.test})) for f in self.split.folds])

    def _caveats(self) -> list[str]:
        """What must stand beside the scores, wherever they show."""
        untrained = any(
            recipe.backbone.weights == RANDOM_WEIGHTS and not starts_afresh(recipe.stages)
            for recipe in self.job.recipes
        )
        by_window = self.samples.split_by_window
        lone = by_window and pd.Series(self.samples.wholes).groupby(list(self.samples.labels)).nunique().min() == 1
        applies = {
            "simulated data": self.samples.simulated,
            "random weights": untrained,
            "published protocol, which may leak": not self.samples.prevents_leaks,
            "split by window, so test recordings were trained on": by_window,
            "a class has one recording, and cannot be told from it": lone,
            "every image taken as independent": self.samples.groups is None and not self.samples.simulated,
        }
        return [caveat for caveat, holds in applies.items() if holds]


class DataSource:
    """Reads each data set once, and draws each split once, for all the jobs of a command."""

    def __init__(self) -> None:
        self._load = functools.cache(loading.load)
        self._samples = functools.cache(self._under_protocol)
        self._split = functools.cache(lambda data, cv, seed: splits.split(self._samples(*data), cv, seed))

    def samples(self, config: Config) -> Samples:
        return self._samples(*self._data_settings(config))

    def split(self, config: Config) -> Split:
        return self._split(self._data_settings(config), config.cv, config.seed)

    @staticmethod
    def _data_settings(config: Config) -> tuple[AnyDataset, bool, str, tuple[float, ...]]:
        return config.dataset, config.cache, config.protocol, config.augment.angles

    def _under_protocol(self, dataset: AnyDataset, cached: bool, protocol: str, angles: tuple[float, ...]) -> Samples:
        samples = self._load(dataset, cached)
        if protocol == "strict":
            return samples
        if angles and samples.recordings:
            raise InputError("protocol=published makes no turned copies of windows. Leave out augment.angles.")
        return dataclasses.replace(with_turned_copies(samples, angles), prevents_leaks=False)


def distinct_plans(jobs: Sequence[Job]) -> list[Plan]:
    """Reads and checks every job's data, says what there is to know, and drops jobs with the same result."""
    # The data comes first, because a fault in it can be named without waiting for torch.
    source = DataSource()
    data = [(job, source.samples(job.config), source.split(job.config)) for job in jobs]
    for note in dict.fromkeys(note for job, samples, folds in data for note in job.notes + samples.notes + folds.notes):
        terminal.note(note)

    distinct: dict[tuple[str, int | None], Plan] = {}
    for job, samples, folds in data:
        plan = Plan(job, samples, folds, settle(job))
        distinct.setdefault((plan.key, job.config.cv.fold), plan)
    if len(distinct) < len(jobs):
        terminal.note(f"Jobs with the same result run once: {len(distinct)} of {len(jobs)} remain.")
    return list(distinct.values())


@functools.cache
def _environment(device: torch.device) -> dict[str, Any]:
    return {
        "python": platform.python_version(),
        "libraries": {name: metadata.version(name) for name in _LIBRARIES},
        "system": platform.platform(),
        "processor": torch.cpu.get_capabilities().get("cpu_name") or platform.machine(),
        "cores": os.process_cpu_count(),
        "threads": torch.get_num_threads(),
        "device": torch.cuda.get_device_name() if device.type == "cuda" else device.type,
    }
