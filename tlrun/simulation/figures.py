"""Figures 7 to 11."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from tlrun.simulation import lines
from tlrun.simulation.study import FUNCTIONS, Study

# The lines often coincide, so each is thinner than the one under it.
_STYLES = {"SGD": ("#56B4E9", 6.0, "-"), "Adam": ("#D55E00", 2.8, "-"), "RMSprop": ("black", 1.2, "--")}


def numbered(study: Study) -> Iterator[tuple[int, Figure]]:
    """Each figure, with its number in the paper."""
    for function in range(len(FUNCTIONS)):
        yield 7 + function, _fitted_lines(study, function)
    yield 11, _distance_boxes(study)


def _fitted_lines(study: Study, function: int) -> Figure:
    figure = Figure(figsize=(9, 8))
    figure.suptitle(f"Lines fitted to simulated data from {FUNCTIONS[function]}, {study.variant} equations")
    # Fixed margins, because an automatic layout draws every panel twice.
    margins = {"left": 0.08, "right": 0.98, "bottom": 0.07, "top": 0.87, "wspace": 0.08, "hspace": 0.22}
    panels = figure.subplots(3, 3, sharex=True, sharey=True, gridspec_kw=margins)
    d_sa, d_sr = (study.distance_from_sgd(optimizer)[function] for optimizer in ("Adam", "RMSprop"))
    for run, axes in enumerate(panels.flat):
        x = study.x[:, function, run]
        axes.plot(x, study.y[:, function, run], ".", color="0.7", markersize=4, label="simulated points")
        ends = np.array([x.min(), x.max()])
        for optimizer, (colour, width, dashes) in _STYLES.items():
            predicted = lines.predict(study.fits[optimizer].line[:, function, run], ends)
            axes.plot(ends, predicted, dashes, color=colour, linewidth=width, label=optimizer)
        axes.set_title(f"Run {run + 1}:  d_SA {d_sa[run]:.2g},  d_SR {d_sr[run]:.2g}", fontsize=9, y=1)
    figure.legend(handles=list(axes.lines), loc="center", bbox_to_anchor=(0.5, 0.93), ncols=4, frameon=False)
    figure.supxlabel("x")
    figure.supylabel("y")
    return figure


def _distance_boxes(study: Study) -> Figure:
    figure = Figure(figsize=(8, 6.5), layout="constrained")
    figure.suptitle(f"Distance from SGD's line on simulated data, {study.variant} equations")
    distances = np.stack([study.distance_from_sgd(optimizer) for optimizer in ("Adam", "RMSprop")], axis=-1)
    for axes, letter, function, runs in zip(figure.subplots(2, 2).flat, "abcd", FUNCTIONS, distances, strict=True):
        axes.boxplot(runs, tick_labels=["Adam (d_SA)", "RMSprop (d_SR)"], widths=0.5, showfliers=False)
        axes.plot([1, 2], runs.T, ".", color="0.3")
        axes.set(title=f"({letter}) {function}", ylim=(0, None))
    figure.supylabel("distance")
    return figure
