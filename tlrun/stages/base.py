"""What every stage is given, and what it gives back."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from tlrun.config.schema import Augment, Backbone, Flip, Recipe
from tlrun.data.partition import inner_folds
from tlrun.data.samples import Picture
from tlrun.features import FeatureStore
from tlrun.hashing import digest
from tlrun.models.fast import for_inference
from tlrun.models.heads import Head, NearestVector
from tlrun.models.network import Network, suffix
from tlrun.stages.augmentation import fixed_views

_PREDICTION_BATCH = 32
_TUNED_PIXELS = 4 * 224**2  # in a batch, so that a processor's cache holds the activations


@dataclass(frozen=True)
class Model:
    """A frozen network up to `layer`, perhaps tuned layers from there to `output`, and a head that gives scores."""

    network: Network
    layer: str
    head: nn.Module
    flips: tuple[Flip, ...] = ()
    tuned: Network | None = None
    output: str | None = None
    _quick_suffixes: dict[torch.device, nn.Module] = field(default_factory=dict, init=False, repr=False)

    @property
    def final(self) -> Network:
        """The network with all that was trained in it. The head reads its `last_layer`."""
        return self.tuned or self.network

    @property
    def last_layer(self) -> str:
        return self.output or self.layer

    def log_probabilities(self, pictures: Sequence[Picture], store: FeatureStore) -> np.ndarray:
        """The head's scores are averaged over the picture and its flips."""
        views = [store.rows(self.network, self.layer, pictures, flip) for flip in (None, *self.flips)]
        least = _PREDICTION_BATCH if store.compute.device.type != "cpu" or not self.tuned else 4
        size = max(least, _TUNED_PIXELS // self.network.size**2)
        batches = np.split(np.arange(len(pictures)), range(size, len(pictures), size))
        device = store.compute.device
        rest = nn.Sequential(self._quick_suffix(device), self.head.to(device).eval())
        with torch.no_grad():
            scores = [torch.stack([rest(rows(batch).to(device)) for rows in views]).mean(0) for batch in batches]
        self.head.cpu()
        return torch.cat(scores).cpu().double().log_softmax(1).numpy()

    def _quick_suffix(self, device: torch.device) -> nn.Module:
        if device not in self._quick_suffixes:
            quick = functools.partial(for_inference, dtype=torch.float32, device=device)
            self._quick_suffixes[device] = suffix(self.final, self.layer, self.last_layer, quick)
        return self._quick_suffixes[device]


@dataclass(frozen=True)
class Lesson:
    """The training side of a fold. It holds nothing of the test side, so no stage can see that."""

    pictures: Sequence[Picture]
    targets: np.ndarray
    units: np.ndarray
    classes: int
    seed: int
    store: FeatureStore
    validation: np.ndarray | None = None
    """A mask of the samples that the user set aside for choices."""
    observer: Callable[[Model], dict[str, float]] | None = None
    """Scores a model for the held-out curve. What it returns is recorded and never acted on."""
    checkpoint: Path | None = None
    """Where a long training may save its progress."""

    def only(self, mask: np.ndarray) -> Lesson:
        pictures = list(itertools.compress(self.pictures, mask))
        return Lesson(pictures, self.targets[mask], self.units[mask], self.classes, self.seed, self.store)

    def augmented(self, augment: Augment) -> Lesson:
        """The samples, and after them their views, each in its sample's unit so that no split parts them."""
        views = fixed_views(self.pictures, augment)
        return dataclasses.replace(
            self,
            pictures=[*view for view in views],
            targets=np.tile(self.targets, len(views)),
            units=np.tile(self.units, len(views)),
            validation=None if self.validation is None else np.tile(self.validation, len(views)),
        )

    def held_out_masks(self, count: int) -> list[np.ndarray]:
        if self.validation is not None:
            return [self.validation]
        return inner_folds(self.targets, self.units, count, self.seed)

    def for_stage(self, recipe: Recipe, number: int) -> Lesson:
        checkpoint = self.checkpoint and self.checkpoint / digest(recipe, number)
        return dataclasses.replace(self, seed=derived_seed(self.seed, number), checkpoint=checkpoint)


@dataclass(frozen=True)
class Start:
    """What a stage starts from: the backbone as the stages before it left it."""

    backbone: Backbone
    network: Network
    head: tuple[str, Head | NearestVector] | None = None
    """The head that was trained last, and the layer that it sits on."""


@dataclass(frozen=True)
class Fitted:
    model: Model
    next: Start
    train_accuracy: float
    size: dict[str, int]
    curve: list[dict[str, float]] = field(default_factory=list)
    choices: dict[str, Any] = field(default_factory=dict)
    findings: dict[str, Any] = field(default_factory=dict)
    """What else the fold's record should hold."""
    held_out: np.ndarray | None = None
    """Log-probabilities of the training samples, each from a fit without its unit, where they come free."""


def derived_seed(*numbers: int) -> int:
    return int(np.random.SeedSequence([len(numbers), *numbers]).generate_state(1)[0])


def balanced_weights(targets: np.ndarray) -> np.ndarray:
    """A weight for each sample that gives every class the same total. Their mean is one."""
    counts = np.bincount(targets)
    return len(targets) / np.count_nonzero(counts) / counts[targets]


def size_of(frozen: nn.Module, trained: nn.Module) -> dict[str, int]:
    """A layer is a module with parameters of its own."""
    size = {}
    for name, part in {"frozen": frozen, "trained": trained}.items():
        size[f"{name}_layers"] = sum(bool(list(layer.parameters(recurse=False))) for layer in part.modules())
        size[f"{name}_parameters"] = sum(parameter.numel() for parameter in part.parameters())
    return size
