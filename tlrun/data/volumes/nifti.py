"""A NIfTI file as a volume."""

import math
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
lazy import nibabel

from tlrun.data import dicom
from tlrun.data.volumes import contrast
from tlrun.data.volumes.volume import Volume, check_size, chosen, upright

SUFFIXES = (".nii.gz", ".nii")


def is_named(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


@dataclass(frozen=True)
class NiftiScan:
    path: Path
    volume: int | None = None

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.path,)

    def read(self) -> Volume:
        try:
            image: Any = nibabel.load(self.path, mmap=False)
            values = self._values(image)
        except (nibabel.filebasedimages.ImageFileError, nibabel.spatialimages.HeaderDataError) as error:
            raise ValueError("it is not a NIfTI file, or is truncated in its header") from error
        except (EOFError, OSError, zlib.error) as error:
            if getattr(error, "errno", None) or isinstance(error, FileNotFoundError):
                raise
            raise ValueError("it is truncated or damaged. Copy it again") from error
        if not (finite := np.isfinite(values)).all():
            if not finite.any():
                raise ValueError("its values are all NaN or infinite")
            values = np.where(finite, values, values[finite].min())
            if contrast.looks_like_ct(values):
                values[~finite] = dicom.AIR
        return upright(values, image.affine)

    def _values(self, image: Any) -> np.ndarray:
        if not isinstance(image, nibabel.Nifti1Pair) or image.get_data_dtype().kind not in "iuf":
            raise ValueError("it holds colours, complex numbers or a surface, and not one value for each voxel")
        shape, further = (*image.shape, 1, 1)[:3], image.shape[3:]
        check_size(shape)
        place = np.unravel_index(chosen(self.volume, math.prod(further)), further, order="F") if further else ()
        stored = image.dataobj[..., *map(int, place)] if math.prod(further) > 1 else image.dataobj
        return np.asarray(stored).astype(np.float32, copy=False).reshape(shape, order="F")
