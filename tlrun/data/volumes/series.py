"""Sorts a folder's DICOM files into series, and sets aside those that are no slices."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec
import numpy as np

from tlrun.data import dicom, remembering
from tlrun.data.names import folded
from tlrun.data.threads import cause
from tlrun.hashing import digest

if TYPE_CHECKING:
    from pydicom import Dataset

OTHER_FILES = "neither NIfTI nor DICOM"

_VERSION = 1  # raise it when the same files come to be sorted otherwise
_LOCALIZERS = "localizers"
_LOCALIZER = re.compile(r"locali[sz]er|scout|topogram|surview|^survey$|plane.?loc", re.IGNORECASE)
_NO_SLICES = {"RTSTRUCT": "contour files", "SEG": "contour files", "SR": "reports", "DOC": "reports"}
_NO_SLICES |= dict.fromkeys(("RTDOSE", "RTPLAN"), "treatment plans")
_STACKED_FRAMES = ("CT", "MR", "PT", "NM", "OT")
_SAME_PLANE = 0.9  # the cosine between normals; the slices of a spine fan out a little


class Contents(msgspec.Struct):
    """Files go by their places in the folder, because their names may be ids from their headers."""

    series: list[list[int]] = []
    passed_over: dict[int, str] = {}
    faults: dict[int, str] = {}
    one_study_each: bool = True


class Label(NamedTuple):
    """What the user knows a series by. It is shown in messages, and never kept."""

    number: str
    modality: str
    description: str

    def __str__(self) -> str:
        return " ".join(filter(None, self))

    def fits(self, wanted: str) -> bool:
        """`wanted` has alternatives between bars."""
        return any(map(self._fits_one, map(folded, wanted.split("|"))))

    def _fits_one(self, word: str) -> bool:
        if word.isdecimal():
            return word == self.number
        return word == folded(self.modality) if word.upper() in _STACKED_FRAMES else word in folded(self.description)


def contents(files: Sequence[Path], cached: bool) -> Contents:
    key = digest("series", _VERSION, remembering.stamp(files)) if cached else None
    return remembering.remembered(key, Contents, lambda: _sorted(files))


def label(file: Path) -> Label:
    header = dicom.opened(file, pixels=False)
    number, modality, text = (header.get(key) for key in ("SeriesNumber", "Modality", "SeriesDescription"))
    return Label("" if number is None else str(int(number)), str(modality or ""), str(text or ""))


def _sorted(files: Sequence[Path]) -> Contents:
    found = Contents()
    members: dict[tuple[str, str], dict[int, tuple[tuple[int, int], np.ndarray]]] = defaultdict(dict)
    seen: set[tuple[str, str]] = set()
    for at, path in enumerate(files):
        try:
            if not dicom.is_file(path):
                found.passed_over[at] = OTHER_FILES
            elif reason := _why_no_slice(header := dicom.opened(path, pixels=False)):
                found.passed_over[at] = reason
            elif (image := (header.get("SOPInstanceUID") or str(at), str(header.get("ImagePositionPatient")))) in seen:
                found.passed_over[at] = "second copies of slices"
            else:
                seen.add(image)
                series = header.get("StudyInstanceUID"), header.get("SeriesInstanceUID") or header.get("SeriesNumber")
                members[series][at] = (header.Rows, header.Columns), _normal(header)
        except Exception as error:  # parsers raise errors of many kinds
            found.faults[at] = cause(error)
    for planes in members.values():
        stacks = _stacks(planes)
        for stack in stacks:
            if len(stack) == 1 and max(map(len, stacks)) > 2:  # the picture that shows where the others lie
                found.passed_over[stack[0]] = _LOCALIZERS
            else:
                found.series.append(stack)
    found.one_study_each = len({study for study, _ in members}) == len(found.series)
    if found.series:
        strays = (at for at, why in found.passed_over.items() if why == OTHER_FILES and not files[at].suffix)
        found.faults |= {at: dicom.TRUNCATED for at in strays if not any(files[at].read_bytes()[:128])}
    return found


def _why_no_slice(header: Dataset) -> str | None:
    if "DirectoryRecordSequence" in header:
        return "DICOMDIR"
    if (modality := header.get("Modality")) in _NO_SLICES:
        return _NO_SLICES[modality]
    if not dicom.has_pixels(header):
        return "DICOM files without an image"
    if "LOCALIZER" in (header.get("ImageType") or ()) or _LOCALIZER.search(header.get("SeriesDescription") or ""):
        return _LOCALIZERS
    if not str(header.get("PhotometricInterpretation")).startswith("MONOCHROME"):
        return "colour images"
    placed = dicom.of_frames(header, "PlanePositionSequence", "ImagePositionPatient")[0]
    stacked = dicom.frame_count(header) > 1 and modality in _STACKED_FRAMES
    return None if placed or stacked or header.get("SliceLocation") is not None else "images without a position"


def _normal(header: Dataset) -> np.ndarray:
    a, b, c, d, e, f = dicom.directions(header)
    return np.array([b * f - c * e, c * d - a * f, a * e - b * d])


def _stacks(planes: dict[int, tuple[tuple[int, int], np.ndarray]]) -> list[list[int]]:
    """One series may hold pictures of several sizes or planes."""
    stacks: dict[int, list[int]] = {}
    for at, (size, normal) in planes.items():
        fitting = (each for each in stacks if planes[each][0] == size and planes[each][1] @ normal > _SAME_PLANE)
        stacks.setdefault(next(fitting, at), []).append(at)
    return list(stacks.values())
