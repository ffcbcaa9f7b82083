import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge

from tlrun.stages.calibration import calibrate
from tlrun.stages.ridge import RidgeSolver


@pytest.mark.parametrize("features", [8, 90])
def test_closed_forms_agree_with_refitting_without_each_unit(features):
    rng = np.random.default_rng(0)
    design, goals = rng.normal(size=(40, features)) / features**0.5, rng.normal(size=(40, 3))
    units = rng.integers(15, size=40)
    penalties = (0.003, 1.0)
    solver = RidgeSolver(torch.tensor(design).float(), torch.tensor(goals).float())

    for penalty, residuals in zip(penalties, solver.held_out_residuals(penalties, units), strict=True):
        reference = Ridge(penalty, fit_intercept=False)
        np.testing.assert_allclose(solver.coefficients(penalty), reference.fit(design, goals).coef_.T, atol=1e-3)
        for held in (units == unit for unit in set(units)):
            refitted = reference.fit(design[~held], goals[~held]).predict(design[held])
            np.testing.assert_allclose(residuals[held], goals[held] - refitted, atol=5e-3)


def test_calibration_finds_the_probabilities_for_equal_priors():
    rng = np.random.default_rng(0)
    targets = (rng.random(20_000) < 0.1).astype(int)
    evidence = rng.normal(2 * targets - 1)  # its log-likelihood ratio is twice itself
    distorted = np.stack([np.zeros_like(evidence), 0.3 * evidence - 4], axis=1)[None]

    found = calibrate(distorted, targets, expected_weight=1).log_probabilities(distorted)
    np.testing.assert_allclose(np.exp(found[:, 1]), 1 / (1 + np.exp(-2 * evidence)), atol=0.03)
