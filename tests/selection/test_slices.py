"""`tlrun slices`, and the lists that it and a run read."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scans import body, write_dicom, write_nifti
from support import REAL_DATA


@pytest.fixture
def slices(tlrun, study, tiny_filter):
    def command(*words):
        return tlrun("slices", f"dataset.path={study}", *tiny_filter, *words, "--to", "shown")

    return command


def decisions(done):
    assert done.status == 0, done.stderr
    return pd.read_csv("shown/decisions.csv")


def kept(done):
    table = decisions(done)
    return table[table["kept"] == 1].groupby("path")["slice"].agg(list).to_dict()


def contents():
    return {file: file.read_bytes() for file in Path("shown").rglob("*") if file.is_file()}


def test_it_writes_decisions_kept_slices_and_a_sheet_and_the_decisions_are_a_list(slices):
    done = slices()
    table, first = decisions(done), kept(done)

    assert len(table) == 72
    assert list(first.values()) == [[2, 3, 4, 5, 6]] * 8
    assert {Path("shown", name) for name in table["file"].dropna()} == set(Path("shown/kept").glob("*/*.png"))
    assert Image.open("shown/kept/ill_p1/0004.png").getpixel((16, 12)) == (249, 249, 249)  # 230 HU
    assert Image.open("shown/sheet.png").height > 8 * 100
    assert "Kept 40 of 72 slices of 8 scans, and dropped 44%" in done.stdout
    assert kept(slices("selection=list", "selection.slices=shown/decisions.csv")) == first


def test_clusters_follow_content_and_not_the_scanner(slices, study):
    for number in range(4):
        values = np.random.default_rng(number).integers(-5, 5, (9, 32, 40), np.int16)
        values[3:6, 4:12, 10:30] += 120
        values[:, 20:] = 1000 if number % 2 else -1000  # the couch of one of two scanners
        values[:, :2] = -1000
        write_nifti(study / "two" / f"{number}.nii.gz", values)
    two = f"dataset.path={study / 'two'}"

    assert list(kept(slices(two)).values()) == [[3, 4, 5]] * 4
    plain = slices(two, "selection.relative=false", "selection.fewest=2")
    assert decisions(plain).groupby("path")["cluster"].nunique().max() == 1
    assert "no cluster lies clearly" in plain.stderr

    # A scan that lies wholly in the other cluster keeps its nearest slices.
    for _, rows in decisions(plain).groupby("path"):
        assert rows["kept"].sum() in (2, 9)
        assert rows["distance"][rows["kept"] == 1].max() == rows["distance"].nsmallest(rows["kept"].sum()).max()
    assert 2 in map(len, kept(plain).values())


def test_masks_blank_or_crop(slices, study):
    masks = (f"dataset.path={study / 'index.csv'}", "dataset.mask=mask", "selection=masks")

    def shown(*words):
        decisions(slices(*masks, *words))
        return Image.open("shown/kept/ill_p1/0004.png").convert("L")

    assert shown().getbbox() == (13, 8, 23, 20)
    assert shown("selection.margin=1").getbbox() == (12, 7, 24, 21)
    cropped = shown("selection.mode=crop")
    assert (cropped.size, cropped.crop((1, 0, 11, 12)).getextrema()) == ((12, 12), (249, 249))


def test_only_its_own_unchanged_files_are_replaced(slices):
    slices()
    Path("shown/kept/ill_p1/notes.txt").write_text("mine")
    Path("shown/kept/ill_p1/0002.png").write_bytes(b"drawn on")

    assert slices("selection.examples=p0#0").status == 0
    names = {file.name for file in Path("shown/kept/ill_p1").iterdir()}
    assert names == {"0000.png", "0001.png", "0007.png", "0008.png", "notes.txt", "0002.png"}
    before = contents()
    refused = slices()
    assert (refused.status, "0002.png" in refused.stderr, contents()) == (2, True, before)

    Path("shown/decisions.csv").write_text("path,slice\np0,3\n")
    before = contents()
    refused = slices("selection=all")
    assert (refused.status, "decisions.csv" in refused.stderr, contents()) == (2, True, before)


def test_no_header_and_no_formula_reaches_the_files(slices, tmp_path):
    planted = {"PatientName": "Planted^Name", "PatientID": "planted-id", "PatientBirthDate": "19310415"}
    for number, name in enumerate(["=1+1", "a b", "a_b"]):
        write_dicom(tmp_path / "dicom" / name, body(number)[0], **planted)

    table = decisions(done := slices("dataset.path=dicom"))

    assert set(table["path"]) == {"'=1+1", "a b", "a_b"}
    assert len(list(Path("shown/kept").iterdir())) == 3
    everything = b"".join(contents().values()).lower() + (done.stdout + done.stderr).lower().encode()
    assert not any(word in everything for word in (b"planted", b"19310415"))
    assert kept(done) == kept(slices("dataset.path=dicom", "selection=list", "selection.slices=shown/decisions.csv"))


@pytest.mark.parametrize(
    "text",
    [
        "path,slice\nill/p1.nii.gz,2\nill/p1.nii.gz,4\nill/p1.nii.gz,5\n",
        'Path,Slices\np1,"2, 4 \N{EN DASH} 5"\n',
        "\ufeffMy list\r\n\r\npath;slice\r\nC:\\scans\\ill\\P1.nii.gz;2.0\r\np1.nii.gz;4 to 5\r\n;\r\n",
        "path,slice,kept\np1,2,TRUE\np1,3,0\np1,4-5,yes\np1,6,\nother,1,1\n",
        "path,slice\nscans/ill/p1,2 4 5\nlater/scans/ill/p1,7\np1,8\n",
    ],
)
def test_a_list_as_people_write_it(slices, study, text):
    Path("list.csv").write_text(text)

    done = slices("dataset.path=scans/ill/p1.nii.gz", "selection=list", "selection.slices=list.csv")

    assert list(kept(done).values()) == [[2, 4, 5]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,slice\np1,9\n", "numbered 0 to 8"),
        ("path,slice\np1,03-May\n", "Row 2 of list.csv gives '03-May'"),
        ("path,slice\np1,5-3\n", "gives '5-3'"),
        ("path,slice\np1,-1\n", "gives '-1'"),
        ("path,slice\np1,1\n,2\n", "names no scan in rows 3"),
        ("path,slice,kept\np1,1,maybe\n", "has maybe as its kept"),
        ("path,slice,kept\np1,,1\n", "keeps rows 2, which name no slice"),
        ("file,number\np1,1\n", "needs the columns path and slice"),
        ("path,slice\nq1,1\n", "names no slice of these scans"),
        ("path,slice\np0,1\n", "p0 fits several scans"),
        ("path,slice\nold/ill/p1,1\nnew/ill/p1,2\n", "fit the scan ill/p1.nii.gz"),
    ],
)
def test_a_bad_list_is_named(slices, study, text, message):
    write_nifti(study / "ill" / "p0.nii.gz", body(50)[0])
    Path("list.csv").write_text(text)

    done = slices("selection=list", "selection.slices=list.csv")

    assert (done.status, message in done.stderr) == (2, True), done.stderr
    assert not Path("shown").exists()


@pytest.mark.skipif(not (REAL_DATA / "sarcoma").exists(), reason="needs the real scans")
def test_real_masks_keep_the_slices_that_hold_tumour(slices):
    scans = f"dataset.path={REAL_DATA / 'sarcoma' / 'nifti'}"
    labels = f"selection.slices={REAL_DATA / 'sarcoma' / 'slice_labels.csv'}"

    listed = kept(slices(scans, "selection=list", labels, "selection.column=has_tumour"))

    assert sum(map(len, listed.values())) == 82
    assert kept(slices(scans, "selection=masks", "dataset.mask=*_mask.nii.gz")) == listed
