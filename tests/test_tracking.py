import json
import os
import shutil
import signal
import socket
import urllib.request
from contextlib import ExitStack, contextmanager

import pytest
from children import assert_mlflow_holds_each_once, assert_same_predictions, in_mlflow, started
from support import TINY, write_images

from tlrun.tracking.database import sqlite_uri
from tlrun.tracking.tracker import QUIET_MLFLOW

TWIN_TAGS = ("tlrun.key", "tlrun.part", "mlflow.runName")  # of the spare run that a repeated request leaves


@contextmanager
def serving(*words, **options):
    """A server on loopback, and its address."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with started(*words, "--port", port, **options) as server:
        server.until(listens)
        yield server, f"http://127.0.0.1:{port}"


def test_mlflow_gets_one_parent_and_a_child_for_each_fold(process, tmp_path):
    images = write_images(tmp_path / "images", classes=("HER2+ (3)", "HER2- (3)"))
    (images / "index.csv").unlink()
    words = ("dataset=folder", f"dataset.path={images}", *TINY, "strategy=tfe", "epochs=2", "cv.folds=3", "out=a?b %20")
    first = process(*words, "cv.fold=1")
    done = process(*words)

    assert first.stderr == done.stderr == "", "a library is chattering"
    client, (parent,), children = in_mlflow(done.out)
    assert {run.info.status for run in [parent, *children]} == {"FINISHED"}
    assert sorted(child.info.run_name for child in children) == ["fold 0", "fold 1", "fold 2"]
    assert {child.data.tags["mlflow.parentRunId"] for child in children} == {parent.info.run_id}
    assert parent.data.metrics["balanced_accuracy"] == done.summary["metrics"]["balanced_accuracy"]
    assert parent.data.metrics["seconds/training"] == done.summary["seconds"]["training"]
    assert len([key for key in parent.data.metrics if key.endswith("/recall") and key.startswith("class")]) == 2
    assert json.loads(parent.data.tags["tlrun.classes"]) == ["HER2+ (3)", "HER2- (3)"]
    assert "random weights" in parent.data.tags["tlrun.caveats"]
    assert parent.data.params["strategy"] == "tfe"
    assert parent.data.tags["tlrun.kind"] == "cross-validation"
    assert len(client.get_metric_history(children[0].info.run_id, "curve/loss")) == 2
    assert "predictions.parquet" in {file.path for file in client.list_artifacts(parent.info.run_id)}
    assert {path.name for path in tmp_path.iterdir()} == {"a?b %20", "images", "cache"}


def test_the_users_own_store_is_filled_and_a_failed_job_is_failed_there(process, images, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", sqlite_uri(tmp_path / "own.db"))
    diverging = ("strategy=tft", "optimizer=sgd", "optimizer.lr=1e30")
    done = process("dataset=folder", f"dataset.path={images}", *TINY, *diverging)

    assert done.status == 1
    assert not (done.out / "mlflow.db").exists()
    _, (parent,), _ = in_mlflow(sqlite_uri(tmp_path / "own.db"))
    assert parent.info.status == "FAILED"
    assert "The loss became" in parent.data.tags["tlrun.failure"]


def test_results_are_kept_when_mlflow_cannot_be_filled(process, images, tmp_path):
    (tmp_path / "tlrun-results").mkdir()
    (tmp_path / "tlrun-results" / "mlflow.db").write_text("not a database" * 100)
    done = process("dataset=folder", f"dataset.path={images}", *TINY)

    assert done.summary["complete"]
    assert "MLflow was not filled" in done.stderr


def test_sync_refuses_a_folder_without_runs(tlrun):
    done = tlrun("sync", "nowhere")

    assert done.status == 2
    assert "nowhere holds no runs" in done.stderr


@pytest.mark.slow
def test_sync_rebuilds_a_deleted_store_and_ui_serves_a_moved_one(trial, process, tmp_path):
    out = trial.expected
    (out / "mlflow.db-journal").write_bytes(b"left by a store that was deleted")
    damaged = shutil.copytree(min(out.glob("runs/*")), out / "runs" / "damaged")
    (damaged / "run.json").write_text("{")
    done = process("sync", out)
    assert done.status == 1
    assert "damaged" in done.stderr
    assert "up to date: 2." in done.stdout
    shutil.rmtree(damaged)
    assert_mlflow_holds_each_once(out)

    synced = out.rename(tmp_path / "moved ?%20")
    assert "up to date: 0. Already there: 2." in process("sync", synced).stdout
    assert_mlflow_holds_each_once(synced)

    served = synced.rename(tmp_path / "moved again")
    with (
        serving("ui", served) as (_, address),
        urllib.request.urlopen(f"{address}/api/2.0/mlflow/experiments/get-by-name?experiment_name=tlrun") as answer,
    ):
        assert json.load(answer)["experiment"]["artifact_location"].startswith(served.as_uri())
    assert not out.exists()


@pytest.mark.slow
def test_a_server_that_is_down_is_named_before_any_run_ends(trial):
    with socket.socket() as closed, ExitStack() as stack:
        closed.bind(("127.0.0.1", 0))
        with trial.held(job=0, fold=0):
            address = f"http://127.0.0.1:{closed.getsockname()[1]}"
            child = stack.enter_context(started(*trial.words, MLFLOW_TRACKING_URI=address))
            child.until(lambda: "tlrun sync fills MLflow" in child.said)
        child.ends_with(0)

    assert_same_predictions(trial.out, trial.expected)


@pytest.mark.slow
def test_sync_fills_a_server_that_went_away_without_doubles(trial, tmp_path):
    words = ["server", "--host", "127.0.0.1", "--workers", 1, "--backend-store-uri", sqlite_uri(tmp_path / "server.db")]
    quiet = {**QUIET_MLFLOW, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with serving(*words, module="mlflow", **quiet) as (server, address), ExitStack() as stack:
        client, _, _ = in_mlflow(address)
        with trial.held(job=1, fold=0):
            child = stack.enter_context(started(*trial.words, MLFLOW_TRACKING_URI=address))
            child.until(lambda: in_mlflow(address)[2] or "MLflow" in child.said)
            os.killpg(server.pid, signal.SIGSTOP)  # in the middle of a run, and without a word
        assert "tlrun sync fills MLflow" in child.ends_with(0)
        assert_same_predictions(trial.out, trial.expected)

        os.killpg(server.pid, signal.SIGCONT)
        parent, *_ = in_mlflow(address)[1]
        client.create_run(parent.info.experiment_id, tags={key: parent.data.tags[key] for key in TWIN_TAGS})
        with started("sync", trial.out, MLFLOW_TRACKING_URI=address, MLFLOW_HTTP_REQUEST_TIMEOUT="120") as sync:
            sync.ends_with(0)
        assert_mlflow_holds_each_once(trial.out, address)
    assert not (trial.out / "mlflow.db").exists()
