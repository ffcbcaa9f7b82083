"""SIGKILL at seeded moments. `make test-kills` takes 50 of them."""

import os
import random
import signal
from collections import Counter
from pathlib import Path

import pytest
from children import assert_mlflow_holds_each_once, assert_same_predictions, finished_folds, started
from support import TINY, write_images

from tlrun import cli

pytestmark = pytest.mark.slow
KINDS = ("cache", "store-creation", "recording", "results", "anywhere")
WATCHED = {"PYTHONPATH": str(Path(__file__).parent / "killing"), "OMP_NUM_THREADS": "1"}


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    """The command, its output folder, and how many moments of each kind it has."""
    root, census = tmp_path_factory.mktemp("undisturbed"), tmp_path_factory.mktemp("census")
    data = ("dataset=folder", f"dataset.path={write_images(root / 'images')}", "cv.folds=3")
    words = ("-m", *data, *TINY, "strategy=probe,tft", "epochs=3")
    own = {"KILL_CENSUS": str(census), "TLRUN_CACHE": str(root / "cache"), "MLFLOW_TRACKING_URI": ""}
    with started(*words, f"out={root / 'out'}", **WATCHED, **own) as child:
        assert "MLflow" not in child.ends_with(0)
    moments = Counter()
    for kind, count in (line.split() for file in census.iterdir() for line in file.read_text().splitlines()):
        moments[kind] += int(count)
    return words, root / "out", moments


@pytest.mark.parametrize("seed", range(int(os.environ.get("TLRUN_TEST_KILLS", "3"))))
def test_the_same_command_finishes_after_a_kill(undisturbed, tmp_path, capsys, seed):
    words, expected, moments = undisturbed
    out, words = tmp_path / "out", [*words, "out=out"]
    kind = "store-placing" if seed == 6 else KINDS[seed % len(KINDS)]
    moment = f"{kind} {random.Random(seed).randint(1, moments[kind])}"
    with started(*words, **WATCHED, KILL_AT=moment, TMPDIR=str(tmp_path)) as child:
        child.ends_with(-signal.SIGKILL)
    finished = finished_folds(out)

    assert cli.main(words) == 0
    assert "MLflow" not in capsys.readouterr().err
    assert_same_predictions(out, expected)
    assert finished <= finished_folds(out)
    assert_mlflow_holds_each_once(out)
    assert not list(tmp_path.rglob("*.partial/*"))
