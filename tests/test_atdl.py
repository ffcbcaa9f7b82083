"""ATDL and its baselines, source models, and learning curves, through the command line."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from support import picture

from tlrun.config import jobs, overrides, papers
from tlrun.errors import InputError
from tlrun.models import backbones, stored

SMALL = ("backbone.size=16", "backbone.options.channels=3", "backbone.options.width=12", "backbone.options.depth=2")


def write_classes(root, names, seed):
    for number in range(12 * len(names)):
        (folder := root / names[number % len(names)]).mkdir(parents=True, exist_ok=True)
        picture([seed, number], tint=45 * (number % len(names))).save(folder / f"{number}.png")
    return root


@pytest.fixture
def source(tlrun, tmp_path):
    def make(name="protocols", *words, backbone="sda", classes=("pale", "pink", "red")):
        data = write_classes(tmp_path / name, classes, seed=sum(name.encode()))
        words = ("strategy=atdl_source", "epochs=15", "batch_size=6", "optimizer.lr=0.01", "cv=holdout", *words)
        return tlrun(
            "dataset=folder", f"dataset.path={data}", f"backbone={backbone}", *SMALL, *words, f"out={name}-out"
        )

    return make


@pytest.fixture
def target(tlrun, images):
    return lambda run, *words: tlrun("dataset=folder", f"dataset.path={images}", f"backbone.weights={run}", *words)


def recipes(*words):
    (typed,) = overrides.grid(overrides.parse(words, sweep=False))
    return jobs.job(typed).recipes


def relations(done):
    return done.summary["folds"][0]["relations"]


@pytest.mark.parametrize("backbone", ["sda", "cnn"])
def test_tuning_draws_the_outputs_to_vectors_over_the_named_source_classes(source, target, backbone):
    done = target(source(backbone=backbone).run, "strategy=atdl", "cv=holdout", "epochs=25", "optimizer.lr=0.003")

    (fold,) = done.summary["folds"]
    healthy, ill = fold["relations"]["vectors"]
    assert fold["relations"]["outputs"] == ["pale", "pink", "red"]
    assert healthy[0] > ill[0] and healthy[2] < ill[2]
    assert fold["relations"]["distance"]["before"] < fold["relations"]["distance"]["after"]
    assert fold["choices"]["covariance"] == "graphical lasso for 2 classes"
    assert fold["curve"][-1]["loss"] < fold["curve"][0]["loss"]
    assert done.summary["size"]["frozen_parameters"] == 0
    assert done.summary["metrics"]["balanced_accuracy"] > 0.8
    np.testing.assert_allclose(done.probabilities.sum(axis=1), 1)


def test_pretraining_lowers_each_layers_reconstruction_error(source):
    errors = source().summary["folds"][0]["reconstruction"]

    assert [layer["last_epoch"] < layer["first_epoch"] for layer in errors] == [True, True]


def test_test_samples_change_no_vector_and_training_samples_do(train, images):
    words = ("dataset=table", f"dataset.path={images / 'index.csv'}", "dataset.fold=part", "dataset.group=who")
    table = pd.read_csv(images / "index.csv")

    def vectors_with_other_images_in(part):
        for number, path in enumerate(table["path"][table["part"] == part]):
            picture([77, part, number]).save(images / path)
        return stored.read(
            train(*words, "strategy=atdl", "epochs=1", "cv.fold=0").run / "model/repeat0-fold0.safetensors"
        )[0]["0.head.vectors"]

    before = vectors_with_other_images_in(None)
    assert vectors_with_other_images_in(0).equal(before)
    assert not vectors_with_other_images_in(1).equal(before)


@pytest.mark.parametrize("outputs", [1000, 0])
def test_two_samples_a_class_do_with_or_without_an_output_layer(train, outputs):
    words = ("cv=holdout", "cv.per_class=2", "epochs=1", f"backbone.options.num_classes={outputs}")
    repelled, plain = train("strategy=atdl", *words), train("strategy=atdl_plain", *words)

    assert repelled.summary["folds"][0]["choices"] == {"covariance": "OAS for 2 classes"}
    before, after = relations(repelled)["distance"].values()
    assert after > before
    assert relations(plain)["distance"] == {"before": before, "after": before}


def test_a_source_hands_on_exactly_its_own_outputs_over_two_steps(source, target, tlrun, tmp_path):
    first = source("public", "model=refit").run
    second = source("nearer", f"backbone.weights={first}", "strategy=finetune", "epochs=2", "model=refit").run
    shutil.rmtree(first)

    (recipe,) = recipes(f"backbone.weights={second}", "strategy=finetune")
    weights = backbones.load(recipe.backbone, seed=0).untrained
    saved, _ = stored.read(second / "model" / "all-data.safetensors")
    assert weights["output.weight"].equal(saved["0.head.dense.0.weight"])
    assert weights["encoders.0.0.weight"].equal(saved["0.layers.encoders.0.0.weight"])
    assert recipe.stages[0].lr_factors == {"pool": 1}, "the rate factor is the source's, not the default backbone's"
    assert target(second, "cv=holdout").summary["settings"]["backbone"] == "sda"
    assert "trained on" in target(second, f"dataset.path={tmp_path / 'public'}").stderr


def test_an_atdl_run_serves_as_a_source_in_turn(source, target):
    first = source("public").run
    second = source("nearer", f"backbone.weights={first}", "strategy=atdl", "epochs=1", classes=("a", "b")).run

    assert relations(target(second, "strategy=atdl_untuned", "cv=holdout"))["outputs"] == ["#0", "#1", "#2"]


def test_a_kept_output_layer_needs_the_same_classes(source):
    kept = recipes(f"backbone.weights={source().run}", "strategy=atdl_same_labels")

    jobs.check_labels(kept, ["pale", "pink", "red"])
    for each, message in [(kept, "It has: pale"), (recipes("strategy=atdl_same_labels"), "weights=RUN")]:
        with pytest.raises(InputError, match=message):
            jobs.check_labels(each, ["a", "b", "c"])


@pytest.mark.parametrize(("epochs", "first"), [(1000, 50), (200, 10), (10, 1), (2, 1)])
def test_two_phases_take_the_steps_of_one(epochs, first):
    (recipe,) = recipes("strategy=atdl_two_phase", f"epochs={epochs}")

    assert [stage.epochs for stage in recipe.stages] == [first, epochs - first]


def test_a_grid_that_a_strategy_ignores_is_not_searched():
    assert len(recipes("strategy=atdl_svm", "tune.optimizer.lr=0.1,0.2")) == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("backbone=sda backbone.weights=null", "no pretrained weights"),
        ("backbone=sda backbone.options.layers=2", "takes backbone.options.depth"),
        ("backbone=cnn backbone.options.depth=7", "too often"),
        ("strategy=tfe strategy.head=nearest", "go together"),
        ("strategy=atdl strategy.head=flatten", "go together"),
        ("strategy.stages=[{kind:denoise}]", "must classify"),
        ("backbone=sda strategy=atdl strategy.lr_factors.head=2", "has no layer head"),
        ("cv.per_class=0", "cv.per_class=0"),
        ("paper=atdl/table3", "needs backbone.weights"),
    ],
)
def test_bad_settings_are_named(tlrun, words, message):
    done = tlrun("dataset=demo", "dataset.count=12", "cv.folds=2", *words.split())

    assert (done.status, message in done.stderr) == (2, True), done.stderr


def test_a_sweep_of_sizes_gives_a_learning_curve(train, tlrun):
    done = train("-m", "cv.per_class=2,null")

    assert tlrun("report", done.out).status == 0
    assert "would more data help" in (done.out / "report" / "index.html").read_text()
    summaries = [json.loads((run / "summary.json").read_text()) for run in done.runs]
    assert sorted(summary["folds"][0]["train"] for summary in summaries) == [4, 20]


def test_the_papers_grid_is_searched_unless_a_value_is_set():
    def candidates(*words):
        _, (typed,) = papers.expand(["paper=atdl/table4", "strategy=atdl", "dataset=demo", *words], sweep=False)
        return len(jobs.job(typed).recipes)

    assert candidates("backbone.weights=random") == 16
    assert candidates("backbone.weights=random", "optimizer.lr=0.1", "batch_size=4") == 2


def test_table5_sets_each_published_row_beside_its_own_source(source, target):
    runs = f"{source('protocols', 'epochs=1').run},{source('other', 'epochs=1').run}"
    done = target(runs, "paper=atdl/table5", "epochs=1", "cv=holdout", "optimizer.lr=0.01", "batch_size=10")

    rows = pd.read_csv(done.out / "report" / "atdl-table5-table5.csv", dtype=str, keep_default_na=False)
    assert rows["ACC published"].tolist() == ["0.980", ""]
    assert (rows["d before"].astype(float) < rows["d after"].astype(float)).all()


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in papers.available() if name.startswith("atdl/") and name[-1] != "5"])
def test_every_table_runs(source, target, name):
    run = source("public", "epochs=1", backbone="cnn" if "4" in name else "sda", classes=("healthy", "ill")).run
    quick = ("epochs=1", "cv=holdout", "optimizer.lr=0.01", "optimizer.momentum=0.7", "batch_size=10", "model=none")
    done = target(run, f"paper={name}", *quick, *["cv.per_class=3"] * ("table1" in name))

    assert done.status == 0, done.stderr
    paper = papers.expand([f"paper={name}", "backbone.weights=random"], sweep=False)[0].paper
    report = done.out / "report"
    for table in paper.tables:
        rows = pd.read_csv(report / f"{name.replace('/', '-')}-{table}.csv")
        assert len(rows) == len(done.runs)
        assert name not in ("atdl/table3", "atdl/table4") or rows["MCC published"].notna().all()
    assert all((report / f"{name.replace('/', '-')}-{figure}.pdf").exists() for figure in paper.figures)
