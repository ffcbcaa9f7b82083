"""Times the reading of scans against a plain pydicom loop, and measures the memory of 360 simulated scans."""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pydicom
from PIL import Image

from benchmarks.harness import DATA, HERE, measure, row
from tlrun.config.datasets import Volumes
from tlrun.data import volumes

sys.path.append(str(HERE.parent / "tests"))
import scans

ROUNDS = 3
SARCOMA_SHAPE, WHOLE_SHAPE = (48, 143, 161), (100, 512, 512)
PAPER_SCANS = 360

# Reads every slice in order, as the features do, and then in a shuffled order, as training from pixels does.
_EVERY_SLICE = """
import random, sys
from tlrun.config.datasets import Volumes
from tlrun.data import loading
pictures = loading.load(Volumes(path=sys.argv[1])).pictures
for picture in [*pictures, *random.Random(0).sample(pictures, len(pictures))]:
    picture.load()
"""
_RUN = "dataset=volumes strategy=probe backbone=resnet18 backbone.weights=random backbone.size=32"


def plain_loop(folder: Path) -> None:
    """Sorted, rescaled and windowed, with no checks."""
    files = sorted(map(pydicom.dcmread, folder.iterdir()), key=lambda file: float(file.ImagePositionPatient[2]))
    for file in files:
        units = file.pixel_array * np.float32(file.get("RescaleSlope", 1)) + np.float32(file.get("RescaleIntercept", 0))
        Image.fromarray(((units + 160) * (255 / 400)).clip(0, 255).round().astype(np.uint8)).convert("RGB")


def read(folder: Path, cached: bool, drawn: bool) -> None:
    pictures = volumes.read_unlabelled([folder], Volumes(path=""), cached).pictures
    for picture in pictures if drawn else ():
        picture.load()


def seconds(*ways: Callable[[], None]) -> list[float]:
    """Of each way's quickest round. The ways take turns."""
    rounds = np.empty((ROUNDS, len(ways)))
    for at in np.ndindex(rounds.shape):
        start = time.perf_counter()
        ways[at[1]]()
        rounds[at] = time.perf_counter() - start
    return rounds.min(axis=0).tolist()


def speed(scratch: Path) -> None:
    os.environ["TLRUN_CACHE"] = str(scratch / "cache")
    series = {
        "sarcoma CT, 48 x 143 x 161": DATA / "sarcoma/dicom/STS_002/CT/image",
        "simulated, 100 x 512 x 512": scans.write_dicom(scratch / "whole", scans.body(0, WHOLE_SHAPE)[0]),
    }
    row("series", "plain loop", "first command: checked, then drawn", "later: drawn", "later: features cached")
    row(*["---"] * 5)
    for name, folder in series.items():
        if folder.is_dir():
            read(folder, cached=True, drawn=False)
            plain, *ours = seconds(
                lambda folder=folder: plain_loop(folder),
                *(lambda how=(folder, *how): read(*how) for how in ((False, True), (True, True), (True, False))),
            )
            row(name, f"{1000 * plain:.0f} ms", *(f"{1000 * each:.0f} ms ({each / plain:.2f}x)" for each in ours))


def memory(scratch: Path, counts: list[int]) -> None:
    row("simulated scans", "slices", "as float32", "reading every slice twice", "a whole run")
    row(*["---"] * 5)
    for count in counts:
        table = scans.write_scans(scratch / str(count), count // 2, SARCOMA_SHAPE) / "index.csv"
        reading = measure(sys.executable, "-c", _EVERY_SLICE, table, TLRUN_CACHE=f"{scratch}/reading")
        words = (*_RUN.split(), f"dataset.path={table}", f"out={scratch}/out")
        run = measure(sys.executable, "-m", "tlrun", *words, TLRUN_CACHE=f"{scratch}/run")
        megabytes = (count * np.prod(SARCOMA_SHAPE) * 4 / 1e6, reading.peak_megabytes, run.peak_megabytes)
        row(count, f"{count * SARCOMA_SHAPE[0]:,}", *(f"{each:,.0f} MB" for each in megabytes))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memory", action="store_true", help="measure the memory of many scans instead")
    parser.add_argument("--scans", type=int, nargs="+", default=[36, PAPER_SCANS], help="how many")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        memory(Path(folder), options.scans) if options.memory else speed(Path(folder))
