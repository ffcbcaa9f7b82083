"""One configuration, fold by fold."""

import dataclasses
import shutil
from collections.abc import Sequence

import numpy as np

from tlrun import terminal, tuning
from tlrun.config.manifest import REFIT
from tlrun.data.pixels import Range
from tlrun.data.samples import Picture
from tlrun.data.splits import Fold
from tlrun.features import FeatureStore
from tlrun.plan import Plan
from tlrun.results import prediction_rows
from tlrun.saved import writing
from tlrun.selection import masking
from tlrun.selection.selector import Selector
from tlrun.stages.base import Lesson, Model, derived_seed


def run(plan: Plan, store: FeatureStore) -> None:
    """Trains and scores the folds that the run's folder lacks, and then refits if that is asked for."""
    folds = plan.unfinished_folds()
    selector = Selector(plan.job.config.selection, plan.samples, plan.marks, store, plan.job.config.seed)
    store.start_job()
    plan.folder.start(plan.description(), plan.saved_config(), plan.samples)
    try:
        with terminal.progress("folds", len(folds)) as advance:
            for fold in folds:
                with plan.folder.claim(fold.name):
                    if not plan.has_finished(fold):
                        _run_fold(plan, fold, selector, store)
                advance(1)
    finally:
        plan.folder.summarise()
    if plan.awaits_refit():
        with plan.folder.claim(REFIT):
            if plan.awaits_refit():
                _refit(plan, selector, store)


def _run_fold(plan: Plan, whole: Fold, selector: Selector, store: FeatureStore) -> None:
    samples, stopwatch = plan.samples, store.stopwatch
    selected = selector.fit(whole.train)
    fold = selected.narrowed(whole)
    pictures, shared_range = _pictures(plan, fold.train)
    tested = [pictures[at] for at in fold.test]
    lesson = dataclasses.replace(
        _lesson(plan, fold.name, pictures, fold.train, store),
        seed=derived_seed(plan.job.config.seed, fold.repeat, fold.number),
        validation=None if fold.validation is None else np.isin(fold.train, fold.validation),
        observer=lambda model: _held_out_point(model, tested, samples.targets[fold.test], store),
    )
    with stopwatch.timing("training"):
        predictor, record = tuning.fit(plan.job, lesson)
    with stopwatch.timing("prediction"):
        probabilities = predictor.probabilities(tested, store)
    if plan.job.config.model == "folds":
        writing.save(plan, fold.name, predictor, shared_range, selected.clusters)
    costs = store.take_costs()
    if shared_range:
        record["range"] = shared_range
        costs = {f"{prefix} at {shared_range}": cost for prefix, cost in costs.items()}  # other pictures, paid anew
    record |= {"seconds": stopwatch.lap(), "feature_costs": costs} | selector.record(selected, whole.test)
    plan.folder.save_fold(fold, prediction_rows(samples, fold, probabilities), record)
    shutil.rmtree(plan.checkpoints(fold.name), ignore_errors=True)


def _refit(plan: Plan, selector: Selector, store: FeatureStore) -> None:
    selected = selector.fit(np.arange(len(plan.samples)))
    taught = np.flatnonzero(selected.kept)
    pictures, shared_range = _pictures(plan, taught)
    predictor, _ = tuning.fit(plan.job, _lesson(plan, REFIT, pictures, taught, store))
    writing.save(plan, REFIT, predictor, shared_range, selected.clusters)
    shutil.rmtree(plan.checkpoints(REFIT), ignore_errors=True)
    store.take_costs()  # so that the next job is not charged with them
    store.stopwatch.lap()


def _pictures(plan: Plan, taught: np.ndarray) -> tuple[Sequence[Picture], Range | None]:
    pictures, shared_range = plan.samples.for_fold(taught)
    return masking.shown(plan.job.config.selection, pictures), shared_range


def _lesson(plan: Plan, part: str, pictures: Sequence[Picture], taught: np.ndarray, store: FeatureStore) -> Lesson:
    return Lesson(
        pictures=[pictures[at] for at in taught],
        targets=plan.samples.targets[taught],
        units=plan.samples.units[taught],
        classes=len(plan.samples.classes),
        seed=derived_seed(plan.job.config.seed),
        store=store,
        checkpoint=plan.checkpoints(part),
    )


def _held_out_point(
    model: Model, pictures: Sequence[Picture], targets: np.ndarray, store: FeatureStore
) -> dict[str, float]:
    with store.stopwatch.timing("prediction"):
        scores = model.log_probabilities(pictures, store)
    return {
        "held_out_loss": float(-scores[np.arange(len(targets)), targets].mean()),
        "held_out_accuracy": float(np.mean(scores.argmax(1) == targets)),
    }
