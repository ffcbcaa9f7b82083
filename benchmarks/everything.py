"""Every verb, main strategy and kind of data, from the shell and from Python, on an input and on ten times as much.

ResNet18 at 96 pixels, with three folds of two epochs, keeps the network cheap, so that all else shows.
"""

import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.harness import DATA, HERE, measure, row
from benchmarks.sampled import MARK

_MODEL = ("backbone=resnet18", "backbone.size=96", "cv.folds=3")
_STRATEGIES = ("tfe", "tft", "finetune", "svm", "attention", "atdl")
_SMALL = 60
_TIMES = (1, 10)

type Case = tuple[str, list[object]]


def everything() -> None:
    """ONLY=predict,tfe picks the rows whose names hold one of those words."""
    wanted = os.environ.get("ONLY", "").split(",")
    with tempfile.TemporaryDirectory() as scratch:
        roots = [Path(scratch) / f"times{times}" for times in _TIMES]
        sizes = [_cases(root, times) for root, times in zip(roots, _TIMES, strict=True)]
        row("work", "small: s", "MB", "outside", "large: s", "MB", "outside", "imports: s", "growth")
        for (name, small), (_, large) in zip(*sizes, strict=True):
            if name.startswith("probe, folder") or any(word in name for word in wanted):
                (one, start, cells), (ten, _, more) = _measured(small, roots[0]), _measured(large, roots[1])
                row(name, *cells, *more, f"{start:.1f}", f"{ten / one:.1f}x")


def _measured(command: list[object], root: Path) -> tuple[float, float, list[str]]:
    out = next((word[4:] for word in map(str, command) if word.startswith("out=")), "")
    cache = root / "cache" / (Path(out).name.removesuffix("-again") or "shared")
    done = measure(sys.executable, HERE / "sampled.py", *command, TLRUN_CACHE=str(cache))
    seconds = json.loads(done.output.rpartition(MARK)[2].splitlines()[0])
    outside = 1 - seconds.get("network", 0) / done.seconds
    return (
        done.seconds,
        seconds.get("imports", 0),
        [f"{done.seconds:.1f}", f"{done.peak_megabytes:.0f}", f"{outside:.0%}"],
    )


def _cases(root: Path, times: int) -> Iterator[Case]:
    kinds = _data(root, times)
    images, out = kinds["folder"], root / "probe-folder"

    def trained(name: str, *words: object) -> Iterator[Case]:
        place = root / name.replace(", ", "-")
        yield name, ["-m", "tlrun", *_MODEL, *words, f"out={place}"]
        yield f"{name}, cached", ["-m", "tlrun", *_MODEL, *words, f"out={place}-again"]

    for kind, words in kinds.items():
        yield from trained(f"probe, {kind}", *words)
    for strategy in _STRATEGIES:
        yield from trained(strategy, *images, f"strategy={strategy}", "epochs=2")
    yield from trained("rknet", *kinds["volumes"], "selection=rknet")

    run = next(out.glob("runs/*"))
    few = sorted(root.glob("new/*/*.jpg"))[: 2 * times]
    verbs = {
        "check": [*_MODEL, *images],
        "predict": [run, root / "new", "--to", root / "labels.csv"],
        "evaluate": [run, f"dataset.path={root / 'new'}", f"out={root / 'tested'}"],
        "explain": [run, *few, "--to", root / "maps"],
        "export": [run, "--to", root / "model.onnx"],
        "slices": [*kinds["volumes"], "--to", root / "slices"],
        "report": [out],
        "sync": [out],
        "ls": [],
    }
    for verb, words in verbs.items():
        yield verb, ["-m", "tlrun", verb, *words]
    settings = ", ".join(map(repr, (*_MODEL, *images)))
    calls = {
        "extract_features": f"extract_features({settings})",
        "train": f"train({settings}, out={str(root / 'python')!r})",
        "Predictor": f"Predictor({str(run)!r}).predict({str(root / 'new')!r})",
        "read_results": f"read_results({str(out)!r})",
    }
    for name, call in calls.items():
        yield f"Python: {name}", ["-c", f"import tlrun; tlrun.{call}"]


def _data(root: Path, times: int) -> dict[str, list[str]]:
    """USPS digits as JPEG files and as arrays, EEG recordings, and simulated scans."""
    sys.path.append(str(HERE.parent / "tests"))
    from scans import write_scans

    count, digits = _SMALL * times, np.load(DATA / "usps" / "train.npz")
    places = np.flatnonzero(np.isin(digits["labels"], (3, 5, 8)))[: 2 * count]
    images, labels = digits["images"][places], digits["labels"][places]
    files = [root / ("old", "new")[at // count] / str(label) / f"{at}.jpg" for at, label in enumerate(labels)]
    for image, file in zip(images, files, strict=True):
        file.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).resize((300, 300), Image.Resampling.BICUBIC).save(file)
    pd.DataFrame({"path": files[:count], "label": labels[:count]}).to_csv(root / "index.csv", index=False)
    np.savez(root / "digits.npz", images=images[:count], labels=labels[:count])
    for folder in sorted(path for path in (DATA / "eeg").iterdir() if path.is_dir())[:3]:
        (root / "eeg" / folder.name).mkdir(parents=True)
        for file in sorted(folder.iterdir())[: 4 * times]:
            (root / "eeg" / folder.name / file.name).symlink_to(file)
    write_scans(root / "scans", each=3 * times, shape=(10, 128, 128))
    return {
        "folder": ["dataset=folder", f"dataset.path={root / 'old'}"],
        "table": ["dataset=table", f"dataset.path={root / 'index.csv'}"],
        "arrays": ["dataset=arrays", f"dataset.path={root / 'digits.npz'}"],
        "signals": ["dataset=signals", f"dataset.path={root / 'eeg'}", "dataset.rate=173.61", "dataset.window=4"],
        "volumes": ["dataset=volumes", f"dataset.path={root / 'scans' / 'index.csv'}"],
    }
