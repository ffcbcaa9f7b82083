"""tests/stored holds folders that earlier releases wrote, on simulated data with random weights. Never edit them."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

STORED = Path(__file__).parent / "stored"


@pytest.fixture(params=sorted(folder.name for folder in STORED.iterdir()))
def stored(request, tmp_path, monkeypatch):
    monkeypatch.chdir(folder := shutil.copytree(STORED / request.param, tmp_path / "stored"))
    return folder


def test_the_report_gives_the_stored_scores(tlrun, stored):
    for out in (stored, stored / "without-models"):
        assert tlrun("report", out).status == 0

        page = (out / "report" / "index.html").read_text()
        for file in out.glob("runs/*/summary.json"):
            assert f"{json.loads(file.read_text())['metrics']['balanced_accuracy']:.3f}" in page


@pytest.mark.parametrize("kind", ["images", "traces", "scans"])
def test_a_stored_model_predicts_what_it_did(tlrun, stored, kind):
    expected = pd.read_csv(f"new/{kind}.csv")
    files = expected["sample"].str.partition("#")[0].unique()

    done = tlrun("predict", *stored.glob(f"runs/{kind}-*"), *files, "--to", "again.csv")

    assert done.status == 0, done.stderr
    pd.testing.assert_frame_equal(pd.read_csv("again.csv"), expected, atol=1e-4)


def test_a_folder_from_a_newer_release_is_refused(tlrun, stored):
    file = next(stored.glob("runs/*/run.json"))
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format": 99}))

    done = tlrun("report", stored)

    assert (done.status, "newer tlrun" in done.stderr) == (2, True)
