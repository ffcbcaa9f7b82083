"""Write a page, tables and figures from the runs in an output folder."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

from tlrun.config.papers import Criterion, Score
from tlrun.data.nouns import OF_IMAGES, OF_RECORDINGS, OF_SCANS
from tlrun.errors import InputError
lazy from tlrun.report import page, studies
lazy from tlrun.report.chapters import Options

_LEVELS: dict[str, Any] = {
    noun: level for nouns in (OF_IMAGES, OF_RECORDINGS, OF_SCANS) for level, noun in nouns._asdict().items()
}


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("tlrun report", description=__doc__)
    parser.add_argument("out", nargs="?", default="tlrun-results", help="the output folder")
    parser.add_argument("--score", choices=get_args(Score.__value__), help="rank by this, not by balanced accuracy")
    parser.add_argument("--level", choices=_LEVELS, help="whose scores to rank by")
    parser.add_argument("--by", action="append", default=[], metavar="COLUMN", help="score each value of this column")
    parser.add_argument("--specificity", type=float, default=0.9, help="give the sensitivity at this (default 0.9)")
    parser.add_argument("--top", type=int, default=6, help="how many of the best runs to draw in detail (default 6)")
    parser.add_argument("--thumbnails", action="store_true", help="put pictures of the worst mistakes in the page")
    typed = parser.parse_args(arguments)
    if not 0 < typed.specificity < 1:
        raise InputError(f"--specificity {typed.specificity:g} is not between 0 and 1. For 95%, write 0.95.")
    if typed.top < 1:
        raise InputError(f"--top {typed.top} leaves no run to draw. Give 1 or more.")

    out = Path(typed.out.removeprefix("out=")).expanduser()
    usual = next((study.paper.rank for study, _ in studies.remembered(out)), Criterion())
    options = Options(
        criterion=Criterion(score=typed.score or usual.score, level=_LEVELS.get(typed.level) or usual.level),
        specificity=typed.specificity,
        by=tuple(typed.by),
        top=typed.top,
        thumbnails=typed.thumbnails,
    )
    print(f"Report: {page.write(out, options)}")
    return 0
