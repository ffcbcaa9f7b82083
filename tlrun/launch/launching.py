"""Checks every job, hands those that are unfinished to one of Hydra's launchers, and follows them."""

import functools
import itertools
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import hydra
from hydra._internal.callbacks import Callbacks
from hydra.core.global_hydra import GlobalHydra
from hydra.core.utils import env_override
from hydra.types import HydraContext
from msgspec.structs import replace

from tlrun import sweep, terminal
from tlrun.config.schema import Job
from tlrun.errors import InputError
from tlrun.files import writing_to
from tlrun.launch import sites
from tlrun.launch.board import Board
from tlrun.launch.settings import Launcher
from tlrun.launch.worker import Crew, Order, in_background, work
from tlrun.results import Failure, RunFolder
lazy from tlrun.plan import Plan

_POLL_SECONDS = 0.1
# Without these, Hydra would make a folder and a log for each job.
_NO_TRACES = ("hydra.sweep.dir=.", "hydra.sweep.subdir=.", "hydra.output_subdir=null",
              "hydra/hydra_logging=none", "hydra/job_logging=none")  # fmt: skip
# Python's own count sizes the pools that read images.
_THREAD_COUNTS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "PYTHON_CPU_COUNT")


def launch(jobs: Sequence[Job], launcher: Launcher) -> list[RunFolder]:
    """As `sweep.sweep`, but in the launcher's workers."""
    site = sites.site_of(launcher, sweep.output_folder(jobs[0]))
    remote_gpu = False
    if site.is_remote:  # what this machine has says nothing about the nodes
        jobs = [_on_device(job, site.asks_for_gpu()) for job in jobs]
        if len(devices := {job.config.accelerator for job in jobs}) > 1:
            raise InputError("On SLURM, all jobs of a command get the same hardware. Give accelerator= one value.")
        remote_gpu = devices == {"gpu"}

    runner = sweep.Runner()
    with sweep.checked(jobs, remote_gpu) as (plans, ended):
        uses_gpus = not site.is_remote and any(plan.compute.device.type == "cuda" for plan in plans)
        gpus = sites.visible_gpus() if uses_gpus else ()
        # Finished jobs count too: the number of threads must not change when a sweep is taken up again.
        workers = min(site.workers(len(gpus)), len(plans))
        if workers == 1 and not site.uses_submitit:
            runner.run_in_turn(plans, ended)
            return sweep.folders_of(plans)

        unfinished = []
        for plan in plans:
            if not plan.is_finished():
                unfinished.append(plan)
                continue
            with writing_to(f"out={site.out}"):
                plan.folder.clear_failure()
                plan.folder.summarise()
            ended(plan)
        if unfinished:
            with writing_to(f"out={site.out}"), _Launch.opened(launcher, site, workers, gpus) as launched:
                launched.run(unfinished, ended)
    return sweep.folders_of(plans)


def _on_device(job: Job, gpu: bool) -> Job:
    if job.config.accelerator != "auto":
        return job
    return replace(job, config=replace(job.config, accelerator="gpu" if gpu else "cpu"))


class _Launch:
    def __init__(self, launcher: Launcher, site: sites.Site, crew: Crew, folder: Path) -> None:
        self.launcher, self.site, self.crew, self.folder = launcher, site, crew, folder
        self._batches = itertools.count()

    @classmethod
    @contextmanager
    def opened(cls, launcher: Launcher, site: sites.Site, workers: int, gpus: tuple[str, ...]) -> Iterator[_Launch]:
        threads = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0] or str(site.threads(workers))
        environment = dict.fromkeys(_THREAD_COUNTS, threads)
        if site.is_remote:  # srun does not take this from sbatch
            environment["SRUN_CPUS_PER_TASK"] = str(site.threads(workers))
        with site.folder() as folder, env_override(environment):
            command = None if site.is_remote else os.getpid()
            crew = Crew(Board(folder / sites.BOARD), workers, command, gpus, site.uses_submitit)
            logs = f" Their logs: {folder}" if site.uses_submitit else ""
            terminal.note(f"Jobs at a time: {workers}. Threads for each: {threads}.{logs}")
            try:
                yield cls(launcher, site, crew, folder)
            except BaseException:
                site.cancel()
                raise

    def run(self, plans: list[Plan], ended: Callable[[Plan], None]) -> None:
        board = self.crew.board
        failures: dict[int, Failure] = {}
        cut_short: set[int] = set()
        for number, plan in enumerate(plans):
            board.post(number, Order(plan.job, plan.compute, plan.key))
        waiting = list(range(len(plans)))
        while waiting:
            batch = waiting[: self.site.batch(self.crew.size)]
            waiting, silent = waiting[len(batch) :], dict.fromkeys(batch)
            logs = self.folder / str(next(self._batches))
            for number, failure in self._reports(batch, logs):
                silent.pop(number, None)
                if failure:
                    failures[number] = failure
                else:
                    ended(plans[number])
            if self.site.uses_submitit:
                cause = f"The job was cancelled or killed, as for lack of memory. Its log is under {logs}."
                failures |= dict.fromkeys(silent, Failure(cause))
            elif silent:
                # joblib ends all workers when one dies. Their jobs get one more try, after the others.
                taken = set(filter(board.was_taken, silent)) or set(silent)
                cause = "A worker was killed twice, as for lack of memory. Lower hydra.launcher.n_jobs."
                failures |= dict.fromkeys(taken & cut_short, Failure(cause))
                waiting = sorted(silent.keys() - taken) + sorted(taken - cut_short)
                cut_short |= taken
                terminal.note("A worker was killed. The sweep goes on with new ones.")
        # Only now, because a job that starts on another fold of the same run clears its failure.
        for number, failure in failures.items():
            sweep.record_failure(plans[number], failure)
            ended(plans[number])

    def _reports(self, batch: list[int], logs: Path) -> Iterator[tuple[int, Failure | None]]:
        """Hands the jobs over, and yields their reports as they arrive, until no more can come."""
        plugin = self._plugin(logs)
        launched = in_background(lambda: plugin.launch([[f"+job={number}"] for number in batch], initial_job_idx=0))
        silent, busy = set(batch), True
        while busy and (silent or not launched.done()):
            time.sleep(_POLL_SECONDS)
            busy = self.site.is_busy(not launched.done(), logs)
            for number, failure in self.crew.board.new_reports():
                silent.discard(number)
                yield number, failure
        if launched.done() and (error := launched.exception()) and self.site.refused(error, logs):
            raise InputError(f"The jobs could not be launched: {' '.join(str(error).split())}") from error

    def _plugin(self, logs: Path) -> Any:
        with hydra.initialize(config_path=None, version_base="1.3"):
            config = hydra.compose(overrides=list(_NO_TRACES), return_hydra_config=True)
            context = HydraContext(config_loader=GlobalHydra.instance().config_loader(), callbacks=Callbacks())
        plugin = hydra.utils.get_class(self.launcher.target)(**self.site.arguments(self.crew.size, logs))
        plugin.setup(hydra_context=context, task_function=functools.partial(work, self.crew), config=config)
        return plugin
