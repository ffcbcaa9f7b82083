"""tlrun's time beside a baseline's, on the same images, network, folds and epochs."""

import functools
import os
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.harness import DATA, FOLDS, TLRUN, compare, measure, on_given_folds, peer, row, tlrun

SE_RESNEXT = ("--model", "legacy_seresnext101_32x4d.in1k", "--random-weights")
TFE = ("backbone=seresnext101", "backbone.weights=random", "strategy=tfe")
PRECISIONS = [f"precision={each}" for each in os.environ.get("PRECISIONS", "auto 32").split()]
_REPEATS = int(os.environ.get("REPEATS", 3))
_SCRATCH = tempfile.TemporaryDirectory()


def tfe() -> None:
    """One job, then a sweep of nine, beside the expert's script."""
    script = [peer("extract_once.py", _table(), *SE_RESNEXT).seconds for _ in range(_REPEATS)]
    grid = ("-m", "optimizer=adam,rmsprop,sgd", "optimizer.lr=1e-5,1e-4,1e-3")
    for precision in PRECISIONS:
        words = (*on_given_folds(_table()), *TFE, precision)
        one = statistics.median(tlrun(*words).seconds for _ in range(_REPEATS))
        compare(f"tfe, {precision}", one, statistics.median(script), "extract_once.py")
        compare(f"nine jobs, {precision}", tlrun(*words, *grid).seconds, 9 * statistics.mean(script), "it, times 9")


def stock() -> None:
    """tfe beside the tutorial recipe."""
    scaled = _scaled("stock_lightning.py", *SE_RESNEXT)
    for precision in PRECISIONS:
        ours = tlrun(*on_given_folds(_table()), *TFE, precision).seconds
        compare(f"tfe, {precision}", ours, scaled, "stock_lightning.py, scaled")


def tft() -> None:
    """For ResNet50, precision=auto is 32."""
    scaled = _scaled("stock_training.py", "--model", "resnet50.a1_in1k", STRATEGY="tft")
    ours = tlrun(*on_given_folds(_table()), "backbone=resnet50", "strategy=tft").seconds
    compare("tft", ours, scaled, "stock_training.py, scaled")


def training() -> None:
    """Every layer trained, in float32: one fold and two epochs on both sides."""
    for strategy in ("finetune", "scratch"):
        words = ("--model", "resnet50.a1_in1k", "--folds", 1, "--epochs", 2)
        theirs = peer("stock_training.py", _table(), *words, STRATEGY=strategy).seconds
        ours = tlrun(*on_given_folds(_table()), "backbone=resnet50", f"strategy={strategy}", "epochs=2", "cv.fold=0")
        compare(strategy, ours.seconds, theirs, "stock_training.py")


def startup() -> None:
    def median(*command: object, status: int = 0) -> float:
        return statistics.median(measure(*command, status=status).seconds for _ in range(5))

    torch = median(sys.executable, "-c", "import torch")
    for word, status in (("--help", 0), ("epocs=3", 2), ("epochs=many", 2)):
        compare(f"tlrun {word}", median(TLRUN, word, status=status), torch, "import torch")


def others() -> None:
    """tfe on backbones and sizes that nothing was tuned on."""
    tags = ("mobilenetv2_100", "efficientnet_b3", "vit_small_patch16_224")
    for tag in tags:
        ours = tlrun(*on_given_folds(_table()), *TFE, "backbone=timm", f"backbone.name={tag}").seconds
        theirs = peer("extract_once.py", _table(), "--model", tag, "--random-weights").seconds
        compare(f"tfe, {tag}", ours, theirs, "extract_once.py")


def scale() -> None:
    """probe with ResNet18 on 1,000 and 10,000 files of real digits."""
    digits = np.load(DATA / "mnist" / "train.npz")
    images, labels = digits["images"], digits["labels"]
    for count in (1_000, 10_000):
        root = Path(_SCRATCH.name) / f"digits{count}"
        for number in range(count):
            (folder := root / str(labels[number])).mkdir(parents=True, exist_ok=True)
            Image.fromarray(images[number]).save(folder / f"{number}.png")
        done = tlrun("dataset=folder", f"dataset.path={root}", "backbone=resnet18")
        row(f"{count:,} images", f"{done.seconds:.1f} s", f"{done.peak_megabytes:.0f} MB", f"{done.score:.3f}")


def _scaled(script: str, *words: object, **environment: str) -> float:
    """The time for five folds of ten epochs, from two epochs of one. The start-up, timed with no fold, counts once."""
    start_up, short = (
        peer(script, _table(), *words, "--folds", folds, "--epochs", 2, **environment).seconds for folds in (0, 1)
    )
    # In each fold, four fifths of the images pass in every epoch, and the last fifth once.
    return start_up + (short - start_up) * FOLDS * (4 * 10 + 1) / (4 * 2 + 1)


@functools.cache
def _table() -> Path:
    """224 colorectal tiles: the number of the T2D paper's images."""
    tiles = pd.read_csv(DATA / "colorectal" / "index.csv", dtype=str).sample(224, random_state=0)
    tiles["path"] = [str(DATA / "colorectal" / path) for path in tiles["path"]]
    tiles.to_csv(table := Path(_SCRATCH.name) / "tiles.csv", index=False)
    return table
