"""A run from end to end: what it saves, and what its result may depend on."""

import json

import numpy as np
import pandas as pd
import pytest
import yaml
from support import picture, write_images

STRATEGIES = ["probe", "svm", "tfe", "tft", "scratch", "finetune", "attention"]
QUICK = ("epochs=2", "precision=32")


def table(images, *words):
    return ("dataset=table", f"dataset.path={images / 'index.csv'}", "dataset.group=who", *words)


def test_a_run_saves_its_configuration_predictions_and_summary(train, images):
    done = train(*table(images))

    rows, summary = done.predictions, done.summary
    assert {"sample", "group", "repeat", "fold", "label", "predicted", "p_healthy", "p_ill"} <= set(rows)
    assert sorted(rows["sample"]) == sorted(pd.read_csv(images / "index.csv")["path"])
    assert "000" in set(rows["group"])
    assert np.allclose(rows["p_healthy"] + rows["p_ill"], 1)
    assert ((rows["p_ill"] > 0.5) == (rows["predicted"] == "ill")).all()
    assert summary["metrics"]["balanced_accuracy"] > 0.9
    assert summary["data"]["positive"] == "ill"
    assert all(summary["seconds"][part] > 0 for part in ("loading", "features", "training", "prediction"))
    assert yaml.safe_load((done.run / "config.yaml").read_text())["format"] == summary["format"] == 1
    assert set(pd.read_parquet(done.run / "samples.parquet")) >= {"who", "part"}
    assert "random weights" in done.stdout


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_fold_is_the_same_alone_or_after_others_and_with_any_cache(train, strategy):
    empty_cache = train(f"strategy={strategy}", *QUICK).probabilities
    full_cache = train(f"strategy={strategy}", *QUICK, "cv.fold=2").probabilities
    no_cache = train(f"strategy={strategy}", *QUICK, "cv.fold=1", "cache=false").probabilities

    for alone in (full_cache, no_cache):
        assert len(alone) == 10
        np.testing.assert_allclose(alone, empty_cache.loc[alone.index], atol=1e-5)


@pytest.mark.parametrize(
    "words",
    [
        ["strategy=probe"],
        ["strategy=auto"],
        ["strategy=svm"],
        ["strategy=tft", "strategy.patience=1", "curves.held_out=true", "strategy.class_weights=balanced"],
        ["strategy=tfe", "tune.optimizer.lr=1e-4,1e-2"],
    ],
    ids=" ".join,
)
def test_a_test_folds_labels_change_none_of_its_predictions(train, images, words):
    settings = table(images, "dataset.fold=part", "cv.fold=0", *QUICK, *words)
    before = train(*settings)
    index = pd.read_csv(images / "index.csv", dtype=str)
    index.loc[index["part"] == "0", "label"] = index["label"].map({"healthy": "ill", "ill": "healthy"})
    index.to_csv(images / "index.csv", index=False)
    after = train(*settings)

    assert (before.predictions["label"] != after.predictions["label"]).all()
    pd.testing.assert_frame_equal(before.probabilities, after.probabilities, check_exact=True)


def test_a_held_out_curve_steers_nothing(train):
    plain = train("strategy=finetune", *QUICK, "batch_size=8")
    watched = train("strategy=finetune", *QUICK, "batch_size=8", "curves.held_out=true", "curves.every=2")

    pd.testing.assert_frame_equal(plain.probabilities, watched.probabilities, check_exact=True)
    assert [point["epoch"] for point in plain.summary["folds"][0]["curve"]] == [1, 2]
    curve = watched.summary["folds"][0]["curve"]
    assert [point["step"] for point in curve] == [2, 4, 6]
    assert {"loss", "accuracy", "held_out_loss", "held_out_accuracy"} <= set(curve[0])


def test_identity_follows_content_and_not_paths_or_ignored_settings(train, images, tmp_path):
    first = train("out=kept")
    saved = (first.run / "summary.json").read_bytes()
    moved = images.rename(tmp_path / "moved")

    again = train("out=kept", f"dataset.path={moved}", "epochs=7", "cache=false")
    assert "skipped" in again.stderr
    assert "strategy=probe ignores epochs" in again.stderr
    assert (again.run / "summary.json").read_bytes() == saved

    picture(99).save(next(moved.glob("ill/*.png")))
    assert len(train("out=kept", f"dataset.path={moved}").runs) == 2
    assert len(train("out=kept", f"dataset.path={moved}", "seed=1").runs) == 3


def test_folds_as_jobs_fill_one_run(train):
    whole = train("strategy=tfe", *QUICK)
    partial = train("strategy=tfe", *QUICK, "cv.fold=1", "out=pieces")
    assert not partial.summary["complete"]
    assert "partial" in partial.stdout

    pieces = train("-m", "strategy=tfe", *QUICK, "cv.fold=range(3)", "out=pieces")
    assert pieces.summary["complete"]
    pd.testing.assert_frame_equal(pieces.predictions, whole.predictions)


def test_jobs_that_differ_in_an_ignored_setting_run_once(train):
    done = train("-m", "strategy=probe,tfe", "optimizer=adam,sgd", "epochs=1")

    assert len(done.runs) == 3
    assert "strategy=probe ignores optimizer; strategy=finetune uses it." in done.stderr


def test_a_loss_that_turns_nan_fails_its_job_alone(train):
    done = train("-m", "strategy=tft", "optimizer=sgd", "optimizer.lr=1e30,1e-3", "epochs=3")

    assert done.status == 1
    assert "The loss became" in done.stderr
    (failure,) = done.out.glob("runs/*/failure.json")
    assert not (failure.parent / "summary.json").exists()
    (summary,) = done.out.glob("runs/*/summary.json")
    assert json.loads(summary.read_text())["complete"]


def test_real_pretrained_weights_learn_the_simulated_demo(tlrun):
    done = tlrun("backbone=resnet18", "dataset.count=80")

    assert 0.7 < done.summary["metrics"]["balanced_accuracy"] < 1
    assert done.summary["caveats"] == ["simulated data"]
    assert "simulated data" in done.stdout


def test_any_scikit_learn_classifier_takes_the_place_of_the_svm(train):
    neighbours = ("strategy.estimator=sklearn.neighbors.KNeighborsClassifier", "strategy.parameters.n_neighbors=3")

    assert train("strategy=svm", *neighbours).summary["metrics"]["balanced_accuracy"] > 0.9


@pytest.mark.parametrize("strategy", ["probe", "svm", "auto"])
@pytest.mark.parametrize("grouping", ["dataset.group=none", "dataset.group=part"])
def test_two_folds_of_a_handful_of_images_still_learn(train, tmp_path, strategy, grouping):
    few = write_images(tmp_path / "few", each=6)
    done = train(*table(few, grouping), "cv.folds=2", f"strategy={strategy}", "epochs=2")

    assert done.summary["metrics"]["balanced_accuracy"] > 0.8
