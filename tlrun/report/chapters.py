"""What the report holds, and in which order."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from tlrun.config.papers import Criterion
from tlrun.errors import InputError, suggestion
from tlrun.report import curves, figures, methods, relations, studies, tables, windows_seen
from tlrun.report.canvas import Plot
from tlrun.report.cells import text
from tlrun.report.formats import Table
from tlrun.report.ranking import Ranking, rankings
from tlrun.report.runs import data_line, unfinished
from tlrun.results import RunFolder
lazy from tlrun.report.thumbnails import thumbnails

_MOST_VALUES_UNASKED = 12
_SIGNIFICANT = 0.05


@dataclass(frozen=True, kw_only=True)
class Options:
    criterion: Criterion
    specificity: float = 0.9
    by: tuple[str, ...] = ()
    top: int = 6
    thumbnails: bool = False


@dataclass(frozen=True, kw_only=True)
class Chapter:
    prefix: str
    """Of its files' names."""
    title: str
    lead: list[str] = field(default_factory=list)
    caveats: tuple[str, ...] = ()
    sections: dict[str, list[Table | Plot | str]]
    thumbnails: dict[str, bytes] = field(default_factory=dict)


def chapters(out: Path, options: Options) -> list[Chapter]:
    folders = RunFolder.all_in(out)
    if not folders:
        raise InputError(f"{out} holds no runs. Name the output folder of an earlier command: tlrun report OUT.")
    ranked = rankings(folders, options.criterion)
    known = {column for ranking in ranked for column in ranking.best.folder.columns()}
    for column in set(options.by) - known:
        remedy = suggestion(column, known) if known else "Only data from a table has columns."
        raise InputError(f"The data has no column {column} for --by. {remedy}")

    made: list[Chapter] = []
    for study, own in studies.remembered(out):
        prefix = _unused(_slug(study.name), [chapter.prefix for chapter in made])
        lead, exhibits = [f"{study.paper.source}.", studies.verdict(study)], _filled(studies.exhibits(study, own))
        made.append(Chapter(prefix=prefix, title=f"paper={study.name}", lead=lead, sections={"": exhibits}))
    for ranking in ranked:
        prefix = _unused(_slug(ranking.best.data["name"]), [chapter.prefix for chapter in made])
        made.append(_data_chapter(ranking, options, prefix if len(ranked) > 1 else ""))
    if states := unfinished(folders):
        made.append(Chapter(prefix="", title="Not ranked", sections={"": [tables.not_ranked(states)]}))
    return made


def _data_chapter(ranking: Ranking, options: Options, prefix: str) -> Chapter:
    runs, best, top = ranking.runs, ranking.best, ranking.runs[: options.top]
    mistakes = tables.mistakes(best)
    by_column: list[Table] = []
    for column in _subgroup_columns(ranking, options.by):
        name = _unused(f"by-{_slug(str(column.name))}", [f"{table.name}-" for table in by_column]).removesuffix("-")
        by_column.append(tables.subgroups(top, column, name))
    trends = [curves.trend(runs, setting, ranking.criterion) for setting in curves.swept_numbers(runs)]
    trained = [run for run in runs if curves.has_curve(run)][: options.top]
    limit = f"Figures and subgroups here are of the best {len(top)} runs." if len(top) < len(runs) else None
    sections: dict[str, list[Table | Plot | str | None]] = {
        "Ranking": [tables.ranked(ranking), figures.ranked(ranking), tables.comparisons(ranking), *trends],
        "Scores": [
            tables.pooled(runs, "recording"),
            *windows_seen.exhibits(top, ranking.criterion.score),
            tables.pooled(runs, "group"),
            tables.sensitivity(ranking, options.specificity),
            figures.accuracy(runs, ["training", "test"]),
            tables.by_sample(runs),
        ],
        "Errors": [
            limit,
            curves.discrimination(top),
            figures.confusion(top),
            tables.confusion(runs),
            tables.classes(runs),
            *by_column,
            mistakes,
        ],
        "Training": [
            curves.training(trained),
            relations.table(runs),
            relations.vectors(runs),
            tables.choices(runs),
            tables.layers(runs),
        ],
        "Time": [figures.times(runs), tables.times(runs)],
        "Methods": [methods.paragraph(ranking), tables.settings(runs)],
    }
    return Chapter(
        prefix=prefix,
        title=data_line(best.data),
        lead=_findings(ranking),
        caveats=best.caveats,
        sections={heading: _filled(exhibits) for heading, exhibits in sections.items()},
        thumbnails=thumbnails(best, mistakes.columns.get("sample", ())) if options.thumbnails else {},
    )


def _findings(ranking: Ranking) -> list[str]:
    best, count = ranking.best, len(ranking.runs)
    subject = f"The best of {count} runs is {best.name}:" if count > 1 else f"{best.name}:"
    findings = [f"{subject} {ranking.title} {text(ranking.estimate(best))}."]
    if ranking.corrected:
        findings.append(f"Corrected for having been picked, it is {text(ranking.corrected)}.")
    if tested := [pair.adjusted_p for pair in ranking.pairs if pair.first is best and pd.notna(pair.p)]:
        beaten = sum(p < _SIGNIFICANT for p in tested)
        findings.append(f"Its lead is significant in {beaten} of {len(tested)} paired tests (Holm's p < 0.05).")
    return findings


def _subgroup_columns(ranking: Ranking, asked: tuple[str, ...]) -> list[pd.Series]:
    """Unasked, those with a few values that recur, other than the groups' and the folds'."""
    table, dataset = ranking.best.folder.columns(), ranking.best.folder.config()["dataset"]
    if asked:
        return [table[name] for name in asked if name in table]
    few = [name for name in table if 1 < table[name].nunique() <= min(_MOST_VALUES_UNASKED, len(table) / 2)]
    return [table[name] for name in few if name not in ("fold", dataset.get("group"), dataset.get("fold"))]


def _filled(exhibits: Iterable[Table | Plot | str | None]) -> list[Table | Plot | str]:
    return [exhibit for exhibit in exhibits if exhibit and not (isinstance(exhibit, Table) and not exhibit.rows)]


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower())[:60].strip("-") or "data"


def _unused(name: str, taken: list[str]) -> str:
    """A prefix that is not taken."""
    prefixes = [f"{name}-", *(f"{name}-{number}-" for number in range(2, len(taken) + 2))]
    return next(prefix for prefix in prefixes if prefix not in taken)
