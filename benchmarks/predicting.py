"""`tlrun predict` beside a plain timm loop, and its memory on many images."""

import sys
import tempfile
from pathlib import Path

from benchmarks.harness import DATA, HERE, TLRUN, measure, on_given_folds, row

_TAGS = {"resnet18": "resnet18.a1_in1k", "dinov2_small": "vit_small_patch14_dinov2.lvd142m"}
_MANY = 300


def predict() -> None:
    """A probe's five folds together, on malaria cells. The rate leaves out the time to the first prediction."""
    with tempfile.TemporaryDirectory() as scratch:
        one, many = (_cells(Path(scratch), count) for count in (1, _MANY))
        for backbone, tag in _TAGS.items():
            run = _trained(Path(scratch), f"backbone={backbone}")
            ours = [measure(TLRUN, "predict", run, each, "--to", f"{scratch}/labels.csv") for each in (one, many)]
            plain = [measure(sys.executable, HERE / "peers" / "plain_predict.py", tag, each) for each in (one, many)]
            for name, (first, whole) in {"tlrun predict": ours, "plain loop": plain}.items():
                rate = (_MANY - 1) / (whole.seconds - first.seconds)
                row(backbone, name, f"{first.seconds:.1f} s", f"{rate:.0f} images a second")


def stream() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        run = _trained(Path(scratch), "backbone=resnet18", "backbone.size=96")
        for count in (1_000, 10_000):
            done = measure(TLRUN, "predict", run, _cells(Path(scratch), count), "--to", f"{scratch}/labels.csv")
            row(f"{count:,} images", f"{done.seconds:.1f} s", f"{done.peak_megabytes:.0f} MB")


def _trained(scratch: Path, *words: str) -> Path:
    out = Path(tempfile.mkdtemp(dir=scratch))
    data = (*on_given_folds(DATA / "colorectal" / "index.csv"), "dataset.group=none")
    measure(TLRUN, *data, *words, f"out={out}", "cache=false")
    return next(out.glob("runs/*"))


def _cells(scratch: Path, count: int) -> Path:
    files = sorted((DATA / "malaria").glob("*/*.png"))
    (folder := scratch / f"cells{count}").mkdir()
    for number in range(count):
        (folder / f"{number}.png").symlink_to(files[number % len(files)])
    return folder
