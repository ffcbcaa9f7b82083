"""A job with its data, its folds and its identity: all that is settled before training."""

import dataclasses
import functools
import os
import platform
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
lazy import torch

from tlrun import terminal
from tlrun.config.datasets import AnyDataset
from tlrun.config.jobs import check_labels, starts_afresh
from tlrun.config.manifest import REFIT, ModelFolder
from tlrun.config.schema import RANDOM_WEIGHTS, Config, Job
from tlrun.config.selection import RKNet, SliceList
from tlrun.data import describing, loading, reserve, splits
from tlrun.data.folds import Fold, Split
from tlrun.data.samples import Samples
from tlrun.data.turned import with_turned_copies
from tlrun.errors import InputError
from tlrun.hashing import digest
from tlrun.results import FORMAT, RunFolder
from tlrun.seen import check_sources
from tlrun.selection import marks
from tlrun.selection.marks import Marks
lazy from tlrun.models import weights
lazy from tlrun.models.compute import settle
lazy from tlrun.selection import looks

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
        return digest(FORMAT, data, self._selection(), models, tuner, config.seed, self.compute.precision)[:12]

    @functools.cached_property
    def marks(self) -> Marks:
        return marks.read(self.job.config.selection, self.samples)

    def _selection(self) -> object:
        """A list, examples and weights count by their content. Masks are part of the data's key."""
        match settings := self.job.config.selection:
            case RKNet():
                rest = msgspec.structs.replace(settings, network="", weights=None, examples=None)
                return rest, looks.identity(settings), digest(self.marks.examples)
            case SliceList():
                return SliceList(), digest(self.marks.allowed)
        return settings

    @functools.cached_property
    def folder(self) -> RunFolder:
        name = "-".join([self.samples.name, self.job.settings["backbone"], self.job.settings["strategy"]])
        return RunFolder.for_key(Path(self.job.config.out).expanduser(), name, self.key)

    def unfinished_folds(self) -> list[Fold]:
        wanted = [fold for fold in self.split.folds if self.job.config.cv.fold in (None, fold.number)]
        return [fold for fold in wanted if not self.has_finished(fold)]

    def is_finished(self) -> bool:
        return not (self.unfinished_folds() or self.awaits_refit())

    def has_finished(self, fold: Fold) -> bool:
        lacks_model = self.job.config.model == "folds" and not self.model_folder.part(fold.name).exists()
        return self.folder.has_fold(fold) and (not lacks_model or self.model_folder.part(REFIT).exists())

    def awaits_refit(self) -> bool:
        """It falls to the job that finishes the last fold."""
        wanted = self.job.config.model == "refit" and not self.model_folder.part(REFIT).exists()
        return wanted and all(map(self.folder.has_fold, self.split.folds))

    @property
    def model_folder(self) -> ModelFolder:
        return ModelFolder(self.folder.path / "model")

    def checkpoints(self, part: str) -> Path:
        return self.folder.path / f".training-{part}"

    def saved_config(self) -> dict[str, Any]:
        config = msgspec.to_builtins(self.job.config)
        config["cv"]["fold"] = None  # the folder is shared by the jobs of all folds
        if path := config["dataset"].get("path"):
            config["dataset"]["path"] = str(Path(path).expanduser().absolute())
        if (slices := config["selection"].get("slices")) and Path(slices).expanduser().is_file():
            config["selection"]["slices"] = str(Path(slices).expanduser().absolute())
        return {"format": FORMAT} | config | {"recipes": msgspec.to_builtins(self.job.recipes)}

    def caveats(self) -> list[str]:
        untrained = any(r.backbone.weights == RANDOM_WEIGHTS and not starts_afresh(r.stages) for r in self.job.recipes)
        of_data = describing.caveats(self.samples) + marks.caveats(self.job.config.selection)
        return of_data + ["random weights"] * untrained

    def description(self) -> dict[str, Any]:
        """The part of the summary that is known before any fold has run."""
        return {
            "key": self.key,
            "settings": self.job.settings,
            "caveats": self.caveats(),
            "precision": self.compute.precision,
            "data": describing.data(self.samples, self.split),
            "split": describing.folds(self.samples, self.split),
            "environment": environment(self.compute.device),
        }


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
    def _data_settings(config: Config) -> tuple[AnyDataset, bool, float | None, str, tuple[float, ...]]:
        return config.dataset, config.cache, config.cv.reserve, config.protocol, config.augment.angles

    def _under_protocol(
        self, dataset: AnyDataset, cached: bool, share: float | None, protocol: str, angles: tuple[float, ...]
    ) -> Samples:
        samples = self._load(dataset, cached)
        if share:
            samples = reserve.without_reserve(samples, share)
        if protocol == "strict":
            return samples
        if angles and samples.recordings:
            raise InputError(
                f"protocol=published makes no turned copies of {samples.nouns.sample}s. Unset augment.angles."
            )
        return dataclasses.replace(with_turned_copies(samples, angles), prevents_leaks=False)


def distinct_plans(jobs: Sequence[Job], remote_gpu: bool = False) -> list[Plan]:
    """Reads and checks every job's data, says what there is to know, and drops jobs with the same result."""
    # The data comes first, because a fault in it can be named without waiting for torch.
    source = DataSource()
    data = [(job, source.samples(job.config), source.split(job.config)) for job in jobs]
    for job, samples, _ in data:
        check_labels(job.recipes, samples.classes)
    notes = [note for job, samples, folds in data for note in job.notes + samples.notes + folds.notes]
    sourced = {(id(folds), *(r.backbone.weights for r in job.recipes)): (job, s, folds) for job, s, folds in data}
    for job, samples, folds in sourced.values():
        notes += check_sources(job.recipes, samples, [fold.test for fold in folds.folds])
    selected = {(id(folds), job.config.selection): (job.config.selection, s, folds) for job, s, folds in data}
    for selection, samples, folds in selected.values():
        marked = marks.read(selection, samples)
        marks.check(selection, marked, {fold.name: fold.train for fold in folds.folds})
        notes += marked.notes
    for note in dict.fromkeys(notes):
        terminal.note(note)

    distinct: dict[tuple[str, int | None], Plan] = {}
    for job, samples, folds in data:
        plan = Plan(job, samples, folds, settle(job, remote_gpu))
        distinct.setdefault((plan.key, job.config.cv.fold), plan)
        if isinstance(selection := job.config.selection, RKNet) and not plan.is_finished():
            looks.network_of(selection, job.config.seed)  # so that a fault in it is named before any job starts
    if len(distinct) < len(jobs):
        terminal.note(f"Jobs with the same result run once: {len(distinct)} of {len(jobs)} remain.")
    return list(distinct.values())


@functools.cache
def environment(device: torch.device) -> dict[str, Any]:
    return {
        "python": platform.python_version(),
        "libraries": {name: metadata.version(name) for name in _LIBRARIES},
        "system": platform.platform(),
        "processor": torch.cpu.get_capabilities().get("cpu_name") or platform.machine(),
        "cores": os.process_cpu_count(),
        "threads": torch.get_num_threads(),
        "device": torch.cuda.get_device_name() if device.type == "cuda" else device.type,
    }
