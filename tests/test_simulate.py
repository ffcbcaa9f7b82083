import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from scipy import stats

from tlrun.simulation import lines
from tlrun.simulation.assumptions import Assumptions
from tlrun.simulation.optimizers import SGD, Adam, RMSprop
from tlrun.simulation.study import run_study

QUICK = ("--points", 40, "--iterations", 5)


@pytest.fixture
def simulate(tlrun, tmp_path, monkeypatch):
    """Runs a short study without its figures, which take seconds, and reads one of its tables."""
    monkeypatch.setattr("tlrun.simulation.figures.numbered", lambda study: [])

    def command(*words, table="distances"):
        outcome = tlrun("simulate", "--to", "study", *QUICK, *words)
        assert outcome.status == 0, outcome.stderr
        return pd.read_csv(tmp_path / "study" / f"{table}.csv")

    return command


@pytest.fixture
def points():
    random = np.random.default_rng(0)
    x = random.random((40, 3))
    return x, 0.5 + 0.79 * x + random.normal(0, 0.2, x.shape), random.random((2, 3))


def test_writes_figures_distances_and_tests_without_torch(tmp_path):
    script = "import sys, tlrun.cli; sys.exit(tlrun.cli.main(sys.argv[1:]) or 'torch' in sys.modules)"
    words = ["simulate", "--to", "new/study", *map(str, QUICK)]
    done = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    folder = tmp_path / "new" / "study"

    distances = pd.read_csv(folder / "distances.csv")
    assert list(distances) == ["variant", "function", "run", "d_sa", "d_sr"]
    assert distances.groupby(["variant", "function"]).run.agg(list).tolist() == [list(range(1, 10))] * 8
    assert "simulated" in done.stdout
    for published in pd.read_csv(folder / "t-tests.csv").published_p:
        assert f"{published:.2e}" in done.stdout
    for number in range(7, 12):
        for variant in ("printed", "standard"):
            with Image.open(folder / f"figure{number}-{variant}.png") as figure:
                assert figure.format == "PNG"
                assert np.asarray(figure).std() > 0


@pytest.mark.parametrize(
    ("ours", "batch_size", "theirs"),
    [
        (SGD, 1, lambda line: torch.optim.SGD([line], lr=1e-3)),
        (lambda: RMSprop(as_printed=False), 16, lambda line: torch.optim.RMSprop([line], 1e-3, alpha=0.9, eps=1e-6)),
        (lambda: Adam(as_printed=False), 16, lambda line: torch.optim.Adam([line])),
    ],
    ids=["sgd", "rmsprop", "adam"],
)
def test_standard_optimizers_follow_torch_step_for_step(points, ours, batch_size, theirs):
    x, y, start = points
    line, tensor = start, torch.tensor(start, requires_grad=True)
    optimizer, reference = ours(), theirs(tensor)
    for _ in range(20):
        for batch in torch.arange(len(x)).split(batch_size):
            batch_x, batch_y = torch.tensor(x)[batch], torch.tensor(y)[batch]
            reference.zero_grad()
            (tensor[0] + tensor[1] * batch_x - batch_y).square().mean(0).sum().backward()
            reference.step()
            line = line - optimizer.step(lines.gradient(line, batch_x.numpy(), batch_y.numpy()))
            np.testing.assert_allclose(line, tensor.detach().numpy(), rtol=1e-11)

    whole = lines.fit(start, x, y, ours(), batch_size=batch_size, most_iterations=20, shuffler=None)
    np.testing.assert_allclose(whole.line, line, rtol=1e-11)


def test_printed_adam_never_raises_its_correction_to_the_step():
    adam, steady = Adam(as_printed=True), np.array([3.0])
    for step in range(1, 200):
        mean, square = (1 - 0.9**step) * steady, (1 - 0.999**step) * steady**2
        assert adam.step(steady) == pytest.approx(1e-3 * (mean / 0.1) / np.sqrt(square / 0.001))


def test_printed_rmsprop_keeps_epsilon_under_the_root():
    small = np.array([1e-4])
    assert RMSprop(as_printed=True).step(small) == pytest.approx(1e-3 * small / np.sqrt(0.1 * small**2 + 1e-6))


def test_each_fit_stops_on_its_own_at_the_first_small_gradient(points):
    x, y, start = points

    def fit(most_iterations):
        return lines.fit(start, x, y, Adam(False), batch_size=40, most_iterations=most_iterations, shuffler=None)

    finished = fit(20_000)
    assert finished.converged.all()
    best = np.array([np.polynomial.polynomial.polyfit(*pair, deg=1) for pair in zip(x.T, y.T, strict=True)]).T
    np.testing.assert_allclose(lines.least_squares(x, y), best)
    np.testing.assert_allclose(finished.line, best, atol=0.02)

    first, iterations = finished.iterations.argmin(), finished.iterations.min()
    assert iterations < finished.iterations.max()
    assert not fit(iterations - 1).converged.any()
    np.testing.assert_array_equal(fit(iterations).line[:, first], finished.line[:, first])


@pytest.mark.parametrize(("variant", "combine"), [("printed", np.add), ("standard", np.multiply)])
def test_points_and_distances_follow_the_equations(variant, combine):
    study = run_study(variant, Assumptions(points=500, iterations=1))
    x, y = study.x.swapaxes(0, 1), study.y.swapaxes(0, 1)
    for noise in (y[0] - 0.5 - 0.79 * x[0], y[2] - 0.7 - 3 * x[2] ** 2):
        assert (noise.mean(), noise.std()) == pytest.approx((0, 0.2), abs=0.01)
    np.testing.assert_allclose(y[1], 1 - np.exp(-0.5 / x[1]))
    np.testing.assert_allclose(y[3], combine((6 * x[3] - 2) ** 2, np.sin(12 * x[3] - 4)))

    z = {name: fit.line[0] + fit.line[1] * study.x for name, fit in study.fits.items()}
    np.testing.assert_allclose(study.distance_from_sgd("Adam"), np.sqrt(((z["SGD"] - z["Adam"]) ** 2).sum(0)))


def test_variants_differ_in_their_equations_alone(simulate):
    slopes = simulate(table="fits").pivot(index=["optimizer", "function", "run"], columns="variant", values="slope")
    same = slopes.printed == slopes.standard
    assert same["SGD"][["F1", "F2", "F3"]].all()
    assert not same["SGD"]["F4"].any()
    assert not same[["Adam", "RMSprop"]].any()


@pytest.mark.parametrize(
    ("test", "reference"),
    [
        ("welch", lambda a, b: stats.ttest_ind(a, b, equal_var=False)),
        ("student", stats.ttest_ind),
        ("paired", lambda a, b: stats.ttest_1samp(a - b, 0)),
    ],
)
def test_t_tests_follow_from_the_distances(simulate, test, reference):
    settings = ("--test", test, "--iterations", 30, "--adam-batch", 1)  # a head start, so that Adam wins some tests
    distances = simulate(*settings).groupby(["variant", "function"])
    tests = simulate(*settings, table="t-tests")
    assert tests.nearer.nunique() > 1
    for row in tests.itertuples():
        runs = distances.get_group((row.variant, row.function))
        assert row.p == pytest.approx(reference(runs.d_sa, runs.d_sr).pvalue)
        nearer = "Adam" if runs.d_sa.mean() < runs.d_sr.mean() else "RMSprop"
        assert row.nearer == (nearer if row.p < 0.05 else "neither")


def test_the_same_command_gives_the_same_distances(simulate):
    assert simulate().equals(simulate())


@pytest.mark.parametrize(
    ("option", "moved"),
    [
        ("--seed 1", {"SGD", "Adam", "RMSprop"}),
        ("--points 41", {"SGD", "Adam", "RMSprop"}),
        ("--noise 0.4", {"SGD", "Adam", "RMSprop"}),
        ("--shared-data", {"SGD", "Adam", "RMSprop"}),
        ("--shared-start", {"Adam", "RMSprop"}),
        ("--fixed-batches", {"Adam", "RMSprop"}),
        ("--adam-batch 8", {"Adam"}),
    ],
)
def test_an_assumption_moves_the_optimizers_that_it_concerns(simulate, option, moved):
    before, after = simulate(table="fits"), simulate(*option.split(), table="fits")
    assert set(before.optimizer[before.slope != after.slope]) == moved


@pytest.mark.parametrize("option", ["--points 1", "--noise nan", "--iterations 0", "--adam-batch 0", "--seed -1"])
def test_a_number_out_of_range_is_refused_before_anything_is_written(tlrun, tmp_path, option):
    name, value = option.split()
    outcome = tlrun("simulate", "--to", "study", name, value)
    assert outcome.status == 2
    assert f"{name} is {value}" in outcome.stderr
    assert not (tmp_path / "study").exists()


def test_a_file_in_the_folders_place_is_refused(tlrun, tmp_path):
    (tmp_path / "taken").touch()
    outcome = tlrun("simulate", "--to", "taken")
    assert outcome.status == 2
    assert "Cannot write to taken" in outcome.stderr
