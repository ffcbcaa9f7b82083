"""Runs whole processes, each tlrun from an empty cache and an empty output folder."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

HERE = Path(__file__).parent
DATA = Path(os.environ.get("TLRUN_BENCH_DATA", HERE.parents[1] / "shared" / "data")).absolute()
SETS = os.environ.get("SETS", "colorectal malaria blood").split()
FOLDS = 5
TLRUN = Path(sys.executable).with_name("tlrun")


@dataclass
class Run:
    score: float
    predicted: pd.Series


@dataclass
class Measured:
    seconds: float
    output: str
    peak_megabytes: float
    """Of the main process, without its mapped files."""
    score: float | None = None
    runs: dict[tuple[str, str], Run] = field(default_factory=dict)
    """By strategy and precision."""


def measure(*command: object, status: int = 0, **environment: str) -> Measured:
    with tempfile.TemporaryFile("w+") as log:
        start, peak = time.perf_counter(), 0.0
        child = subprocess.Popen([*map(str, command)], stdout=log, stderr=log, env=os.environ | environment)
        while child.poll() is None:
            peak = max(peak, _anonymous_megabytes(child.pid))
            time.sleep(min(0.05, (time.perf_counter() - start) / 100))
        seconds = time.perf_counter() - start
        log.seek(0)
        output = log.read()
    if child.returncode != status:
        raise SystemExit(f"{command} ended with status {child.returncode}:\n{output}")
    return Measured(seconds, output, peak)


def tlrun(*words: str) -> Measured:
    with tempfile.TemporaryDirectory() as scratch:
        done = measure(TLRUN, *words, f"out={scratch}/out", TLRUN_CACHE=f"{scratch}/cache")
        for folder in Path(scratch).glob("out/runs/*"):
            summary = json.loads((folder / "summary.json").read_text())
            done.score = summary["metrics"]["balanced_accuracy"]
            predicted = pd.read_parquet(folder / "predictions.parquet").set_index("sample")["predicted"]
            done.runs[summary["settings"]["strategy"], summary["settings"].get("precision")] = Run(
                done.score, predicted
            )
    return done


def peer(script: str, table: Path, *words: object, python: Path | str = sys.executable, **environment: str) -> Measured:
    done = measure(python, HERE / "peers" / script, table, *words, **environment)
    (line,) = (line for line in done.output.splitlines() if line.startswith('{"balanced_accuracy"'))
    done.score = json.loads(line)["balanced_accuracy"]
    return done


def on_given_folds(table: Path) -> list[str]:
    group = "slide" if "slide" in pd.read_csv(table, nrows=0) else "none"
    return ["dataset=table", f"dataset.path={table}", "dataset.fold=fold", f"dataset.group={group}"]


def row(*cells: object) -> None:
    """A row of a Markdown table, printed at once because the next may take minutes."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def compare(work: str, ours: float, theirs: float, baseline: str) -> None:
    row(work, f"{ours:.3g} s", baseline, f"{theirs:.4g} s", f"{theirs / ours:.1f}x")


def _anonymous_megabytes(pid: int) -> float:
    try:
        return int(Path(f"/proc/{pid}/status").read_text().split("RssAnon:")[1].split()[0]) / 1e3
    except OSError, IndexError:  # not Linux, or the process has just ended
        return 0.0
