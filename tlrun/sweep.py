"""Checks every job of a command, then runs them in turn. One job is a sweep too."""

import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tlrun import terminal
from tlrun.cache import Cache
from tlrun.config.schema import Job
from tlrun.files import NO_ROOM, writing_to
from tlrun.results import Failure, RunFolder
from tlrun.tracking.tracker import Tracker
lazy from tlrun import run, strategy
lazy from tlrun.features import FeatureStore
lazy from tlrun.models.compute import Compute
lazy from tlrun.plan import Plan, distinct_plans


def sweep(jobs: Sequence[Job]) -> list[RunFolder]:
    """The folders of the distinct runs. A job that failed has its cause in its folder."""
    runner = Runner()
    with checked(jobs) as (plans, ended):
        runner.run_in_turn(plans, ended)
    return folders_of(plans)


@contextmanager
def checked(jobs: Sequence[Job], remote_gpu: bool = False) -> Iterator[tuple[list[Plan], Callable[[Plan], None]]]:
    """Yields the jobs' plans, and the function to call as each one ends, for MLflow and the progress bar."""
    out = output_folder(jobs[0])
    with Tracker(out) as tracker:
        plans = distinct_plans(jobs, remote_gpu)
        _check_models(plans)
        with writing_to(f"out={out}"):
            (out / "runs").mkdir(parents=True, exist_ok=True)
        with terminal.progress("jobs", len(plans)) as advance:

            def ended(plan: Plan) -> None:
                if plan.folder.is_started():
                    tracker.send(plan.folder.path)
                advance(1)

            yield plans, ended


def output_folder(job: Job) -> Path:
    return Path(job.config.out).expanduser()


def folders_of(plans: Sequence[Plan]) -> list[RunFolder]:
    return list(dict.fromkeys(plan.folder for plan in plans))


def record_failure(plan: Plan, failure: Failure) -> None:
    with writing_to(f"out={output_folder(plan.job)}"):
        plan.folder.save_failure(*failure)


def failure_from(error: BaseException) -> Failure:
    return Failure(f"{type(error).__name__}: {error}", "".join(traceback.format_exception(error)))


class Runner:
    """Runs jobs in this process, and keeps their features between them."""

    def __init__(self, sharing_cache: int = 1, sharing_memory: int = 1) -> None:
        self._sharing = sharing_cache, sharing_memory
        self._stores: dict[tuple[Compute, bool], FeatureStore] = {}
        self._created = time.perf_counter()

    def run_in_turn(self, plans: Sequence[Plan], ended: Callable[[Plan], None]) -> None:
        failed: set[RunFolder] = set()
        for plan in plans:
            if plan.folder not in failed and self.attempt(plan):
                failed.add(plan.folder)
            ended(plan)

    def attempt(self, plan: Plan) -> Failure | None:
        """One job's failure does not stop the others, unless it is a full disk."""
        store = self._store(plan.compute, plan.job.config.cache)
        try:
            run.run(plan, store)
        except Exception as error:
            store.stopwatch.lap()
            store.take_costs()
            if isinstance(error, OSError) and error.errno in NO_ROOM:
                with writing_to(f"out={output_folder(plan.job)}"):
                    raise
            record_failure(plan, failure := failure_from(error))
            return failure
        return None

    def _store(self, compute: Compute, cached: bool) -> FeatureStore:
        if (compute, cached) not in self._stores:
            store = FeatureStore(compute, Cache() if cached else None, *self._sharing)
            if not self._stores:
                store.stopwatch.add("loading", time.perf_counter() - self._created)
            self._stores[compute, cached] = store
        return self._stores[compute, cached]


def _check_models(plans: list[Plan]) -> None:
    unfinished = [plan for plan in plans if not plan.is_finished()]
    if len(unfinished) < len(plans):
        terminal.note(f"Finished earlier, and skipped: {len(plans) - len(unfinished)} of {len(plans)} jobs.")
    for plan in reversed(unfinished):  # so that the first job's backbone is the one still in memory
        for recipe in plan.job.recipes:
            strategy.check(recipe, plan.job.config.seed)
