"""`tlrun [-m] [paper=NAME] SETTING=VALUE ...`"""

from collections.abc import Sequence

lazy import msgspec
lazy import yaml

from tlrun import terminal
from tlrun.config import jobs, papers
from tlrun.config.schema import Job
from tlrun.files import writing_to
from tlrun.launch import settings
lazy from tlrun.config.manifest import ModelFolder
lazy from tlrun.launch.launching import launch
lazy from tlrun.report import console, page, studies
lazy from tlrun.report.chapters import Options
lazy from tlrun.results import RunFolder
lazy from tlrun.sweep import output_folder, sweep

_SWEEP_FLAGS = {"-m", "--multirun"}
_KEPT = {"folds": "the folds' models together", "refit": "one model trained on all the data"}


def main(arguments: Sequence[str]) -> int:
    launcher, study, checked = read([word for word in arguments if word != "--cfg"])
    if "--cfg" in arguments:
        print(yaml.safe_dump_all([msgspec.to_builtins(job.config) for job in checked], sort_keys=False), end="")
        return 0

    folders = launch(checked, launcher) if launcher else sweep(checked)
    started = [folder for folder in folders if folder.is_started()]
    criterion = study.paper.rank if study else papers.Criterion()
    if started:
        console.show(started, criterion)
        _show_models(started)
    if study and started:
        out = output_folder(checked[0])
        with writing_to(f"out={out}"):
            studies.remember(out, study, started)
        print(studies.verdict(study))
        print(f"Report: {page.write(out, Options(criterion=criterion))}")
    failures = [(folder, failure) for folder in folders if (failure := folder.failure())]
    for folder, failure in failures:
        terminal.note(f"Failed: {folder.path}\n  {failure['cause']}")
    return 1 if failures else 0


def read(arguments: Sequence[str]) -> tuple[settings.Launcher | None, papers.Study | None, list[Job]]:
    launcher, words = settings.split([word for word in arguments if word not in _SWEEP_FLAGS])
    study, grid = papers.expand(words, sweep=not _SWEEP_FLAGS.isdisjoint(arguments))
    return launcher, study, [jobs.job(typed) for typed in grid]


def _show_models(runs: Sequence[RunFolder]) -> None:
    models = [model for run in runs if (model := ModelFolder.of(run.path)).manifest_file.exists()]
    if not models:
        return
    kinds = sorted({model.manifest().kept for model in models})
    files = (file.stat() for model in models for file in model.path.glob("[!.]*"))
    megabytes = sum({status.st_ino: status.st_size for status in files}.values()) / 1e6  # hard links count once
    others = " model=refit keeps one, model=none none." if "folds" in kinds else ""
    print(f"Kept for tlrun predict: {', or '.join(map(_KEPT.__getitem__, kinds))} ({megabytes:,.1f} MB).{others}")
