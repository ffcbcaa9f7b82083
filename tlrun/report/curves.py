"""Figures with a line for each run."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from tlrun.config.papers import Criterion
from tlrun.report import canvas
from tlrun.report.canvas import Plot
from tlrun.report.ranking import Ranking, settled
from tlrun.report.runs import Run, names
from tlrun.report.scores import Scores

_GRID = np.linspace(0, 1, 201)
_CALIBRATION_BINS = 10
_PER_CLASS = "cv.per_class"


def discrimination(runs: Sequence[Run]) -> Plot:
    figure, (roc, precision, calibration) = canvas.panels(3, 2.9)
    lines = []
    for number, run in enumerate(runs):
        sensitivities, precisions = mean_curves(run.by_sample)
        lines += roc.plot([0, *_GRID], [0, *sensitivities], **canvas.line_style(number))
        precision.plot(_GRID, precisions, **canvas.line_style(number))
        calibration.plot(*reliability(run.by_sample), marker="o", markersize=3, **canvas.line_style(number))
    for axes in (roc, calibration):
        axes.plot([0, 1], [0, 1], color="#bbbbbb", linewidth=0.8, zorder=0)
    roc.set(title="ROC", xlabel="false-positive rate", ylabel="sensitivity")
    precision.set(title="Precision-recall", xlabel="recall", ylabel="interpolated precision")
    calibration.set(title="Calibration", xlabel="predicted probability", ylabel="observed share")
    for axes in (roc, precision, calibration):
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    canvas.legend(figure, lines, canvas.labels(runs))
    note = "ROC and precision-recall curves are drawn within each fold, and averaged."
    if runs[0].data["positive"] is None:
        note += " Each class counts alike, against the rest. Calibration is of the predicted class."
    return canvas.finish(figure, runs, "roc-pr-calibration", "ROC, precision-recall and calibration", note)


def mean_curves(scores: Scores) -> np.ndarray:
    """Sensitivity by false-positive rate, and precision by recall, on an even grid."""
    curves = []
    for fold in scores.folds:
        for target in scores.judged_classes:
            values, members = scores.probabilities[fold, target], scores.targets[fold] == target
            if members.all() or not members.any():
                continue
            _, level = np.unique(-values, return_inverse=True)
            hits, false = (np.bincount(level, side).cumsum() for side in (members, ~members))
            recall, best_precision = hits / hits[-1], np.maximum.accumulate((hits / (hits + false))[::-1])[::-1]
            sensitivity = np.interp(_GRID, [0, *false / false[-1]], [0, *recall])
            curves.append([sensitivity, best_precision[np.searchsorted(recall, _GRID)]])
    return np.mean(curves, axis=0) if curves else np.full((2, len(_GRID)), np.nan)


def reliability(scores: Scores) -> np.ndarray:
    """The mean probability and the observed share, in bins of equal size."""
    if scores.positive is None:
        stated, happened = scores.probabilities.max(axis=1), scores.probabilities.argmax(axis=1) == scores.targets
    else:
        stated, happened = scores.probabilities[:, scores.positive], scores.targets == scores.positive
    count = np.clip(scores.samples.sum() // 20, 2, _CALIBRATION_BINS)
    # Equal probabilities share a bin: parted by the order of the rows, they would be parted by class.
    bins = np.searchsorted(np.quantile(stated, np.arange(1, count) / count), stated)
    return pd.DataFrame({"stated": stated, "happened": happened}).groupby(bins).mean().to_numpy().T


def training(runs: Sequence[Run]) -> Plot | None:
    runs = [run for run in runs if has_curve(run)]
    if not runs:
        return None
    means = [_mean_over_folds(run) for run in runs]
    kinds = ["loss", "accuracy", "mse"]
    if any("held_out_loss" in mean for mean in means):
        kinds += ["held_out_loss", "held_out_accuracy"]
    figure, panels = canvas.panels(len(kinds), 2.7, 3, sharex=True)
    for axes, kind in zip(panels, kinds, strict=True):
        for number, mean in enumerate(means):
            if kind in mean:
                axes.plot(mean["epoch"], mean[kind], marker="." if len(mean) < 30 else "", **canvas.line_style(number))
        label = kind.replace("held_out_", "held-out ") if "_" in kind else f"training {kind}"
        axes.set(xlabel="epoch", ylabel=label.replace("mse", "MSE"))
        axes.grid()
    canvas.legend(figure, list(panels[0].lines), canvas.labels(runs))
    return canvas.finish(
        figure, runs, "training", "Loss and accuracy in training", "A line is the mean over the folds."
    )


def has_curve(run: Run) -> bool:
    return bool(run.summary["folds"][0]["curve"])


def swept_numbers(runs: Sequence[Run]) -> list[str]:
    """The numeric settings with three values or more among runs that are otherwise alike. Two sizes of data do."""
    keys = dict.fromkeys(key for run in runs for key in run.settings if key != "seed")
    return [key for key in keys if any(len(line) > (1 if key == _PER_CLASS else 2) for line in _lines(runs, key))]


def trend(runs: Sequence[Run], setting: str, criterion: Criterion) -> Plot | None:
    """The score against a numeric setting. Against the number of training samples, it is a learning curve."""
    lines, ranking = _lines(runs, setting), Ranking(list(runs), settled(criterion, runs))
    if not lines:
        return None
    figure, (axes,) = canvas.panels(1, 3.2)
    for number, line in enumerate(lines):
        style = canvas.line_style(number)
        values, lows, highs = np.array([ranking.estimate(run) for run in line.values()]).T
        axes.plot(list(line), values, marker="o", markersize=4, **style)
        axes.fill_between(list(line), lows, highs, color=style["color"], alpha=0.12, linewidth=0)
    ticks = sorted({tick for line in lines for tick in line})
    if ticks[0] > 0 and ticks[-1] / ticks[0] >= 10:
        axes.set_xscale("log")
        axes.minorticks_off()
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.set(xlabel=setting, ylabel=ranking.title)
    axes.grid()
    firsts = [next(iter(line.values())) for line in lines]
    named = names([run.summary | {"settings": _without(run, setting)} for run in firsts])
    renamed = [Run(run.folder, run.summary, name) for run, name in zip(firsts, named, strict=True)]
    canvas.legend(figure, list(axes.lines), canvas.labels(renamed))
    title = f"The score against {setting}"
    if setting == _PER_CLASS:
        title = "Learning curve: would more data help?"
        axes.set_xlabel("training samples a class, on average")
    return canvas.finish(figure, renamed, f"trend-{setting}", title, "A band is the 95% interval.")


def _mean_over_folds(run: Run) -> pd.DataFrame:
    """Points are matched by their place in the curve, since folds differ in their steps to an epoch."""
    return pd.concat(pd.DataFrame(fold["curve"], dtype=float) for fold in run.summary["folds"]).groupby(level=0).mean()


def _lines(runs: Sequence[Run], setting: str) -> list[dict[float, Run]]:
    lines: defaultdict[object, dict[float, Run]] = defaultdict(dict)
    for run in runs:
        if (place := _place(run, setting)) is not None:
            lines[frozendict(_without(run, setting)), run.caveats][place] = run
    return [dict(sorted(line.items())) for line in lines.values()]


def _place(run: Run, setting: str) -> float | None:
    if setting == _PER_CLASS:  # a class may have fewer than were asked for, and a run may have no limit
        trained = np.mean([fold["train"] for fold in run.summary["folds"]])
        return round(float(trained) / len(run.data["classes"]), 1) or None
    typed = run.settings.get(setting, "")
    return float(typed) if re.fullmatch(r"-?\d+(\.\d*)?(e[-+]?\d+)?", typed) else None


def _without(run: Run, setting: str) -> dict[str, str]:
    return {key: value for key, value in run.settings.items() if key != setting}
