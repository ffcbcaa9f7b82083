"""Simulated CT scans, and writers of DICOM and NIfTI. They stand for no real patients.

A volume is shaped slices x rows x columns, from the feet up, with the front on top: the way that tlrun shows it.
"""

from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
import pydicom
from pydicom import uid

from tlrun.config.datasets import Volumes
from tlrun.data import volumes

SPACING = (3.0, 1.0, 1.0)
ORIGIN = (-20.0, -30.0, 100.0)


def body(seed, shape=(6, 32, 40), lesion=False):
    """Hounsfield units of a body with organs of its own, and the mask of its lesion, which may be empty."""
    rng = np.random.default_rng(seed)
    z, y, x = np.ix_(*(np.linspace(-1, 1, length, dtype=np.float32) for length in shape))

    def ball(centre, radii):
        return sum(((axis - at) / radius) ** 2 for axis, at, radius in zip((z, y, x), centre, radii, strict=True)) < 1

    inside = ball((0, *rng.uniform(-0.08, 0.08, 2)), (rng.uniform(2, 4), *rng.uniform(0.7, 0.9, 2)))
    values = np.full(shape, 20, np.float32)
    for _ in range(6):
        values[ball(rng.uniform(-0.6, 0.6, 3), (0.9, *rng.uniform(0.1, 0.3, 2)))] = rng.uniform(-120, 80)
    values[ball((0, 0.5, 0), (9, 0.12, 0.12))] = 700  # the spine
    mask = ball((0, *rng.uniform(-0.3, 0.1, 2)), (0.7, 0.3, 0.3)) & inside & lesion
    values[mask] = 220
    values += 10 * rng.standard_normal(shape, np.float32)
    return np.where(inside, values, -1000).round().astype(np.int16), mask


def write_nifti(path, values, spacing=SPACING, axes="LPS"):
    """`axes` says where the file's three axes point. Any choice holds the same body."""
    affine = np.diag([-spacing[2], -spacing[1], spacing[0], 1])
    affine[:3, 3] = np.multiply(ORIGIN, [-1, -1, 1])
    image = nibabel.Nifti1Image(values.T.astype(np.uint8) if values.dtype == bool else values.T, affine)
    turns = (nibabel.orientations.axcodes2ornt(each) for each in ("LPS", axes))
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    image.as_reoriented(nibabel.orientations.ornt_transform(*turns)).to_filename(path)
    return Path(path)


def dicom_image(pixels, name, **tags):
    """One image, or several frames. `name` seeds its ids, and a tag of None is left out."""
    image = pydicom.Dataset()
    image.set_pixel_data(pixels, "MONOCHROME2", 8 * pixels.itemsize, generate_instance_uid=False)
    usual = {"SOPClassUID": uid.CTImageStorage, "Modality": "CT"} | {
        key: uid.generate_uid(entropy_srcs=[key, str(name)])
        for key in ("SOPInstanceUID", "SeriesInstanceUID", "StudyInstanceUID")
    }
    image.update({key: value for key, value in (usual | tags).items() if value is not None})
    return image


def save(image, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    image.save_as(path, enforce_file_format=True)
    return Path(path)


def dicom_slices(values, name, spacing=SPACING, positions=None, **tags):
    """A series, whose instance numbers say nothing of the order."""
    positions = positions or [np.add(ORIGIN, [0, 0, at * spacing[0]]) for at in range(len(values))]
    numbers = np.random.default_rng(0).permutation(len(values)).tolist()
    usual = {"ImageOrientationPatient": [1, 0, 0, 0, 1, 0], "PixelSpacing": list(spacing[1:]), "SeriesNumber": 1}
    return [
        dicom_image(
            np.ascontiguousarray(plane),
            name,
            **usual
            | {
                "SOPInstanceUID": uid.generate_uid(entropy_srcs=[str(name), str(number)]),
                "InstanceNumber": number,
                "ImagePositionPatient": [round(float(each), 4) for each in position],
            }
            | tags,
        )
        for plane, position, number in zip(values, positions, numbers, strict=True)
    ]


def write_dicom(folder, values, file="{:03}.dcm", **how):
    """A file for each slice, whose name says nothing of the order. `how` goes to `dicom_slices`."""
    for image in dicom_slices(values, f"{folder}/{file}", **how):
        save(image, Path(folder) / file.format(int(image.InstanceNumber)))
    return Path(folder)


def write_scans(root, each=4, shape=(6, 32, 40), dicom=False, seed=0):
    """`healthy` and `ill` patients in a folder for each class, and index.csv with path, label, patient and mask.

    The ill have a bright lesion in their middle slices. The masks lie in `masks`, and a healthy one's is empty.
    """
    root, rows = Path(root), []
    for number, label in enumerate(["healthy", "ill"] * each):
        patient = f"p{number:03}"
        values, mask = body([seed, number], shape, lesion=label == "ill")
        if dicom:
            path = write_dicom(root / label / patient, values, PatientID=f"hospital-{number}")
        else:
            path = write_nifti(root / label / f"{patient}.nii.gz", values)
        write_nifti(root / "masks" / f"{patient}.nii.gz", mask)
        rows.append([path.relative_to(root).as_posix(), label, patient, f"masks/{patient}.nii.gz"])
    pd.DataFrame(rows, columns=["path", "label", "patient", "mask"]).to_csv(root / "index.csv", index=False)
    return root


def read(*paths, **settings):
    return volumes.read_unlabelled([Path(path) for path in paths], Volumes(path="", **settings))


def pictures(samples, channel=0):
    return np.stack([np.asarray(picture.load())[..., channel] for picture in samples.pictures])


def windowed(values, level, width):
    return np.clip(np.subtract(values, level - width / 2, dtype=np.float32) * (255 / width), 0, 255).round()


def soft_tissue(values):
    return windowed(values, 40, 400)
