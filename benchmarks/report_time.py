"""Times `tlrun report` on 60 simulated runs, and the table that ends a command on one of them."""

import contextlib
import io
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from tlrun.config.papers import Criterion
from tlrun.data.splits import Fold
from tlrun.results import RunFolder

RUNS = 60
_TINY = ["backbone=timm", "backbone.name=test_resnet", "backbone.weights=random", "backbone.size=32"]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch)
        _tlrun(*_TINY, "strategy=tfe", "dataset.count=240", "cache=false", f"out={out}")
        (original,) = RunFolder.all_in(out)
        for number in range(1, RUNS):
            _vary(original, out, number)

        start = time.perf_counter()
        from tlrun.report import console  # its imports are part of its cost

        with contextlib.redirect_stdout(io.StringIO()):
            console.show([original], Criterion())
        print(f"The closing table, one run: {time.perf_counter() - start:.3f} s")

        start = time.perf_counter()
        _tlrun("report", str(out))
        megabytes = (out / "report" / "index.html").stat().st_size / 1e6
        print(f"tlrun report, {RUNS} simulated runs: {time.perf_counter() - start:.1f} s, a page of {megabytes:.1f} MB")


def _tlrun(*words: str) -> None:
    subprocess.run([sys.executable, "-m", "tlrun", *words], check=True, stdout=subprocess.DEVNULL)


def _vary(original: RunFolder, out: Path, number: int) -> None:
    """Another run on the same folds, with random predictions."""
    rng, description = np.random.default_rng(number), original.description()
    settings = description["settings"] | {"backbone": f"network{number:02}"}
    folder = RunFolder.for_key(out, "simulated", f"{number:012}")
    original.path.copy(folder.path)
    folder._write_json("run.json", description | {"key": f"{number:012}", "settings": settings})
    classes, rows = description["data"]["classes"], original.predictions()
    for record in original.summary()["folds"]:
        own = rows[rows["fold"] == record["fold"]].copy()
        chances = rng.dirichlet(np.ones(len(classes)), len(own))
        own[[f"p_{name}" for name in classes]] = chances
        own["predicted"] = pd.Index(classes)[chances.argmax(axis=1)]
        folder.save_fold(Fold(0, record["fold"], np.arange(record["train"]), np.arange(len(own))), own, record)
    (folder.path / "predictions.parquet").unlink()
    folder.summarise()


if __name__ == "__main__":
    main()
