"""Five classes of EEG as pictures, split by recording and by window, beside a random forest on band powers."""

import argparse
import itertools
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import welch
from sklearn.ensemble import RandomForestClassifier

from benchmarks.harness import DATA, TLRUN, row
from tlrun.report.cells import text
from tlrun.report.runs import Run, whole_runs
from tlrun.report.scores import Scores
from tlrun.results import RunFolder

RATE = 173.61
BANDS = (0.5, 4, 8, 13, 30, 45, RATE / 2)
STRATEGIES = ("aav_finetune", "aav_svm", "probe")
PICTURES = ("raw", "transformed", "spectrogram")
SPLITS = ("recording", "window")


def band_powers(samples: pd.Index, seconds: float) -> np.ndarray:
    points = round(seconds * RATE)
    names = [sample.split("#") for sample in samples]
    recordings = {file: np.loadtxt(DATA / "eeg" / file) for file in {file for file, _ in names}}
    windows = np.array([recordings[file][int(number) * points :][:points] for file, number in names])
    frequencies, power = welch(windows, RATE, nperseg=min(256, points))
    bands = [(low <= frequencies) & (frequencies < high) for low, high in itertools.pairwise(BANDS)]
    absolute = np.stack([power[:, band].sum(axis=1) for band in bands], axis=1)
    return np.hstack([np.log(absolute), absolute / absolute.sum(axis=1, keepdims=True)])


def forest(run: Run) -> Scores:
    """On the run's own windows and folds."""
    rows, classes = run.by_sample.rows.copy(), run.data["classes"]
    features = band_powers(pd.Index(rows["sample"]), float(run.settings["dataset.window"]))
    probabilities = np.empty((len(rows), len(classes)))
    for fold in rows["fold"].unique():
        test = (rows["fold"] == fold).to_numpy()
        model = RandomForestClassifier(random_state=0).fit(features[~test], rows["label"][~test])
        probabilities[test] = model.predict_proba(features[test])
    rows[[f"p_{name}" for name in classes]] = probabilities
    return Scores(rows.assign(predicted=np.array(classes)[probabilities.argmax(axis=1)]), classes, None)


def show(out: Path, windows: list[str]) -> None:
    keys = ("dataset.split", "dataset.window", "dataset.picture", "strategy")
    runs = {tuple(run.settings[key] for key in keys): run for run in whole_runs(RunFolder.all_in(out))}
    for split in sorted({key[0] for key in runs}):
        print(f"\nSplit by {split}. Accuracy by window / by recording.\n")
        row("picture", "method", *(f"{window} s" for window in windows))
        row(*["---"] * (2 + len(windows)))
        for picture, strategy in itertools.product(PICTURES, STRATEGIES):
            row(picture, strategy, *(cell(runs[split, each, picture, strategy].by_sample) for each in windows))
        row("band powers", "random forest", *(cell(forest(runs[split, each, "raw", "probe"])) for each in windows))


def cell(scores: Scores) -> str:
    return f"{scores.estimate('accuracy').value:.3f} / {text(scores.by_recording().estimate('accuracy'))}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settings", nargs="*", help="further settings for tlrun, such as backbone=resnet50")
    parser.add_argument("--windows", default="4,8,16", help="in seconds (default 4,8,16)")
    parser.add_argument("--out", type=Path, help="keep the runs here, so that a second call goes on from them")
    options = parser.parse_args()
    sweep = (
        f"-m backbone=resnet18 dataset=signals dataset.rate={RATE} dataset.window={options.windows} "
        f"dataset.picture={','.join(PICTURES)} dataset.split={','.join(SPLITS)} strategy={','.join(STRATEGIES)}"
    )
    with tempfile.TemporaryDirectory() as scratch:
        out = options.out or Path(scratch)
        subprocess.run(
            [TLRUN, *sweep.split(), f"dataset.path={DATA / 'eeg'}", f"out={out}", *options.settings], check=True
        )
        show(out, options.windows.split(","))


if __name__ == "__main__":
    main()
