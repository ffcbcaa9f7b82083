"""`python -m benchmarks.sweeps growth|workers` prints the figures of docs/clusters.md."""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks import harness
from tlrun import process, sweep
from tlrun.commands import train
from tlrun.results import RunFolder
from tlrun.tracking.tracker import mlflow_environment
lazy from tlrun.tracking.record import record
lazy from tlrun.tracking.store import prepared_store

_TINY = ("backbone=timm", "backbone.name=test_resnet", "backbone.weights=random", "backbone.size=32")
_WINDOW = 50


def growth(count: int = 500) -> None:
    """Processor time for each tiny job, early and late in one sweep. Every seed adds a prefix to the cache."""
    process.configure()
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "out"
        os.environ.update(mlflow_environment(), TLRUN_CACHE=f"{scratch}/cache", MLFLOW_TRACKING_URI="")
        words = [*_TINY, "dataset.count=24", "cv.folds=2", "model=none", f"out={out}"]
        runner, seconds = sweep.Runner(), {"the job": [], "MLflow": []}
        plans = sweep.distinct_plans(train.read(["-m", *words, f"seed=range({count + 1})"])[2])

        def fill(folder: RunFolder) -> None:
            with connect() as (client, experiment):
                record(client, experiment, folder)

        # MLflow's part is done here, and not in its own process, so that it can be timed run by run.
        with prepared_store(out) as connect:
            for plan in plans:
                seconds["the job"].append(_processor_seconds(runner.attempt, plan))
                seconds["MLflow"].append(_processor_seconds(fill, plan.folder))
                assert plan.is_finished()
    harness.row("Median", f"jobs 1 to {_WINDOW}", f"jobs {count - _WINDOW + 1} to {count}", "ratio")
    for part, each in seconds.items():
        early, late = np.median(each[1 : _WINDOW + 1]), np.median(each[-_WINDOW:])  # the very first pays the imports
        harness.row(part, f"{1000 * early:.0f} ms", f"{1000 * late:.0f} ms", f"{late / early:.2f}")


def workers() -> None:
    """Whole commands that train every layer, with one thread in one process, two in one, and one in each of two."""
    words = ["-m", *_TINY[:3], "backbone.size=64", "strategy=scratch", "epochs=12", "cv.folds=2", "seed=range(4)"]
    ways = {
        "one process, one thread": ("1", []),
        "one process, two threads": ("2", []),
        "two workers, one thread each": ("1", ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]),
    }
    seconds = []
    for way, (threads, launcher) in ways.items():
        os.environ["OMP_NUM_THREADS"] = threads
        seconds.append(harness.tlrun(*words, *launcher).seconds)
        harness.row(way, f"{seconds[-1]:.1f} s", f"{seconds[0] / seconds[-1]:.2f}x")


def _processor_seconds(function: Callable[[object], object], argument: object) -> float:
    start = time.process_time()
    function(argument)
    return time.process_time() - start


if __name__ == "__main__":
    benchmarks = {"growth": growth, "workers": workers}
    parser = argparse.ArgumentParser("python -m benchmarks.sweeps", description=__doc__)
    parser.add_argument("name", choices=benchmarks)
    benchmarks[parser.parse_args().name]()
