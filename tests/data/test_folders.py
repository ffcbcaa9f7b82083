"""Folders and zips as people keep them."""

import shlex
import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from support import picture, write_images

from tlrun.config.datasets import Folder
from tlrun.data import limits, loading


def folder(path, *words):
    return ("dataset=folder", f"dataset.path={path}", *words)


def write_split(root, sides=("train", "val", "test")):
    for number, side in enumerate(sides):
        for tint, label in enumerate(["healthy", "ill"]):
            (root / side / label).mkdir(parents=True)
            for count in range(6):
                picture([number, tint, count], 60 * tint).save(root / side / label / f"{count}.png")
    return root


def test_clutter_is_passed_over_and_other_files_are_counted(images):
    clean = loading.load(Folder(path=str(images)))
    for name in (
        ".DS_Store",
        "ill/Thumbs.db",
        "ill/._a.png",
        "__MACOSX/ill/a.png",
        "ill/.old/a.png",
        "ill/a.gif",
        "a.png",
    ):
        (images / name).parent.mkdir(parents=True, exist_ok=True)
        (images / name).write_text("")
    (images / "ill" / "back").symlink_to(images)

    samples = loading.load(Folder(path=str(images)))

    assert samples.key == clean.key
    assert "2 (1 .gif, 1 .csv)" in samples.notes[0]
    assert "no class's folder: 1" in samples.notes[1]


@pytest.mark.parametrize("mask", ["ill/{}_mask.png", "ill/{}_mask_1.png", "ill/mask_{}.png", "ill/masks/{}.png"])
def test_masks_stop_the_run_with_a_setting_that_leaves_them_out(refusal, train, images, mask):
    for file in list(images.glob("ill/*.png")):
        (images / mask).parent.mkdir(exist_ok=True)
        shutil.copy(file, images / mask.format(file.stem))

    message = refusal(*folder(images))
    remedy = next(word for word in shlex.split(message) if word.startswith("dataset.exclude=")).rstrip(",")

    assert len(train(remedy).predictions) == 30
    assert len(loading.load(Folder(path=str(images), exclude="none"))) == 45


def test_a_class_may_be_called_mask(tmp_path):
    for number, label in enumerate(["mask", "no_mask"]):
        (tmp_path / "faces" / label).mkdir(parents=True)
        picture(number).save(tmp_path / "faces" / label / "1.png")

    assert loading.load(Folder(path="faces")).classes == ["mask", "no_mask"]


def test_train_val_and_test_are_a_given_split(train, tmp_path):
    root = write_split(tmp_path / "split")
    done = train(*folder(root), "strategy=tfe", "strategy.patience=1", "epochs=2")

    assert done.summary["data"]["classes"] == ["healthy", "ill"]
    assert {name.partition("/")[0] for name in done.predictions["sample"]} == {"test"}
    assert len(train(*folder(root), "cv.given=false").predictions) == 36


def test_a_test_folder_without_classes_is_refused(refusal, tmp_path):
    root = write_split(tmp_path / "split", ["train", "val"])
    (root / "test").mkdir()
    picture(0).save(root / "test" / "1.png")

    assert "dataset.exclude=test" in refusal(*folder(root))


def test_one_class_in_two_spellings_is_refused(refusal, tmp_path):
    root = write_split(tmp_path / "split")
    (root / "test" / "ill").rename(root / "test" / "Ill")

    assert "Ill and ill" in refusal(*folder(root))


def test_a_zip_reads_as_its_top_folder_and_leaves_no_pixels(train, images, tmp_path):
    archive = shutil.make_archive("scans", "zip", tmp_path, "images")
    with zipfile.ZipFile(archive, "a") as file:
        file.writestr("__MACOSX/images/ill/._a.png", "")
        file.writestr("README.txt", "")
    zipped = train(*folder(archive), "cache=false")

    assert not (tmp_path / "cache").exists()
    pd.testing.assert_frame_equal(zipped.predictions, train().predictions)


def test_a_zip_that_reaches_outside_or_is_too_large_is_refused(refusal, tmp_path, monkeypatch):
    with zipfile.ZipFile("odd.zip", "w") as file:
        file.writestr("../a/1.png", "four")

    assert "outside" in refusal(*folder("odd.zip"))
    monkeypatch.setattr(limits, "ZIP_BYTES", 3)
    assert "the limit is 3" in refusal(*folder("odd.zip"))


def test_a_cache_that_cannot_be_written_or_is_damaged_changes_nothing(images, tmp_path, monkeypatch):
    key = loading.load(Folder(path=str(images))).key
    (entry,) = tmp_path.glob("cache/inspected/*")
    entry.write_text("[1")
    assert loading.load(Folder(path=str(images))).key == key

    monkeypatch.setenv("TLRUN_CACHE", str(entry))
    assert loading.load(Folder(path=str(images))).key == key


def test_a_pattern_gives_the_groups(train, refusal, images):
    rows = train(r"dataset.group_pattern=patient(\d+)").predictions

    assert rows.groupby("group")["fold"].nunique().to_dict() == {f"{a}0{b}": 1 for a in "01" for b in range(5)}
    assert "finds no id in healthy/" in refusal(*folder(images, r"dataset.group_pattern=patient(1\d+)"))


def test_a_folder_above_the_classes_is_pointed_out(refusal, tmp_path):
    write_images(tmp_path / "study" / "images", each=2)

    assert "dataset.path=study/images" in refusal(*folder("study"))


def test_absent_paper_data_names_its_source(refusal):
    assert "Turki and Taguchi" in refusal("dataset=scgrn")


@pytest.mark.parametrize("layout", ["{label}/{patient}/{name}", "{label}/images/{patient}/{name}/0.png"])
def test_subfolders_that_may_be_patients_need_an_answer(refusal, images, layout):
    for row in pd.read_csv(images / "index.csv", dtype=str).itertuples():
        place = Path("nested", layout.format(label=row.label, patient=row.who, name=Path(row.path).name))
        place.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(images / row.path, place)

    message = refusal(*folder("nested"))
    pattern, answer = (word.partition("=")[2].rstrip(".") for word in shlex.split(message) if "group_pattern=" in word)

    assert len(set(loading.load(Folder(path="nested", group_pattern=pattern)).groups)) == 10
    assert loading.load(Folder(path="nested", group_pattern=answer)).groups is None


def test_one_subfolder_in_each_class_needs_none(images):
    for label in ("healthy", "ill"):
        shutil.copytree(images / label, f"nested/{label}/images")

    assert len(loading.load(Folder(path="nested"))) == 30
