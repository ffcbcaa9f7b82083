"""One variant of the study: simulated points from four functions, nine times over, fitted by three optimizers."""

from dataclasses import dataclass

import numpy as np

from tlrun.simulation import lines
from tlrun.simulation.assumptions import Assumptions
from tlrun.simulation.optimizers import SGD, Adam, Optimizer, RMSprop

VARIANTS = ("printed", "standard")
FUNCTIONS = ("F1", "F2", "F3", "F4")
RUNS = 9
_RMSPROP_BATCH = 16


@dataclass(frozen=True)
class Study:
    """The last two axes of every array are the function and the run."""

    variant: str
    x: np.ndarray
    y: np.ndarray
    fits: dict[str, lines.Fit]

    def distance_from_sgd(self, optimizer: str) -> np.ndarray:
        return lines.distance(self.fits["SGD"].line, self.fits[optimizer].line, self.x)


def run_study(variant: str, assumed: Assumptions) -> Study:
    """Both variants draw the same points, starts and shuffles, so that only their equations differ."""
    as_printed = variant == "printed"
    optimizers: dict[str, tuple[Optimizer, int]] = {
        "SGD": (SGD(), 1),
        "Adam": (Adam(as_printed), assumed.adam_batch),
        "RMSprop": (RMSprop(as_printed), _RMSPROP_BATCH),
    }
    for_points, for_starts, *shufflers = np.random.default_rng(assumed.seed).spawn(2 + len(optimizers))
    x, y = _simulated_points(for_points, assumed, as_printed)
    starts = for_starts.random((len(optimizers), 2, len(FUNCTIONS), RUNS))
    if assumed.shared_start:
        starts[:] = starts[0]

    fits = {}
    for (name, (optimizer, batch_size)), start, shuffler in zip(optimizers.items(), starts, shufflers, strict=True):
        in_order = assumed.fixed_batches and name != "SGD"  # the paper does say that SGD shuffles
        fits[name] = lines.fit(
            start,
            x,
            y,
            optimizer,
            batch_size=batch_size,
            most_iterations=assumed.iterations,
            shuffler=None if in_order else shuffler,
        )
    return Study(variant, x, y, fits)


def _simulated_points(
    random: np.random.Generator, assumed: Assumptions, as_printed: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Eqs. 10 to 13."""
    shape = (assumed.points, len(FUNCTIONS), RUNS)
    x = 1 - random.random(shape)  # never 0, by which F2 would divide
    noise = random.normal(0, assumed.noise, shape)
    if assumed.shared_data:
        x[:], noise[:] = x[..., :1], noise[..., :1]
    parabola, wave = (6 * x[:, 3] - 2) ** 2, np.sin(12 * x[:, 3] - 4)
    y = [
        0.5 + 0.79 * x[:, 0] + noise[:, 0],
        1 - np.exp(-1 / (2 * x[:, 1])),
        0.7 + 3 * x[:, 2] ** 2 + noise[:, 2],
        parabola + wave if as_printed else parabola * wave,
    ]
    return x, np.stack(y, axis=1)
