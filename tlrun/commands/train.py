"""`tlrun [-m] [paper=NAME] SETTING=VALUE ...`"""

from collections.abc import Sequence
from pathlib import Path

lazy import msgspec
lazy import yaml

from tlrun import terminal
from tlrun.config import jobs, papers
lazy from tlrun.report import console, page, studies
lazy from tlrun.report.chapters import Options
lazy from tlrun.sweep import sweep

_SWEEP_FLAGS = {"-m", "--multirun"}


def main(arguments: Sequence[str]) -> int:
    words = [word for word in arguments if word not in {*_SWEEP_FLAGS, "--cfg"}]
    study, grid = papers.expand(words, sweep=not _SWEEP_FLAGS.isdisjoint(arguments))
    checked = [jobs.job(typed) for typed in grid]
    if "--cfg" in arguments:
        print(yaml.safe_dump_all([msgspec.to_builtins(job.config) for job in checked], sort_keys=False), end="")
        return 0

    folders = sweep(checked)
    criterion = study.paper.rank if study else papers.Criterion()
    console.show(folders, criterion)
    if study:
        out = Path(checked[0].config.out).expanduser()
        studies.remember(out, study, folders)
        print(studies.verdict(study))
        print(f"Report: {page.write(out, Options(criterion=criterion))}")
    failures = [(folder, failure) for folder in folders if (failure := folder.failure())]
    for folder, failure in failures:
        terminal.note(f"Failed: {folder.path}\n  {failure['cause']}")
    return 1 if failures else 0
