"""Scans as a data set: their layouts, contrast, masks, patients, copies and memory."""

import os
import random
import shlex
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
import pytest
from scans import body, pictures, read, soft_tissue, windowed, write_dicom, write_nifti, write_scans
from scipy import ndimage
from support import REAL_DATA

from tlrun.config.cv import KFold
from tlrun.config.datasets import Volumes
from tlrun.data import fingerprints, loading, splits
from tlrun.data.volumes.nifti import NiftiScan
from tlrun.errors import InputError

BODY, LESION = body(1, lesion=True)
SARCOMA = REAL_DATA / "sarcoma"


def load(path, **settings):
    return loading.load(Volumes(path=str(path), **settings))


def patients(samples):
    return dict(zip(samples.wholes, samples.groups, strict=True))


@pytest.fixture
def decodings(monkeypatch):
    done, original = [], NiftiScan.read
    monkeypatch.setattr(NiftiScan, "read", lambda scan: done.append(scan.path) or original(scan))
    return done


@pytest.mark.parametrize("dicom", [False, True])
def test_a_folder_and_a_table_give_the_same_slices(dicom):
    root = write_scans("scans", each=2, dicom=dicom)
    pd.read_csv(root / "index.csv").assign(path=lambda table: table["patient"]).to_csv("ids.csv")

    folder, table = load(root), load(root / "index.csv", group="patient")
    by_id = load("ids.csv", root="scans", exclude="masks")

    scan = "healthy/p000" + ("" if dicom else ".nii.gz")
    assert folder.ids[:7] == [*(f"{scan}#{at}" for at in range(6)), scan.replace("p000", "p002") + "#0"]
    assert folder.ids == table.ids == by_id.ids
    assert folder.labels == table.labels == ["healthy"] * 12 + ["ill"] * 12
    assert (folder.groups[0], table.groups[0]) == (scan, "p000")
    np.testing.assert_array_equal(pictures(table)[:6], soft_tissue(body([0, 0])[0]))
    part = table.at(np.array([7, 20]))
    assert (part.groups, part.for_fold(np.array([0]))[0]) == (["p002", "p003"], part.pictures)


def test_windows_by_name_by_numbers_and_as_channels():
    path = write_nifti("scan.nii", BODY)
    three = read(path, window=("Soft tissue", (100.0, 50.0), "bone"))

    np.testing.assert_array_equal(pictures(read(path, window="lung")), windowed(BODY, -600, 1500))
    np.testing.assert_array_equal(pictures(read(path, window=(40.0, 80.0))), pictures(read(path, window="brain")))
    for channel, window in enumerate([(40, 400), (100, 50), (400, 1800)]):
        np.testing.assert_array_equal(pictures(three, channel), windowed(BODY, *window))
    assert three.pictures[0].digest != read(path).pictures[0].digest


@pytest.mark.parametrize(
    ("window", "message"),
    [
        ("lungs", "Did you mean lung?"),
        ("[40,0]", "a width above 0"),
        ("[lung,bone]", "one, or three"),
        ("[40]", "level"),
    ],
)
def test_a_wrong_window_is_refused(refusal, window, message):
    assert message in refusal("dataset=volumes", "dataset.path=.", f"dataset.window={window}")


def test_mr_is_scaled_by_its_own_volume_and_its_modality_is_inferred():
    mr = np.where(BODY > -1000, BODY + 200, 0).astype(np.float32)
    ringing = np.where(mr > 0, mr * 20, -80)
    found = [read(write_nifti("scan.nii", values)) for values in (ringing, (mr - mr.mean()) / mr.std())]
    samples = read(write_nifti("a.nii", mr), write_nifti("b.nii", mr * 8))

    low, high = np.percentile(mr[mr > 0], [0.5, 99.5])
    np.testing.assert_allclose(
        pictures(samples), np.tile(windowed(mr, (low + high) / 2, high - low), (2, 1, 1)), atol=1
    )
    assert [each.settled["modality"] for each in (*found, samples)] == ["mr"] * 3
    assert "2 as MR" in samples.notes[-1]
    assert "do not look it" in read("a.nii", modality="ct").notes[-1]


def test_a_modality_that_the_headers_deny_is_refused():
    with pytest.raises(InputError, match="to be MR"):
        read(write_dicom("scan", BODY), modality="mr")


def test_nifti_is_rescaled_and_its_gaps_are_dark():
    scaled = nibabel.Nifti1Image(BODY.T[..., None] * 1.0, np.diag([-1, -1, 3, 1]), dtype=np.int16)
    scaled.to_filename("scaled.nii.gz")
    write_nifti("gaps.nii", np.where(BODY > -1000, BODY, np.nan))

    np.testing.assert_allclose(pictures(read("scaled.nii.gz")), soft_tissue(BODY), atol=1)
    assert not pictures(read("gaps.nii"))[:, 0].any()


def test_one_message_names_every_scan_that_cannot_be_read(refusal):
    root = write_scans("scans", each=2)
    for name, kept in (("healthy/p000.nii.gz", 3000), ("ill/p001.nii.gz", 0)):
        (root / name).write_bytes((root / name).read_bytes()[:kept])
    plain = write_nifti(root / "ill/plain.nii", BODY)
    plain.write_bytes(plain.read_bytes()[:-10])
    nibabel.Nifti1Image(np.stack([BODY.T] * 3, axis=3), np.eye(4)).to_filename(root / "ill/times.nii")

    message = refusal("dataset=volumes", "dataset.path=scans")

    assert "healthy/p000.nii.gz, ill/plain.nii: it is truncated" in message
    assert "ill/p001.nii.gz: it is not a NIfTI file" in message
    assert "ill/times.nii: it is 4-D, with 3 volumes" in message
    assert len(load(root, exclude="p000*,p001*,plain.nii", volume=2)) == 18


def test_input_of_another_kind_is_refused(images):
    write_nifti("two/a.nii", BODY), write_nifti("two/b.nii", BODY)
    Path("index.csv").write_text("path\ntwo\n")

    for path in (images, next(images.glob("ill/*"))):
        with pytest.raises(InputError, match=r"holds no scans.*dataset=folder"):
            read(path)
    with pytest.raises(InputError, match=r"several scans: two/a\.nii, two/b\.nii"):
        read("index.csv")


@pytest.mark.parametrize("mask", ["outline", "*_mask.nii.gz", "../masks/*.nii"])
def test_a_mask_lies_on_its_slices(mask):
    write_nifti("scans/a_image.nii.gz", BODY), write_dicom("scans/b", BODY)
    for name in ("scans/a_mask.nii.gz", "scans/b_mask.nii.gz", "masks/a.nii", "masks/b.nii"):
        write_nifti(name, LESION, axes="RIA")
    Path("index.csv").write_text("path,outline\nscans/a_image.nii.gz,masks/a.nii\nscans/b,b_mask\n")

    samples = read("index.csv" if mask == "outline" else "scans", mask=mask)

    np.testing.assert_array_equal([each.mask() for each in samples.pictures], np.concatenate([LESION] * 2))
    write_nifti("masks/a.nii", LESION[:, ::-1]), write_nifti("scans/a_mask.nii.gz", LESION[:, ::-1])
    changed = read("index.csv" if mask == "outline" else "scans", mask=mask)
    assert changed.pictures[3].mask_digest != samples.pictures[3].mask_digest
    assert changed.key != samples.key


def test_masks_are_never_scans_and_must_fit():
    root = write_scans("scans", each=2)
    write_nifti(root / "ill/p001_organs_seg.nii", (BODY // 20 + 50).astype(np.uint8))

    assert len(load(root)) == 24
    with pytest.raises(InputError, match=r"masks/p001\.nii\.gz.*: it is a mask"):
        load(root / "index.csv", file="mask")
    write_nifti(root / "masks/p000.nii.gz", LESION[1:])
    nibabel.Nifti1Image(LESION.T.astype(np.uint8), np.eye(4)).to_filename(root / "masks/p001.nii.gz")
    with pytest.raises(InputError, match=r"(?s)40 x 32 x 5 voxels, and the scan 40 x 32 x 6.*p001.*mm away"):
        load(root / "index.csv", mask="mask")
    with pytest.raises(InputError, match="its mask holds measurements"):
        load(root / "index.csv", mask="*.nii.gz")
    (root / "masks/p002.nii.gz").unlink()
    with pytest.raises(InputError, match="no single file for healthy/p002"):
        load(root / "index.csv", mask="mask")


@pytest.mark.parametrize(
    ("one", "other", "together"),
    [
        ({"PatientID": "H-77"}, {"PatientID": "h-77 "}, True),
        ({"StudyInstanceUID": "1.2.3"}, {"StudyInstanceUID": "1.2.3"}, True),
        (*({"PatientID": each, "PatientName": "A^B", "PatientBirthDate": "19500102"} for each in "78"), True),
        (*({"PatientID": each, "PatientName": "A^B"} for each in "78"), False),
        (*[{"PatientID": "ANONYMOUS", "PatientName": "Anonymized^Patient", "PatientBirthDate": "19000101"}] * 2, False),
    ],
)
def test_scans_that_only_headers_join_stay_in_one_fold(one, other, together):
    root = write_scans("scans", each=3, shape=(2, 16, 16))
    for seed, (name, tags) in enumerate({"ill/first": one, "ill/second": other}.items()):
        write_dicom(root / name, body(seed, (2, 16, 16))[0], **tags)

    samples = load(root)

    assert patients(samples)["ill/second"] == ("ill/first" if together else "ill/second")
    for fold in splits.split(samples, KFold(folds=3, repeats=3), seed=0).folds:
        assert not {samples.groups[at] for at in fold.test} & {samples.groups[at] for at in fold.train}


def test_one_id_in_every_header_is_named_as_the_cause():
    for seed, name in enumerate(["a/1", "b/2"]):
        write_dicom(f"scans/{name}", body(seed)[0], PatientID="TRIAL")

    with pytest.raises(InputError, match=r"one patient in all.*header_patients=false"):
        load("scans")
    assert len(set(load("scans", header_patients=False).groups)) == 2


def test_scans_that_share_a_subfolder_need_an_answer():
    for seed, name in enumerate(["a/sub-1/ses-1", "a/sub-1/ses-2", "a/sub-2/ses-1", "b/sub-3/ses-1"]):
        write_nifti(f"nifti/{name}/ct.nii", body(seed)[0])
        write_dicom(f"dicom/{name}", body(seed)[0][:2], PatientID=name[2:7])

    with pytest.raises(InputError, match="a/sub-1") as asked:
        load("nifti")

    pattern = next(word for word in shlex.split(str(asked.value)) if "=^" in word).partition("=")[2].rstrip(".")
    assert list(patients(load("nifti", group_pattern=pattern)).values()) == ["sub-1", "sub-1", "sub-2", "sub-3"]
    assert len(set(load("dicom").groups)) == 3


def test_copies_are_found_by_whole_volume():
    shape = (40, 63, 64)
    original = body(0, shape)[0]
    atlas = np.where(original > -1000, ndimage.gaussian_filter(original, 1), -1000)
    noises = np.random.default_rng(0).normal(0, 10, (2, *shape))
    copies = {
        "same": original,
        "rescaled": (original + 1024) / 3.0,
        "mirrored": original[::-1, :, ::-1],
        "turned": np.rot90(original, axes=(1, 2)),
        "shorter": original[1:],
        "resampled": ndimage.zoom(original, (1.5, 0.75, 0.75), order=1, grid_mode=True, mode="nearest"),
    }
    others = {f"other{seed}": body(seed, shape)[0] for seed in range(1, 9)}
    others["other1"][:4] = original[:4]  # equal slices do not make equal scans
    for name, values in (copies | others).items():
        write_nifti(f"scans/a/{name}.nii", values)
    write_dicom("scans/b/original", original)

    samples = load("scans")

    (found,) = ({samples.wholes[at] for at in each} for each in samples.copies.sets())
    assert found == {"b/original", *(f"a/{name}.nii" for name in copies)}
    assert len(set(samples.units)) == 9
    assert "different labels" in samples.notes[-1]
    seen = fingerprints.seen_before(samples.fingerprints, samples.fingerprints[-1:])
    assert found - {"a/resampled.nii", "a/shorter.nii"} <= {samples.wholes[at] for at in seen} <= found
    registered = read(*(write_nifti(f"{at}.nii", atlas + each) for at, each in enumerate(noises)))
    assert not registered.copies.sets()
    assert not fingerprints.seen_before(registered.fingerprints[:1], registered.fingerprints[-1:])


def test_given_folds_train_on_no_slice_of_a_tested_scans_copy():
    root = write_scans("scans", each=3)
    write_nifti(root / "ill/copy.nii", body([0, 1], lesion=True)[0][:, ::-1])
    table = pd.read_csv(root / "index.csv").assign(side=["test"] * 2 + ["train"] * 4)
    table.loc[len(table)] = ["ill/copy.nii", "ill", "new", "", "train"]
    table.to_csv(root / "index.csv", index=False)
    samples = load(root / "index.csv", fold="side")

    (fold,) = splits.split(samples, KFold(folds=2), seed=0).folds

    assert len(fold.train) == 4 * 6
    assert "ill/copy.nii" not in {samples.wholes[at] for at in fold.train}
    assert len(set(samples.at(np.arange(3, len(samples), 6)).units)) == 6


def test_a_second_command_decodes_only_what_changed(decodings):
    root = write_scans("scans", each=2)
    path, first = write_nifti(root / "ill/plain.nii", BODY), load(root)
    decodings.clear()
    assert load(root).key == first.key
    assert not decodings

    before = path.stat()
    write_nifti(path, BODY[::-1])
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    assert load(root).key != first.key
    assert decodings == [path]
    with pytest.raises(InputError, match="has changed"):
        first.pictures[-1].load()


def test_without_the_cache_nothing_is_written():
    loading.load(Volumes(path=str(write_scans("scans", each=2, dicom=True))), cached=False)

    assert not Path("cache").exists()


def test_shuffled_slices_cost_two_decodings_and_a_few_volumes_of_memory(decodings):
    shape, count = (16, 96, 96), 40
    for seed in range(count):
        write_nifti(f"scans/{seed:02}.nii", body(seed, shape)[0])
    every = read("scans").pictures
    decodings.clear()

    tracemalloc.start()
    in_order = [hash(picture.load().tobytes()) for picture in every]
    assert len(decodings) == count
    places = random.Random(0).sample(range(len(every)), len(every))
    with ThreadPoolExecutor(3) as pool:
        shuffled = list(pool.map(lambda at: hash(every[at].load().tobytes()), places, buffersize=6))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert shuffled == [in_order[at] for at in places]
    assert len(decodings) <= 2 * count
    assert peak < count * np.prod(shape) / 2


@pytest.mark.skipif(not SARCOMA.is_dir(), reason="needs the real data")
def test_real_dicom_and_nifti_agree_and_masks_match_their_labels():
    dicom, nifti = (read(SARCOMA / name) for name in ("dicom/STS_002", "nifti/STS_002"))
    table = pd.read_csv(SARCOMA / "slice_labels.csv")
    masked = read(SARCOMA / "slice_labels.csv", mask="*_mask.nii.gz", group="patient")

    assert set(dicom.groups) == {"CT/image"}
    np.testing.assert_array_equal(pictures(dicom.at(np.arange(48))), pictures(nifti))
    assert dicom.fingerprints[0] == nifti.fingerprints[0]
    assert masked.ids == list(table["path"] + "#" + table["slice"].astype(str))
    assert [each.mask().sum() for each in masked.pictures] == list(table["tumour_voxels"])
    assert not masked.copies.sets()
