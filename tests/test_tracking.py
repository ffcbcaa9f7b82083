import json
import socket
import subprocess
import sys
import time
import urllib.request

import pytest
from mlflow import MlflowClient
from support import TINY, write_images

from tlrun.tracking.tracker import sqlite_uri


def runs_in(database):
    client = MlflowClient(sqlite_uri(database))
    runs = client.search_runs([client.get_experiment_by_name("tlrun").experiment_id])
    parents = [run for run in runs if "mlflow.parentRunId" not in run.data.tags]
    return client, parents, [run for run in runs if run not in parents]


def test_mlflow_gets_one_parent_and_a_child_for_each_fold(process, tmp_path):
    images = write_images(tmp_path / "images", classes=("HER2+ (3)", "HER2- (3)"))
    (images / "index.csv").unlink()
    words = ("dataset=folder", f"dataset.path={images}", *TINY, "strategy=tfe", "epochs=2", "cv.folds=3", "out=a?b %20")
    first = process(*words, "cv.fold=1")
    done = process(*words)

    assert first.stderr == done.stderr == "", "a library is chattering"
    client, (parent,), children = runs_in(done.out / "mlflow.db")
    assert {run.info.status for run in [parent, *children]} == {"FINISHED"}
    assert sorted(child.info.run_name for child in children) == ["fold 0", "fold 1", "fold 2"]
    assert {child.data.tags["mlflow.parentRunId"] for child in children} == {parent.info.run_id}
    assert parent.data.metrics["balanced_accuracy"] == done.summary["metrics"]["balanced_accuracy"]
    assert parent.data.metrics["seconds/training"] == done.summary["seconds"]["training"]
    assert len([key for key in parent.data.metrics if key.endswith("/recall") and key.startswith("class")]) == 2
    assert json.loads(parent.data.tags["tlrun.classes"]) == ["HER2+ (3)", "HER2- (3)"]
    assert "random weights" in parent.data.tags["tlrun.caveats"]
    assert parent.data.params["strategy"] == "tfe"
    assert len(client.get_metric_history(children[0].info.run_id, "curve/loss")) == 2
    assert "predictions.parquet" in {file.path for file in client.list_artifacts(parent.info.run_id)}
    assert {path.name for path in tmp_path.iterdir()} == {"a?b %20", "images", "cache"}


def test_the_users_own_store_is_filled_and_a_failed_job_is_failed_there(process, images, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", sqlite_uri(tmp_path / "own.db"))
    diverging = ("strategy=tft", "optimizer=sgd", "optimizer.lr=1e30")
    done = process("dataset=folder", f"dataset.path={images}", *TINY, *diverging)

    assert done.status == 1
    assert not (done.out / "mlflow.db").exists()
    _, (parent,), _ = runs_in(tmp_path / "own.db")
    assert parent.info.status == "FAILED"
    assert "The loss became" in parent.data.tags["tlrun.failure"]


def test_results_are_kept_when_mlflow_cannot_be_filled(process, images, tmp_path):
    (tmp_path / "tlrun-results").mkdir()
    (tmp_path / "tlrun-results" / "mlflow.db").write_text("not a database" * 100)
    done = process("dataset=folder", f"dataset.path={images}", *TINY)

    assert done.summary["complete"]
    assert "MLflow was not filled" in done.stderr


@pytest.mark.slow
def test_ui_serves_the_runs_on_loopback(process, images):
    assert process("dataset=folder", f"dataset.path={images}", *TINY).status == 0
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    address = f"http://127.0.0.1:{port}/api/2.0/mlflow/experiments/get-by-name?experiment_name=tlrun"
    with subprocess.Popen([sys.executable, "-m", "tlrun", "ui", "--port", str(port)]) as server:
        try:
            for _ in range(120):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.5)
            with urllib.request.urlopen(address, timeout=60) as answer:
                assert json.load(answer)["experiment"]["name"] == "tlrun"
        finally:
            server.terminate()
