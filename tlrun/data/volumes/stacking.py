"""A series of DICOM files as a volume."""

import dataclasses
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from tlrun.data.threads import cause
from tlrun.data.volumes.layout import Layout
from tlrun.data.volumes.volume import Triple, Volume, check_size, chosen, upright

_SAME_PLACE = 0.001  # millimetres
_TO_NIFTI = np.diag([-1, -1, 1, 1])


class _Frame(NamedTuple):
    turn: tuple[int, ...]
    number: int
    """Within its file."""
    file: int
    position: Triple


@dataclass(frozen=True)
class DicomScan:
    files: tuple[Path, ...]
    layouts: bytes
    """One for each file, packed, as a data set may have a million."""
    volume: int | None = None

    def read(self) -> Volume:
        layouts = msgspec.msgpack.decode(self.layouts, type=list[Layout])
        frames = self._in_order(layouts)
        usual = layouts[frames[len(frames) // 2].file]
        first, last = np.array(frames[0].position), np.array(frames[-1].position)
        step = (last - first) / (len(frames) - 1) if len(frames) > 1 else usual.normal
        across, down = np.reshape(usual.directions, (2, 3))
        affine = np.eye(4)
        affine[:3] = np.column_stack([step, down * usual.spacing[0], across * usual.spacing[1], first])
        volume = upright(self._values(frames, layouts), _TO_NIFTI @ affine)
        return dataclasses.replace(volume, modality=usual.modality, negative=usual.meaning.shown_negative)

    def _in_order(self, layouts: list[Layout]) -> list[_Frame]:
        frames = [
            _Frame(turn, number, file, position)
            for file, layout in enumerate(layouts)
            for number, (turn, position) in enumerate(zip(layout.turns, layout.positions, strict=True))
        ]
        heights = np.array([frame.position for frame in frames]) @ layouts[0].normal
        order = np.argsort(heights)
        places = np.split(order, np.flatnonzero(np.diff(heights[order]) > _SAME_PLACE) + 1)
        piles = [sorted(frames[at] for at in place) for place in places]
        counts = sorted(map(len, piles))
        if counts[(len(counts) - 1) // 2] == 1:  # a few positions come twice where two runs of the table overlap
            return [frame for pile in piles for frame in pile]
        if counts[0] < counts[-1]:
            raise ValueError(f"it is 4-D, but has from {counts[0]} to {counts[-1]} images at a position. Some are lost")
        return [pile[chosen(self.volume, len(pile))] for pile in piles]

    def _values(self, frames: list[_Frame], layouts: list[Layout]) -> np.ndarray:
        check_size(shape := (len(frames), *layouts[0].size))
        values, padded = np.empty(shape, np.float32), np.zeros(shape, bool)
        places = defaultdict(list)
        for at, frame in enumerate(frames):
            places[frame.file].append(at)
        for file, own in places.items():
            path, meaning = self.files[file], layouts[file].meaning
            try:
                stored, header = layouts[file].stored(path)
            except ValueError as error:
                raise ValueError(f"in {path.name}, {cause(error)}" if len(self.files) > 1 else cause(error)) from error
            for at in own:
                number = frames[at].number
                values[at] = meaning.measured(stored[number], number, header)
                if meaning.padding:
                    padded[at] = meaning.padded(stored[number])
        if any(layout.meaning.padding for layout in layouts):
            layouts[0].meaning.darken(values, padded)
        return values
