"""A scan's voxels, turned one way whatever file they came from."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

import numpy as np
lazy from nibabel import orientations

from tlrun.data import limits
from tlrun.data.pixels import UnchosenError
from tlrun.hashing import digest

type Modality = Literal["ct", "mr"]
type Triple = tuple[float, float, float]

# From NIfTI's axes (to the right, the front and the head) to ours (to the head, the back and the left).
_TO_OURS = np.array([[0, 0, 1, 0], [0, -1, 0, 0], [-1, 0, 0, 0], [0, 0, 0, 1]])


@dataclass(frozen=True, eq=False)
class Volume:
    values: np.ndarray
    """Slices from the feet up, each as seen from the feet: the front on top, the patient's right on the left."""
    spacing: Triple
    centre: Triple
    modality: Modality | None = None
    """As a header names it. Whatever is not CT is shown as MR is."""
    negative: bool = False
    """High values are shown dark."""

    @property
    def digest(self) -> str:
        return digest(self.values.shape, self.values, self.negative)


class Scan(Protocol):
    @property
    def files(self) -> tuple[Path, ...]: ...

    @property
    def volume(self) -> int | None:
        """Which one, of a 4-D scan."""

    def read(self) -> Volume: ...


def upright(values: np.ndarray, affine: np.ndarray) -> Volume:
    """Axes are swapped and mirrored, and nothing is resampled. `affine` is as in NIfTI."""
    affine = _TO_OURS @ affine
    if not np.isfinite(affine).all() or np.isnan(turns := orientations.io_orientation(affine)).any():
        raise ValueError("its header gives it no orientation in space")
    sizes = np.linalg.norm(affine[:3, :3], axis=0)[np.argsort(turns[:, 0])]
    centre = affine[:3] @ [*(np.array(values.shape) - 1) / 2, 1]
    values = orientations.apply_orientation(values, turns)
    if 1 in values.shape[1:]:  # a single picture in another plane, with the head on top
        order = (1, 0, 2) if values.shape[1] == 1 else (2, 0, 1)
        values, sizes = values[::-1].transpose(order), sizes[list(order)]
    return Volume(np.ascontiguousarray(values), tuple(sizes.tolist()), tuple(centre.tolist()))


def check_size(shape: tuple[int, ...]) -> None:
    limits.check("it", math.prod(shape), "voxels", limits.VOXELS, "Crop it, or scale it down.")


def chosen(volume: int | None, count: int) -> int:
    """Which of a scan's volumes to read. A scan of one needs no choice."""
    if count == 1:
        return 0
    if volume is None or volume >= count:
        raise UnchosenError(
            f"it is 4-D, with {count} volumes (such as times or echoes). Pick one with dataset.volume=0 to {count - 1}"
        )
    return volume
