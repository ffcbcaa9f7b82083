"""Finds each scan's mask, and tells masks from scans."""

import fnmatch
import re
from pathlib import Path

import numpy as np

from tlrun.config.datasets import NONE, Volumes
from tlrun.data import columns, masks
from tlrun.data.listed import FileKind, Listed
from tlrun.data.locating import Locator
from tlrun.data.volumes import nifti
from tlrun.data.volumes.survey import Facts
from tlrun.errors import InputError, listing

_MASKS = FileKind("masks", "NIfTI", nifti.is_named)
_HIGHEST_PLAIN_LABEL = 20
_MOST_SHIFT = 0.1  # of the diagonal; converters differ on a tilted gantry and on uneven spacing


def fits_pattern(path: Path, settings: Volumes) -> bool:
    pattern = (settings.mask or "").lower().replace("../", "")
    return nifti.is_named(pattern) and fnmatch.fnmatchcase(path.absolute().as_posix().lower(), f"*/{pattern}")


def is_one(name: str, facts: Facts) -> bool:
    """By its few whole values, of which a file that is called a mask may have more."""
    if facts.labels is None or facts.modality:
        return False
    return len(facts.labels) <= 2 or facts.labels[-1] <= _HIGHEST_PLAIN_LABEL or masks.is_called_so(name)


def paths(listed: Listed, settings: Volumes) -> list[Path] | None:
    """`dataset.mask` is a column, or a file's name in which * stands for the scan's."""
    if settings.mask in (None, NONE):
        return None
    if nifti.is_named(settings.mask):
        found = [_beside(Path(file.path), settings.mask) for file in listed.files]
    elif listed.columns is None or listed.root is None:
        raise InputError(
            f"dataset.mask={settings.mask} names a column, but there is no table. "
            "Name one, or give the masks' file name, as in dataset.mask='*_mask.nii.gz', or set dataset.mask=none."
        )
    else:
        locator = Locator(listed.root, None, _MASKS)
        cells = columns.column(listed.columns, settings.mask, "dataset.mask")
        fitting = [locator.candidates(cell) if cell else [] for cell in cells]
        found = [locator.root / each[0] if len(each) == 1 else None for each in fitting]
    if bare := [name for name, path in zip(listed.ids, found, strict=True) if path is None]:
        raise InputError(
            f"dataset.mask={settings.mask} gives no single file for {listing(bare, most=5)}. "
            f"Add their masks, leave them out with dataset.exclude, or set dataset.mask={NONE}."
        )
    return [path for path in found if path]


def misfit(mask: Facts, scan: Facts) -> str | None:
    if mask.labels is None:
        return "its mask holds measurements or probabilities. Save one with 0 outside and a whole number inside"
    if mask.shape != scan.shape:
        shapes = (" x ".join(map(str, each.shape[::-1])) for each in (mask, scan))
        return "its mask has {} voxels, and the scan {}. Resample the mask to the scan".format(*shapes)
    shift = np.linalg.norm(np.subtract(mask.centre, scan.centre))
    if shift > _MOST_SHIFT * np.linalg.norm(np.multiply(scan.shape, scan.spacing)):
        return f"its mask lies {shift:.0f} mm away. It is another scan's, or was saved without the scan's affine"
    return None


def _beside(scan: Path, pattern: str) -> Path | None:
    """For CT_image.nii.gz, * is CT_image, and then CT. A DICOM folder's mask may also lie within it."""
    stem = re.sub(r"\.(nii(\.gz)?|dcm)$", "", scan.name, flags=re.IGNORECASE)
    stems = [stem[: cut.start()] for cut in re.finditer(r"[_\-. ]|$", stem)][::-1]
    places = (folder / pattern.replace("*", each) for folder in (scan, scan.parent) for each in stems)
    return next((path for path in places if path.is_file()), None)
