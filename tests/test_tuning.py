import numpy as np
import pytest
from support import picture


def test_the_tuner_keeps_the_setting_that_works_and_says_so(train):
    done = train("strategy=tfe", "tune.optimizer.lr=1e-12,0.03", "epochs=20")

    assert [fold["choices"]["kept"] for fold in done.summary["folds"]] == ["optimizer.lr=0.03"] * 3
    assert done.summary["metrics"]["balanced_accuracy"] > 0.9


def test_a_candidate_that_diverges_loses(train):
    done = train("strategy=tft", "optimizer=sgd", "tune.optimizer.lr=1e30,0.01", "epochs=3", "cv.fold=0")

    assert done.summary["folds"][0]["choices"]["kept"] == "optimizer.lr=0.01"


@pytest.mark.parametrize("strategy", ["probe", "auto"])
def test_shuffled_labels_score_at_chance(train, tmp_path, strategy):
    labels = np.random.default_rng(0).permutation(120) % 2
    images = [np.asarray(picture(number, tint=60 * (number % 2))) for number in range(120)]
    np.savez(tmp_path / "shuffled.npz", images=images, labels=labels)
    done = train("dataset=arrays", f"dataset.path={tmp_path / 'shuffled.npz'}", f"strategy={strategy}", "epochs=3")

    assert done.summary["metrics"]["balanced_accuracy"] == pytest.approx(0.5, abs=0.13)
    if strategy == "auto":
        assert sum(done.summary["folds"][0]["choices"]["blend"].values()) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("tuned", "named"),
    [
        ("tune.backbone=timm,cnn", "tuned-probe"),
        ("tune.strategy=probe,svm", "test_resnet-tuned"),
        ("tune.backbone.name=test_resnet,test_vit", "tuned-probe"),
    ],
)
def test_what_names_a_run_can_be_tuned(train, tlrun, images, tuned, named):
    done = train(tuned)

    assert done.run.name.startswith(f"images-{named}-")
    assert tlrun("predict", done.run, images / "ill", "--to", "labels.csv").status == 0
    assert tlrun("report", done.out).status == 0
