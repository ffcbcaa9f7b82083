import itertools
import os
import shutil
import subprocess
import sys
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from hypothesis import settings
from hypothesis.internal.conjecture import providers
from support import TINY, Outcome, write_images
lazy import children

from tlrun import cli
from tlrun.results import RunFolder
from tlrun.tracking.tracker import QUIET_MLFLOW

os.environ.update(QUIET_MLFLOW)
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")
# Hypothesis also draws constants from whichever modules are loaded, which would undo the seed.
providers._get_local_constants = lambda: providers._local_constants
torch.set_num_threads(1)  # the tests run side by side


def pytest_collection_modifyitems(config, items):
    """These two kinds run only where `-m` names them."""
    unasked = {"thorough", "slurm"} - set(config.option.markexpr.split())
    items[:] = [item for item in items if unasked.isdisjoint(mark.name for mark in item.iter_markers())]


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TLRUN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)


@pytest.fixture
def images(tmp_path):
    return write_images(tmp_path / "images")


@pytest.fixture
def tlrun(tmp_path, capsys, monkeypatch):
    """Runs a command line in this process, without MLflow, which takes seconds to start."""
    for module in ("sweep", "evaluation"):
        monkeypatch.setattr(f"tlrun.{module}.Tracker", lambda out: nullcontext(SimpleNamespace(send=lambda run: None)))

    def command(*words):
        status = cli.main([str(word) for word in words])
        return Outcome(status, *capsys.readouterr(), out=tmp_path / _out(words))

    return command


@pytest.fixture
def train(tlrun, images):
    """Trains the tiny network on `images`, into a new output folder unless `out=` is given."""
    numbers = itertools.count()

    def command(*words):
        keys = {word.partition("=")[0] for word in words}
        data = [] if "dataset" in keys else ["dataset=folder", f"dataset.path={images}"]
        folds = [] if "cv" in keys else ["cv.folds=3"]
        return tlrun(*data, *TINY, *folds, f"out=out{next(numbers)}", *words)

    return command


@pytest.fixture
def process(tmp_path):
    """Runs the real command in a child process."""

    def command(*words):
        done = subprocess.run([sys.executable, "-m", "tlrun", *map(str, words)], capture_output=True, text=True)
        return Outcome(done.returncode, done.stdout, done.stderr, out=tmp_path / _out(words))

    return command


@dataclass
class Trial:
    """A sweep of two jobs into `out`, and the folder that it left when nothing disturbed it."""

    words: list[str]
    out: Path
    cache: Path
    expected: Path
    tlrun: object

    def held(self, job, fold):
        """Keeps a command waiting before this fold."""
        (run,) = (run for run in RunFolder.all_in(self.expected) if run.config()["seed"] == job)
        return RunFolder(self.out / "runs" / run.path.name).claim(f"repeat0-fold{fold}")

    def cache_with_shards(self):
        shutil.copytree(self.expected / "cache", self.cache)
        return sorted(self.cache.glob("features/*/*.safetensors"))

    def finish(self):
        finished = children.finished_folds(self.out)
        assert self.tlrun(*self.words).status == 0
        children.assert_same_predictions(self.out, self.expected)
        assert finished <= children.finished_folds(self.out)


@pytest.fixture
def trial(tlrun, images, tmp_path):
    words = ["-m", "dataset=folder", f"dataset.path={images}", *TINY, "cv.folds=3", "seed=0,1"]
    expected = tlrun(*words, "out=expected").out
    (tmp_path / "cache").rename(expected / "cache")
    return Trial([*words, "out=out"], tmp_path / "out", tmp_path / "cache", expected, tlrun)


def _out(words):
    return next((word[4:] for word in map(str, reversed(words)) if word.startswith("out=")), "tlrun-results")
