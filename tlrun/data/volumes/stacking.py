"""A series of DICOM files as a volume."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tlrun.data import dicom
from tlrun.data.threads import cause
from tlrun.data.volumes.volume import Modality, Volume, check_size, chosen, upright

if TYPE_CHECKING:
    from pydicom import Dataset

_SAME_PLACE = 0.001  # millimetres
_TO_NIFTI = np.diag([-1, -1, 1, 1])
_MODALITIES: dict[str, Modality | None] = {"CT": "ct", "OT": None, "": None}


@dataclass(frozen=True, eq=False)
class _Frame:
    values: np.ndarray
    padding: np.ndarray | None
    position: list[float]
    turn: tuple[int, ...]
    """Orders the frames that lie at one position."""


@dataclass(frozen=True)
class DicomScan:
    files: tuple[Path, ...]
    volume: int | None = None

    def read(self) -> Volume:
        frames: list[_Frame] = []
        for path in self.files:
            try:
                frames += _frames(header := dicom.opened(path))
            except ValueError as error:
                raise ValueError(cause(error).replace("it ", f"its file {path.name} ", 1)) from error
            check_size((max(len(frames), len(self.files)), *frames[0].values.shape))
        across, down = np.reshape(dicom.directions(header), (2, 3))
        normal = np.cross(across, down)
        frames = self._in_order(frames, normal)

        values = np.stack([frame.values for frame in frames])
        if any(frame.padding is not None for frame in frames):
            nowhere = np.zeros(values.shape[1:], bool)
            padding = np.stack([nowhere if frame.padding is None else frame.padding for frame in frames])
            dicom.darken(values, padding, dicom.is_ct(header))
        first, last = np.array(frames[0].position), np.array(frames[-1].position)
        step = (last - first) / (len(frames) - 1) if len(frames) > 1 else normal
        spacing = dicom.of_frames(header, "PixelMeasuresSequence", "PixelSpacing")[0] or (1, 1)
        affine = np.eye(4)
        affine[:3] = np.column_stack([step, down * (float(spacing[0]) or 1), across * (float(spacing[1]) or 1), first])
        return dataclasses.replace(
            upright(values, _TO_NIFTI @ affine),
            modality=_MODALITIES.get(header.get("Modality") or "", "mr"),
            negative=dicom.is_ct(header) and dicom.is_negative(header),
        )

    def _in_order(self, frames: list[_Frame], normal: np.ndarray) -> list[_Frame]:
        heights = np.array([frame.position for frame in frames]) @ normal
        order = np.argsort(heights)
        places = np.split(order, np.flatnonzero(np.diff(heights[order]) > _SAME_PLACE) + 1)
        piles = [sorted((frames[at] for at in place), key=lambda frame: frame.turn) for place in places]
        counts = sorted(map(len, piles))
        if counts[(len(counts) - 1) // 2] == 1:  # a few positions come twice where two runs of the table overlap
            return [frame for pile in piles for frame in pile]
        if counts[0] < counts[-1]:
            raise ValueError(f"it is 4-D, but has from {counts[0]} to {counts[-1]} images at a position. Some are lost")
        return [pile[chosen(self.volume, len(pile))] for pile in piles]


def _frames(header: Dataset) -> list[_Frame]:
    values, padding = dicom.measured(header)
    positions = dicom.of_frames(header, "PlanePositionSequence", "ImagePositionPatient")
    if not all(positions):
        normal = np.cross(*np.reshape(dicom.directions(header), (2, 3)))
        positions = [list(normal * (float(header.get("SliceLocation") or 0) + at)) for at in range(len(values))]
    times = dicom.of_frames(header, "FrameContentSequence", "TemporalPositionIndex")
    numbers = [int(header.get(key) or 0) for key in ("AcquisitionNumber", "InstanceNumber")]
    return [
        _Frame(
            values[at],
            None if padding is None else padding[at],
            [float(each) for each in positions[at]],
            (int(times[at] or 0), *numbers, at),
        )
        for at in range(len(values))
    ]
