"""The one tuner: it chooses or blends among a job's recipes, inside the training fold."""

from typing import Any

import numpy as np

from tlrun import strategy
from tlrun.config.schema import Job, Recipe, Ridge
from tlrun.models import backbones
from tlrun.models.network import POOLED
from tlrun.predictor import Predictor
from tlrun.stages.base import Fitted, Lesson
from tlrun.stages.calibration import Calibration, balanced_log_loss, calibrate


def fit(job: Job, lesson: Lesson) -> tuple[Predictor, dict[str, Any]]:
    """The predictor, and what there is to record of its training."""
    recipes, seed = job.recipes, job.config.seed
    unblended = Calibration(np.ones(1), np.zeros(lesson.classes))
    if len(recipes) == 1:
        fitted = strategy.fit(recipes[0], lesson, seed)
        return Predictor([(0, fitted.model)], unblended), _record(fitted)

    with lesson.store.stopwatch.timing("loading"):
        lesson.store.expect((backbones.load(each.backbone, seed), each.stages[0].reads or POOLED) for each in recipes)
    trials = [_trial(recipe, lesson, job) for recipe in recipes]
    held_out = np.stack([scores for scores, _ in trials])

    def final(number: int) -> Fitted:
        return trials[number][1] or strategy.fit(recipes[number], lesson, seed)

    if job.config.tune.keep == "best":
        best = _best(held_out, lesson.targets)
        fitted = final(best)
        return Predictor([(best, fitted.model)], unblended), _record(fitted, kept=recipes[best].name)

    usable = np.flatnonzero(np.isfinite(held_out).any(axis=(1, 2))).tolist() or list(range(len(recipes)))
    blend = calibrate(held_out[usable], lesson.targets, expected_weight=1 / len(usable))
    members = [final(number) for number in usable]
    shares = blend.weights / blend.weights.sum()
    listed = {recipes[number].name: round(float(share), 3) for number, share in zip(usable, shares, strict=True)}
    models = [(number, member.model) for number, member in zip(usable, members, strict=True)]
    return Predictor(models, blend), _record(members[shares.argmax()], blend=listed)


def _trial(recipe: Recipe, lesson: Lesson, job: Job) -> tuple[np.ndarray, Fitted | None]:
    """Held-out log-probabilities of the training samples, and the full fit where that made them."""
    if len(recipe.stages) == 1 and isinstance(recipe.stages[0], Ridge) and lesson.validation is None:
        fitted = strategy.fit(recipe, lesson, job.config.seed)
        assert fitted.held_out is not None
        return fitted.held_out, fitted
    held_out = np.full((len(lesson.targets), lesson.classes), np.nan)
    for mask in lesson.held_out_masks(job.config.tune.folds):
        try:
            model = strategy.fit(recipe, lesson.only(~mask), job.config.seed).model
        except FloatingPointError:  # a candidate that diverges has lost, but the others go on
            return np.full_like(held_out, np.nan), None
        held_out[mask] = model.log_probabilities(lesson.only(mask).pictures, lesson.store)
    return held_out, None


def _best(held_out: np.ndarray, targets: np.ndarray) -> int:
    """The lowest class-balanced log loss, after calibration so that mere confidence does not decide."""
    losses = np.full(len(held_out), np.inf)
    for number, scores in enumerate(held_out):
        if (known := np.isfinite(scores).all(axis=1)).any():
            calibrated = calibrate(scores[None], targets, 1.0).log_probabilities(scores[None, known])
            losses[number] = balanced_log_loss(calibrated, targets[known])
    return int(losses.argmin())


def _record(fitted: Fitted, **chosen: object) -> dict[str, Any]:
    return fitted.findings | {
        "train_accuracy": fitted.train_accuracy,
        "size": fitted.size,
        "choices": chosen | fitted.choices,
        "curve": fitted.curve,
    }
