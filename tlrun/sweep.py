"""Checks every job of a command, then runs them in turn. One job is a sweep too."""

import functools
import time
import traceback
from collections.abc import Sequence
from pathlib import Path

from tlrun import terminal
from tlrun.cache import Cache
from tlrun.config.schema import Job
from tlrun.files import writing_to
from tlrun.results import RunFolder
from tlrun.tracking.tracker import Tracker
lazy from tlrun import run, strategy
lazy from tlrun.features import FeatureStore
lazy from tlrun.models.compute import Compute
lazy from tlrun.plan import Plan, distinct_plans


def sweep(jobs: Sequence[Job]) -> list[RunFolder]:
    """The folders of the distinct runs. A job that failed has its cause in its folder."""
    out = Path(jobs[0].config.out).expanduser()
    with Tracker(out) as tracker:
        start = time.perf_counter()
        plans = distinct_plans(jobs)
        _check_models(plans)
        with writing_to(f"out={out}"):
            (out / "runs").mkdir(parents=True, exist_ok=True)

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


def _check_models(plans: list[Plan]) -> None:
    unfinished = [plan for plan in plans if plan.unfinished_folds()]
    if len(unfinished) < len(plans):
        terminal.note(f"Finished earlier, and skipped: {len(plans) - len(unfinished)} of {len(plans)} jobs.")
    for plan in reversed(unfinished):  # so that the first job's backbone is the one still in memory
        for recipe in plan.job.recipes:
            strategy.check(recipe, plan.job.config.seed)


def _succeeds(plan: Plan, store: FeatureStore) -> bool:
    try:
        run.run(plan, store)
    except Exception as error:  # one job's failure must not stop the others
        plan.folder.save_failure(f"{type(error).__name__}: {error}", traceback.format_exc())
        store.stopwatch.lap()
        store.take_costs()
        return False
    return True
