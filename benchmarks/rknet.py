"""The slice filter on real sarcoma scans, and the whole pipeline on simulated scans with planted lesions."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_mutual_info_score

from benchmarks.harness import DATA, TLRUN, measure, row
from tlrun import cli
from tlrun.cache import Cache
from tlrun.config import jobs
from tlrun.config.datasets import Volumes
from tlrun.data.volumes import read_unlabelled
from tlrun.features import FeatureStore
from tlrun.models.compute import settle
from tlrun.report.cells import text
from tlrun.report.runs import whole_runs
from tlrun.results import RunFolder
from tlrun.selection import marks
from tlrun.selection.selector import Selector

SARCOMA = DATA / "sarcoma"
PATIENTS, SHAPE = 120, (20, 64, 64)
KINDS = ("all", "rknet", "list", "masks")
SMALL = ("backbone=resnet18", "backbone.size=64", "strategy=finetune", "epochs=3", "cv.folds=3")


def sarcoma(options: argparse.Namespace) -> None:
    truth = pd.read_csv(SARCOMA / "slice_labels.csv")
    tumour, scans = truth["has_tumour"] == 1, truth.groupby("path")["slice"]
    off_middle = (2 * truth["slice"] - scans.transform("max")).abs() / scans.transform("size")
    middles = ";".join(
        f"{path}#{int(number)}" for path, number in truth[tumour].groupby("path")["slice"].median().items()
    )
    variants = {
        "the defaults": [],
        "`relative=false`": ["selection.relative=false"],
        **{f"`layer={layer}`": [f"selection.layer={layer}"] for layer in ("blocks.1", "blocks.4", "pool", "logits")},
        "`clusters=3`": ["selection.clusters=3"],
        "`examples`: the middle of each tumour": [f"selection.examples={middles}"],
    }

    def judge(name: str, kept: np.ndarray, by_patient: str) -> None:
        middle = off_middle.rank(method="first") <= kept.sum()
        shares = (1 - kept.mean(), kept[tumour].mean(), middle[tumour].mean(), kept.mean())
        row(name, *(f"{share:.0%}" for share in shares), by_patient)

    print("filter | dropped | tumour slices kept | by the middle slices | by chance | AMI of cluster and patient")
    for name, words in variants.items():
        with tempfile.TemporaryDirectory() as to:
            assert cli.main(["slices", f"dataset.path={SARCOMA / 'nifti'}", *words, "--to", to]) == 0
            table = pd.read_csv(Path(to, "decisions.csv"))
        assert (("nifti/" + table["path"]).eq(truth["path"]) & table["slice"].eq(truth["slice"])).all()
        judge(name, table["kept"].to_numpy() == 1, f"{adjusted_mutual_info_score(table['path'], table['cluster']):.2f}")
    judge("the defaults, fitted on the other four patients", _kept_when_held_out(), "")


def _kept_when_held_out() -> np.ndarray:
    job = jobs.job({"selection": "rknet"})
    settings, samples = job.config.selection, read_unlabelled([SARCOMA / "nifti"], Volumes(path=""))
    selector = Selector(settings, samples, marks.read(settings, samples), FeatureStore(settle(job), Cache()), seed=0)
    scans = np.array(samples.wholes)
    return np.concatenate([selector.fit(np.flatnonzero(scans != own)).kept[scans == own] for own in pd.unique(scans)])


def scan(seed: int, has_core: bool, shape: tuple[int, int, int] = SHAPE) -> tuple[np.ndarray, np.ndarray]:
    """Simulated CT from thighs to lungs, and the mask of a lesion in between. One class's lesion has a dark core."""
    rng = np.random.default_rng(seed)
    z, y, x = np.ix_(*(np.linspace(-1, 1, length, dtype=np.float32) for length in shape))

    def ball(centre: tuple[float, ...], radii: tuple[float, ...]) -> np.ndarray:
        return sum(((axis - at) / radius) ** 2 for axis, at, radius in zip((z, y, x), centre, radii, strict=True)) < 1

    hips, ribs = rng.uniform(-0.7, -0.3), rng.uniform(0.3, 0.7)
    depth, width = rng.uniform(0.6, 0.8), rng.uniform(0.75, 0.95)
    trunk = ball((0, 0, 0), (99, depth, width)) & (z >= hips)
    values = np.where(trunk, np.float32(30), np.float32(-1000))
    for _ in range(8):  # organs
        organ = ball((rng.uniform(hips, 1), *rng.uniform(-0.5, 0.5, 2)), (0.4, *rng.uniform(0.1, 0.25, 2)))
        values[organ & trunk] = rng.uniform(-100, 110)
    for side in (-width / 2, width / 2):
        values[ball((0, 0, side), (99, 0.4, 0.36)) & (z < hips)] = 40
        values[ball((0, 0, side), (99, 0.1, 0.1)) & (z < hips)] = 700
        values[ball((0, -0.05, side), (99, 0.6 * depth, 0.3)) & (z > ribs)] = -800
    values[ball((0, 0.7 * depth, 0), (99, 0.12, 0.12)) & trunk] = 700
    centre = ((hips + ribs) / 2 + rng.uniform(-0.15, 0.15), *rng.uniform(-0.25, 0.2, 2))
    radii = np.array([0.3, *[rng.uniform(0.25, 0.35)] * 2])
    values[mask := ball(centre, tuple(radii))] = brightness = rng.uniform(140, 200)
    values[ball(centre, tuple(0.6 * radii)) & has_core] = brightness - rng.uniform(120, 220)
    scanner = rng.uniform(-15, 15) + rng.uniform(8, 20) * rng.standard_normal(shape, np.float32)
    return (values + scanner).round().astype(np.int16), mask


def write_scans(root: Path, patients: int = PATIENTS, shape: tuple[int, int, int] = SHAPE) -> Path:
    root.mkdir(parents=True, exist_ok=True)
    rows = []
    for number in range(patients):
        values, mask = scan(number, has_core=number % 2 == 0, shape=shape)
        for name, volume in {f"{number:03}.nii": values, f"{number:03}_mask.nii": mask.astype(np.uint8)}.items():
            nibabel.Nifti1Image(volume.T, np.diag([-1.0, -1, 3, 1])).to_filename(root / name)
        listed = " ".join(map(str, np.flatnonzero(mask.any(axis=(1, 2)))))
        rows.append([f"{number:03}.nii", f"Class{1 + number % 2}", number, listed, f"{number:03}_mask.nii"])
    pd.DataFrame(rows, columns=["path", "label", "patient", "slices", "mask"]).to_csv(root / "index.csv", index=False)
    return root / "index.csv"


def simulated(options: argparse.Namespace) -> None:
    """Finished folds in --out are not run again. Times are those of fold 0, from an empty cache."""
    table = write_scans(options.out / "simulated")
    words = ["dataset=rknet", f"dataset.path={table}", *SMALL, f"out={options.out}", "model=none"]
    subprocess.run([TLRUN, "-m", *words, f"selection={','.join(KINDS)}", *options.settings], check=True)
    listed = pd.read_csv(table)
    lesions = {f"{path}#{number}" for path, cell in listed[["path", "slices"]].values for number in cell.split()}
    print("selection | dropped | lesion slices kept | accuracy by patient | filter s | training s | all s")
    for run in sorted(
        whole_runs(RunFolder.all_in(options.out)), key=lambda run: KINDS.index(run.settings["selection"])
    ):
        fold, tested = run.summary["folds"][0], set(run.folder.predictions()["sample"])
        selecting = sum(fold.get("selection", {}).get("costs", {}).values())
        rest = sum(fold["feature_costs"].values()) + fold["seconds"]["prediction"]
        seconds = (selecting, training := fold["seconds"]["training"], selecting + training + rest)
        shares = (1 - len(tested) / run.data["samples"], len(tested & lesions) / len(lesions))
        accuracy = text(run.by_group.estimate("accuracy"))
        row(run.settings["selection"], *(f"{s:.0%}" for s in shares), accuracy, *(f"{s:.1f}" for s in seconds))


def scale(options: argparse.Namespace) -> None:
    """`tlrun slices` on simulated scans of the real ones' size, from an empty cache and again."""
    print("scans | slices | first s | again s | peak MB")
    for patients in (3, 30):
        with tempfile.TemporaryDirectory() as scratch:
            table = write_scans(Path(scratch, "simulated"), patients, (48, 144, 144))
            command = (TLRUN, "slices", f"dataset.path={table}", "--to", f"{scratch}/to")
            first, again = (measure(*command, TLRUN_CACHE=f"{scratch}/cache") for _ in range(2))
        row(patients, 48 * patients, f"{first.seconds:.1f}", f"{again.seconds:.1f}", f"{first.peak_megabytes:.0f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sarcoma, simulated, scale)}
    parser = argparse.ArgumentParser("python -m benchmarks.rknet", description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("settings", nargs="*", metavar="SETTING=VALUE", help="for the simulated runs")
    parser.add_argument("--out", type=Path, default=Path("tlrun-results/rknet"), help="of the simulated runs")
    typed = parser.parse_intermixed_args()
    parts[typed.part](typed)
