"""From the numbers that a DICOM file stores to the values that were measured."""

from typing import TYPE_CHECKING

import msgspec
import numpy as np
lazy import pydicom

from tlrun.data import dicom

if TYPE_CHECKING:
    from pydicom import Dataset


class Meaning(msgspec.Struct, frozen=True, array_like=True):
    """What a grey image's header says of its numbers."""

    bits: int
    is_ct: bool
    negative: bool
    padding: list[int]
    """The ends of a range, or one value, or none."""
    rescaling: list[tuple[float, float]] | None
    """Each frame's slope and intercept. None where the header has a table instead."""

    @classmethod
    def of(cls, header: Dataset) -> Meaning:
        ends = (header.get(key) for key in ("PixelPaddingValue", "PixelPaddingRangeLimit"))
        slopes, intercepts = (
            dicom.of_frames(header, "PixelValueTransformationSequence", key)
            for key in ("RescaleSlope", "RescaleIntercept")
        )
        rescaling = [(float(slope or 1), float(start or 0)) for slope, start in zip(slopes, intercepts, strict=True)]
        return cls(
            bits=header.get("BitsStored") or header.BitsAllocated,
            is_ct=header.get("Modality") == "CT",
            negative=header.get("PhotometricInterpretation") == "MONOCHROME1",
            padding=[
                int.from_bytes(end, "little") if isinstance(end, bytes) else end for end in ends if end is not None
            ],
            rescaling=None if header.get("ModalityLUTSequence") else rescaling,
        )

    @property
    def shown_negative(self) -> bool:
        """Hounsfield units must stay what they are, so CT is inverted as it is drawn, and all else as it is read."""
        return self.negative and self.is_ct

    def measured(self, stored: np.ndarray, frame: int, header: Dataset | None) -> np.ndarray:
        if self.negative and not self.is_ct:
            stored = (2**self.bits - 1) - stored if stored.dtype.kind == "u" else -1 - stored
        if self.rescaling is None:
            assert header is not None
            return pydicom.pixels.apply_modality_lut(stored, header).astype(np.float32)
        slope, intercept = self.rescaling[frame]
        values = np.multiply(stored, slope, dtype=np.float32)
        return np.add(values, intercept, out=values)

    def padded(self, stored: np.ndarray) -> np.ndarray:
        ends = np.array(self.padding).astype(stored.dtype)  # writers often give a signed value as unsigned
        return (stored >= ends.min()) & (stored <= ends.max())

    def darken(self, values: np.ndarray, padded: np.ndarray) -> None:
        """Makes the padding as dark as anything that was measured, or darker."""
        darkest = np.min(values, where=~padded, initial=dicom.AIR if self.is_ct else np.inf)
        np.minimum(values, darkest, out=values, where=padded)
