"""Figures that set runs side by side: a row or a panel for each."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from tlrun import metrics
from tlrun.report import canvas
from tlrun.report.canvas import COLOURS, Plot
from tlrun.report.ranking import Ranking
from tlrun.report.runs import Run

_MOST_CLASSES_WITH_COUNTS = 15


def ranked(ranking: Ranking) -> Plot:
    estimates, names = [ranking.estimate(run) for run in ranking.runs], canvas.labels(ranking.runs)
    colours = [COLOURS[0]] * len(names)
    if ranking.corrected:
        estimates.insert(1, ranking.corrected)
        names.insert(1, "the best, bias-corrected")
        colours.insert(1, COLOURS[1])
    figure, (axes,) = named_rows(names, 1)
    values, lows, highs = np.array(estimates).T
    axes.hlines(range(len(names)), lows, highs, colors=colours, linewidth=1.6)
    axes.scatter(values, range(len(names)), c=colours, s=26, zorder=3)
    axes.set_xlabel(ranking.title)
    return canvas.finish(figure, ranking.runs, "ranking", "The ranking, with 95% intervals")


def accuracy(runs: Sequence[Run], sides: Sequence[str], coloured_by: str | None = None) -> Plot:
    """`sides` has "training", "test" or both."""
    figure, panels = named_rows(canvas.labels(runs), len(sides))
    kinds = [run.settings.get(coloured_by or "") for run in runs]
    for axes, side in zip(panels, sides, strict=True):
        scores = [
            np.array([f["train_accuracy"] if side == "training" else f["metrics"]["accuracy"] for f in folds], float)
            for folds in (run.summary["folds"] for run in runs)
        ]
        boxes = axes.boxplot(
            [each[np.isfinite(each)] for each in scores],
            positions=range(len(runs)),
            orientation="horizontal",
            widths=0.6,
            manage_ticks=False,
            patch_artist=True,
            showcaps=False,
            showfliers=False,
            medianprops={"color": "black"},
        )["boxes"]
        for box, kind in zip(boxes, kinds, strict=True):
            colour = canvas.line_style(list(dict.fromkeys(kinds)).index(kind))["color"]
            box.set(facecolor=(colour, 0.35), edgecolor=colour)
        places = np.repeat(range(len(runs)), [len(each) for each in scores])
        axes.scatter(np.concatenate(scores), places, s=7, c="#333333", zorder=3, linewidths=0)
        axes.set_xlabel(f"{side} accuracy")
    title = f"{' and '.join(sides).capitalize()} accuracy over the folds"
    return canvas.finish(figure, runs, "accuracy", title, "A dot is a fold.")


def class_accuracy(runs: Sequence[Run], setting: str) -> Plot:
    """A bar for each value of `setting`, in a panel for the runs that are otherwise alike."""
    varying = [key for key in runs[0].settings if len({run.settings.get(key) for run in runs} - {None}) > 1]
    by_panel = defaultdict(list)
    for run in runs:
        by_panel["\n".join(f"{key}={run.settings.get(key)}" for key in varying if key != setting)].append(run)
    kinds = list(dict.fromkeys(run.settings.get(setting, "") for run in runs))
    colours, width = [canvas.line_style(number)["color"] for number in range(len(kinds))], 0.8 / len(kinds)
    figure, panels = canvas.panels(len(by_panel), 2.3, min(len(by_panel), 3), sharey=True)
    for axes, (title, members) in zip(panels, by_panel.items(), strict=True):
        for run in members:
            recalls, number = run.class_scores_of_folds("recall"), kinds.index(run.settings.get(setting, ""))
            places = np.arange(recalls.shape[1]) + (number + 0.5) * width - 0.4
            axes.bar(places, recalls.mean(), width, yerr=recalls.std().fillna(0), color=colours[number], capsize=2)
        axes.set_xticks(range(recalls.shape[1]), recalls.columns)
        axes.set(title=title, ylabel="accuracy", ylim=(0, 1.05))
        axes.grid(axis="y")
    canvas.legend(figure, [Patch(color=colour) for colour in colours], kinds)
    note = "A bar is the mean over the folds, with their standard deviation."
    return canvas.finish(figure, runs, "class-accuracy", "Accuracy for each class", note)


def times(runs: Sequence[Run]) -> Plot:
    figure, (axes,) = named_rows(canvas.labels(runs), 1, height=0.3)
    kinds = {"from_empty_cache": "from an empty cache", "total": "as spent"}
    for place, kind in enumerate(kinds):
        seconds = [run.summary["seconds"][kind] for run in runs]
        axes.barh(np.arange(len(runs)) + 0.38 * place - 0.19, seconds, height=0.38, color=COLOURS[place])
    for place, run in enumerate(runs):
        seconds = [run.summary["seconds"][kind] for kind in kinds]
        axes.text(max(seconds), place, "  {:,.1f} / {:,.1f}".format(*seconds), va="center", fontsize=7.5)
    axes.margins(x=0.18)
    axes.set_xlabel("seconds, over all folds")
    canvas.legend(figure, [Patch(color=colour) for colour in COLOURS[:2]], list(kinds.values()))
    note = "Compare runs by the time from an empty cache: the time spent depends on which ran first."
    return canvas.finish(figure, runs, "times", "Running time", note)


def confusion(runs: Sequence[Run]) -> Plot:
    size = max(len(run.data["classes"]) for run in runs)
    across = min(len(runs), 4 if size <= 5 else 3 if size <= 10 else 2)
    side = min(canvas.WIDTH / across, 1.8 + 0.25 * size)
    figure, panels = canvas.panels(len(runs), side + 0.15, across)
    alike = all(run.data["classes"] == runs[0].data["classes"] for run in runs)
    for place, (axes, run, name) in enumerate(zip(panels, runs, canvas.labels(runs), strict=True)):
        matrix, classes = np.array(run.summary["confusion"]), run.data["classes"]
        shares = np.nan_to_num(metrics.ratio(matrix, matrix.sum(axis=1, keepdims=True)))
        edges = np.arange(len(classes) + 1) - 0.5
        axes.pcolormesh(edges, edges, shares, cmap="Blues", vmin=0, vmax=1)
        for row, column in (
            np.argwhere((matrix > 0) | (size <= 3)).tolist() if size <= _MOST_CLASSES_WITH_COUNTS else ()
        ):
            ink = "white" if shares[row, column] > 0.55 else "black"
            axes.text(column, row, matrix[row, column], ha="center", va="center", color=ink, in_layout=False)
        at_left, at_foot = place % across == 0 or not alike, place + across >= len(runs) or not alike
        short = [name if len(name) <= 20 else f"{name[:19]}…" for name in classes]
        axes.set(xticks=[], yticks=[], frame_on=False, ylim=edges[[-1, 0]])
        if at_left:
            axes.set_yticks(range(len(classes)), short)
            axes.set_ylabel("true")
        if at_foot:
            axes.set_xticks(range(len(classes)), short, rotation=45, ha="right", rotation_mode="anchor")
            axes.set_xlabel("predicted")
        axes.set_title(textwrap.fill(name, math.floor(105 / across)), y=1)
    figure.set_size_inches(min(canvas.WIDTH, across * side + 1), figure.get_figheight() + 0.5)
    note = "The shade is the share of the true class."
    return canvas.finish(figure, runs, "confusion", "Confusion matrices, summed over the folds", note)


def named_rows(names: list[str], count: int, height: float = 0.24) -> tuple[Figure, list[Axes]]:
    """Panels side by side, with a row for each name."""
    wrapped = [textwrap.fill(name, 60) for name in names]
    lines = max(name.count("\n") for name in wrapped) + 1
    figure, panels = canvas.panels(count, 0.6 + max(height, 0.15 * lines) * len(names), sharex=True)
    for axes in panels:
        axes.set(ylim=(len(names) - 0.4, -0.6), yticks=[])
        axes.grid(axis="x")
    panels[0].set_yticks(range(len(names)), wrapped)
    return figure, panels
