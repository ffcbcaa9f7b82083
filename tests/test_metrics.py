"""Every score against scikit-learn's."""

import numpy as np
import pytest
from sklearn import metrics as reference

from tlrun import metrics
from tlrun.metrics import Tally

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def scores(targets, predicted, classes, positive):
    return metrics.overall_scores(
        Tally.of(metrics.confusion(np.array(targets), np.array(predicted), classes)), positive
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("classes", "present", "positive"), [(2, [0, 1], 0), (2, [0, 1], 1), (4, [0, 1, 2, 3], None), (4, [0, 1, 3], None)]
)
def test_scores_equal_scikit_learns_over_the_classes_present(seed, classes, present, positive):
    rng = np.random.default_rng(seed)
    targets = rng.choice(present, 80)
    probabilities = (rng.random((80, classes)) + 0.4 * np.eye(classes)[targets]).round(1)  # with ties
    predicted, judged = probabilities.argmax(axis=1), present if positive is None else [positive]
    ours = scores(targets, predicted, classes, positive)
    ours["auroc"] = metrics.across_classes(metrics.class_aurocs(targets, probabilities), positive)

    def of_the_rest(score):
        return np.mean([score(targets != target, predicted != target) for target in judged])

    expected = {
        "balanced_accuracy": reference.balanced_accuracy_score(targets, predicted),
        "accuracy": reference.accuracy_score(targets, predicted),
        "precision": reference.precision_score(targets, predicted, labels=judged, average="macro"),
        "recall": reference.recall_score(targets, predicted, labels=judged, average="macro"),
        "f1": reference.f1_score(targets, predicted, labels=judged, average="macro"),
        "specificity": of_the_rest(reference.recall_score),
        "npv": of_the_rest(reference.precision_score),
        "mcc": reference.matthews_corrcoef(targets, predicted),
        "auroc": np.mean([reference.roc_auc_score(targets == c, probabilities[:, c]) for c in judged]),
    }
    if len(present) < classes:  # an absent class still has a rest, which can be told from it
        for name, score in {"specificity": reference.recall_score, "npv": reference.precision_score}.items():
            expected[name] = np.mean([score(targets != c, predicted != c) for c in range(classes)])
    assert set(expected) == set(metrics.NAMES)
    assert {name: float(value) for name, value in ours.items()} == pytest.approx(expected)

    each = metrics.class_scores(Tally.of(metrics.confusion(targets, predicted, classes)))
    assert each["mcc"][present] == pytest.approx(
        [reference.matthews_corrcoef(targets == c, predicted == c) for c in present]
    )


def test_what_one_class_cannot_show_is_undefined():
    found = scores([0, 0, 0], [0, 1, 0], 2, positive=1)

    undefined = {name for name, value in found.items() if np.isnan(value)}
    assert undefined == {"balanced_accuracy", "precision", "recall", "f1", "mcc"}
    assert np.isnan(metrics.class_aurocs(np.zeros(3, int), np.eye(3, 2))).all()


def test_one_prediction_for_all_has_no_precision_and_no_correlation():
    found = scores([0, 0, 1, 1], [0, 0, 0, 0], 2, positive=1)

    assert np.isnan(found["precision"])
    assert (found["mcc"], found["f1"], found["balanced_accuracy"]) == (0, 0, 0.5)
