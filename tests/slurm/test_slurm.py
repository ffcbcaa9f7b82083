"""On the cluster that `with-cluster` starts. Its node has two processors."""

import os
import signal
import subprocess
import time
from contextlib import ExitStack

import pytest
from children import assert_mlflow_holds_each_once, assert_same_predictions, finished_folds, started, times_computed
from support import TINY

pytestmark = pytest.mark.slurm
SLURM = ("hydra/launcher=slurm", "hydra.launcher.cpus_per_task=1", "hydra.launcher.mem_gb=2")


@pytest.fixture(autouse=True)
def own_cluster():
    assert "SLURM_FOLDER" in os.environ, "these tests cancel jobs, and are for `make test-slurm` alone"
    yield
    slurm("scancel", "--me")


def slurm(*words):
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout


def queue(*options):
    return slurm("squeue", "--noheader", "--array", "--format=%i", *options).split()


def logs(out):
    return "".join(log.read_text() for log in out.glob("launches/*/*/*/*.out"))


def test_a_job_for_each_fold_gives_the_sequential_predictions(tlrun, images, tmp_path):
    words = ["-m", "dataset=folder", f"dataset.path={images}", *TINY, "strategy=probe,tft", "epochs=3", "cv.folds=2"]
    expected, out = tlrun(*words, "cache=false", "out=expected").out, tmp_path / "a ${b}"
    words += ["cv.fold=range(2)", *SLURM, f"out={out}"]
    with started(*words) as child:
        child.ends_with(0)

    assert_same_predictions(out, expected)
    assert_mlflow_holds_each_once(out)
    assert times_computed(tmp_path / "cache") == {1}
    assert logs(out).count("Starting with JobEnvironment") == 4
    assert "skipped: 4 of 4" in tlrun(*words).stderr
    assert len(list(out.glob("launches/*"))) == 1


def test_a_job_that_is_pre_empted_goes_on_from_its_finished_folds(trial):
    with ExitStack() as stack:
        with trial.held(job=0, fold=1):
            child = stack.enter_context(started(*trial.words, *SLURM))
            child.until(lambda: len(finished_folds(trial.out)) == 4 and len(queue()) == 1)
            finished = finished_folds(trial.out)
            slurm("srun", "--partition=urgent", "--cpus-per-task=2", "true")
        child.ends_with(0)

    assert "DUE TO PREEMPTION" in logs(trial.out)
    assert_same_predictions(trial.out, trial.expected)
    assert finished <= finished_folds(trial.out)


def test_a_job_that_runs_out_of_time_goes_on_from_its_finished_folds(trial):
    limit = ("hydra.launcher.timeout_min=3", "hydra.launcher.signal_delay_s=60")
    with ExitStack() as stack:
        with trial.held(job=0, fold=1):
            child = stack.enter_context(started(*trial.words, *SLURM, *limit))
            child.until(lambda: "this job is timed-out" in logs(trial.out))
            finished = finished_folds(trial.out)
        child.ends_with(0)

    assert len(finished) == 4
    assert_same_predictions(trial.out, trial.expected)
    assert finished <= finished_folds(trial.out)


def test_the_sigterm_that_announces_a_pre_emption_does_not_end_a_training(tlrun, images, tmp_path):
    words = ["dataset=folder", f"dataset.path={images}", *TINY, "strategy=tft", "epochs=400", "cv.fold=0"]
    with started(*words, *SLURM, "out=out", TLRUN_CHECKPOINT_SECONDS="0.2") as child:
        child.until(lambda: list(tmp_path.glob("out/runs/*/.training-*/[!.]*")))
        slurm("scancel", "--signal=TERM", *queue())
        time.sleep(1)
        slurm("scancel", "--signal=USR2", *queue())
        child.ends_with(0)

    assert logs(tmp_path / "out").count("Starting with JobEnvironment") == 2
    assert_same_predictions(tmp_path / "out", tlrun(*words, "out=expected").out)


def test_a_job_that_is_killed_is_named_once_the_others_have_ended(trial):
    with ExitStack() as stack:
        with trial.held(job=0, fold=1), trial.held(job=1, fold=1):
            child = stack.enter_context(started(*trial.words, *SLURM))
            child.until(lambda: len(finished_folds(trial.out)) == 2)
            slurm("scancel", min(queue()))
            child.until(lambda: len(queue()) == 1)
        assert child.ends_with(1).count("cancelled or killed") == 1

    assert len(finished_folds(trial.out)) == 4
    trial.finish()


def test_ctrl_c_takes_the_jobs_off_the_queue(trial):
    with trial.held(job=0, fold=1), started(*trial.words, *SLURM, "hydra.launcher.array_parallelism=1") as child:
        child.until(lambda: finished_folds(trial.out))
        os.killpg(child.pid, signal.SIGINT)
        child.ends_with(130)

        assert not queue("--states=PENDING,RUNNING")
    trial.finish()


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["hydra.launcher.partition=absent"], 2, "Invalid partition name"),
        (["hydra/launcher=slurm_gpu"], 2, "Invalid generic resource"),
        (["accelerator=gpu", "seed=0"], 1, "PyTorch finds no GPU"),
    ],
)
def test_what_the_cluster_lacks_is_named(trial, words, status, message):
    with started(*trial.words, *SLURM, *words, CUDA_VISIBLE_DEVICES="") as child:
        assert message in child.ends_with(status)
