"""Checks every job of a command, then runs them in turn. One job is a sweep too."""

import functools
import time
import traceback
from collections.abc import Sequence
from pathlib import Path

from tlrun import terminal
from tlrun.cache import Cache
from tlrun.config.schema import Job
from tlrun.errors import InputError
from tlrun.results import RunFolder
from tlrun.tracking.tracker import Tracker
lazy from tlrun import run, strategy
lazy from tlrun.data import loading, splits
lazy from tlrun.features import FeatureStore
lazy from tlrun.models.compute import Compute, settle
lazy from tlrun.plan import Plan


def sweep(jobs: Sequence[Job]) -> list[RunFolder]:
    """The folders of the distinct runs. A job that failed has its cause in its folder."""
    out = Path(jobs[0].config.out).expanduser()
    with Tracker(out) as tracker:
        start = time.perf_counter()
        plans = _plans(jobs)
        _check_writable(out)

        @functools.cache
        def store_for(compute: Compute, cached: bool) -> FeatureStore:
            return FeatureStore(compute, Cache() if cached else None)

        first = plans[0]
        store_for(first.compute, first.job.config.cache).stopwatch.add("loading", time.perf_counter() - start)
        failed: set[RunFolder] = set()
        with terminal.progress("jobs", len(plans)) as advance:
            for plan in plans:
                if plan.folder not in failed and not _succeeds(plan, store_for(plan.compute, plan.job.config.cache)):
                    failed.add(plan.folder)
                tracker.send(plan.folder.path)
                advance(1)
    return list(dict.fromkeys(plan.folder for plan in plans))


def _plans(jobs: Sequence[Job]) -> list[Plan]:
    # The data comes first, because a fault in it can be named without waiting for torch.
    load = functools.cache(loading.load)
    split = functools.cache(lambda dataset, cv, seed: splits.split(load(dataset), cv, seed))
    data = [(load(job.config.dataset), split(job.config.dataset, job.config.cv, job.config.seed)) for job in jobs]
    notes = [
        note
        for job, (samples, folds) in zip(jobs, data, strict=True)
        for note in (*job.notes, *samples.notes, *folds.notes)
    ]
    for note in dict.fromkeys(notes):
        terminal.note(note)

    distinct: dict[tuple[str, int | None], Plan] = {}
    for job, (samples, folds) in zip(jobs, data, strict=True):
        plan = Plan(job, samples, folds, settle(job.config.accelerator, job.config.precision))
        distinct.setdefault((plan.key, job.config.cv.fold), plan)
    plans = list(distinct.values())
    if len(plans) < len(jobs):
        terminal.note(f"Jobs with the same result run once: {len(plans)} of {len(jobs)} remain.")
    unfinished = [plan for plan in plans if plan.unfinished_folds()]
    if len(unfinished) < len(plans):
        terminal.note(f"Finished earlier, and skipped: {len(plans) - len(unfinished)} of {len(plans)} jobs.")
    for plan in reversed(unfinished):  # so that the first job's backbone is the one still in memory
        for recipe in plan.job.recipes:
            strategy.check(recipe, plan.job.config.seed)
    return plans


def _check_writable(out: Path) -> None:
    try:
        (out / "runs").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write to out={out}: {error.strerror}.") from error


def _succeeds(plan: Plan, store: FeatureStore) -> bool:
    try:
        run.run(plan, store)
    except Exception as error:  # one job's failure must not stop the others
        plan.folder.save_failure(f"{type(error).__name__}: {error}", traceback.format_exc())
        store.stopwatch.lap()
        store.take_costs()
        return False
    return True
