"""A paper's tables and figures, with its published values beside ours. OUT/papers/ keeps what they need."""

import dataclasses
import functools
import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from tlrun.config.papers import SAME_DATA, PaperFigure, PaperTable, Published, Study
from tlrun.errors import InputError
from tlrun.files import replacing
from tlrun.hashing import digest
from tlrun.report import curves, figures, relations
from tlrun.report.canvas import Plot
from tlrun.report.cells import Amount, Cell, Printed, Spread
from tlrun.report.formats import Row, Table
from tlrun.report.runs import Run, whole_runs
from tlrun.results import RunFolder


class Record(msgspec.Struct, frozen=True):
    study: Study
    runs: list[str]


def remember(out: Path, study: Study, folders: Sequence[RunFolder]) -> None:
    """Commands that ran other parts of the same table, on the same data, add up."""
    data = sorted({folder.description()["data"]["key"] for folder in folders})
    file = out / "papers" / f"{digest(study.name, study.changes, data)[:12]}.json"
    earlier = _read(file).runs if file.exists() else []
    runs = list(dict.fromkeys([*earlier, *(folder.path.name for folder in folders)]))
    with replacing(file) as partial:
        partial.write_bytes(msgspec.json.format(msgspec.json.encode(Record(study, runs)), indent=1))


def remembered(out: Path) -> list[tuple[Study, list[RunFolder]]]:
    """The latest first."""
    known = {folder.path.name: folder for folder in RunFolder.all_in(out)}
    records = map(_read, sorted(out.glob("papers/*.json"), key=lambda file: -file.stat().st_mtime))
    return [(record.study, [known[name] for name in record.runs if name in known]) for record in records]


def verdict(study: Study) -> str:
    reasons = [] if study.same_data else [f"the data was not declared to be the paper's ({SAME_DATA}=true)"]
    if study.changes:
        reasons.append(f"settings were changed ({' '.join(f'{key}={value}' for key, value in study.changes.items())})")
    if reasons:
        return f"Not comparable with the published values: {', and '.join(reasons)}."
    return "Comparable with the published values: the data is declared to be the paper's, and no setting was changed."


def exhibits(study: Study, folders: Sequence[RunFolder]) -> Iterator[Table | Plot | None]:
    runs = whole_runs(folders)
    if not runs:
        return
    lacking = f"{len(folders) - len(runs)} partial or failed runs are left out." if len(runs) < len(folders) else ""
    for name, table in study.paper.tables.items():
        yield _table(study, name, table, runs, lacking)
    for name, figure in study.paper.figures.items():
        plot = _figure(study, figure, runs)
        yield plot and dataclasses.replace(plot, name=name, title=figure.title)
    titles = {title for table in study.paper.tables.values() for title in table.columns or study.paper.columns}
    rows: list[Row] = [
        (
            (),
            {
                "run": entry.run,
                "source": entry.source,
                "quantity": quantity,
                "published": Printed(value),
                "where": entry.where,
            },
        )
        for entry in study.paper.published
        for quantity, value in entry.values.items()
        if quantity in titles or quantity.rpartition(" ")[0] in titles
    ]
    yield Table("published", "The published values, and where they stand", rows, f"{study.paper.source}.", folded=True)


def _read(file: Path) -> Record:
    try:
        return msgspec.json.decode(file.read_bytes(), type=Record)
    except msgspec.DecodeError as error:
        raise InputError(f"Cannot read {file}: {error}. Delete it, and run its paper= command again.") from error


def _table(study: Study, name: str, table: PaperTable, runs: list[Run], lacking: str) -> Table:
    several_data = len({run.data["name"] for run in runs}) > 1
    columns = (table.columns or study.paper.columns) if table.kind == "runs" else {}
    rows: list[Row] = []
    for run in runs:
        row: dict[str, Cell] = {"data": run.data["name"] if several_data else None}
        row |= {axis: run.settings.get(axis) for axis in study.axes}
        published = _published(study, run)
        for title, source in columns.items():
            for heading, cell in _cells(title, source, run, runs).items():
                row |= {heading: cell, f"{heading} published": published.get(heading)}
        rows += [(run.caveats, row | part) for part in ([{}] if table.kind == "runs" else _confusions(study, run))]

    notes = ["Ours are the mean ± SD over the folds."] if any("folds." in s for s in columns.values()) else []
    if any(source.startswith(("sample.", "group.", "recording.")) for source in columns.values()):
        notes.append("In brackets: the 95% bootstrap interval.")
    notes += [f"Published: {study.paper.source}.", *_stand_in_notes(study), table.note, verdict(study), lacking]
    rows = [(caveats + _verdict_caveat(study), row) for caveats, row in rows]
    return Table(name, table.title, rows, " ".join(filter(None, notes)))


def _verdict_caveat(study: Study) -> tuple[str, ...]:
    """A CSV file has no note, so the verdict goes with the rows too."""
    return () if study.same_data and not study.changes else ("not comparable with the published values",)


def _stand_in_notes(study: Study) -> list[str]:
    settings = [pair for entry in study.paper.published for pair in entry.settings.items()]
    own = {f"{key}={value}" for key, value in settings if key in study.stand_ins}
    return [f"The published values are for {' '.join(sorted(own))}."] if own else []


def _published(study: Study, run: Run) -> dict[str, Printed]:
    return {quantity: Printed(value) for entry in _entries(study, run) for quantity, value in entry.values.items()}


def _entries(study: Study, run: Run) -> list[Published]:
    return [
        entry
        for entry in study.paper.published
        if all(key in study.stand_ins or run.settings.get(key) == value for key, value in entry.settings.items())
        and entry.source in run.settings.get("backbone.weights", "").casefold()
    ]


def _confusions(study: Study, run: Run) -> Iterator[dict[str, Cell]]:
    """A row for each fold and true class."""
    published = {
        (number, true, predicted): Printed(count)
        for entry in _entries(study, run)
        for number, matrix in enumerate(entry.confusions, 1)
        for true, counts in zip(study.paper.classes, matrix, strict=False)
        for predicted, count in zip(study.paper.classes, counts, strict=False)
    }
    classes = run.data["classes"]
    for number, fold in enumerate(run.summary["folds"], 1):
        for true, counts in zip(classes, fold["confusion"], strict=True):
            row: dict[str, Cell] = {"realization": number, "true": true}
            for name, count in zip(classes, counts, strict=True):
                row |= {f"as {name}": count, f"as {name} published": published.get((number, true, name))}
            yield row


def _cells(title: str, source: str, run: Run, runs: list[Run]) -> dict[str, Cell]:
    """docs/report.md lists the kinds of source."""
    kind, *path = source.replace(" ", ".", 1).split(".")
    match kind:
        case "sample" | "group" | "recording":
            return {title: scores.estimate(path[0]) if (scores := run.at(kind)) else None}
        case "class_folds":
            of_classes = run.class_scores_of_folds(path[0]).items()
            return {f"{title} {name}": Spread(each.mean(), each.std()) for name, each in of_classes}
        case "counts":
            folds = len(run.summary["folds"])
            tested = {name: round(each["samples"] / folds) for name, each in run.summary["per_class"].items()}
            most = run.folder.config()["cv"].get("per_class") or run.data["samples"]
            trained = {name: min(run.data["counts"][name] - count, most) for name, count in tested.items()}
            return {f"{title} {name}": count for name, count in (tested if path == ["test"] else trained).items()}
        case "minutes":
            return {title: Amount(statistics.fmean(map(_seconds_alone, run.summary["folds"])) / 60)}
        case "classes":
            return {f"{title} {name}": each.get(path[0]) for name, each in run.summary["per_class"].items()}
        case "folds":
            values = pd.Series([_number_at(fold, path) for fold in run.summary["folds"]], dtype=float)
            return {title: Spread(values.mean(), values.std()) if values.count() else None}
        case "summary":
            value = _number_at(run.summary, path)
            return {title: Amount(value) if value is not None and path[0] == "seconds" else value}
    key, _, option = ".".join(path).partition("=")
    peer = next((other for other in runs if _is_peer(other, run, key, option)), None)
    return {title: Amount(_seconds(peer) / _seconds(run)) if peer else None}


def _is_peer(other: Run, run: Run, key: str, option: str) -> bool:
    """Whether it is `run` with one setting changed. A setting that either ignores does not count."""
    alike = all(other.settings.get(name, value) == value for name, value in run.settings.items() if name != key)
    return alike and other.settings.get(key) == option and other.data["key"] == run.data["key"]


def _number_at(tree: Any, path: list[str]) -> float | None:
    """None where a run has no such number, as a strategy without training has no curve."""
    try:
        found = functools.reduce(lambda node, step: node[int(step) if isinstance(node, list) else step], path, tree)
    except LookupError, TypeError, ValueError:
        return None
    return found if isinstance(found, int | float) else None


def _seconds(run: Run) -> float:
    return run.summary["seconds"]["from_empty_cache"]


def _seconds_alone(fold: dict[str, Any]) -> float:
    """What the fold would take as the only one, from an empty cache."""
    return sum(fold["feature_costs"].values()) + sum(
        fold["seconds"].get(part, 0) for part in ("training", "prediction")
    )


def _figure(study: Study, figure: PaperFigure, runs: list[Run]) -> Plot | None:
    match figure.kind:
        case "training_accuracy" | "test_accuracy":
            kinds = [run.settings.get(figure.setting or "") for run in runs]
            gathered = sorted(runs, key=lambda run: kinds.index(kinds[runs.index(run)]))
            return figures.accuracy(gathered, [figure.kind.removesuffix("_accuracy")], figure.setting)
        case "confusion":
            return figures.confusion(runs)
        case "class_accuracy":
            return figures.class_accuracy(runs, figure.setting or "")
        case "times":
            return figures.times(runs)
        case "training_curves":
            return curves.training(runs)
        case "curves":
            return curves.discrimination(runs)
        case "relation_vectors":
            return relations.vectors(runs)
        case "distances":
            return relations.distances(runs)
        case "trend":
            return curves.trend(runs, figure.setting or "", study.paper.rank)
