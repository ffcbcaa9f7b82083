"""The study's numbers: every fit, the distances between fits, and the tests on those distances."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from tlrun.simulation import lines
from tlrun.simulation.study import FUNCTIONS, RUNS, Study

SOURCE = "doi:10.1038/s41598-024-54923-y"
PUBLISHED_P = {"F1": 7.28e-14, "F2": 7.01e-7, "F3": 3.48e-12, "F4": 1.49e-3}  # each with Adam the nearer
SIGNIFICANCE = 0.05


def fits(studies: Sequence[Study]) -> pd.DataFrame:
    return pd.concat(
        _row_for_each_run(
            study,
            optimizer=optimizer,
            intercept=fit.line[0],
            slope=fit.line[1],
            iterations=fit.iterations,
            converged=fit.converged,
            d_least_squares=lines.distance(fit.line, lines.least_squares(study.x, study.y), study.x),
        )
        for study in studies
        for optimizer, fit in study.fits.items()
    )


def distances(studies: Sequence[Study]) -> pd.DataFrame:
    return pd.concat(
        _row_for_each_run(study, d_sa=study.distance_from_sgd("Adam"), d_sr=study.distance_from_sgd("RMSprop"))
        for study in studies
    )


def t_tests(distances: pd.DataFrame, test: str) -> pd.DataFrame:
    rows = []
    for (variant, function), runs in distances.groupby(["variant", "function"]):
        if test == "paired":
            result = stats.ttest_rel(runs.d_sa, runs.d_sr)
        else:
            result = stats.ttest_ind(runs.d_sa, runs.d_sr, equal_var=test == "student")
        nearer = "Adam" if result.statistic < 0 else "RMSprop"
        rows.append(
            {
                "data": "simulated",
                "variant": variant,
                "function": function,
                "mean_d_sa": runs.d_sa.mean(),
                "mean_d_sr": runs.d_sr.mean(),
                "runs_adam_nearer": (runs.d_sa < runs.d_sr).sum(),
                "test": test,
                "t": result.statistic,
                "p": result.pvalue,
                "nearer": nearer if result.pvalue < SIGNIFICANCE else "neither",
                "published_p": PUBLISHED_P[function],
                "published_in": SOURCE,
            }
        )
    return pd.DataFrame(rows)


def _row_for_each_run(study: Study, **columns: np.ndarray | str) -> pd.DataFrame:
    index = pd.MultiIndex.from_product(
        [[study.variant], FUNCTIONS, range(1, RUNS + 1)], names=["variant", "function", "run"]
    )
    cells = {name: values if isinstance(values, str) else values.ravel() for name, values in columns.items()}
    return pd.DataFrame(cells, index).reset_index()
