"""Trains a head, and any layers after the frozen cut, with Lightning."""

import dataclasses
import functools
import gc
import itertools
from collections.abc import Callable, Sequence

import numpy as np
import torch
from pytorch_lightning import Callback
from torch import Tensor, nn

from tlrun import terminal
from tlrun.config.schema import Augment, Flip, Train
from tlrun.data.partition import inner_holdout
from tlrun.data.samples import Picture
from tlrun.errors import InputError
from tlrun.features import Rows
from tlrun.models import backbones
from tlrun.models.fast import for_training
from tlrun.models.heads import Head
from tlrun.models.network import Network, suffix
from tlrun.stages.augmentation import RandomView, fixed_views
from tlrun.stages.base import Fitted, Lesson, Model, Start, balanced_weights, size_of
from tlrun.stages.calibration import balanced_log_loss
from tlrun.stages.callbacks import Checkpoint, Curve, EarlyStopping
from tlrun.stages.datamodule import Batches, TrainingData
from tlrun.stages.module import Classifier, run
from tlrun.stages.objectives import Classification

_LARGE = 5_000_000
_HEAD_PARTS = {"head": "dense", "attention": "gather"}


def fit(stage: Train, lesson: Lesson, start: Start) -> Fitted:
    store, observer = lesson.store, lesson.observer
    taught, stopping = _hold_out_for_stopping(stage, lesson)
    checkpoint = lesson.checkpoint and Checkpoint(lesson.checkpoint)
    batches = Batches(len(taught.targets), stage, lesson.seed, first=checkpoint.step if checkpoint else 0)
    views = _views(stage, taught, start.network, batches.samples_shown_before)

    network = _network_to_tune(stage, start, lesson.seed)
    torch.manual_seed(lesson.seed)
    layers = suffix(network, stage.frozen, stage.output, for_training)
    if start.head and start.head[0] == stage.output:
        head = start.head[1]
        if isinstance(head, Head):
            head.sharpen_for(stage)
    else:
        with torch.no_grad():
            head = Head(stage, layers.eval()(views[0](np.arange(1))), network.layout, lesson.classes)
    trained = nn.Sequential(layers, head).requires_grad_(True)
    so_far = Model(start.network, stage.frozen, trained, stage.flips)

    def aside[Result](look: Callable[[], Result]) -> Result:
        """Looks at the model in the middle of training, and leaves it training."""
        result = look()
        module.to(store.compute.device).train()
        return result

    def stopping_loss() -> float:
        assert stopping is not None
        return balanced_log_loss(aside(lambda: so_far.log_probabilities(stopping.pictures, store)), stopping.targets)

    def observe() -> dict[str, float]:
        return aside(lambda: observer(so_far)) if observer and stage.curves.held_out else {}

    objective = Classification(stage, head, _class_weights(taught) if stage.class_weights else None)
    module = Classifier(stage, trained, objective, batches.an_epoch, store.compute, _lr_factors(stage, network, head))
    stopper = EarlyStopping(stage.patience, stopping_loss) if stage.patience else None
    with terminal.progress("training", len(batches)) as advance:
        curve = Curve(stage.curves.every, observe, advance)
        callbacks: list[Callback] = [curve, stopper] if stopper else [curve]
        if checkpoint:
            checkpoint.restore(module, callbacks)
        data = TrainingData(views, taught.targets, batches, store.compute, stage.curves.every)
        run(module, data, [*callbacks, checkpoint] if checkpoint else callbacks)

    last = stopper.best_epoch if stopper else stage.epochs
    last_epoch = [point["accuracy"] for point in curve.points if last - 1 < point["epoch"] <= last]
    return Fitted(
        model=Model(start.network, stage.frozen, head, stage.flips, network, stage.output),
        next=dataclasses.replace(start, network=network, head=(stage.output, head)),
        train_accuracy=float(np.mean(last_epoch)) if last_epoch else np.nan,
        size=size_of(network.between("input", stage.frozen), trained),
        curve=curve.points,
        choices={"epochs": last} if stopper else {},
    )


def check(stage: Train, network: Network) -> None:
    network.between(stage.frozen, stage.output)
    if stage.reinitialise and network.position(stage.reinitialise) < network.position(stage.frozen):
        raise InputError(f"strategy.reinitialise={stage.reinitialise} reaches into the frozen layers.")
    own_parts = () if stage.head in ("nearest", "none") else _HEAD_PARTS
    for layer in stage.lr_factors.keys() - own_parts:
        network.position(layer)


def _views(stage: Train, lesson: Lesson, network: Network, shown: int) -> list[Rows]:
    """Each time that a sample is shown, one of these is drawn."""
    store, augment, flips = lesson.store, stage.augment, (None, *stage.flips)
    if not (augment.live and augment.is_random):
        views = fixed_views(lesson.pictures, augment)
        return [store.rows(network, stage.frozen, view, flip) for view in views for flip in flips]
    numbers = itertools.count(lesson.seed + shown)

    def draw(pictures: Sequence[Picture], flip: Flip | None, places: np.ndarray) -> Tensor:
        fresh = [RandomView(pictures[at], augment, next(numbers)) for at in places]
        return store.live(network, stage.frozen, fresh, flip)

    turned = fixed_views(lesson.pictures, Augment(angles=augment.angles))
    return [Rows(functools.partial(draw, view, flip), held=False) for view in turned for flip in flips]


def _network_to_tune(stage: Train, start: Start, seed: int) -> Network:
    network = start.network.for_tuning(stage.frozen, stage.output)
    if sum(weight.numel() for weight in network.changes_from(start.network).values()) > _LARGE:
        gc.collect()  # earlier folds' layers and optimizers lie in cycles, and few objects hold much memory
    if stage.reinitialise:
        return backbones.afresh(network, start.backbone, stage.reinitialise, stage.output, seed)
    return network


def _hold_out_for_stopping(stage: Train, lesson: Lesson) -> tuple[Lesson, Lesson | None]:
    if not stage.patience:
        return lesson, None
    mask = lesson.validation
    if mask is None:
        mask = inner_holdout(lesson.targets, lesson.units, stage.validation_share, lesson.seed)
    return lesson.only(~mask), lesson.only(mask)


def _lr_factors(stage: Train, network: Network, head: nn.Module) -> dict[Tensor, float]:
    """A layer's factor holds for it and for the layers before it, back to the next one named."""
    factors: dict[Tensor, float] = {}
    for layer in sorted(stage.lr_factors.keys() - _HEAD_PARTS, key=network.position, reverse=True):
        factors |= dict.fromkeys(network.between("input", layer).parameters(), stage.lr_factors[layer])
    for name in stage.lr_factors.keys() & _HEAD_PARTS:
        factors |= dict.fromkeys(head.get_submodule(_HEAD_PARTS[name]).parameters(), stage.lr_factors[name])
    return factors


def _class_weights(lesson: Lesson) -> Tensor:
    weights = np.ones(lesson.classes, dtype=np.float32)
    weights[lesson.targets] = balanced_weights(lesson.targets)
    return torch.from_numpy(weights)
