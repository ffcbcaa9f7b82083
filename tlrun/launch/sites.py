"""Where workers run, and what differs between Hydra's three launchers."""

import abc
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

lazy import joblib
lazy import torch
lazy from joblib.externals.loky import get_reusable_executor

from tlrun.errors import InputError
from tlrun.launch.settings import Launcher

BOARD = "board"
_WORKER_BYTES = 4 << 30
_LONGEST_ARRAY = 1000  # SLURM's default limit
_QUEUE_SECONDS = 10
_GPU_SETTINGS = ("gpus", "gpus_per_node", "gpus_per_task")


class Site(abc.ABC):
    is_remote = False
    uses_submitit = False

    def __init__(self, settings: dict[str, Any], out: Path) -> None:
        self.settings, self.out = settings, out

    @abc.abstractmethod
    def workers(self, gpus: int) -> int:
        """The most that run at once."""

    @abc.abstractmethod
    def folder(self) -> AbstractContextManager[Path]:
        """A folder that the command and its workers all reach, for as long as they run."""

    @abc.abstractmethod
    def arguments(self, workers: int, logs: Path) -> dict[str, Any]:
        """For Hydra's launcher."""

    @abc.abstractmethod
    def refused(self, error: BaseException, logs: Path) -> bool:
        """Whether the launcher's error means that it took no jobs, and not that one of them died."""

    def threads(self, workers: int) -> int:
        return max(1, joblib.cpu_count() // workers)

    def batch(self, workers: int) -> int | None:
        """The most jobs that may be handed over at once."""
        return None

    def asks_for_gpu(self) -> bool:
        return False

    def is_busy(self, launcher_waits: bool, logs: Path) -> bool:
        """Whether a job that was handed over may yet report."""
        return launcher_waits

    def cancel(self) -> None:  # noqa: B027, as workers on this machine end by themselves with the command
        """Ends the jobs that are left."""


class Joblib(Site):
    def workers(self, gpus: int) -> int:
        asked = self.settings["n_jobs"]
        return joblib.effective_n_jobs(asked) if asked else _fitting_workers(gpus)

    @contextmanager
    def folder(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="tlrun-", ignore_cleanup_errors=True) as scratch:
            try:
                yield Path(scratch)
            finally:
                get_reusable_executor(reuse=True).shutdown(kill_workers=True)

    def arguments(self, workers: int, logs: Path) -> dict[str, Any]:
        return self.settings | {"n_jobs": workers}

    def refused(self, error: BaseException, logs: Path) -> bool:
        return not isinstance(error, BrokenExecutor)


class _Submitit(Site):
    uses_submitit = True

    def __init__(self, settings: dict[str, Any], out: Path) -> None:
        super().__init__(settings, out)
        if set(str(out.absolute())) & set("%\\"):
            raise InputError(f"submitit cannot keep its logs in {out.absolute()}. Set out= to a path without % or \\.")

    @contextmanager
    def folder(self) -> Iterator[Path]:
        (self.out / "launches").mkdir(exist_ok=True)
        path = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=self.out / "launches"))
        self.name = f"{self.settings['name']}-{path.name}"
        try:
            yield path
        finally:
            shutil.rmtree(path / BOARD, ignore_errors=True)
            for pickled in path.rglob("*.pkl"):
                pickled.unlink(missing_ok=True)

    def arguments(self, workers: int, logs: Path) -> dict[str, Any]:
        # An empty setting is left to submitit's own default.
        given = {key: value for key, value in self.settings.items() if value is not None}
        return given | {"submitit_folder": str(logs / "%j"), "name": self.name, "tasks_per_node": 1}

    def refused(self, error: BaseException, logs: Path) -> bool:
        return not _submitted(logs)

    def threads(self, workers: int) -> int:
        return self.settings["cpus_per_task"] or super().threads(workers)


class SubmititLocal(_Submitit):
    def workers(self, gpus: int) -> int:
        return max(1, min(_fitting_workers(gpus), joblib.cpu_count() // (self.settings["cpus_per_task"] or 1)))

    def batch(self, workers: int) -> int:
        return workers  # it starts all that it is given at once

    def is_busy(self, launcher_waits: bool, logs: Path) -> bool:
        """The launcher gives up at the first job that dies. A job's id is that of its process."""
        return launcher_waits or any(_child_runs(int(job)) for job in _submitted(logs))


class Slurm(_Submitit):
    is_remote = True

    def __init__(self, settings: dict[str, Any], out: Path) -> None:
        super().__init__(settings, out)
        if not shutil.which("sbatch"):
            raise InputError(
                "There is no sbatch here. Start on the cluster's login node, or use hydra/launcher=joblib."
            )
        self._queue_seen = 0.0

    def workers(self, gpus: int) -> int:
        return self.settings["array_parallelism"]

    def threads(self, workers: int) -> int:
        return self.settings["cpus_per_task"] or self.settings["cpus_per_gpu"] or 1

    def batch(self, workers: int) -> int:
        return _LONGEST_ARRAY

    def asks_for_gpu(self) -> bool:
        options = {key.replace("-", "_"): value for key, value in self.settings["additional_parameters"].items()}
        asked = self.settings | options
        return any(asked.get(key) for key in _GPU_SETTINGS) or "gpu" in str(asked["gres"])

    def is_busy(self, launcher_waits: bool, logs: Path) -> bool:
        """The launcher gives up at the first job that dies, or waits for ever where SLURM keeps no accounts."""
        if time.monotonic() - self._queue_seen < _QUEUE_SECONDS:
            return True
        if not _submitted(logs):
            return launcher_waits
        self._queue_seen = time.monotonic()
        queue = subprocess.run(["squeue", "--all", "--noheader", f"--name={self.name}"], capture_output=True)
        return bool(queue.stdout.strip() or queue.returncode)  # a controller that is away may come back

    def cancel(self) -> None:
        subprocess.run(["scancel", f"--name={self.name}"], capture_output=True)


def site_of(launcher: Launcher, out: Path) -> Site:
    sites: dict[str, type[Site]] = {"joblib": Joblib, "submitit_local": SubmititLocal, "submitit_slurm": Slurm}
    return sites[launcher.kind](launcher.settings, out)


def visible_gpus() -> tuple[str, ...]:
    count = torch.cuda.device_count()
    named = os.environ.get("CUDA_VISIBLE_DEVICES")
    return tuple(named.split(",")[:count] if named else map(str, range(count)))


def _fitting_workers(gpus: int) -> int:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return max(1, min(gpus or joblib.cpu_count(), memory // _WORKER_BYTES))


def _submitted(logs: Path) -> list[str]:
    """submitit makes a folder for each job that was accepted, named by its id."""
    return [job.name for job in logs.glob("[0-9]*/")]


def _child_runs(pid: int) -> bool:
    with suppress(ChildProcessError):
        return os.waitpid(pid, os.WNOHANG) == (0, 0)
    return False
