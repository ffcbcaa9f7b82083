"""The report's tables. One that has nothing to say has no rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tlrun.report.bootstrap import FEWEST_UNITS
from tlrun.report.cells import Amount, Cell, PValue, text
from tlrun.report.formats import Row, Table
from tlrun.report.ranking import Ranking
from tlrun.report.runs import Run, names
from tlrun.report.scores import TITLES, Scores
from tlrun.results import RunFolder
from tlrun.summary import ACTIVITIES

_HEADLINE = ("balanced_accuracy", "accuracy", "f1", "auroc")
_MOST_RUNS_FOR_ALL_PAIRS = 8
_MOST_MISTAKES = 12


def ranked(ranking: Ranking) -> Table:
    shown = dict.fromkeys([ranking.criterion.score, *_HEADLINE])
    rows = []
    for rank, run in enumerate(ranking.runs, 1):
        first, *others = _estimates(ranking.scores(run), list(shown)).items()
        corrected = {"bias-corrected": ranking.corrected if run is ranking.best else None}
        row: dict[str, Cell] = {"rank": rank, "run": run.name}
        rows.append((run.caveats, row | dict([first]) | corrected | dict(others)))
    note = _interval_note(ranking.best)
    if ranking.corrected:
        note += f" The bias-corrected score allows for the winner's being picked from {len(ranking.rivals)} runs."
    return Table("ranking", f"Runs ranked by {ranking.title}", rows, note)


def by_sample(runs: Sequence[Run]) -> Table:
    rows = [_row(run, _estimates(run.by_sample, list(TITLES))) for run in runs]
    return Table(
        "scores", f"Every score, by {runs[0].level_name('sample')}", rows, _interval_note(runs[0]), folded=True
    )


def pooled(runs: Sequence[Run], level: str) -> Table:
    """By group or by recording."""
    shown, noun = [*_HEADLINE, "recall", "specificity"], runs[0].level_name(level)
    rows = [
        _row(run, {f"{noun}s": int(scores.samples.sum())} | _estimates(scores, shown))
        for run in runs
        if run.has_own(level) and (scores := run.at(level))
    ]
    note = (
        f"A {noun}'s class comes from its {runs[0].level_name('sample')}s' mean probability. "
        f"{noun.capitalize()}s with several labels are left out."
    )
    return Table(f"{noun}s", f"Scores by {noun}", rows, f"{note} {_interval_note(runs[0], level)}")


def comparisons(ranking: Ranking) -> Table:
    few = len(ranking.runs) <= _MOST_RUNS_FOR_ALL_PAIRS
    trailing = {pair.second for pair in ranking.pairs}
    rows: list[Row] = [
        (
            tuple(dict.fromkeys(pair.first.caveats + pair.second.caveats)),
            {
                "run": pair.first.name,
                "against": pair.second.name,
                "difference": ranking.difference(pair),
                "p": PValue(pair.p),
                "Holm's p": PValue(pair.adjusted_p),
            },
        )
        for pair in ranking.pairs
        if few or pair.first not in trailing
    ]
    note = (
        "Only runs on the same folds are paired. The difference has its 95% interval from the paired bootstrap. "
        "p is from the corrected resampled t-test on the folds' scores, which also allows for the training sets; "
        f"Holm's adjustment is over all {len(ranking.pairs)} pairs. With few folds the test has little power: "
        "cv.repeats adds some."
    )
    return Table("comparisons", f"Paired differences in {ranking.title}", rows, note)


def sensitivity(ranking: Ranking, specificity: float) -> Table:
    rows = [
        _row(run, {"sensitivity": found[0], "specificity reached": found[1]})
        for run in ranking.runs
        if run.data["positive"] is not None and (found := ranking.scores(run).at_specificity(specificity))
    ]
    note = f"Each fold's threshold comes from the other folds. {_interval_note(ranking.best)}"
    title = f"Sensitivity by {ranking.best.level_name(ranking.criterion.level)} at a specificity of {specificity:g}"
    return Table("sensitivity", title, rows, note)


def classes(runs: Sequence[Run]) -> Table:
    rows = [
        _row(
            run,
            {"class": name, "samples": int(samples), "recall": recall}
            | {TITLES[score]: run.summary["per_class"][name][score] for score in ("precision", "specificity", "f1")}
            | {"AUROC": run.summary["per_class"][name]["auroc"]},
        )
        for run in runs
        for name, samples, recall in zip(
            run.data["classes"], run.by_sample.samples, run.by_sample.class_recalls(), strict=True
        )
    ]
    return Table("classes", "Scores for each class, against the rest", rows, _interval_note(runs[0]))


def confusion(runs: Sequence[Run]) -> Table:
    rows = [
        _row(run, {"true": name} | {f"predicted {c}": n for c, n in zip(run.data["classes"], counts, strict=True)})
        for run in runs
        for name, counts in zip(run.data["classes"], run.summary["confusion"], strict=True)
    ]
    return Table("confusion", "Confusion matrices, summed over the folds", rows, folded=True)


def subgroups(runs: Sequence[Run], column: pd.Series, name: str) -> Table:
    rows = []
    for run in runs:
        values = run.by_sample.rows["sample"].map(run.folder.columns().get(column.name, column)).fillna("")
        for value in sorted(values.unique()):
            scores = run.by_sample.only((values == value).to_numpy())
            counts = {"samples": int(scores.samples.sum()), "classes": int(np.count_nonzero(scores.samples))}
            rows.append(_row(run, {"value": value or "(blank)"} | counts | _estimates(scores, _HEADLINE)))
    note = f"Classes that a value lacks are left out of its means. {_interval_note(runs[0])}"
    return Table(name, f"Scores for each value of {column.name}", rows, note)


def times(runs: Sequence[Run]) -> Table:
    titles = {activity: activity for activity in ACTIVITIES} | {"total": "spent", "from_empty_cache": "empty cache"}
    rows = [
        _row(run, {title: Amount(run.summary["seconds"].get(key, 0)) for key, title in titles.items()}) for run in runs
    ]
    note = "The time from an empty cache counts frozen features at their first cost, and leaves loading out."
    return Table("times", "Running time in seconds, over all folds", rows, note, folded=True)


def layers(runs: Sequence[Run]) -> Table:
    rows = [_row(run, {key.replace("_", " "): size for key, size in run.summary["size"].items()}) for run in runs]
    return Table("layers", "Frozen and trained layers", rows, "A layer is a module with parameters of its own.")


def choices(runs: Sequence[Run]) -> Table:
    rows = []
    for run in runs:
        folds = run.summary["folds"]
        counts = Counter(choice for fold in folds for choice in _flat_choices(fold["choices"]))
        for setting in dict.fromkeys(setting for setting, _ in counts):
            values = [f"{value} ({n} of {len(folds)})" for (key, value), n in counts.most_common() if key == setting]
            rows.append(_row(run, {"choice": setting, "values (folds)": ", ".join(values)}))
    return Table("choices", "What was chosen inside the training folds", rows)


def mistakes(run: Run) -> Table:
    scores = run.by_sample
    predictions = scores.rows.assign(confidence=scores.probabilities.max(axis=1))
    wrong = predictions[predictions["label"] != predictions["predicted"]].sort_values("confidence", ascending=False)
    rows: list[Row] = [
        (run.caveats, {"sample": row.sample, "true": row.label, "predicted": row.predicted, "p": row.confidence})
        for row in wrong.drop_duplicates("sample").head(_MOST_MISTAKES).itertuples()
    ]
    note = "p is the probability of the predicted class. Check these samples' labels."
    return Table("mistakes", f"The most confident mistakes of {run.name}", rows, note)


def settings(runs: Sequence[Run]) -> Table:
    rows = [_row(run, {**run.settings, "folder": run.folder.path.name}) for run in runs]
    return Table("settings", "Each run's settings", rows, folded=True)


def not_ranked(states: dict[RunFolder, str]) -> Table:
    descriptions = [folder.description() for folder in states]
    rows: list[Row] = [
        ((), {"run": name, "data": description["data"]["name"], "state": state, "folder": folder.path.name})
        for (folder, state), description, name in zip(states.items(), descriptions, names(descriptions), strict=True)
    ]
    return Table("unfinished", "Partial and failed runs", rows, "A failed run's cause is in its failure.json.")


def _row(run: Run, cells: dict[str, Any]) -> Row:
    return run.caveats, {"run": run.name} | cells


def _estimates(scores: Scores, shown: Sequence[str]) -> dict[str, Cell]:
    return {TITLES[name]: scores.estimate(name) for name in shown}


def _interval_note(run: Run, level: str | None = None) -> str:
    units = "recordings" if level == "recording" and not run.has_own_groups else run.units
    return f"In brackets: the 95% interval, by bootstrap over {units}, where there are {FEWEST_UNITS} or more."


def _flat_choices(chosen: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for setting, value in chosen.items():
        if isinstance(value, dict):
            yield from ((f"{setting}: {member}", text(share)) for member, share in value.items())
        else:
            yield setting, str(value)
