"""Whole runs on simulated scans: what they report, and what they never keep."""

import html
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import scans
from support import TINY

from tlrun.config.papers import Criterion
from tlrun.report import methods
from tlrun.report.ranking import rankings
from tlrun.results import RunFolder

PLANTED = {
    "PatientName": "Plantedname^Plantedgiven",
    "PatientBirthDate": "19370521",
    "AccessionNumber": "PLANTED88213",
    "InstitutionName": "Planted institution",
    "SeriesDescription": "planted description",
}
PLANTED_UID = "1.2.826.0.1.77665544"
QUICK = ("dataset=volumes", "strategy=probe", "cv.folds=2", *TINY)


def test_runs_are_ranked_and_paired_by_patient(tlrun):
    root = scans.write_scans("scans", each=5)
    scans.write_nifti(root / "ill/again.nii", scans.body(99, lesion=True)[0])
    with (root / "index.csv").open("a") as table:
        table.write("ill/again.nii,ill,p001,\n")
    data = (f"dataset.path={root}/index.csv", "dataset.group=patient")

    done = tlrun("-m", *QUICK, *data, "dataset.window=soft_tissue,bone")

    assert "66 slices of 11 scans in 10 patients" in done.stdout
    assert "balanced accuracy by patient" in done.stdout
    assert "by slice" in done.stdout
    assert "66 slices of 11 scans, in 10 patients" in tlrun("check", *QUICK, *data).stdout

    # As a selection leaves them: without some slices, and then without a patient.
    folders = RunFolder.all_in(done.out)
    rows = pd.read_parquet(path := folders[0].path / "predictions.parquet")
    rows[rows["sample"].str.endswith(("#2", "#3"))].to_parquet(path)
    (ranking,) = rankings(folders, Criterion())
    assert [len(ranking.scores(run).rows) for run in ranking.runs] == [10, 10]
    assert sorted(len(run.by_sample.rows) for run in ranking.runs) == [22, 66]
    assert len(ranking.pairs) == 1
    assert ranking.corrected

    assert tlrun("report", "--level", "scan", "--thumbnails").status == 0
    page = html.unescape(next(done.out.rglob("*.html")).read_text())
    assert "ranked by balanced accuracy by scan" in page
    assert "axial slices of 11 scans. CT was windowed to" in page
    assert "windows seen" not in page

    rows[rows["group"] != "p000"].to_parquet(path)
    (ranking,) = rankings(folders, Criterion())
    assert (ranking.pairs, ranking.corrected) == ([], None)


def planted_scans():
    for number in range(6):
        folder = Path("scans", "ab"[number % 2], f"scan{number}")
        tags = PLANTED | {"PatientID": f"PLANTED-{number % 4}", "PatientBirthDate": f"1937052{number % 4}"}
        scans.write_dicom(folder, scans.body(number)[0][2:4], StudyInstanceUID=f"{PLANTED_UID}.{number}", **tags)
        scans.save(scans.dicom_image(scans.body(0)[0][0], number, Modality="SEG"), folder / f"{PLANTED_UID}.dcm")


def files_with_planted_values(tmp_path):
    kept = [path for folder in ("tlrun-results", "cache") for path in (tmp_path / folder).rglob("*") if path.is_file()]
    assert {"inspected", "features"} <= {part for path in kept for part in path.parts}
    contents = {
        path: pd.read_parquet(path).to_csv().encode() if path.suffix == ".parquet" else path.read_bytes()
        for path in kept
    }
    marks = (b"planted", b"1937052", b"1937-05-2", PLANTED_UID.encode())
    return [path for path, content in contents.items() if any(mark in content.lower() for mark in marks)]


def test_nothing_of_a_header_is_kept(tlrun, tmp_path):
    planted_scans()

    done = tlrun(*QUICK, "dataset.path=scans")

    assert set(done.predictions["group"]) == {"a/scan0", "a/scan2", "b/scan1", "b/scan3"}
    assert "planted" not in (done.stdout + done.stderr).lower()
    assert not files_with_planted_values(tmp_path)


@pytest.mark.slow
def test_nothing_of_a_header_reaches_mlflow_or_the_report(process, tmp_path):
    planted_scans()

    assert process(*QUICK, "dataset.path=scans").status == 0
    assert process("report", "--thumbnails").status == 0

    assert any(b"volumes" in path.read_bytes() for path in tmp_path.rglob("*.db"))
    assert not files_with_planted_values(tmp_path)


def test_a_saved_model_labels_the_dicom_of_its_scans_as_its_folds_did(tlrun):
    scans.write_scans("nifti", each=2), scans.write_scans("dicom", each=2, dicom=True)
    done = tlrun(*QUICK, "dataset.path=nifti", "dataset.window=[lung,soft_tissue,bone]")

    assert tlrun("predict", done.run, "dicom", "--fold", 1, "--to", "labels.csv").status == 0

    saved, new = done.predictions.query("fold == 1"), pd.read_csv("labels.csv").set_index("sample")
    np.testing.assert_allclose(new["p_ill"][saved["sample"].str.replace(".nii.gz", "")], saved["p_ill"], atol=1e-5)
    scans.write_dicom("mr", scans.body(7)[0], Modality="MR")
    assert "to be CT" in tlrun("predict", done.run, "mr", "--to", "labels.csv").stderr


def test_external_tests_are_ranked_together_and_apart_from_cross_validation(tlrun, monkeypatch):
    monkeypatch.setattr("tlrun.evaluation.Tracker", lambda out: nullcontext(SimpleNamespace(send=lambda run: None)))
    scans.write_scans("own", each=2), scans.write_scans("other", each=3, seed=1)
    for run in tlrun("-m", *QUICK, "dataset.path=own", "seed=0,1").runs:
        assert tlrun("evaluate", run, "dataset.path=other").status == 0
    done = tlrun(*QUICK, "dataset.path=other")

    on_other = [each for each in rankings(RunFolder.all_in(done.out), Criterion()) if each.best.data["name"] == "other"]

    validated, tested = sorted(on_other, key=lambda ranking: len(ranking.runs))
    assert (len(validated.runs), len(tested.runs), len(tested.pairs)) == (1, 2, 1)
    assert "2-fold cross-validation" in methods.paragraph(validated)
    assert "an external test set for the saved model of the run own-" in methods.paragraph(tested)
    assert "fold" not in methods.paragraph(tested).replace("training fold", "")
