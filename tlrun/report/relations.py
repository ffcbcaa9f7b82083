"""ATDL's relation vectors, and the distance between them."""

import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.patches import Patch

from tlrun.report import canvas, figures
from tlrun.report.canvas import COLOURS, Plot
from tlrun.report.cells import Amount, Spread
from tlrun.report.formats import Row, Table
from tlrun.report.runs import Run

_MOST_PANELS = 4
_STATES = {"before": "before repulsion", "after": "after repulsion"}
_DISTANCE = "The mean squared distance between two classes' vectors, on the training side and before any tuning."


def table(runs: Sequence[Run]) -> Table:
    rows: list[Row] = []
    for run in _related(runs):
        folds = _distances(run)
        cells = {title: Spread(folds[state].mean(), folds[state].std()) for state, title in _STATES.items()}
        seconds = Amount(sum(relations["seconds"] for relations in _of_folds(run)))
        rows.append((run.caveats, {"run": run.name} | cells | {"seconds of repulsion": seconds}))
    note = f"{_DISTANCE} It is in the units of the source's outputs. Cells are the mean ± SD over the folds."
    return Table("distances", "The distance between the relation vectors", rows, note)


def distances(runs: Sequence[Run]) -> Plot | None:
    if not (runs := _related(runs)):
        return None
    figure, (axes,) = figures.named_rows(canvas.labels(runs), 1, height=0.3)
    for place, state in enumerate(_STATES):
        means = [_distances(run)[state].mean() for run in runs]
        axes.barh(np.arange(len(runs)) + 0.38 * place - 0.19, means, height=0.38, color=COLOURS[place])
    axes.set_xlabel("mean squared distance")
    canvas.legend(figure, [Patch(color=colour) for colour in COLOURS[:2]], list(_STATES.values()))
    return canvas.finish(figure, runs, "distances", "The distance between the relation vectors", _DISTANCE)


def vectors(runs: Sequence[Run]) -> Plot | None:
    if not (runs := _related(runs)[:_MOST_PANELS]):
        return None
    height = 1.6 + 0.16 * min(len(runs[0].data["classes"]), 40)
    figure, panels = canvas.panels(len(runs), height, min(len(runs), 2))
    for axes, run, name in zip(panels, runs, canvas.labels(runs), strict=True):
        relations = _of_folds(run)[0]
        values = np.array(relations["vectors"])
        peak = np.abs(values).max() or 1
        figure.colorbar(axes.imshow(values, cmap="RdBu_r", vmin=-peak, vmax=peak, aspect="auto"), ax=axes)
        axes.set_xticks(range(values.shape[1]), relations["outputs"], rotation=45, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(values)), run.data["classes"])
        axes.set(title=textwrap.fill(name, 55), xlabel="the source's output", ylabel="class")
    note = "A row is a class's vector in the first fold. Of many outputs, the strongest for each class are shown."
    return canvas.finish(figure, runs, "relation-vectors", "The relation vectors", note)


def _related(runs: Sequence[Run]) -> list[Run]:
    return [run for run in runs if _of_folds(run)]


def _of_folds(run: Run) -> list[dict]:
    return [fold["relations"] for fold in run.summary["folds"] if "relations" in fold]


def _distances(run: Run) -> pd.DataFrame:
    return pd.DataFrame(relations["distance"] for relations in _of_folds(run))
