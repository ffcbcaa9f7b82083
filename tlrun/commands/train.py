"""`tlrun [-m] SETTING=VALUE ...`"""

from collections.abc import Sequence

lazy import msgspec
lazy import yaml

from tlrun import terminal
from tlrun.config import jobs, overrides
lazy from tlrun.report import console
lazy from tlrun.sweep import sweep

_SWEEP_FLAGS = {"-m", "--multirun"}


def main(arguments: Sequence[str]) -> int:
    words = [word for word in arguments if word not in {*_SWEEP_FLAGS, "--cfg"}]
    axes = overrides.parse(words, sweep=not _SWEEP_FLAGS.isdisjoint(arguments))
    checked = [jobs.job(typed) for typed in overrides.grid(axes)]
    if "--cfg" in arguments:
        print(yaml.safe_dump_all([msgspec.to_builtins(job.config) for job in checked], sort_keys=False), end="")
        return 0

    folders = sweep(checked)
    console.show(folders)
    failures = [(folder, failure) for folder in folders if (failure := folder.failure())]
    for folder, failure in failures:
        terminal.note(f"Failed: {folder.path}\n  {failure['cause']}")
    return 1 if failures else 0
