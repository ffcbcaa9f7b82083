"""An .npz file in any of the usual layouts."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import picture

from tlrun.config.datasets import Arrays, Folder
from tlrun.data import arrays, folder, loading

COLOUR = np.stack([picture(seed, tint=60 * (seed % 2)).resize((20, 12)) for seed in range(12)])
LABELS = np.arange(12) % 2
DEPTHS = {
    "uint8": lambda images: images,
    "uint16": lambda images: images * np.uint16(257),
    "int64": lambda images: images.astype(int),
    "float16": lambda images: (images / 255).astype(np.float16),
    "float32": lambda images: images.astype(np.float32),
}


@given(
    channels=st.sampled_from([0, slice(1), slice(3)]),
    first=st.booleans(),
    depth=st.sampled_from(sorted(DEPTHS)),
    label_type=st.sampled_from([int, float, str, bytes]),
    label_shape=st.sampled_from([(12,), (12, 1)]),
)
def test_every_layout_gives_the_same_samples(channels, first, depth, label_type, label_shape):
    images = COLOUR[..., channels]
    stored = DEPTHS[depth](np.moveaxis(images, 3, 1) if first and images.ndim == 4 else images)
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        np.savez(file.name, images=stored, labels=LABELS.astype(label_type).reshape(label_shape))
        samples = loading.load(Arrays(path=file.name), cached=False)

    assert samples.labels == ["0", "1"] * 6
    assert (np.stack([each.load() for each in samples.pictures]) == images.reshape(12, 12, 20, -1)).all()


def test_groups_stay_in_one_fold(train):
    np.savez("cells.npz", images=COLOUR, labels=LABELS, groups=np.arange(12) // 2)
    rows = train("dataset=arrays", "dataset.path=cells.npz").predictions

    assert set(rows["sample"]) == {f"cells.npz#{row}" for row in range(12)}
    assert rows.groupby("group")["fold"].nunique().tolist() == [1] * 6


@pytest.mark.parametrize(
    ("arrays", "expected"),
    [
        ({"x": COLOUR, "y": LABELS}, "it has: x, y"),
        ({"images": COLOUR.reshape(12, -1), "labels": LABELS}, "shaped (12, 720)"),
        ({"images": COLOUR, "labels": np.eye(2)[LABELS]}, "argmax"),
        ({"images": COLOUR, "labels": np.where(LABELS, 1, np.nan)}, "positions 0, 2"),
        ({"images": COLOUR, "labels": LABELS.astype(object)}, "astype(str)"),
        ({"images": np.tile(COLOUR, 2), "labels": LABELS}, "dataset.channels"),
    ],
)
def test_other_arrays_get_the_remedy(refusal, arrays, expected):
    np.savez("cells.npz", **arrays)

    assert expected in refusal("dataset=arrays", "dataset.path=cells.npz")


@pytest.mark.parametrize("settings", [Arrays(path=""), Folder(path="")])
def test_arrays_and_files_are_read_without_labels_by_either_kind(images, settings):
    np.savez("new.npz", images=np.zeros((3, 8, 8), np.uint8), groups=[1, 1, 2])

    samples = folder.read_unlabelled([Path("new.npz")], settings)

    assert (samples.ids[2], samples.labels, samples.groups) == ("new.npz#2", [""] * 3, ["1", "1", "2"])
    assert len(arrays.read_unlabelled([images], settings)) == 30


def test_a_saved_model_labels_arrays_as_its_fold_did(train, tlrun):
    np.savez("cells.npz", images=COLOUR, labels=["a", "b"] * 6)
    done = train("dataset=arrays", "dataset.path=cells.npz", "strategy=probe")
    np.savez("cells.npz", images=COLOUR)

    assert tlrun("predict", done.run, "cells.npz", "--fold", 0, "--to", "labels.csv").status == 0

    saved, new = done.predictions.query("fold == 0"), pd.read_csv("labels.csv").set_index("sample")
    np.testing.assert_allclose(new["p_b"][saved["sample"]], saved["p_b"], atol=1e-5)
