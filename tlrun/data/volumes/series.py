"""Sorts a folder's DICOM files into series, and sets aside those that are no slices."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from tlrun.data import dicom, remembering
from tlrun.data.names import folded
from tlrun.data.threads import cause
from tlrun.data.volumes.layout import Layout
from tlrun.hashing import digest

if TYPE_CHECKING:
    from pydicom import Dataset

OTHER_FILES = "neither NIfTI nor DICOM"

_VERSION = 3  # raise it when the same files come to be sorted otherwise
_LOCALIZERS = "localizers"
_LOCALIZER = re.compile(r"locali[sz]er|scout|topogram|surview|^survey|pilot|plane.?loc", re.IGNORECASE)
_STACKED_FRAMES = ("CT", "MR", "PT", "NM", "OT")
_SAME_PLANE = 0.9  # the cosine between normals; the slices of a spine fan out a little


class Series(msgspec.Struct):
    files: list[int]
    layouts: bytes


class Contents(msgspec.Struct):
    """Files go by their places in the folder, because their names may be ids from their headers."""

    series: list[Series] = []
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
    return remembering.remembered(key, Contents, lambda: _sorted(files), lambda found: not found.faults)


def label(file: Path) -> Label:
    header = dicom.opened(file, pixels=False)
    number, modality, text = (header.get(key) for key in ("SeriesNumber", "Modality", "SeriesDescription"))
    return Label("" if number is None else str(int(number)), str(modality or ""), str(text or ""))


def _sorted(files: Sequence[Path]) -> Contents:
    found = Contents()
    members: dict[tuple[str, str], dict[int, Layout]] = defaultdict(dict)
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
                members[series][at] = Layout.of(header)
        except Exception as error:  # parsers raise errors of many kinds
            found.faults[at] = cause(error)
    for planes in members.values():
        main, *others = sorted(_stacks(planes), key=len, reverse=True)
        if len(others) > 1 and 2 * len(main) <= len(planes):  # a few pictures in each of three planes
            found.passed_over |= dict.fromkeys(planes, _LOCALIZERS)
        else:
            found.series.append(Series(main, msgspec.msgpack.encode([planes[at] for at in main])))
            found.passed_over |= dict.fromkeys([*each for each in others], "of another size or plane than their series")
    found.one_study_each = len({study for study, _ in members}) == len(found.series)
    if found.series:
        found.faults |= {at: dicom.TRUNCATED for at in found.passed_over if _is_stub(files[at])}
    return found


def _is_stub(path: Path) -> bool:
    """A numbered file without an extension, too short to tell what it was."""
    return bool(re.fullmatch(r"[^.]*\d[\d.]*", path.name)) and path.stat().st_size < dicom.SIGNATURE_BYTES


def _why_no_slice(header: Dataset) -> str | None:
    if "DirectoryRecordSequence" in header:
        return "DICOMDIR"
    if (modality := header.get("Modality")) in dicom.NO_PICTURES:
        return dicom.NO_PICTURES[modality]
    if not dicom.has_pixels(header):
        return "DICOM files without an image"
    if "LOCALIZER" in (header.get("ImageType") or ()) or _LOCALIZER.search(header.get("SeriesDescription") or ""):
        return _LOCALIZERS
    if not dicom.is_grey(header):
        return "colour images"
    placed = dicom.of_frames(header, "PlanePositionSequence", "ImagePositionPatient")[0]
    stacked = dicom.frame_count(header) > 1 and modality in _STACKED_FRAMES
    return None if placed or stacked or header.get("SliceLocation") is not None else "images without a position"


def _stacks(layouts: dict[int, Layout]) -> list[list[int]]:
    """One series may hold pictures of several sizes or planes."""
    stacks: dict[int, list[int]] = {}
    for at, layout in layouts.items():
        sized = (first for first in stacks if layouts[first].size == layout.size)
        fitting = (first for first in sized if abs(layouts[first].normal @ layout.normal) > _SAME_PLANE)
        stacks.setdefault(next(fitting, at), []).append(at)
    return list(stacks.values())
