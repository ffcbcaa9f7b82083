"""No test image has been seen before, and images that merely look alike stay apart."""

import io
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageOps
from support import REAL_DATA, picture

from tlrun.config.datasets import Arrays, Folder
from tlrun.data import loading


def jpeg(image):
    image.save(file := io.BytesIO(), "JPEG", quality=70)
    return Image.open(file)


CHANGES = [
    lambda image: image,
    jpeg,
    lambda image: image.resize((40, 56)),
    ImageOps.mirror,
    lambda image: jpeg(image.resize((150, 150)).transpose(Image.Transpose.ROTATE_90)),
    lambda image: image.convert("L"),
]


def sets_among(images):
    np.savez("images.npz", images=np.stack(images), labels=np.arange(len(images)) % 2)
    return loading.load(Arrays(path="images.npz")).copies.sets()


def given_folds(images, *words):
    return ("dataset=table", f"dataset.path={images / 'index.csv'}", "dataset.fold=part", *words)


def test_copies_under_random_labels_score_at_chance(train, tmp_path):
    rng, origins = np.random.default_rng(0), {}
    for number, label in enumerate(rng.permutation(["a", "b"] * 40)):
        (tmp_path / "thrice" / label).mkdir(parents=True, exist_ok=True)
        for change in (CHANGES[0], *rng.choice(CHANGES[:3], 2)):
            origins[name := f"{label}/{rng.integers(1 << 60):x}.png"] = number
            change(picture(number, side=64)).save(tmp_path / "thrice" / name)
    strict = train("dataset=folder", "dataset.path=thrice")
    published = train("dataset=folder", "dataset.path=thrice", "protocol=published")

    rows = strict.predictions
    assert (rows.groupby(rows["sample"].map(origins))["fold"].nunique() == 1).all()
    assert (rows["unit"].nunique(), rows["group"].nunique()) == (80, 240)
    assert "240 images are copies of one another, in 80 sets" in strict.stderr
    assert strict.summary["metrics"]["balanced_accuracy"] < 0.65
    assert published.summary["metrics"]["balanced_accuracy"] > 0.75
    assert "published protocol" in published.stdout


def test_every_kind_of_copy_joins_the_groups_that_hold_it(images):
    for number, change in enumerate(CHANGES):
        change(picture(99, side=64)).save(images / "ill" / f"patient10{min(number, 3)}_copy{number}.png")
    samples = loading.load(Folder(path=str(images), group_pattern=r"patient(\d+)"))

    assert [len(members) for members in samples.copies.sets()] == [len(CHANGES)]
    assert (len(set(samples.groups)), len(set(samples.units))) == (10, 7)


def test_all_turns_of_two_encodings_are_one_set():
    originals = [picture(seed, side=64) for seed in range(6)]
    turned = [
        np.rot90(np.asarray(mirror(encode(image))), turns)
        for image in originals
        for encode in CHANGES[:2]
        for mirror in (CHANGES[0], ImageOps.mirror)
        for turns in range(4)
    ]

    assert sets_among(turned) == np.arange(96).reshape(6, 16).tolist()


@pytest.mark.parametrize("count", [10, 60])
def test_one_pattern_under_different_noise_is_no_copy(count):
    noise = np.random.default_rng(0).normal(0, 6, (count, 64, 64, 3))

    assert sets_among((np.asarray(picture(0, side=64)) + noise).astype(np.uint8)) == []


def test_a_small_lesion_makes_another_image():
    others = [np.asarray(picture(seed, side=128)) for seed in range(20)]
    marked = others[0].copy()
    marked[60:66, 60:66] = 255

    assert sets_among([*others, marked]) == []


def test_blank_images_join_nothing():
    assert sets_among([np.full((32, 32, 3), level, np.uint8) for level in (0, 0, 0, 255, 255, 128)]) == []


def test_copies_under_different_labels_are_named_and_kept_together(train, images):
    shutil.copy(images / "ill/patient100_0.png", images / "healthy/stray.png")
    done = train()

    assert "healthy/stray.png (healthy), ill/patient100_0.png (ill)" in done.stderr
    assert (
        done.predictions.set_index("sample").loc[["healthy/stray.png", "ill/patient100_0.png"], "fold"].nunique() == 1
    )


def test_given_folds_that_share_pixels_or_a_group_are_refused(refusal, train, images):
    index = pd.read_csv(images / "index.csv", dtype=str)
    index.assign(who=index["who"].replace("001", "000")).to_csv(images / "index.csv", index=False)
    Image.open(images / "ill/patient100_0.png").convert("RGBA").save(images / "ill/patient101_3.png")

    message = refusal(*given_folds(images, "dataset.group=who"))
    assert "given folds: 000." in message
    assert "ill/patient100_0.png = ill/patient101_3.png" in message
    published = train(*given_folds(images, "dataset.group=who", "protocol=published"))
    assert "published protocol, which may leak" in published.summary["caveats"]


def test_other_copies_across_given_folds_are_not_trained_on(train, images):
    ImageOps.mirror(Image.open(images / "ill/patient100_0.png")).save(images / "ill/patient101_3.png")
    done = train(*given_folds(images))

    assert "fold 0, as copies of its held-out images: ill/patient101_3.png." in done.stderr
    assert [fold["train"] + fold["test"] for fold in done.summary["folds"]] == [29, 29, 30]
    assert len(done.predictions) == 30


@pytest.mark.parametrize(
    ("save", "trait"),
    [
        (lambda image, file, at: image.resize((40 + at, 40)).save(file), "image size"),
        (lambda image, file, at: image.save(file, "JPEG"), "file format"),
        (lambda image, file, at: image.convert("L").convert("I;16").save(file), "bit depth"),
    ],
)
def test_a_label_that_shows_in_how_files_were_saved_is_warned_of(images, save, trait):
    assert not any("predicts" in note for note in loading.load(Folder(path=str(images))).notes)
    for at, file in enumerate(images.glob("ill/*")):
        save(Image.open(file).copy(), file, at)

    (warning,) = [note for note in loading.load(Folder(path=str(images))).notes if "predicts" in note]
    assert trait in warning


@pytest.mark.skipif(not REAL_DATA.exists(), reason="needs the real data sets")
def test_real_look_alikes_are_not_chained():
    assert loading.load(Folder(path=str(REAL_DATA / "malaria"))).copies.sets() == []
    digits = loading.load(Arrays(path=str(REAL_DATA / "usps/test.npz")))
    assert len(set(digits.units)) > 0.99 * len(digits)
