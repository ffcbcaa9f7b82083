import itertools
import subprocess
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
import torch
from hypothesis import settings
from hypothesis.internal.conjecture import providers
from support import TINY, Outcome, write_images

from tlrun import cli

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")
# Hypothesis also draws constants from whichever modules are loaded, which would undo the seed.
providers._get_local_constants = lambda: providers._local_constants
torch.set_num_threads(1)  # the tests run side by side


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
    monkeypatch.setattr("tlrun.sweep.Tracker", lambda out: nullcontext(SimpleNamespace(send=lambda run: None)))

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


def _out(words):
    return next((word[4:] for word in map(str, reversed(words)) if word.startswith("out=")), "tlrun-results")
