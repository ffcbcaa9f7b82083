import json
import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support import picture

from tlrun.config import catalogue

QUICK = ("epochs=1", "batch_size=8")
OWN_WORDS = {"auto": ["tune.candidates=['strategy=probe','strategy=attention','strategy=probe backbone.size=48']"]}
OWN_WORDS["atdl_same_labels"] = ["backbone.options.num_classes=2"]


def predicted(tlrun, *words):
    done = tlrun("predict", *words, "--to", "labels.csv")
    assert done.status == 0, done.stderr
    return pd.read_csv("labels.csv", dtype={"group": str}).set_index("sample")


def shares(rows):
    return rows.filter(regex="^p_").sort_index()


@pytest.mark.parametrize("strategy", catalogue.options("strategy"))
def test_a_moved_run_gives_each_folds_saved_predictions(train, tlrun, images, tmp_path, strategy):
    done = train(f"strategy={strategy}", *QUICK, "cv.folds=2", *OWN_WORDS.get(strategy, []))
    saved = done.predictions.set_index("sample")
    moved = shutil.move(done.run, tmp_path / "elsewhere")
    shutil.rmtree(done.out)
    shutil.rmtree(tmp_path / "cache")

    folds = [predicted(tlrun, moved, images, "--fold", number) for number in range(2)]

    for number, rows in enumerate(folds):
        own = saved[saved["fold"] == number]
        np.testing.assert_allclose(shares(rows.loc[own.index]), shares(own), atol=1e-5)
    together = shares(predicted(tlrun, moved, images))
    np.testing.assert_allclose(together, (shares(folds[0]) + shares(folds[1])) / 2, atol=1e-6)


def test_loading_unpickles_nothing(train, tlrun, images, monkeypatch):
    run = train("strategy=svm", "strategy.estimator=sklearn.ensemble.RandomForestClassifier").run
    for name in ("load", "loads", "Unpickler"):
        monkeypatch.setattr(pickle, name, None)

    assert {file.suffix for file in (run / "model").iterdir()} == {".json", ".safetensors"}
    assert len(predicted(tlrun, run / "model", images)) == 30


def test_a_refit_is_added_without_repeating_the_folds(train, tlrun, images):
    run = train("model=none", "out=out").run
    assert "keeps no model" in tlrun("predict", run, images, "--to", "x.csv").stderr
    times = {file: file.stat().st_mtime_ns for file in run.glob("folds/*")}

    assert train("model=refit", "out=out").run == run

    assert times == {file: file.stat().st_mtime_ns for file in run.glob("folds/*")}
    assert "refitted on all the data" in tlrun("predict", run, images, "--to", "x.csv").stderr


def test_files_folders_and_tables_give_the_same_labels_and_groups_get_verdicts(train, tlrun, images):
    run = train("dataset=table", f"dataset.path={images / 'index.csv'}", "dataset.group=who").run
    pd.read_csv(images / "index.csv", dtype=str).drop(columns="label").to_csv(images / "new.csv", index=False)

    of_table, of_folder = predicted(tlrun, run, images / "new.csv"), predicted(tlrun, run, images)
    name = of_table.index[3]

    pd.testing.assert_frame_equal(shares(of_table), shares(of_folder))
    np.testing.assert_allclose(shares(predicted(tlrun, run, images / name)), shares(of_table.loc[[name]]), atol=1e-6)
    means = shares(of_table).groupby(of_table["group"]).mean()
    assert of_table.groupby("group")["group_predicted"].first().to_dict() == means.idxmax(axis=1).str[2:].to_dict()
    assert "000" in means.index


def test_deep_images_are_scaled_as_in_training_and_not_by_their_own_range(train, tlrun, tmp_path):
    for number in range(12):
        (folder := tmp_path / "deep" / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        grey = np.asarray(picture(number).convert("L")).astype(np.uint16) * (8 + 12 * (number % 2))
        Image.fromarray(grey).save(folder / f"{number}.png")
    done = train("dataset=folder", "dataset.path=deep")
    row = done.predictions.set_index("sample").loc[["a/0.png"]]

    alone = predicted(tlrun, done.run, "deep/a/0.png", "--fold", row["fold"].item())

    np.testing.assert_allclose(shares(alone), shares(row), atol=1e-5)
    assert "dataset.range" in tlrun("predict", train().run, "deep", "--to", "x.csv").stderr


def test_windows_are_drawn_in_their_folds_range(train, tlrun, tmp_path):
    for number in range(6):
        (folder := tmp_path / "traces" / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        np.save(folder / f"{number}.npy", np.random.default_rng(number).normal(0, 1 + number, 300))
    words = ("dataset.rate=100", "dataset.window=1", "dataset.picture=transformed")
    done = train("dataset=signals", "dataset.path=traces", *words)
    saved = done.predictions.set_index("sample")

    for fold, own in saved.groupby("fold"):
        rows = predicted(tlrun, done.run, "traces", "--fold", fold)
        np.testing.assert_allclose(shares(rows.loc[own.index]), shares(own), atol=1e-5)
    assert rows.groupby("recording")["recording_predicted"].nunique().tolist() == [1] * 6
    picture(0).save("image.png")
    assert "reads recordings" in tlrun("predict", done.run, "image.png", "--to", "x.csv").stderr


def test_a_bad_input_leaves_the_earlier_file_whole(train, tlrun, images, tmp_path):
    run, labels = train().run, tmp_path / "labels.csv"
    labels.write_text("earlier")
    (images / "ill" / "cut.png").write_bytes(next(images.glob("ill/*")).read_bytes()[:200])
    np.save("trace.npy", np.zeros(5))

    for words, cause in [([images], "ill/cut.png"), (["trace.npy"], "reads images"), (["gone"], "does not exist")]:
        done = tlrun("predict", run, *words, "--to", labels)
        assert (done.status, cause in done.stderr) == (2, True), done.stderr
    assert labels.read_text() == "earlier"
    assert "overwrite" in tlrun("predict", run, images / "index.csv", "--to", images / "index.csv").stderr


def test_a_name_is_no_formula_in_a_spreadsheet(train, tlrun, tmp_path):
    picture(0).save(tmp_path / "=1+1.png")

    assert predicted(tlrun, train().run, "=1+1.png").index.tolist() == ["'=1+1.png"]


def test_a_damaged_or_newer_model_is_refused(train, tlrun, images):
    model = train().run / "model"

    def refusal(file, change):
        before = file.read_bytes()
        file.write_bytes(change(before))
        done = tlrun("predict", model, images, "--to", "x.csv")
        file.write_bytes(before)
        assert done.status == 2
        return done.stderr

    def flipped(content):
        return content[:-3] + bytes([content[-3] ^ 1]) + content[-2:]

    assert "damaged" in refusal(model / "repeat0-fold1.safetensors", flipped)
    assert "not those of the training" in refusal(next(model.glob("frozen-*")), flipped)
    assert "newer" in refusal(model / "model.json", lambda text: json.dumps(json.loads(text) | {"format": 2}).encode())


def test_a_full_disk_keeps_the_scores_and_says_that_the_model_is_not_kept(train, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: shutil._ntuple_diskusage(10**9, 10**9, 10_000))

    done = train("cache=false")

    assert done.summary["complete"]
    assert "but not this model" in done.stderr
    assert not list(done.run.glob("model/*"))
