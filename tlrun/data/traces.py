"""One channel of a recording. It stays on disk, and is read a piece at a time."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from tlrun.data.columns import matching
from tlrun.errors import listing
from tlrun.hashing import digest

_PIECE = 1 << 20


class TraceError(ValueError):
    """What is wrong with a file, as a clause to follow its name."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Trace:
    mapped: Callable[[], np.ndarray]
    """Maps the stored values anew, because the pages of a map that is kept count as memory."""
    sweeps: Sequence[int]
    """The number of points in each unbroken stretch."""
    rate: float | None = None
    unit: str | None = None
    calibration: tuple[float, float] | None = None
    """The gain and the offset that turn stored values into the unit."""
    place: Callable[[int], str] = "point {}".format
    """Where the user finds a point in the file."""

    def __len__(self) -> int:
        return int(self.edges[-1])

    @functools.cached_property
    def edges(self) -> np.ndarray:
        return np.cumsum([0, *self.sweeps])

    @functools.cached_property
    def digest(self) -> str:
        """Of the values, whatever the format."""
        return digest([digest(piece.astype(float, copy=False)) for piece in self._pieces()])

    def read(self, start: int, stop: int) -> np.ndarray:
        stored = self.mapped()[start:stop]
        values = np.array(stored, dtype=np.result_type(stored.dtype, np.float32))
        if self.calibration:
            values *= self.calibration[0]
            values += self.calibration[1]
        return values

    def _pieces(self) -> Iterator[np.ndarray]:
        return (self.read(start, start + _PIECE) for start in range(0, len(self), _PIECE))


def mapping(
    file: Path | IO[bytes], dtype: DTypeLike, offset: int, shape: tuple[int, ...], fortran: bool = False
) -> Callable[[], np.ndarray]:
    return lambda: np.memmap(file, dtype, "r", offset, shape, "F" if fortran else "C")


def chosen_channel(names: Sequence[str], typed: str | None) -> int:
    """`dataset.channel` is a name, or else a number from 0."""
    if typed is None and len(names) == 1:
        return 0
    if typed is not None and len(found := matching(typed, names)) == 1:
        return names.index(found[0])
    if typed is not None and typed.isdecimal() and int(typed) < len(names):
        return int(typed)
    choices = listing(f"{number} ({name})" if name else number for number, name in enumerate(names))
    fault = f"it has {len(names)} channels" if typed is None else f"it has no channel {typed}"
    raise TraceError(f"{fault}. Set dataset.channel to one of: {choices}")
