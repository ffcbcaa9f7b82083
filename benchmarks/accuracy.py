"""Balanced accuracy and time on the real sets' given folds."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd

from benchmarks.harness import DATA, FOLDS, HERE, SETS, on_given_folds, peer, row, tlrun

DEFAULTS = (("backbone=resnet18", "strategy=probe"), ("strategy=probe",), ("strategy=auto",))
PRETRAINED = ("resnet18", "resnet50", "densenet201", "inceptionv3", "mobilenetv2", "dinov2_small")


def defaults() -> None:
    for words in DEFAULTS:
        runs = [tlrun(*on_given_folds(_table(name)), *words) for name in SETS]
        mean = pd.Series([run.score for run in runs]).mean()
        row(" ".join(words), *(f"{run.score:.3f} ({run.seconds:.1f} s)" for run in runs), f"{mean:.3f}")


def fastai() -> None:
    """Half an hour on two cores. FASTAI_FOLDS=1 gives a scaled time, and no score."""
    folds = int(os.environ.get("FASTAI_FOLDS", FOLDS))
    for name in SETS:
        start_up, done = (
            peer("fastai_finetune.py", _table(name), "--folds", count, python=_fastai_python()) for count in (0, folds)
        )
        seconds = start_up.seconds + (done.seconds - start_up.seconds) * FOLDS / folds
        row("fastai", name, f"{done.score:.3f}" if folds == FOLDS else "time scaled", f"{seconds:.0f} s")


def precision() -> None:
    """The share of predictions that frozen layers in bfloat16 leave as they are, and the score with them."""
    for backbone in os.environ.get("BACKBONES", " ".join(PRETRAINED)).split():
        grid = ("-m", f"backbone={backbone}", "strategy=probe,tfe", "precision=auto,32", "backbone.bfloat16=true")
        sweeps = [tlrun(*on_given_folds(_table(name)), *grid).runs for name in SETS]
        for strategy in ("probe", "tfe"):
            pairs = [(runs[strategy, "auto"], runs[strategy, "32"]) for runs in sweeps]
            same = [auto.predicted == exact.predicted for auto, exact in pairs]
            cells = (f"{each.mean():.1%} ({auto.score:.3f})" for each, (auto, _) in zip(same, pairs, strict=True))
            row(backbone, strategy, *cells, f"{pd.concat(same).mean():.1%}")


def _table(name: str) -> Path:
    return DATA / name / "index.csv"


def _fastai_python() -> Path:
    """fastai needs an older torch, and so an environment of its own."""
    python = HERE / ".fastai" / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "fastai", "timm", "torch<2.16"], check=True)
    return python
