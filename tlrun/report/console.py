"""The short table that ends a command."""

from collections.abc import Sequence
from typing import Any

from tlrun import terminal
from tlrun.results import RunFolder

_SHOWN = {"balanced_accuracy": "balanced accuracy", "accuracy": "accuracy", "f1": "F1", "auroc": "AUROC"}


def show(folders: Sequence[RunFolder]) -> None:
    runs = {folder: summary for folder in folders if (summary := folder.summary())}
    if not runs:
        return
    settings = [summary["settings"] for summary in runs.values()]
    keys = dict.fromkeys(key for each in settings for key in each)
    columns = [key for key in keys if key in ("backbone", "strategy") or len({each.get(key) for each in settings}) > 1]
    ranked = sorted(
        runs, key=lambda run: (not runs[run]["complete"], -(runs[run]["metrics"]["balanced_accuracy"] or 0))
    )
    for line in dict.fromkeys(map(_data_line, runs.values())):
        print(line)
    terminal.print_table(
        [*columns, *_SHOWN.values(), "seconds", ""], [_row(runs[folder], columns) for folder in ranked]
    )
    print(f"Results: {ranked[0].path if len(ranked) == 1 else ranked[0].path.parent}")


def _data_line(summary: dict[str, Any]) -> str:
    data = summary["data"]
    groups = f" in {data['groups']} groups" if data["groups"] else ""
    positive = f", positive class {data['positive']}" if data["positive"] else ""
    return f"{data['name']}: {data['samples']} samples{groups}, {len(data['classes'])} classes{positive}"


def _row(summary: dict[str, Any], columns: list[str]) -> list[str]:
    partial = [] if summary["complete"] else [f"partial: {len(summary['folds'])} of {summary['split']['folds']} folds"]
    return [
        *(summary["settings"].get(key, "-") for key in columns),
        *("-" if (score := summary["metrics"][name]) is None else f"{score:.3f}" for name in _SHOWN),
        f"{summary['seconds']['total']:.1f}",
        "; ".join([*partial, *summary["caveats"]]),
    ]
