import json
import os
import signal
import subprocess
from contextlib import ExitStack

import pytest
from children import assert_mlflow_holds_each_once, assert_same_predictions, finished_folds, started, times_computed
from support import TINY, picture

from tlrun.commands.train import read
from tlrun.errors import InputError
from tlrun.launch import settings, sites, worker
from tlrun.launch.board import Board
from tlrun.plan import DataSource, distinct_plans

JOBLIB = ("hydra/launcher=joblib", "hydra.launcher.n_jobs=2")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["hydra/launcher=jobib"], "Did you mean joblib?"),
        (["hydra/launcher=absent.yaml"], "Cannot use absent.yaml"),
        (["hydra.launcher.n_jobs=2"], "needs a launcher"),
        (["hydra.run.dir=x"], "but not hydra.run.dir"),
        ([*JOBLIB, "hydra.launcher.njobs=2"], "Did you mean n_jobs?"),
        ([*JOBLIB, "hydra.launcher.n_jobs=many"], "n_jobs=many: expected int"),
        ([*JOBLIB, "hydra.launcher.n_jobs=0"], "give 1 or more"),
        ([*JOBLIB, "hydra.launcher.additional_parameters.qos=x"], "has no setting"),
        ([*JOBLIB, "-m", "seed=0,1", "strategy=tft", "strategy.frozen=layer1,layer9"], "no layer layer9"),
        (["hydra/launcher=slurm", "hydra.launcher.timeout_min=1:00:00"], "timeout_min=1:00:00"),
        (["hydra/launcher=slurm", "hydra.launcher.setup=[a"], "setup=[a"),
        (["hydra/launcher=slurm"], "There is no sbatch here"),
        (["hydra/launcher=submitit_local", "out=50%j"], "without %"),
    ],
)
def test_bad_input_is_refused_before_anything_is_launched(train, monkeypatch, tmp_path, words, message):
    monkeypatch.setenv("PATH", str(tmp_path))  # no test may reach a cluster that this machine belongs to
    done = train(*words)

    assert done.status == 2
    assert message in done.stderr
    assert not done.out.exists()


def test_settings_stay_as_typed_and_win_over_a_users_preset(tmp_path):
    (tmp_path / "lab.yaml").write_text("defaults: [submitit_slurm]\nmem_gb: 3\nsetup: ['source ${HOME}/env']\nqos: low")
    typed = ["partition=2024_01,gpu", "qos=null", "comment=${x}", "additional_parameters.mail-user=a@b.example"]
    launcher, rest = settings.split(
        ["seed=1", "hydra/launcher=lab.yaml", *(f"+hydra.launcher.{each}" for each in typed)]
    )

    assert (launcher.kind, rest) == ("submitit_slurm", ["seed=1"])
    expected = {
        "mem_gb": 3,
        "setup": ["source ${HOME}/env"],
        "partition": "2024_01,gpu",
        "qos": None,
        "comment": "${x}",
    }
    assert launcher.settings.items() >= expected.items()
    assert launcher.settings["additional_parameters"] == {"mail-user": "a@b.example"}


@pytest.mark.parametrize(
    ("words", "gpu"),
    [
        (["hydra/launcher=slurm"], False),
        (["hydra/launcher=slurm_gpu"], True),
        (["hydra/launcher=slurm", "hydra.launcher.gpus_per_node=1"], True),
        (["hydra/launcher=slurm", "hydra.launcher.additional_parameters.gpus=1"], True),
    ],
)
def test_the_request_to_slurm_tells_whether_jobs_get_a_gpu(monkeypatch, tmp_path, words, gpu):
    monkeypatch.setattr("shutil.which", lambda name: name)

    assert sites.site_of(settings.split(words)[0], tmp_path).asks_for_gpu() == gpu


@pytest.mark.parametrize(
    ("gpus", "expected"),
    [("4,7,9", [("4", 1), ("7", 1)]), ("4,7", [("4", 0.5), ("7", 1), ("4", 0.5)])],
)
def test_workers_get_a_gpu_each_and_share_its_memory_where_there_are_too_few(monkeypatch, tmp_path, gpus, expected):
    """The GPUs are simulated."""
    taken = []
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", gpus)
    monkeypatch.setattr("torch.cuda.device_count", lambda: gpus.count(",") + 1)
    monkeypatch.setattr(
        "torch.cuda.set_per_process_memory_fraction",
        lambda share: taken.append((os.environ["CUDA_VISIBLE_DEVICES"], share)),
    )
    crew = worker.Crew(Board(tmp_path), len(expected), os.getpid(), sites.visible_gpus(), requeued=False)
    for _ in expected:
        worker.take_gpu(crew)

    assert taken == expected


def test_a_worker_refuses_data_that_changed_since_the_check(images):
    _, _, jobs = read(["dataset=folder", f"dataset.path={images}", *TINY])
    (plan,) = distinct_plans(jobs)
    order = worker.Order(plan.job, plan.compute, plan.key)
    assert worker.plan_here(order, DataSource()).folder == plan.folder
    picture(99).save(next(images.glob("ill/*.png")))

    with pytest.raises(InputError, match="changed after the jobs were checked"):
        worker.plan_here(order, DataSource())


def test_fetch_downloads_each_backbone_once_without_data_and_names_those_that_fail(tlrun, monkeypatch):
    asked = []

    def download(backbone):
        asked.append(backbone.name)
        if backbone.name.startswith("vgg19"):
            raise ConnectionError

    monkeypatch.setattr("tlrun.models.weights._fetch", download)
    done = tlrun("fetch", "paper=t2d/table1", "hydra/launcher=slurm_gpu")

    assert len(asked) == len(set(asked)) == 7
    assert (done.status, done.stdout.count("Ready: ")) == (1, 6)
    assert "vgg19" in done.stderr
    assert "nothing to fetch" in tlrun("fetch", *TINY).stdout


@pytest.mark.slow
def test_joblib_gives_the_sequential_predictions_of_a_papers_table(tlrun, images, tmp_path):
    words = ["paper=t2d/table1", "dataset=folder", f"dataset.path={images}", *TINY, "epochs=2", "cv.folds=3"]
    expected = tlrun(*words, "cache=false", "out=expected").out
    out = tmp_path / "${a} b"
    with started(*words, "cv.fold=range(3)", *JOBLIB, f"out={out}") as child:
        assert "Jobs at a time: 2. Threads for each: 1." in child.ends_with(0)

    assert_same_predictions(out, expected)
    assert_mlflow_holds_each_once(out)
    assert times_computed(tmp_path / "cache") == {1}
    assert (out / "report" / "index.html").exists()
    assert {path.name for path in tmp_path.iterdir()} == {out.name, "expected", "images", "cache"}
    assert "skipped: 3 of 3" in tlrun(*words, *JOBLIB, f"out={out}").stderr


@pytest.mark.thorough
def test_joblib_goes_on_after_a_killed_worker(trial):
    with ExitStack() as stack:
        with trial.held(job=0, fold=1):
            child = stack.enter_context(started(*trial.words, *JOBLIB))
            child.until(lambda: len(finished_folds(trial.out)) == 4)
            finished = finished_folds(trial.out)
            os.kill(child.children("LokyProcess")[0], signal.SIGKILL)
            child.until(lambda: "A worker was killed" in child.said)
        child.ends_with(0)

    assert_same_predictions(trial.out, trial.expected)
    assert finished <= finished_folds(trial.out)


@pytest.mark.thorough
@pytest.mark.parametrize(("send", "number", "status"), [(os.killpg, signal.SIGINT, 130), (os.kill, signal.SIGKILL, -9)])
def test_no_worker_outlives_its_command(trial, send, number, status):
    with trial.held(job=0, fold=1), started(*trial.words, *JOBLIB) as child:
        child.until(lambda: len(finished_folds(trial.out)) == 4)
        workers = child.children("LokyProcess")
        send(child.pid, number)
        child.ends_with(status)
        assert len(workers) == 2
        for pid in workers:
            subprocess.run(["tail", f"--pid={pid}", "-f", os.devnull], timeout=60)
    trial.finish()


@pytest.mark.thorough
@pytest.mark.parametrize("launcher", [JOBLIB, ["hydra/launcher=submitit_local"]], ids=["joblib", "submitit"])
def test_one_failed_job_leaves_the_others(tlrun, images, tmp_path, launcher):
    words = ["-m", "dataset=folder", f"dataset.path={images}", *TINY, "strategy=tft", "optimizer=sgd", "cv.folds=2"]
    with started(*words, "optimizer.lr=1e30,0.01,0.001", *launcher, "out=out") as child:
        assert "The loss became" in child.ends_with(1)

    (failure,) = tmp_path.glob("out/runs/*/failure.json")
    assert "The loss became" in json.loads(failure.read_text())["cause"]
    failure.parent.rename(tmp_path / "failed")
    assert_same_predictions(tmp_path / "out", tlrun(*words, "optimizer.lr=0.01,0.001", "out=expected").out)
