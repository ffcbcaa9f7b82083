"""The short table that ends a command."""

from collections.abc import Sequence

from tlrun import terminal
from tlrun.config.papers import Criterion
from tlrun.report.cells import text
from tlrun.report.ranking import Ranking, rankings
from tlrun.report.runs import data_line, names, unfinished
from tlrun.report.scores import TITLES
from tlrun.results import RunFolder

_BESIDE = ("accuracy", "f1", "auroc")


def show(folders: Sequence[RunFolder], criterion: Criterion) -> None:
    for ranking in rankings(folders, criterion):
        _show_ranking(ranking)
    if states := unfinished(folders):
        descriptions = [folder.description() for folder in states]
        named = zip(names(descriptions), descriptions, states.values(), strict=True)
        terminal.print_table(["not ranked", "data", ""], [(name, d["data"]["name"], state) for name, d, state in named])
    print(f"Results: {folders[0].path if len(folders) == 1 else folders[0].path.parent}")


def _show_ranking(ranking: Ranking) -> None:
    print(data_line(ranking.best.data))
    level = ranking.criterion.level
    other = _level_beside(ranking)
    rows = []
    for run in ranking.runs:
        row = {"run": run.name, f"{ranking.title} [95% interval]": text(ranking.estimate(run))}
        if other and all(each.at(other) for each in ranking.runs) and (scores := run.at(other)):
            row[f"by {run.level_name(other)}"] = text(scores.estimate(ranking.criterion.score))
        if level == "sample":
            row |= {TITLES[name]: text(run.summary["metrics"][name]) for name in _BESIDE}
        rows.append(row | {"seconds": f"{run.summary['seconds']['total']:.1f}", "": "; ".join(run.caveats)})
    terminal.print_table(list(rows[0]), [list(row.values()) for row in rows])
    if ranking.corrected:
        print(f"Being picked from {len(ranking.rivals)} flatters the best. Bias-corrected: {text(ranking.corrected)}")
    if len(ranking.runs) > 1:
        print(f"Best: {ranking.best.folder.path}")


def _level_beside(ranking: Ranking) -> str | None:
    best, level = ranking.best, ranking.criterion.level
    if level == "sample":
        return "recording" if best.recordings and not best.is_of_scans else "group"
    return "sample" if level == "recording" or best.is_of_scans else None
