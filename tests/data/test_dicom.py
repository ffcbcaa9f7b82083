"""DICOM as scanners and converters write it, and the sample files that pydicom and nibabel install."""

import gzip
import shutil
import zipfile
from pathlib import Path

import imagecodecs
import nibabel
import numpy as np
import pydicom
import pytest
import scans
from hypothesis import given, settings
from hypothesis import strategies as st
from pydicom import uid
from pydicom.encaps import encapsulate
from scans import SPACING, dicom_image, dicom_slices, pictures, read, save, soft_tissue, write_dicom, write_nifti

from tlrun.config.datasets import Folder, Table
from tlrun.data import dicom, loading
from tlrun.errors import InputError

PYDICOM = Path(pydicom.__file__).parent / "data" / "test_files"
NIBABEL = Path(nibabel.__file__).parent
BODY = scans.body(1)[0]
MR = (BODY + 1000).astype(np.uint16)
ENCODERS = {
    uid.JPEGLosslessSV1: lambda plane: imagecodecs.ljpeg_encode(plane.view(np.uint16)),
    uid.JPEGLSLossless: lambda plane: imagecodecs.jpegls_encode(plane.view(np.uint16)),
    uid.JPEG2000Lossless: lambda plane: imagecodecs.jpeg2k_encode(plane, codecformat="j2k", reversible=True),
}


def save_all(images, folder="scan"):
    for number, image in enumerate(images):
        save(image, f"{folder}/{number}")
    return folder


def group(**tags):
    item = pydicom.Dataset()
    item.update(tags)
    return [item]


def enhanced(values, name, order):
    """One file, whose frames each have their own position and intercept."""
    frames = [
        group(
            PlanePositionSequence=group(ImagePositionPatient=[0, 0, 3 * at]),
            PixelValueTransformationSequence=group(RescaleSlope=1, RescaleIntercept=-100 * at),
        )[0]
        for at in order
    ]
    return dicom_image(
        np.stack([values[at] + 100 * at for at in order]),
        name,
        SOPClassUID=uid.EnhancedCTImageStorage,
        PerFrameFunctionalGroupsSequence=frames,
        SharedFunctionalGroupsSequence=group(
            PlaneOrientationSequence=group(ImageOrientationPatient=[1, 0, 0, 0, 1, 0])
        ),
    )


@settings(max_examples=20)
@given(order=st.permutations(range(3)), mirrored=st.tuples(*[st.booleans()] * 3))
def test_a_body_gives_the_same_pictures_however_it_was_scanned_and_saved(tmp_path_factory, order, mirrored):
    folder = tmp_path_factory.mktemp("scan")
    small = scans.body(2, (4, 5, 6))[0]
    steps = np.fliplr(np.diag(SPACING))  # of each axis, towards the left, the back and the head
    signs = np.where(mirrored, -1, 1)
    start = ((signs < 0) * (np.array(small.shape) - 1)) @ steps
    through, down, across = (steps * signs[:, None])[order]
    stored = small[tuple(slice(None, None, sign) for sign in signs)].transpose(order)
    write_dicom(
        folder / "dicom",
        stored,
        positions=[start + at * through for at in range(len(stored))],
        ImageOrientationPatient=np.sign([*across, *down]).tolist(),
        PixelSpacing=[float(np.abs(each).max()) for each in (down, across)],
    )
    write_nifti(folder / "scan.nii", small, axes=[("SI", "PA", "LR")[at][mirrored[at]] for at in order])

    samples = read(folder)

    np.testing.assert_array_equal(pictures(samples), soft_tissue(np.concatenate([small, small])))
    assert samples.fingerprints[0] == samples.fingerprints[-1]


def test_a_tilted_gantry_and_uneven_spacing_keep_every_slice():
    tilt = [1, 0, 0, 0, 0.866025, -0.5]
    heights = [0, 1, 2, 7, 12, 12.5]
    write_dicom("scan", BODY, positions=[(0, 0, height) for height in heights], ImageOrientationPatient=tilt)

    np.testing.assert_array_equal(pictures(read("scan")), soft_tissue(BODY))


def test_each_slice_is_rescaled_by_its_own_slope_and_intercept():
    images = [
        dicom_slices(
            ((BODY + start) * times).astype(np.uint16), "scan", RescaleSlope=1 / times, RescaleIntercept=-start
        )
        for start, times in ((1024, 1), (2000, 4))
    ]

    np.testing.assert_array_equal(pictures(read(save_all(images[0][:3] + images[1][3:]))), soft_tissue(BODY))


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian])
def test_twelve_signed_bits_ignore_the_four_above(syntax):
    images = dicom_slices(BODY & 0x0FFF | 0x4000, "scan", BitsStored=12, HighBit=11)
    for image in images:
        image.file_meta.TransferSyntaxUID = syntax

    np.testing.assert_array_equal(pictures(read(save_all(images))), soft_tissue(BODY))


@pytest.mark.parametrize(("padding", "written"), [(-2000, ("SS", -2000)), (-2000, ("US", 63536)), (3000, ("SS", 3000))])
def test_padding_is_air_in_every_window_as_in_a_converted_file(padding, written):
    padded = BODY.copy()
    padded[:, :3] = padding
    images = dicom_slices(padded, "scan")
    for image in images:
        image.add_new("PixelPaddingValue", *written)
    padded[:, :3] = -3024

    ours, converted = (read(path, window="lung") for path in (save_all(images), write_nifti("scan.nii", padded)))

    np.testing.assert_array_equal(pictures(ours), pictures(converted))
    assert (pictures(ours)[:, :3] == round((-1024 + 1350) / 1500 * 255)).all()
    assert ours.fingerprints == converted.fingerprints


def test_monochrome1_is_shown_as_a_viewer_shows_it():
    negative = {"PhotometricInterpretation": "MONOCHROME1"}
    write_dicom("mr", MR, Modality="MR")
    write_dicom("mr1", 4095 - MR, Modality="MR", BitsStored=12, HighBit=11, **negative)
    write_dicom("ct1", BODY, **negative)

    np.testing.assert_array_equal(pictures(read("mr1")), pictures(read("mr")))
    np.testing.assert_array_equal(pictures(read("ct1")), 255 - soft_tissue(BODY))


@pytest.mark.parametrize("syntax", [*ENCODERS, uid.RLELossless], ids=lambda syntax: syntax.keyword)
def test_compressed_slices_are_read(syntax):
    images = dicom_slices(BODY, "scan")
    for image, plane in zip(images, BODY, strict=True):
        if syntax in ENCODERS:
            image.file_meta.TransferSyntaxUID, image.PixelData = syntax, encapsulate([ENCODERS[syntax](plane)])
            image["PixelData"].VR, image["PixelData"].is_undefined_length = "OB", True
        else:
            image.compress(syntax, encoding_plugin="pydicom")

    np.testing.assert_array_equal(pictures(read(save_all(images))), soft_tissue(BODY))
    Path("scan/2").write_bytes(Path("scan/2").read_bytes()[:-200])
    with pytest.raises(InputError, match=r"2.*truncated"):
        read("scan")


def test_files_without_a_preamble_are_read():
    Path("scan").mkdir()
    for number, image in enumerate(dicom_slices(BODY, "scan")):
        del image.file_meta
        image.save_as(f"scan/I{number}", implicit_vr=True)

    np.testing.assert_array_equal(pictures(read("scan")), soft_tissue(BODY))


def test_each_multi_frame_file_of_a_folder_is_a_scan():
    other = scans.body(2)[0]
    save(enhanced(BODY, "a", [3, 0, 5, 1, 4, 2]), "scans/a.dcm")
    save(dicom_image(other, "b"), "scans/b")

    samples = read("scans")

    assert samples.wholes == ["a.dcm"] * 6 + ["b"] * 6
    np.testing.assert_array_equal(pictures(samples), soft_tissue(np.concatenate([BODY, other])))


def test_slices_that_are_named_one_by_one_are_one_scan():
    assert read(*write_dicom("scan", BODY).iterdir()).ids == [f"scan#{at}" for at in range(6)]


def test_what_is_no_slice_is_passed_over_and_counted():
    write_dicom("scan", BODY)
    for name in ("rtstruct.dcm", "liver_1frame.dcm", "test-SR.dcm", "rtdose.dcm", "dicomdirtests/DICOMDIR"):
        shutil.copy(PYDICOM / name, "scan")
    write_dicom("scan", BODY[:2], file="scout{}", ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"])
    save(dicom_image(BODY[0], "dose screen"), "scan/screen")
    shutil.copy("scan/001.dcm", "scan/001 (2).dcm")
    reference = dicom_slices(BODY[:1], "scan/{:03}.dcm", ImageOrientationPatient=[1, 0, 0, 0, 0, -1])[0]
    reference.SOPInstanceUID = "1.2.3"
    save(reference, "scan/reference")
    Path("scan/LOCKFILE").touch()

    samples = read("scan")

    np.testing.assert_array_equal(pictures(samples), soft_tissue(BODY))
    assert {note.removeprefix("Passed over, ").partition(" (")[0] for note in samples.notes} == {
        "contour files: 2",
        "reports: 1",
        "treatment plans: 1",
        "DICOMDIR: 1",
        "localizers: 2",
        "images without a position: 1",
        "second copies of slices: 1",
        "of another size or plane than their series: 1",
        "neither NIfTI nor DICOM: 1",
    }


def test_several_series_are_offered_as_choices():
    write_dicom("scan", BODY, SeriesNumber=2, SeriesDescription="Venous phase")
    write_dicom("scan", MR[:4], file="mr{}", SeriesNumber=12, SeriesDescription="T1 rectum", Modality="MR")

    for series in (None, "arterial"):
        with pytest.raises(InputError, match=r"2 CT Venous phase \(6 files\), 12 MR T1 rectum \(4 files\).*\.series"):
            read("scan", series=series)
    assert [len(read("scan", series=each)) for each in (2, "12", "ct", "VENOUS", "t2|t1")] == [6, 4, 6, 6, 4]


def test_a_series_in_time_needs_a_choice():
    later = dicom_slices(BODY + 50, "scan", AcquisitionNumber=2)
    for image in later:
        image.SOPInstanceUID = f"1.2.{image.InstanceNumber}"
    save_all(later + dicom_slices(BODY, "scan", AcquisitionNumber=1))

    with pytest.raises(InputError, match=r"4-D, with 2 volumes.*dataset.volume=0 to 1"):
        read("scan")
    np.testing.assert_array_equal(pictures(read("scan", volume=1)), soft_tissue(BODY + 50))
    Path("scan/0").unlink()
    with pytest.raises(InputError, match="from 1 to 2 images at a position"):
        read("scan", volume=1)


@pytest.mark.parametrize("file", ["{}.dcm", "IM{}"])
def test_a_slice_that_is_cut_off_anywhere_is_named(file):
    path = write_dicom("scan", BODY[:3, :8, :8], file=file) / file.format(1)
    whole = path.read_bytes()

    for length in (*range(0, len(whole), 29), len(whole) - 1):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=rf"{path.name}.* (truncated|empty)"):
            read("scan")
    assert len(read("scan", exclude=path.name)) == 2


@pytest.mark.parametrize("kind", ["RLE", "bigendian", "expb", "implicit", "jp2klossless", "jpeg_ls_lossless", "padded"])
def test_pydicoms_encodings_of_one_slice_agree(kind):
    plain, other = read(PYDICOM / "MR_small.dcm"), read(PYDICOM / f"MR_small_{kind}.dcm")

    assert other.pictures[0].digest == plain.pictures[0].digest
    assert other.settled == {"modality": "mr"}


def test_pydicoms_ct_matches_its_own_rescaling():
    image = pydicom.dcmread(PYDICOM / "CT_small.dcm")
    units = pydicom.pixels.apply_modality_lut(image.pixel_array, image)

    np.testing.assert_array_equal(pictures(read(PYDICOM / "CT_small.dcm"))[0], soft_tissue(units))


@pytest.mark.parametrize(
    "name", ["693_J2KI", "J2K_pixelrep_mismatch", "SC_rgb_jpeg_dcmtk", "SC_jpeg_no_color_transform", "examples_jpeg2k"]
)
def test_jpegs_match_pillows_decoding(name):
    theirs = pydicom.pixels.pixel_array(PYDICOM / f"{name}.dcm", decoding_plugin="pillow")

    np.testing.assert_allclose(dicom.stored(dicom.opened(PYDICOM / f"{name}.dcm"))[0], theirs, atol=1)


def test_other_sample_files():
    Path("mprage.dcm").write_bytes(gzip.decompress((NIBABEL / "nicom/tests/data/philips_mprage.dcm.gz").read_bytes()))
    sagittal = read("mprage.dcm")
    disc = read(PYDICOM / "dicomdirtests/98892001")

    assert (len(sagittal), sagittal.pictures[0].load().size) == (256, (176, 256))
    assert (set(disc.wholes), len(disc), disc.notes) == ({"CT5N"}, 5, ("Passed over, localizers: 2 (in CT2N).",))
    assert len(read(NIBABEL / "tests/data/anatomical.nii")) == 25
    assert len(read(NIBABEL / "tests/data/example_nifti2.nii.gz", volume=1)) == 12
    for path, cause in {
        PYDICOM / "MR_truncated.dcm": "truncated",
        PYDICOM / "rtplan.dcm": "holds no scans",
        NIBABEL / "tests/data/example4d.nii.gz": "4-D, with 2 volumes",
        NIBABEL / "tests/data/row_major.dconn.nii": "a surface",
    }.items():
        with pytest.raises(InputError, match=cause):
            read(path)


@pytest.fixture
def x_rays():
    """Of 12 bits. Every other one is a negative, and has no extension."""
    planes = [((scans.body(seed)[0][3] + 1000) * 2.3).astype(np.uint16) for seed in range(4)]
    for at, plane in enumerate(planes):
        tags = {"Modality": "DX", "SOPClassUID": uid.DigitalXRayImageStorageForPresentation, "BitsStored": 12}
        if at % 2:
            plane, tags["PhotometricInterpretation"] = 4095 - plane, "MONOCHROME1"
        image = dicom_image(plane, at, PatientID=f"id{min(at, 2) + 1}", **tags)
        save(image, f"rays/{'ab'[at // 2]}/{at}{'' if at % 2 else '.dcm'}")
    return np.round(np.stack(planes) * (255 / 4095))


def test_single_images_are_read_from_a_folder_a_zip_and_a_table(x_rays):
    shutil.copy(PYDICOM / "test-SR.dcm", "rays/a")
    Path("rays/index.csv").write_text("path,label\n0,a\na/1,a\nb/2.dcm,b\nb/3,b\n")
    with zipfile.ZipFile("rays.zip", "w") as archive:
        for path in Path("rays").rglob("*"):
            archive.write(path)

    for dataset in (Folder(path="rays"), Folder(path="rays.zip"), Table(path="rays/index.csv")):
        samples = loading.load(dataset)
        np.testing.assert_allclose(pictures(samples), x_rays, atol=1)
        assert samples.groups == ["a/0.dcm", "a/1", "b/2.dcm", "b/2.dcm"]
    assert loading.load(Folder(path="rays", header_patients=False)).groups is None


def test_single_images_of_ct_and_of_colours():
    save(dicom_slices(BODY, "ct")[3], "images/a/ct.dcm")
    Path("images/b").mkdir()
    for name in ("examples_palette.dcm", "examples_rgb_color.dcm"):
        shutil.copy(PYDICOM / name, "images/b")

    ct, palette, rgb = (np.asarray(each.load()) for each in loading.load(Folder(path="images")).pictures)

    image = pydicom.dcmread(PYDICOM / "examples_palette.dcm")
    np.testing.assert_array_equal(ct[..., 0], soft_tissue(BODY[3]))
    np.testing.assert_array_equal(palette, pydicom.pixels.apply_color_lut(image.pixel_array, image) // 256)
    np.testing.assert_array_equal(rgb, pydicom.pixels.pixel_array(PYDICOM / "examples_rgb_color.dcm"))
