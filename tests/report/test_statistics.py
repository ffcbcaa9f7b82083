"""The statistics, proved on seeded simulations. `pytest -s` prints the figures of docs/statistics.md."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from tlrun.report import comparison
from tlrun.report.scores import Scores

GROUP_SPREAD = 1.0


def scored(ill, evidence, units):
    p = 1 / (1 + np.exp(-evidence))
    rows = {"sample": range(len(ill)), "group": units, "unit": units, "repeat": 0, "fold": units // 2 % 5}
    rows |= {"label": np.where(ill, "b", "a"), "predicted": np.where(p > 0.5, "b", "a"), "p_a": 1 - p, "p_b": p}
    return Scores(pd.DataFrame(rows), ["a", "b"], "b")


def patients(rng, count, each=10, signal=1.0):
    """Each has one label, and a shift that all of their images share."""
    units = np.repeat(np.arange(count), each)
    ill = units % 2 == 1
    evidence = np.where(ill, signal, -signal) + rng.normal(0, GROUP_SPREAD, count)[units] + rng.normal(size=len(units))
    return ill, evidence, units


# With two groups a fold, AUROC's interval is known to be too narrow: see docs/statistics.md.
@pytest.mark.parametrize(("groups", "least_for_auroc"), [(10, 0.83), (40, 0.91)])
def test_intervals_cover_the_truth_over_groups_and_would_not_over_images(groups, least_for_auroc):
    rng, spread = np.random.default_rng(0), np.hypot(GROUP_SPREAD, 1)
    truth = {"balanced_accuracy": stats.norm.cdf(1 / spread), "auroc": stats.norm.cdf(np.sqrt(2) / spread)}
    covered = []
    for _ in range(300):
        ill, evidence, units = patients(rng, groups)
        by_groups, by_images = scored(ill, evidence, units), scored(ill, evidence, np.arange(len(ill)))
        cases = [(by_groups, "balanced_accuracy"), (by_groups, "auroc"), (by_images, "balanced_accuracy")]
        intervals = [(scores.estimate(name), truth[name]) for scores, name in cases]
        covered.append([found.low <= true <= found.high for found, true in intervals])

    accuracy, auroc, over_images = np.mean(covered, axis=0)
    print(f"\n{groups} groups: coverage {accuracy:.3f}, of AUROC {auroc:.3f}, over images {over_images:.3f}")
    assert 0.91 < accuracy < 0.99
    assert auroc > least_for_auroc
    assert over_images < 0.85


def test_the_corrected_test_keeps_its_false_positive_rate_where_the_plain_one_does_not():
    """Two nearest-mean classifiers on equally good features, in four repeats of five folds."""
    rng, size, p_values = np.random.default_rng(0), 100, []
    sign = np.tile([-1, 1], size // 2)
    for _ in range(500):
        features = rng.normal(size=(2, size, 5)) + 0.3 * sign[:, None]
        differences = []
        for test in (part for _ in range(4) for part in np.split(rng.permutation(size), 5)):
            direction = np.delete(features * sign[:, None], test, axis=1).mean(axis=1)
            right = np.einsum("mnf,mf->mn", features[:, test], direction) * sign[test] > 0
            differences.append(right[0].mean() - right[1].mean())
        p_values.append([comparison.corrected_t_test(np.array(differences), ratio) for ratio in (1 / 4, 0)])

    corrected, plain = (np.array(p_values) < 0.05).mean(axis=0)
    print(f"\nfalse positives: corrected {corrected:.3f}, plain {plain:.3f}")
    assert 0.01 < corrected < 0.08
    assert plain > 0.2


def test_the_best_of_fifty_random_classifiers_is_corrected_to_chance():
    rng, found = np.random.default_rng(0), []
    for _ in range(20):
        candidates = [scored(*patients(rng, 100, each=1, signal=0)) for _ in range(50)]
        plain = max(scores.estimate("balanced_accuracy").value for scores in candidates)
        found.append([plain, comparison.corrected_best(candidates, "balanced_accuracy").value])

    plain, corrected = np.mean(found, axis=0)
    print(f"\nbest of fifty: plain {plain:.3f}, corrected {corrected:.3f}")
    assert plain > 0.59
    assert corrected == pytest.approx(0.5, abs=0.025)


def test_repeats_do_not_narrow_an_interval():
    once = scored(*patients(np.random.default_rng(0), 20))
    repeated = Scores(pd.concat([once.rows.assign(repeat=n) for n in range(5)]), once.classes, "b")

    for name in ("accuracy", "auroc"):
        assert repeated.estimate(name) == pytest.approx(once.estimate(name))


def test_a_resampled_auroc_is_scikit_learns_with_those_weights():
    ill, evidence, units = patients(np.random.default_rng(0), 100, each=2)
    scores = scored(ill, evidence.round(), units)
    weights = scores.bootstrap.weights[scores.bootstrap.bundle_of, 7]

    expected = [roc_auc_score(ill[f], evidence.round()[f], sample_weight=weights[f]) for f in scores.folds]
    assert scores.resampled("auroc")[7] == pytest.approx(np.mean(expected))


def test_a_flawless_score_is_not_certain_and_four_groups_give_no_interval():
    flawless = scored(*patients(np.random.default_rng(0), 30, each=1, signal=20)).estimate("accuracy")

    assert flawless == pytest.approx((1, stats.binomtest(30, 30).proportion_ci().low, 1))
    assert np.isnan(scored(*patients(np.random.default_rng(0), 4)).estimate("accuracy").low)


def test_bundling_many_units_keeps_the_intervals_width():
    found = scored(*patients(np.random.default_rng(0), 20_000, each=1)).estimate("accuracy")

    binomial = 2 * 1.96 * np.sqrt(found.value * (1 - found.value) / 20_000)
    assert found.high - found.low == pytest.approx(binomial, rel=0.1)


def test_a_group_is_judged_by_its_mean_probability_and_not_by_vote():
    ill, units = np.repeat([True, False, True], 3), np.repeat([0, 1, 2], 3)
    ill[-1] = False
    groups = scored(ill, np.array([5, -0.1, -0.1, -1, -1, -1, 1, 1, 1]), units).by_group()

    assert groups.rows[["group", "predicted"]].to_numpy().tolist() == [[0, "b"], [1, "a"]]


def test_a_threshold_comes_from_the_other_folds():
    ill, evidence, units = patients(np.random.default_rng(0), 200, each=1)
    scores = scored(ill, evidence, units)
    called = np.empty(len(ill), bool)
    for fold in scores.folds:
        healthy = np.delete(evidence, fold)[~np.delete(ill, fold)]
        called[fold] = evidence[fold] > np.quantile(healthy, 0.75, method="inverted_cdf")

    sensitivity, specificity = scores.at_specificity(0.75)
    assert (sensitivity.value, specificity.value) == pytest.approx((called[ill].mean(), 1 - called[~ill].mean()))
    assert scores.only((scores.rows["fold"] == 0).to_numpy()).at_specificity(0.75) is None


def test_holms_adjustment_steps_down():
    adjusted = comparison.holm(np.array([0.04, np.nan, 0.01, 0.035, 0.9]))

    np.testing.assert_allclose(adjusted, [0.14, np.nan, 0.05, 0.14, 1])
