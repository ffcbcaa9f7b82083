"""The Python interface, on the same code as the commands. docs/python.md shows it in use."""

import gc
import logging
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image
lazy import torch

from tlrun import process
from tlrun.config import catalogue, jobs, overrides, papers
from tlrun.config.overrides import as_typed
from tlrun.data.images import ImageArray, OpenImage
from tlrun.data.pixels import Choice
from tlrun.data.samples import Samples
from tlrun.errors import InputError
from tlrun.results import RunFolder
lazy from tlrun import plan, sweep
lazy from tlrun.cache import Cache
lazy from tlrun.features import FeatureStore
lazy from tlrun.models import backbones
lazy from tlrun.saved import inputs, opening

type Place = str | os.PathLike[str]
type Setting = str | Mapping[str, object]
"""`"backbone=resnet18"` as on the command line, or `{"dataset.path": folder}`."""
type Inputs = Place | Image.Image | np.ndarray | Sequence[Place] | Sequence[Image.Image | np.ndarray]


@dataclass(frozen=True)
class Run:
    """A run's folder."""

    path: Path

    @property
    def summary(self) -> dict[str, Any]:
        if (summary := RunFolder(self.path).summary()) is None:
            raise InputError(f"{self.path} has no finished fold.")
        return summary

    @property
    def metrics(self) -> dict[str, float | None]:
        return self.summary["metrics"]

    @property
    def predictions(self) -> pd.DataFrame:
        return RunFolder(self.path).predictions()

    def __fspath__(self) -> str:
        return str(self.path)


class Predictor:
    """A run's model: its refit, its folds' models together, or one fold's."""

    def __init__(self, run: Place, fold: int | None = None, accelerator: str = "auto") -> None:
        with _as_a_guest(), _own_random_numbers():
            self._model = opening.SavedModel(Path(run), fold, accelerator)
        self.classes: list[str] = self._model.classes

    def __repr__(self) -> str:
        return f"<Predictor {self._model}>"

    def predict(self, data: Inputs, *settings: Setting) -> pd.DataFrame:
        """The rows of `tlrun predict`, for files, folders or a table, or for images in memory.

        An array is a batch: N x height x width, with or without a last axis of channels.
        """
        items: list[Any] = [data] if isinstance(data, str | os.PathLike | Image.Image) else list(data)
        if not items:
            raise InputError("There is nothing to predict.")
        (typed,) = overrides.grid(overrides.parse(_words(settings, {}), sweep=False))
        if all(isinstance(item, str | os.PathLike) for item in items):
            samples = inputs.read([Path(item) for item in items], self._model.manifest, typed)
        else:
            dataset = inputs.with_settings(inputs.dataset_of(self._model.manifest), typed)
            samples = inputs.in_typed_range(_in_memory(items, dataset), dataset)
        with _as_a_guest():
            return self._model.label(samples)


def train(*settings: Setting, config_dir: Place | None = None, **named: object) -> list[Run]:
    """Runs what the same command would, and gives a Run for each configuration. `"-m"` makes it a sweep.

    Bad input raises InputError. If a job fails, the others finish, and then RuntimeError names the causes.
    """
    words = _words(settings, named)
    with catalogue.users_folder(config_dir):
        _, grid = papers.expand([word for word in words if word != "-m"], sweep="-m" in words)
        checked = [jobs.job(typed) for typed in grid]
    # MLflow's process starts before torch is imported, so that the two overlap.
    with _as_a_guest(), sweep.checked(checked) as (plans, ended), _own_random_numbers():
        sweep.Runner().run_in_turn(plans, ended)
    folders = sweep.folders_of(plans)
    if causes := [f"{folder.path}: {failure['cause']}" for folder in folders if (failure := folder.failure())]:
        raise RuntimeError("\n".join(causes))
    return [Run(folder.path.absolute()) for folder in folders]


def read_results(out: Place = "tlrun-results") -> pd.DataFrame:
    """A row for each run with a finished fold: its settings, scores, seconds and caveats, and its folder in `run`."""
    folders = RunFolder.all_in(Path(out).expanduser().absolute())
    rows = [
        {"data": summary["data"]["name"], **summary["settings"], **summary["metrics"]}
        | {"seconds": summary["seconds"]["total"], "complete": summary["complete"]}
        | {"caveats": "; ".join(summary["caveats"]), "run": Run(folder.path)}
        for folder in folders
        if folder.description() and (summary := folder.summary())
    ]
    if not rows:
        raise InputError(f"{out} holds no results.")
    return pd.DataFrame(rows).sort_values(["data", "balanced_accuracy"], ascending=[True, False], ignore_index=True)


def extract_features(
    *settings: Setting, layer: str = "pool", config_dir: Place | None = None, **named: object
) -> tuple[np.ndarray, pd.DataFrame]:
    """A frozen layer's output for each sample, through the cache, and a table of the samples in the same order."""
    with catalogue.users_folder(config_dir):
        (typed,) = overrides.grid(overrides.parse(_words(settings, named), sweep=False))
        job = jobs.job(typed)
    samples = plan.DataSource().samples(job.config)
    with _as_a_guest():
        store = FeatureStore(plan.settle(job), Cache() if job.config.cache else None)
        rows = store.rows(backbones.load(job.recipes[0].backbone, job.config.seed), layer, samples.pictures)
        values = rows(np.arange(len(samples))).float().numpy()
    table = {"sample": samples.ids, "label": samples.labels, "group": samples.groups or samples.ids}
    return values, pd.DataFrame(table | {"unit": samples.units})


def _words(settings: Sequence[Setting], named: Mapping[str, object]) -> list[str]:
    def typed(value: object) -> str:
        return os.fspath(value) if isinstance(value, os.PathLike) else as_typed(value)

    return [
        word
        for each in (*settings, named)
        for word in ([each] if isinstance(each, str) else [f"{key}={typed(value)}" for key, value in each.items()])
    ]


def _in_memory(images: Sequence[Image.Image | np.ndarray], dataset: object) -> Samples:
    if not hasattr(dataset, "channels"):
        raise InputError("This model reads recordings or scans. Give it their files.")
    if any(isinstance(each, np.ndarray) and (each.ndim not in (2, 3) or each.shape[1] <= 4) for each in images):
        raise InputError("An array must be a batch, shaped N x height x width [x channels]. For one image, add [None].")
    choice, names = Choice(channels=dataset.channels), [str(number) for number in range(len(images))]
    pictures = [
        ImageArray(each, choice=choice) if isinstance(each, np.ndarray) else OpenImage(each, choice=choice)
        for each in images
    ]
    return Samples(name="", ids=names, pictures=pictures, labels=names)


def _own_random_numbers() -> AbstractContextManager[object]:
    return torch.random.fork_rng(range(torch.cuda.device_count()))


@contextmanager
def _as_a_guest() -> Iterator[None]:
    """Keeps the libraries quiet meanwhile, and puts the caller's settings back afterwards."""
    silenced, thresholds = logging.root.manager.disable, gc.get_threshold()
    logging.disable(logging.WARNING)
    gc.set_threshold(process.OBJECTS_BETWEEN_COLLECTIONS)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(silenced)
        gc.set_threshold(*thresholds)
