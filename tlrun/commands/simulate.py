"""Run the T2D paper's study of optimizers, on simulated data."""

import argparse
import dataclasses
import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

lazy import pandas as pd

from tlrun import terminal
from tlrun.files import replacing, writing_to
from tlrun.simulation.assumptions import T_TESTS, Assumptions
lazy from tlrun.simulation import figures, tables
lazy from tlrun.simulation.study import RUNS, VARIANTS, Study, run_study


def main(arguments: Sequence[str]) -> int:
    options = vars(_parser().parse_args(arguments))
    folder = options.pop("to").expanduser()
    assumed = Assumptions(**options)
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()  # fail before the work, and not after it
        studies = _simulate(assumed)
        distances = tables.distances(studies)
        t_tests = tables.t_tests(distances, assumed.test)
        _write(folder, assumed, studies, {"distances": distances, "t-tests": t_tests, "fits": tables.fits(studies)})
    _show(t_tests, assumed)
    print(f"Tables and figures: {folder}")
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("tlrun simulate", description=__doc__)
    parser.add_argument("--to", type=Path, required=True, metavar="DIR", help="the folder for tables and figures")
    assume = parser.add_argument_group("where the paper is silent").add_argument
    assume("--points", type=int, metavar="N", help="points in a run (%(default)s)")
    assume("--noise", type=float, metavar="SD", help="the noise's standard deviation in F1 and F3 (%(default)s)")
    assume("--iterations", type=int, metavar="N", help="the most iterations, each a pass over the points (%(default)s)")
    assume("--adam-batch", type=int, metavar="N", help="Adam's batch size (%(default)s, as RMSprop's)")
    assume("--fixed-batches", action="store_true", help="Adam and RMSprop do not shuffle before each pass")
    assume("--shared-start", action="store_true", help="a run's three optimizers start from one line")
    assume("--shared-data", action="store_true", help="a function's nine runs fit the same points")
    assume("--test", choices=T_TESTS, help="the kind of two-sided t-test (%(default)s)")
    assume("--seed", type=int, metavar="N", help="for the points, starts and shuffles (%(default)s)")
    parser.set_defaults(**dataclasses.asdict(Assumptions()))
    return parser


def _simulate(assumed: Assumptions) -> list[Study]:
    studies = []
    with terminal.progress("Simulating", len(VARIANTS)) as advance:
        for variant in VARIANTS:
            studies.append(run_study(variant, assumed))
            advance(1)
    return studies


def _write(folder: Path, assumed: Assumptions, studies: Sequence[Study], named: dict[str, pd.DataFrame]) -> None:
    with replacing(folder / "assumptions.json") as path:
        path.write_text(json.dumps(dataclasses.asdict(assumed), indent=2) + "\n")
    for name, table in named.items():
        with replacing(folder / f"{name}.csv") as path:
            table.to_csv(path, index=False)
    for study in studies:
        for number, figure in figures.numbered(study):
            with replacing(folder / f"figure{number}-{study.variant}.png") as path:
                figure.savefig(path, format="png", dpi=150)


def _show(t_tests: pd.DataFrame, assumed: Assumptions) -> None:
    print(f"Distance from SGD's line on simulated data: {assumed.points} points, {RUNS} runs, seed {assumed.seed}\n")
    terminal.print_table(
        ["variant", "function", "Adam", "RMSprop", "Adam nearer", f"p ({assumed.test})", "nearer", "published p"],
        (
            [
                row.variant,
                row.function,
                f"{row.mean_d_sa:.3g}",
                f"{row.mean_d_sr:.3g}",
                f"{row.runs_adam_nearer} of {RUNS}",
                f"{row.p:.2g}",
                row.nearer,
                f"{row.published_p:.2e}",
            ]
            for row in t_tests.itertuples()
        ),
    )
    print(f"\nDistances are means over the runs, and nearer means p < {tables.SIGNIFICANCE}.")
    print(f"The paper ({tables.SOURCE}) finds Adam nearer for every function, on points of its own.")
