"""Runs a recipe's stages in turn."""

import dataclasses
import importlib
from types import ModuleType

from tlrun import process
from tlrun.config.schema import AnyStage, Recipe
from tlrun.config.types import kind_of
from tlrun.models import backbones
from tlrun.stages.base import Fitted, Lesson, Start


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


def _module(stage: AnyStage) -> ModuleType:
    with process.light_imports():
        return importlib.import_module(f"tlrun.stages.{kind_of(stage)}")
