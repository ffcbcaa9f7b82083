"""Runs a recipe's stages in turn."""

import dataclasses
import importlib
from types import ModuleType

from tlrun import process
from tlrun.config.schema import AnyStage, Recipe
from tlrun.config.types import kind_of
from tlrun.models import backbones
from tlrun.models.network import Network, weights_of
from tlrun.models.stored import State
from tlrun.stages.base import Fitted, Lesson, Model, Start


def check(recipe: Recipe, seed: int) -> None:
    """Fetches the weights and finds every layer that the stages name."""
    network = backbones.load(recipe.backbone, seed)
    for stage in recipe.stages:
        _module(stage).check(stage, network)


def fit(recipe: Recipe, lesson: Lesson, seed: int) -> Fitted:
    """The last stage's result, with the curves and choices of all."""
    with lesson.store.stopwatch.timing("loading"):
        start = Start(recipe.backbone, backbones.load(recipe.backbone, seed))
    curve: list[dict[str, float]] = []
    choices: dict[str, object] = {}
    findings: dict[str, object] = {}
    for number, stage in enumerate(recipe.stages):
        fitted: Fitted = _module(stage).fit(stage, lesson.for_stage(recipe, number), start)
        start = fitted.next
        before = curve[-1] if curve else {"step": 0, "epoch": 0}
        curve += [point | {axis: before[axis] + point[axis] for axis in ("step", "epoch")} for point in fitted.curve]
        choices |= fitted.choices
        findings |= fitted.findings
    # After an earlier stage has trained on all samples, none is truly held out.
    held_out = fitted.held_out if len(recipe.stages) == 1 else None
    return dataclasses.replace(fitted, curve=curve, choices=choices, findings=findings, held_out=held_out)


def restore(last: AnyStage, untrained: Network, layers: State, head: State, classes: int) -> Model:
    """A saved model, from its last stage, its tuned layers and its head."""
    model: Model = _module(last).restore(last, untrained.changed(layers), head, classes)
    # The folds' models then share one prefix, which runs once for them all.
    is_shared = layers.keys().isdisjoint(weights_of(untrained.up_to(model.layer)))
    return dataclasses.replace(model, network=untrained) if is_shared else model


def _module(stage: AnyStage) -> ModuleType:
    with process.light_imports():
        return importlib.import_module(f"tlrun.stages.{kind_of(stage)}")
