"""Real commands in child processes, and what must hold of their output folders."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
import safetensors
from mlflow import MlflowClient

from tlrun.tracking.database import sqlite_uri

_PATIENCE_SECONDS = 600


class Child:
    def __init__(self, popen, log):
        self.popen, self.pid, self._log = popen, popen.pid, log

    @property
    def said(self):
        return Path(self._log.name).read_text()

    def children(self, named="."):
        found = subprocess.run(["pgrep", "-P", str(self.pid), "-f", named], capture_output=True, text=True)
        return [int(pid) for pid in found.stdout.split()]

    def until(self, condition):
        """Waits for something that must come to pass while the command runs."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not (found := condition()):
            assert self.popen.poll() is None and time.monotonic() < deadline, self.said
            time.sleep(0.05)
        return found

    def ends_with(self, status):
        assert self.popen.wait(_PATIENCE_SECONDS) == status, self.said
        assert "Traceback" not in self.said
        return self.said


@contextmanager
def started(*words, module="tlrun", within=(), **environment):
    command = [*map(str, within), sys.executable, "-m", module, *map(str, words)]
    with tempfile.NamedTemporaryFile("a") as log:
        popen = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | environment, process_group=0)
        try:
            yield Child(popen, log)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(popen.pid, signal.SIGKILL)
            popen.wait()


def assert_same_predictions(out, expected):
    runs = sorted(run.name for run in expected.glob("runs/*"))
    assert runs and sorted(run.name for run in out.glob("runs/*")) == runs
    for run in runs:
        tables = (pd.read_parquet(each / "runs" / run / "predictions.parquet") for each in (out, expected))
        pd.testing.assert_frame_equal(*tables, check_exact=True)


def finished_folds(out):
    """With the time of writing, which shows whether one was run again."""
    return {(file.relative_to(out), file.stat().st_mtime_ns) for file in out.glob("runs/*/folds/*.json")}


def times_computed(cache):
    """The counts that occur, of shards that hold the same prefix of the same picture."""
    rows = Counter()
    for shard in cache.glob("features/*/*.safetensors"):
        with safetensors.safe_open(shard, "pt") as file:
            rows.update((shard.parent.name, picture) for picture in file.metadata()["ids"].split())
    return set(rows.values())


def in_mlflow(store):
    """The client, the parent runs and their children, of an output folder or an address."""
    client = MlflowClient(sqlite_uri(store / "mlflow.db") if isinstance(store, Path) else store)
    experiment = client.get_experiment_by_name("tlrun")
    runs = client.search_runs([experiment.experiment_id]) if experiment else []
    parents = [run for run in runs if "mlflow.parentRunId" not in run.data.tags]
    return client, parents, [run for run in runs if "mlflow.parentRunId" in run.data.tags]


def assert_mlflow_holds_each_once(out, store=None):
    client, parents, children = in_mlflow(store or out)
    assert sorted(run.info.run_name for run in parents) == sorted(run.name for run in out.glob("runs/*"))
    assert len(children) == len(finished_folds(out))
    for run in parents + children:
        assert run.info.status == "FINISHED"
        steps = [point.step for point in client.get_metric_history(run.info.run_id, "accuracy")]
        assert steps and len(steps) == len(set(steps))
    for run in parents:
        assert "predictions.parquet" in {file.path for file in client.list_artifacts(run.info.run_id)}
