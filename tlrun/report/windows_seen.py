"""How a recording's score grows with the number of its windows that were seen."""

from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import MaxNLocator

from tlrun.report import canvas
from tlrun.report.bootstrap import Estimate
from tlrun.report.canvas import Plot
from tlrun.report.formats import Row, Table
from tlrun.report.runs import Run
from tlrun.report.scores import TITLES

_NAME = "windows-seen"
_MOST_POINTS = 16


def exhibits(runs: Sequence[Run], score: str) -> list[Table | Plot]:
    curves = {run: _curve(run, score) for run in runs if not run.is_of_scans and run.by_recording}
    if not curves:
        return []
    figure, (axes,) = canvas.panels(1, 3.2)
    for number, curve in enumerate(curves.values()):
        style = canvas.line_style(number)
        values, lows, highs = np.array(list(curve.values())).T
        axes.plot(list(curve), values, marker="o", markersize=4, **style)
        axes.fill_between(list(curve), lows, highs, color=style["color"], alpha=0.08, linewidth=0)
    axes.set(xlabel="windows seen", ylabel=f"{TITLES[score]} by recording")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid()
    canvas.legend(figure, list(axes.lines), canvas.labels(list(curves)))
    rows: list[Row] = [
        (run.caveats, {"run": run.name, "windows seen": seen, TITLES[score]: estimate})
        for run, curve in curves.items()
        for seen, estimate in curve.items()
    ]
    title = "The score by recording, against the number of windows seen"
    note = "A recording is judged by its first tested windows, or by all if it has fewer. Intervals are of 95%."
    return [canvas.finish(figure, list(curves), _NAME, title, note), Table(_NAME, title, rows, note, folded=True)]


def _curve(run: Run, score: str) -> dict[int, Estimate]:
    most = run.by_sample.rows.groupby(["repeat", "recording"]).size().max()
    counts = np.unique(np.geomspace(1, most, _MOST_POINTS).round().astype(int)).tolist()
    return {seen: scores.estimate(score) for seen in counts if (scores := run.by_sample.by_recording(seen))}
