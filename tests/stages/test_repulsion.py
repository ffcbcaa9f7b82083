import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize
from scipy.spatial.distance import cdist, pdist
from sklearn.covariance import oas

from tlrun.stages.repulsion import Spread, energy, pair_distances, repel, separation, spread_of


def clouds(seed, classes, samples, size):
    rng = np.random.default_rng(seed)
    return [rng.normal(0, 0.3, size) + rng.normal(0, 0.1, (samples, size)) * rng.random(size) for _ in range(classes)]


def covariance_of(spread, size):
    return np.array([spread.stretch(spread.stretch(axis)) for axis in np.eye(size)])


@pytest.mark.parametrize(("samples", "size"), [(30, 5), (3, 12)])
def test_the_objective_is_the_papers_and_its_gradient_agrees_with_finite_differences(samples, size):
    own, *rest = outputs = clouds(0, 4, samples, size)
    mean, spread, others = own.mean(0), spread_of(own), np.array([each.mean(0) for each in rest])
    known = (mean, spread, others, strengths := pair_distances(outputs, squared=False)[0, 1:])
    steps = np.random.default_rng(1).normal(size=size)

    value, gradient = energy(steps, *known)

    shift = spread.stretch(steps)
    held_back = shift @ np.linalg.solve(covariance_of(spread, size), shift) / 2
    assert value == pytest.approx(held_back + (strengths / np.square(mean + shift - others).sum(1)).sum())
    np.testing.assert_allclose(gradient, optimize.approx_fprime(steps, lambda at: energy(at, *known)[0]), atol=1e-5)


def test_two_classes_worked_out_by_hand():
    """At -r and r, with means -1 and 1, variance 1 and d = 32, the pull r - 1 meets the push 2d / (2r)^3 at r = 2."""
    spread = Spread(np.zeros((0, 2)), np.zeros(0), 1.0, "given")
    means = np.array([[-1.0, 5], [1, 5]])

    vectors = repel(means, [spread, spread], np.full((2, 2), 32.0))

    np.testing.assert_allclose(vectors, [[-2, 5], [2, 5]], atol=2e-3)
    assert (separation(means), separation(vectors)) == pytest.approx((4, 16), abs=0.02)


@given(st.integers(0, 999), st.integers(2, 5), st.sampled_from([2, 3, 20]), st.sampled_from([2, 8, 300]), st.booleans())
def test_repulsion_increases_the_distance(seed, classes, samples, size, squared):
    outputs = clouds(seed, classes, samples, size)
    means = np.array([each.mean(0) for each in outputs])

    vectors = repel(means, list(map(spread_of, outputs)), pair_distances(outputs, squared))

    assert separation(vectors) == pytest.approx(pdist(vectors, "sqeuclidean").mean())
    assert separation(means) <= separation(vectors) < np.inf
    assert size > 8 or samples < 20 or separation(means) < separation(vectors)


def test_the_estimator_is_the_lasso_where_that_holds_and_else_oas():
    (many,), (two,) = clouds(0, 1, 200, 6), clouds(0, 1, 2, 30)
    with_constant = np.c_[many, np.ones(200)]

    assert [spread_of(each).estimator for each in (many, two, with_constant, two[:1])] == [
        "graphical lasso",
        "OAS",
        "OAS",
        "none",
    ]
    np.testing.assert_allclose(covariance_of(spread_of(many), 6).diagonal(), many.var(0))
    np.testing.assert_allclose(covariance_of(spread_of(two), 30), oas(two)[0], atol=1e-12)


def test_d_is_the_mean_distance_between_two_classes_outputs():
    first, second = clouds(0, 2, 7, 4)

    assert pair_distances([first, second[:3]], False)[0, 1] == pytest.approx(cdist(first, second[:3]).mean())
    assert pair_distances([first, second], True)[1, 0] == pytest.approx(cdist(first, second, "sqeuclidean").mean())


def test_classes_with_the_same_outputs_give_finite_vectors():
    for same in (clouds(0, 1, 5, 3)[0], np.ones((4, 3))):
        vectors = repel(np.array([same.mean(0)] * 2), [spread_of(same)] * 2, pair_distances([same] * 2, False))

        assert np.isfinite(vectors).all()
