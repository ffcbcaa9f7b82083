"""Paths and names are taken as typed, in one shell word."""

import pandas as pd
import pytest

from tlrun.config import overrides

NAMES = ["HER2+", "HER2", "a/b", "${x}", "健康"]


@pytest.mark.parametrize("flags", [[], ["-m"]])
def test_awkward_paths_need_no_quotes(train, images, tmp_path, monkeypatch, flags):
    monkeypatch.setenv("HOME", str(tmp_path))
    images.rename(tmp_path / "Données (2024), v=2")
    done = train(*flags, "dataset=folder", "dataset.path=~/Données (2024), v=2", "out=it's [${x}], #1")

    assert len(done.predictions) == 30


@pytest.mark.parametrize("text", ["2024_01", "007", "1e5", "true", "a=b", "~", "${x}", "[a]", "a, b"])
def test_text_is_not_parsed(text):
    for key in ("dataset.path", "dataset.root", "dataset.label", "dataset.positive", "cv.column", "out"):
        assert overrides.parse([f"{key}={text}"], sweep=False) == {key: [text]}


def test_a_sweep_splits_paths_only_between_those_that_exist(tmp_path):
    for name in ("a, v=1", "b"):
        (tmp_path / name).mkdir()

    assert overrides.parse(["dataset.path=a, v=1,b"], sweep=True) == {"dataset.path": ["a, v=1", "b"]}


def test_class_names_stay_apart_and_intact(train, images):
    index = pd.read_csv(images / "index.csv", dtype=str)
    index.assign(label=NAMES * 6).to_csv(images / "index.csv", index=False)
    done = train("dataset=table", f"dataset.path={images / 'index.csv'}")

    assert set(done.predictions["label"]) == set(done.summary["per_class"]) == set(NAMES)
    assert set(done.probabilities) == {f"p_{name}" for name in NAMES}
