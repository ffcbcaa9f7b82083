"""Decodes every scan once, for all the checks, and remembers what was found."""

import dataclasses
import functools
from collections.abc import Sequence

import msgspec
import numpy as np

from tlrun.data import dicom, remembering, threads
from tlrun.data.pixels import Range
from tlrun.data.volumes import contrast, scan_copies
from tlrun.data.volumes.volume import Modality, Scan, Triple
from tlrun.hashing import digest

_VERSION = 4  # raise it when the same scans come to give other facts
_MOST_THREADS = 3  # each holds a volume
_MOST_LABELS = 128


class Facts(msgspec.Struct, frozen=True):
    """Of the voxels alone. No text of a header belongs here, as this goes to the cache."""

    shape: tuple[int, int, int]
    spacing: Triple
    centre: Triple
    modality: Modality | None
    """As its header says."""
    looks_like: Modality
    extent: Range
    """The values that become black and white, unless it is CT."""
    labels: list[int] | None
    """Its distinct values, if a mask could have them."""
    content: str
    marks: scan_copies.Marks


def facts(scans: Sequence[Scan], cached: bool) -> list[Facts | Exception]:
    def of(at: int) -> Facts:
        scan = scans[at]
        key = digest("scan", _VERSION, remembering.stamp(scan.files), scan.volume) if cached else None
        return remembering.remembered(key, Facts, functools.partial(_look, scan))

    return threads.for_each(of, len(scans), "reading", batch=1, most=_MOST_THREADS)


def _look(scan: Scan) -> Facts:
    volume = scan.read()
    values = volume.values
    low, high = float(values.min()), float(values.max())
    content = volume.digest
    if low < dicom.AIR:  # converters treat padding in many ways
        unpadded = dataclasses.replace(volume, values=np.maximum(values, dicom.AIR))
        marks = scan_copies.marks(unpadded.values, unpadded.digest)
    else:
        marks = scan_copies.marks(values, content if low < high else None)
    return Facts(
        values.shape,
        volume.spacing,
        volume.centre,
        volume.modality,
        "ct" if contrast.looks_like_ct(values) else "mr",
        contrast.extent(values, low),
        _labels(values, low, high),
        content,
        marks,
    )


def _labels(values: np.ndarray, low: float, high: float) -> list[int] | None:
    if low < 0 or high >= 2**16:
        return None
    found: set[float] = set()
    for plane in values:
        found.update(np.unique(plane[plane > 0]).tolist())
        if len(found) >= _MOST_LABELS or not all(each.is_integer() for each in found):
            return None
    return sorted(map(int, found | {low}))
