import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support import picture


@pytest.fixture
def elsewhere(tmp_path):
    for number, label in enumerate(["healthy", "ill"] * 5):
        (folder := tmp_path / "elsewhere" / label).mkdir(parents=True, exist_ok=True)
        picture([9, number], tint=60 * (number % 2)).save(folder / f"patient{900 + number}.png")
    return tmp_path / "elsewhere"


def only_test(run):
    (folder,) = run.parent.glob("test-*")
    return json.loads((folder / "summary.json").read_text()), pd.read_parquet(folder / "predictions.parquet")


def test_scores_come_from_the_same_probabilities_as_predict_and_reach_the_report(train, tlrun, elsewhere):
    run = train().run

    done = tlrun("evaluate", run, f"dataset.path={elsewhere}")

    summary, rows = only_test(run)
    tlrun("predict", run, elsewhere, "--to", "labels.csv")
    np.testing.assert_allclose(rows["p_ill"], pd.read_csv("labels.csv")["p_ill"], atol=1e-6)
    assert summary["metrics"]["accuracy"] == (rows["label"] == rows["predicted"]).mean()
    assert summary["external"]["run"] == run.name
    assert "external test" in done.stdout
    assert tlrun("report", run.parents[1]).status == 0
    assert "external test" in (run.parents[1] / "report" / "index.html").read_text()


def test_a_turned_and_re_encoded_copy_of_a_training_image_is_refused(train, tlrun, images, elsewhere):
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 255, (24, 24, 3), np.uint8)).resize((128, 128))
    noise.save(images / "ill" / "textured.png")
    noise.transpose(Image.Transpose.ROTATE_90).resize((100, 100)).save(elsewhere / "ill" / "again.jpg", quality=85)

    done = tlrun("evaluate", train().run, f"dataset.path={elsewhere}")

    assert done.status == 2
    assert "1 of these images, or on copies of them: ill/again.jpg" in done.stderr


def test_shared_ids_and_unknown_classes_are_named(train, tlrun, elsewhere):
    pattern = r"dataset.group_pattern=patient(\d+)"
    run = train(pattern).run
    (elsewhere / "ill").rename(elsewhere / "Ill")
    picture(77).save(elsewhere / "Ill" / "patient101.png")
    (elsewhere / "cured").mkdir()
    picture(78).save(elsewhere / "cured" / "patient950.png")

    done = tlrun("evaluate", run, f"dataset.path={elsewhere}", pattern)

    summary, rows = only_test(run)
    assert "training data too: 101." in done.stderr
    assert "does not know the classes cured" in done.stderr
    assert rows["label"].value_counts().to_dict() == {"ill": 6, "healthy": 5}
    assert "1 group ids were trained on too" in summary["caveats"]


def test_the_reserve_is_the_same_for_every_run_and_only_evaluate_reads_it(train, tlrun, images):
    words = (r"dataset.group_pattern=patient(\d+)", "cv.reserve=0.2")
    one, other = train(*words, "model=refit"), train(*words, "seed=5", "strategy=svm", "cv.folds=2")

    run = one.run
    assert tlrun("evaluate", run).status == 0

    _, rows = only_test(run)
    assert rows["group"].nunique() == 2
    assert set(other.predictions["group"]).isdisjoint(rows["group"])
    assert len(other.predictions) + len(rows) == 30
    picture(3).save(images / "ill" / "patient999_0.png")
    assert "has changed" in tlrun("evaluate", other.run).stderr


def test_a_source_model_hands_on_its_tuned_layers_and_is_refused_on_what_it_saw(train, tlrun, elsewhere, images):
    words = ("dataset=folder", f"dataset.path={elsewhere}", "strategy=finetune", "epochs=2", "out=source")
    source = train(*words).run
    later = ("dataset=folder", f"dataset.path={images}", f"backbone.weights={source}", "cv.folds=3")
    assert "model=refit" in tlrun(*later).stderr
    train(*words, "model=refit")

    done = tlrun(*later)

    assert done.summary["settings"]["backbone"] == "test_resnet"
    assert not np.allclose(done.probabilities, train().probabilities, atol=1e-3)
    assert "trained on 10 of the images" in tlrun(*later, f"dataset.path={elsewhere}").stderr
    assert "trained on 10 of these" in tlrun("evaluate", done.run, f"dataset.path={elsewhere}").stderr
