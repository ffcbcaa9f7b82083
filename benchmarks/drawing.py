"""Times the drawing of windows against Matplotlib's savefig, and measures the memory of a long recording."""

import argparse
import io
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from benchmarks.harness import DATA, TLRUN, row
from tlrun.data import drawing

DPI = 100
ROUNDS = 3
LONG_RATE, LONG_SECONDS = 250_000, 600


def windows() -> dict[str, list[np.ndarray]]:
    eeg = [np.loadtxt(file)[:694] for file in sorted(DATA.glob("eeg/*/*"))[::5]]
    pores = np.load(DATA / "nanopore/barcode_001/run_1053.npy")
    noise = np.random.default_rng(0).normal(size=(2, 1_000_000)).astype(np.float32)
    noise[:, [123_456, 777_777]] = 12, -20
    return {
        "EEG, 694 points": eeg,
        "nanopore, 5,000 points": np.split(pores[:85_000], 17),
        "simulated noise with two spikes, 1,000,000 points": list(noise),
    }


class Plotter:
    """Matplotlib at its quickest: one figure for all windows, and no axes."""

    def __init__(self) -> None:
        self.figure = Figure(figsize=(drawing.SIDE / DPI,) * 2, dpi=DPI)
        self.axes = self.figure.add_axes((0, 0, 1, 1), xmargin=0, ymargin=drawing.MARGIN)
        self.axes.set_axis_off()
        (self.line,) = self.axes.plot([], color="black", linewidth=72 / DPI)

    def save(self, values: np.ndarray, format: str = "png") -> io.BytesIO:
        self.line.set_data(np.arange(len(values)), values)
        self.axes.relim()
        self.axes.autoscale_view()
        self.figure.savefig(file := io.BytesIO(), format=format)
        return file


def milliseconds(draw: Callable[[np.ndarray], object], cases: list[np.ndarray]) -> float:
    """For one window, in the quickest round."""
    rounds = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        for values in cases:
            draw(values)
        rounds.append(time.perf_counter() - start)
    return 1000 * min(rounds) / len(cases)


def compare(picture: Path | None) -> None:
    kept, side = Plotter(), drawing.SIDE
    rivals = {
        "savefig, a new figure each": lambda values: Plotter().save(values),
        "savefig, one figure": kept.save,
        "savefig, one figure, no PNG": lambda values: kept.save(values, "raw"),
    }
    row("windows", "tlrun", *rivals, "correlation of pixels")
    row(*["---"] * (len(rivals) + 3))
    shown = []
    for name, cases in windows().items():
        ours = milliseconds(lambda values: drawing.line(values, None), cases)
        theirs = [milliseconds(draw, cases) for draw in rivals.values()]
        pairs = [(drawing.line(values, None), Image.open(kept.save(values)).convert("RGB")) for values in cases]
        likeness = np.mean([np.corrcoef(np.ravel(one), np.ravel(other))[0, 1] for one, other in pairs])
        row(name, f"{ours:.2f} ms", *(f"{each:.1f} ms ({each / ours:.0f}x)" for each in theirs), f"{likeness:.3f}")
        shown += [pairs[0], pairs[-1]]
    if picture:
        sheet = Image.new("RGB", (side * len(shown), 2 * side))
        for column, pair in enumerate(shown):
            for level, image in enumerate(pair):
                sheet.paste(image, (side * column, side * level))
        sheet.save(picture)


def memory() -> None:
    """The peak of the whole process, mapped files included, in a run that draws every window."""
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        for label, seconds in (("long", LONG_SECONDS), ("short", 20)):
            (folder := Path(scratch, "data", label)).mkdir(parents=True)
            with (folder / "run.npy").open("wb") as file:
                header = {"descr": "<f8", "fortran_order": False, "shape": (seconds * LONG_RATE,)}
                np.lib.format.write_array_header_1_0(file, header)
                for _ in range(seconds):
                    rng.random(LONG_RATE).tofile(file)
        words = (
            f"dataset=signals dataset.path={scratch}/data dataset.rate={LONG_RATE} dataset.window=4 "
            f"dataset.picture=transformed dataset.split=window backbone=resnet18 out={scratch}/out"
        )
        environment = os.environ | {"TLRUN_CACHE": f"{scratch}/cache"}
        child = subprocess.Popen([TLRUN, *words.split()], env=environment)
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit("The run failed.")
    print(f"A whole run on {LONG_SECONDS} s at {LONG_RATE} Hz, as float64: {usage.ru_maxrss * 1024 / 1e6:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--picture", type=Path, help="save tlrun's drawings above Matplotlib's, to compare by eye")
    parser.add_argument("--memory", action="store_true", help="run on a simulated recording of 1.2 GB instead")
    options = parser.parse_args()
    memory() if options.memory else compare(options.picture)
