"""The numbers of a DICOM header that stacking needs. Parsing is what DICOM costs, so it is done once."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from tlrun.data import dicom
from tlrun.data.dicom_values import Meaning
from tlrun.data.volumes.volume import Modality, Triple

if TYPE_CHECKING:
    from pydicom import Dataset

_MODALITIES: dict[str, Modality | None] = {"CT": "ct", "OT": None, "": None}
_PLAIN_SYNTAXES = (dicom.IMPLICIT, dicom.EXPLICIT)
_AXIAL = (1, 0, 0, 0, 1, 0)


class Layout(msgspec.Struct, frozen=True, array_like=True):
    """No text of the header belongs here, as this goes to the cache."""

    size: tuple[int, int]
    directions: list[float]
    """Along a row, then down a column."""
    spacing: list[float]
    positions: list[Triple]
    """Of each frame."""
    turns: list[tuple[int, int, int]]
    """Order the frames that lie at one position."""
    modality: Modality | None
    meaning: Meaning
    plain: tuple[int, str] | None
    """Where the pixels start, and their type, if they can be read with no decoder."""

    @classmethod
    def of(cls, header: Dataset) -> Layout:
        given = dicom.of_frames(header, "PlaneOrientationSequence", "ImageOrientationPatient")[0]
        directions = [float(each) for each in (given if given and any(given) else _AXIAL)]
        spacing = dicom.of_frames(header, "PixelMeasuresSequence", "PixelSpacing")[0] or (1, 1)
        times = dicom.of_frames(header, "FrameContentSequence", "TemporalPositionIndex")
        acquisition, instance = (int(header.get(key) or 0) for key in ("AcquisitionNumber", "InstanceNumber"))
        meaning = Meaning.of(header)
        return cls(
            size=(header.Rows, header.Columns),
            directions=directions,
            spacing=[float(each) or 1 for each in spacing],
            positions=_positions(header, directions),
            turns=[(int(time or 0), acquisition, instance) for time in times],
            modality=_MODALITIES.get(header.get("Modality") or "", "mr"),
            meaning=meaning,
            plain=_plain(header) if meaning.rescaling else None,
        )

    @property
    def normal(self) -> np.ndarray:
        return _normal(self.directions)

    def stored(self, path: Path) -> tuple[np.ndarray, Dataset | None]:
        """The file's frames, and its header if that had to be read again."""
        if self.plain is None:
            return dicom.stored(header := dicom.opened(path)), header
        shape = len(self.positions), *self.size
        values = np.fromfile(path, self.plain[1], math.prod(shape), offset=self.plain[0])
        if values.size < math.prod(shape):
            raise ValueError(dicom.TRUNCATED)
        if unused := 8 * values.itemsize - self.meaning.bits:  # they may hold an overlay, or lack the sign
            values = (values << unused) >> unused
        return values.reshape(shape), None


def _normal(directions: list[float]) -> np.ndarray:
    a, b, c, d, e, f = directions
    return np.array([b * f - c * e, c * d - a * f, a * e - b * d])  # np.cross takes ten times as long


def _positions(header: Dataset, directions: list[float]) -> list[Triple]:
    positions = dicom.of_frames(header, "PlanePositionSequence", "ImagePositionPatient")
    if not all(positions) or (len(positions) > 1 and "PerFrameFunctionalGroupsSequence" not in header):
        normal = _normal(directions)
        start = np.array(positions[0] or normal * float(header.get("SliceLocation") or 0), float)
        step = float(header.get("SpacingBetweenSlices") or header.get("SliceThickness") or 0) or 1
        positions = [start + normal * step * at for at in range(len(positions))]
    return [(float(x), float(y), float(z)) for x, y, z in positions]


def _plain(header: Dataset) -> tuple[int, str] | None:
    if header.file_meta.TransferSyntaxUID not in _PLAIN_SYNTAXES or "PixelData" not in header:
        return None
    pixels: Any = header.get_item("PixelData", keep_deferred=True)
    width = header.BitsAllocated / 8
    needed = header.Rows * header.Columns * dicom.frame_count(header) * width
    if width not in (1, 2, 4) or not needed <= pixels.length <= needed + 1:
        return None
    return pixels.value_tell, f"<{'i' if header.PixelRepresentation else 'u'}{width:g}"
