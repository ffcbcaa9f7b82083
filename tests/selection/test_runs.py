"""Selection in a run, and in the model that the run keeps."""

import json
import shutil

import nibabel
import numpy as np
import pandas as pd
import pytest
from scans import body, write_nifti

from tlrun import sweep
from tlrun.config import papers
from tlrun.models import stored

QUICK = ("epochs=1", "batch_size=8")


def numbers(rows):
    return set(rows["sample"].str.rpartition("#")[2].astype(int))


def centres(run, fold):
    return stored.read(run / "model" / f"repeat0-fold{fold}.safetensors")[0]["clusters.centres"].numpy()


def predicted(tlrun, *words):
    done = tlrun("predict", *words, "--to", "labels.csv")
    assert done.status == 0, done.stderr
    return pd.read_csv("labels.csv")


def test_the_filter_drops_the_empty_ends_and_its_time_stands_apart(select):
    done = select("rknet")

    assert numbers(done.predictions) == {2, 3, 4, 5, 6}
    assert done.predictions["group"].nunique() == 8
    assert done.summary["selection"] == {"slices": 72, "kept": 40, "dropped": pytest.approx(4 / 9)}
    assert [fold["train"] for fold in done.summary["folds"]] == [20, 20]
    seconds = done.summary["seconds"]
    assert seconds["selection"] > 0
    assert seconds["from_empty_cache"] == seconds["selection_from_empty_cache"] + seconds["classifier_from_empty_cache"]
    assert "a slice filter with random weights" in done.summary["caveats"]
    pd.testing.assert_frame_equal(select("rknet", "cache=false").probabilities, done.probabilities)


def test_a_folds_filter_knows_neither_its_test_scans_nor_any_label(select, study):
    before = select("rknet").run
    write_nifti(study / "ill" / "p1.nii.gz", body(99, (9, 32, 40))[0])
    table = pd.read_csv(study / "index.csv")
    table.assign(label=["healthy", "healthy", "ill", "ill"] * 2).to_csv(study / "index.csv", index=False)

    after = select("rknet").run

    np.testing.assert_array_equal(centres(after, 0), centres(before, 0))
    assert not np.allclose(centres(after, 1), centres(before, 1))


def test_examples_overrule_the_rule_but_only_from_the_training_side(select):
    rows = select("rknet", "selection.examples=p0#0-1;p5#4").predictions

    assert numbers(rows[rows["fold"] == 0]) == {2, 3, 4, 5, 6}  # by p5's example alone
    assert numbers(rows[rows["fold"] == 1]) == {0, 1, 7, 8}
    refused = select("rknet", "selection.examples=p0#0-1")
    assert (refused.status, "lie on the test side of repeat0-fold0" in refused.stderr) == (2, True)


@pytest.mark.parametrize(("kind", "setting"), [("list", "slices"), ("rknet", "examples")])
def test_a_list_counts_by_its_content(select, tmp_path, kind, setting):
    for name, cell in {"a.csv": "3-5", "b.csv": "5 3 4", "c.csv": "3-6"}.items():
        (tmp_path / name).write_text("path,slice\n" + "".join(f"p{number},{cell}\n" for number in range(8)))

    def key(name):
        return select(kind, f"selection.{setting}={name}", "cv.fold=0").summary["key"]

    first = key("a.csv")
    assert key("b.csv") == first
    shutil.copy("c.csv", "a.csv")
    assert key("a.csv") != first


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("rknet", ["selection.examples=p0#0-1;p5#4", "strategy=finetune"]),
        ("list", ["strategy=svm"]),
        ("masks", ["strategy=tfe"]),
        ("masks", ["selection.mode=crop", "selection.margin=2"]),
    ],
)
def test_a_moved_run_gives_each_folds_saved_predictions(select, tlrun, study, tmp_path, kind, words):
    done = select(kind, *words, *QUICK)
    saved = done.predictions
    moved = shutil.move(done.run, tmp_path / "elsewhere")
    shutil.rmtree(tmp_path / "cache")

    folds = [predicted(tlrun, moved, study / "index.csv", "--fold", number) for number in range(2)]

    for number, rows in enumerate(folds):
        own = saved[saved["fold"] == number]
        again = rows[rows["group"].isin(own["group"])]
        assert again["sample"].tolist() == own["sample"].tolist()
        np.testing.assert_allclose(again["p_ill"], own["p_ill"], atol=1e-5)
    together = predicted(tlrun, moved, study / "index.csv").set_index("sample")["p_ill"]
    pd.testing.assert_series_equal(together.sort_index(), pd.concat(folds).groupby("sample")["p_ill"].mean())


@pytest.mark.parametrize("kind", ["list", "masks"])
def test_what_people_marked_is_a_caveat_and_is_needed_for_new_scans(select, tlrun, study, kind):
    done = select(kind)
    scan = study / "ill" / "p1.nii.gz"

    assert numbers(done.predictions) == {3, 4, 5}
    assert any("knowledge of the test scans" in caveat for caveat in done.summary["caveats"])
    refused = tlrun("predict", done.run, scan, "--to", "labels.csv")
    remedy, given = {
        "list": ("selection.slices=FILE", "selection.slices=p1#3-5"),
        "masks": ("dataset.mask=", "dataset.mask=../masks/*.nii.gz"),
    }[kind]
    assert (refused.status, remedy in refused.stderr) == (2, True)
    assert numbers(predicted(tlrun, done.run, scan, given)) == {3, 4, 5}


def test_nothing_outside_the_masks_reaches_the_classifier(select, study):
    words = ("masks", "protocol=published")  # so that the search for copies cannot change a training side
    before = select(*words).probabilities
    for file in study.glob("[hi]*/*.nii.gz"):
        image = nibabel.load(file)
        values = image.get_fdata()
        values[:, 22:] = 100
        nibabel.Nifti1Image(values, image.affine).to_filename(file)

    pd.testing.assert_frame_equal(select(*words).probabilities, before)


def test_a_changed_mask_makes_a_new_run(select, study):
    before = select("masks", "out=out").run
    write_nifti(study / "masks" / "p2.nii.gz", np.ones((9, 32, 40), bool))

    (after,) = set(select("masks", "out=out").runs) - {before}

    assert json.loads((after / "summary.json").read_text())["selection"]["kept"] == 7 * 3 + 9


def test_a_refitted_filter_needs_no_masks_and_keeps_no_names(select, tlrun, study):
    run = select("rknet", "model=refit", "selection.examples=p0#4;p5#4").run

    assert numbers(predicted(tlrun, run, study / "ill")) == {2, 3, 4, 5, 6}
    assert "p5" not in (run / "model" / "model.json").read_text()
    refused = tlrun("predict", run, study / "ill", "selection.clusters=3", "--to", "labels.csv")
    assert (refused.status, "as it was trained" in refused.stderr) == (2, True)


@pytest.mark.parametrize(("kind", "kept"), [("rknet", {2, 3, 4, 5, 6}), ("list", {4}), ("masks", {3, 4, 5})])
def test_the_reserve_is_selected_too(select, tlrun, tmp_path, monkeypatch, kind, kept):
    monkeypatch.setattr("tlrun.evaluation.Tracker", sweep.Tracker)  # the stand-in for MLflow
    (tmp_path / "list.csv").write_text("path,slice\n" + "".join(f"p{number},4\n" for number in range(8)))
    run = select(kind, "selection.slices=list.csv", "cv.reserve=0.25", "dataset.fold=null", "cv.folds=2").run

    done = tlrun("evaluate", run, "out=final")

    assert numbers(done.predictions) == kept
    assert done.summary["selection"]["slices"] == 18
    assert any("knowledge" in caveat for caveat in done.summary["caveats"]) == (kind != "rknet")


def test_one_sweep_compares_the_kinds_and_each_ignores_the_others_settings(select):
    done = select("all,rknet", "-m", "selection.fewest=1,2")

    assert "selection=all ignores selection.fewest; selection=rknet uses it." in done.stderr
    settings = [json.loads((run / "summary.json").read_text())["settings"] for run in done.runs]
    assert sorted(each.get("selection.fewest", "") for each in settings) == ["", "1", "2"]


@pytest.mark.parametrize(
    ("kind", "word", "message"),
    [
        ("masks", "dataset.mask=null", "needs a mask for each scan"),
        ("list", "selection.slices=p0#3", "7 scans have no slice in the list"),
        ("list", "selection.slices=absent.csv", "neither a file nor a list"),
        ("list", "selection.column=slyces", "Did you mean slices?"),
        ("rknet", "selection.layer=layer9", "no layer layer9"),
        ("rknet", "selection.weights=absent.pth", "selection.weights=absent.pth does not exist"),
        ("rknet", "selection.weights=.", "is a folder"),
        ("rknet", "selection.clusters=1", "selection.clusters=1"),
        ("rknet", "selection.clusters=50", "only 36 slices"),
    ],
)
def test_bad_selections_are_named_before_any_training(select, kind, word, message):
    done = select(kind, word)

    assert (done.status, message in done.stderr, done.runs) == (2, True, []), done.stderr


def test_an_empty_mask_is_refused_as_it_would_tell_the_class(select, study):
    write_nifti(study / "masks" / "p2.nii.gz", np.zeros((9, 32, 40), bool))

    done = select("masks")

    assert (done.status, "an empty mask: healthy/p2.nii.gz" in done.stderr) == (2, True)


@pytest.mark.parametrize("kind", ["rknet", "list", "masks"])
def test_images_have_no_slices_to_select(train, kind):
    done = train(f"selection={kind}")

    assert (done.status, "these are images" in done.stderr) == (2, True)


@pytest.mark.parametrize("name", [name for name in papers.available() if name.startswith("rknet/")])
def test_the_papers_tables_run_on_the_tiny_network(train, study, tiny_filter, name):
    data = (f"dataset.path={study / 'index.csv'}", "dataset=rknet", "dataset.positive=ill")
    done = train(f"paper={name}", *data, *tiny_filter, "epochs=1", "cv=holdout")

    assert done.status == 0, done.stderr
    scores, times = (pd.read_csv(done.out / "report" / f"rknet-table1-{each}.csv") for each in ("table1", "times"))
    assert scores["selection"].tolist() == ["all", "rknet", "list", "masks"]
    assert scores["accuracy published"].tolist()[1:] == [0.95, 0.9333, 0.7167]
    np.testing.assert_allclose(scores["TPR"] + scores["FNR"], 1)
    assert (times["processing seconds"] > 0).tolist() == [False, True, False, False]
    assert times["as fast as all slices"].notna().all()
    assert (done.out / "report" / "rknet-table1-figure5.pdf").exists()
