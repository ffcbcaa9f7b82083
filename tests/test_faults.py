"""Each fault meets the real command. Afterwards the same command gives an undisturbed run's predictions."""

import os
import shutil
import signal
import subprocess
from contextlib import ExitStack

import pytest
import torch
from children import (
    assert_mlflow_holds_each_once,
    assert_same_predictions,
    finished_folds,
    in_mlflow,
    started,
    times_computed,
)
from support import TINY, picture

from tlrun.results import RunFolder
from tlrun.stages.module import Classifier

pytestmark = pytest.mark.slow


def mounted(script):
    """Runs a command, "$@", among mounts that it alone sees. Permissions would not stop root."""
    within = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    if not shutil.which("unshare") or subprocess.run([*within, "mount -t tmpfs none ."]).returncode:
        pytest.skip("this needs a mount namespace")
    return [*within, script, "sh"]


def test_a_full_disk_stops_the_sweep_with_a_message(trial):
    trial.words.append("model=none")  # else the folds that had no room for their models are trained again
    files = [file for file in trial.expected.glob("runs/**/*.*") if file.parent.name != "model"]
    kilobytes = sum(-(-file.stat().st_size // 4096) * 4 for file in files)
    trial.out.mkdir()
    small = mounted(f"""mount -t tmpfs -o size={kilobytes * 3 // 4}k none out
                        "$@" || status=$?; cp -a out kept; exit $status""")
    with started(*trial.words, within=small) as child:
        assert "No space left on device. Make room" in child.ends_with(2)
    trial.out.with_name("kept").replace(trial.out)

    assert finished_folds(trial.out)
    trial.finish()


@pytest.mark.parametrize(
    "script",
    ["mount --bind -o ro cache cache", "mount -t tmpfs -o size=4k none cache; head -c 4096 /dev/zero >cache/filler"],
    ids=["read-only", "full"],
)
def test_a_cache_that_takes_nothing_costs_only_time(trial, script):
    min(trial.cache_with_shards()).unlink()
    with started(*trial.words, within=mounted(f'{script}; exec "$@"')) as child:
        child.ends_with(0)

    assert_same_predictions(trial.out, trial.expected)


def test_truncated_and_altered_shards_are_computed_again(trial):
    for number, shard in enumerate(trial.cache_with_shards()):
        shard.write_bytes(shard.read_bytes()[:-50] + b"x" * 50 * (number % 2))
    with started(*trial.words) as child:
        child.ends_with(0)

    assert_same_predictions(trial.out, trial.expected)
    assert times_computed(trial.cache) == {1}


def test_a_cache_that_is_cleared_while_in_use(trial, tlrun):
    with ExitStack() as stack:
        with trial.held(job=0, fold=1):
            child = stack.enter_context(started(*trial.words))
            child.until(lambda: finished_folds(trial.out))
            assert times_computed(trial.cache)
            assert ": 0.0 MB" in tlrun("cache", "clear").stdout
        child.ends_with(0)

    assert_same_predictions(trial.out, trial.expected)


def test_two_commands_on_one_folder_do_each_thing_once(trial):
    with ExitStack() as stack:
        with trial.held(job=0, fold=0), trial.held(job=1, fold=0):  # so that both set off together
            children = [stack.enter_context(started(*trial.words, *more)) for more in ([], ["seed=1,0"])]
            for child in children:
                child.until(lambda child=child: "Waiting for another tlrun process" in child.said)
        for child in children:
            assert "MLflow" not in child.ends_with(0)

    assert_same_predictions(trial.out, trial.expected)
    assert_mlflow_holds_each_once(trial.out)
    assert times_computed(trial.cache) == {1}


def test_an_image_that_changes_between_attempts_makes_a_new_run(trial, tlrun, images):
    with trial.held(job=0, fold=2), started(*trial.words) as child:
        child.until(lambda: len(finished_folds(trial.out)) == 2)
    old, (cut_short,) = finished_folds(trial.out), RunFolder.all_in(trial.out)
    picture(99).save(next(images.glob("ill/*.png")))

    assert tlrun(*trial.words).status == 0
    assert {fold for fold in finished_folds(trial.out) if cut_short.path.name in fold[0].parts} == old
    shutil.rmtree(cut_short.path)
    assert_same_predictions(trial.out, tlrun(*trial.words, "cache=false", "out=afresh").out)


def press_ctrl_c(child):
    os.killpg(child.pid, signal.SIGINT)


def shut_down(child):
    """As a system does, which also signals the process that fills MLflow."""
    for pid in [*child.children(), child.pid]:
        os.kill(pid, signal.SIGTERM)


@pytest.mark.parametrize(("stop", "status"), [(press_ctrl_c, 130), (shut_down, 143)])
def test_an_interruption_while_mlflow_is_written_leaves_no_run_running(trial, stop, status):
    with trial.held(job=1, fold=1), started(*trial.words) as child:
        child.until(lambda: (trial.out / "mlflow.db").exists() and in_mlflow(trial.out)[1])
        stop(child)
        assert "The same command goes on" in child.ends_with(status)

    _, parents, children = in_mlflow(trial.out)
    assert [run.info.status for run in parents + children] == ["FINISHED"] * 4
    trial.finish()


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGTERM, 143), pytest.param(signal.SIGKILL, -9, marks=pytest.mark.thorough)]
)
def test_a_long_training_goes_on_from_its_last_saved_epoch(tlrun, images, tmp_path, monkeypatch, number, status):
    words = ["dataset=folder", f"dataset.path={images}", *TINY, "strategy=tft", "epochs=150", "cv.fold=0"]
    with started(*words, "out=out", TLRUN_CHECKPOINT_SECONDS="0.2") as child:
        child.until(lambda: list(tmp_path.glob("out/runs/*/.training-*/[!.]*")))
        os.kill(child.pid, number)
        child.ends_with(status)
    (checkpoint,) = tmp_path.glob("out/runs/*/.training-*/[!.]*")
    saved, steps, step = torch.load(checkpoint)["step"], [], Classifier.training_step
    expected = tlrun(*words, "out=expected").out
    monkeypatch.setattr(Classifier, "training_step", lambda module, batch: steps.append(1) or step(module, batch))

    assert_same_predictions(tlrun(*words, "out=out").out, expected)
    assert 0 < len(steps) == 150 - saved < 150
