"""Decoded pixels, at the depth that they were saved with, and their way to 8-bit RGB."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from tlrun.data import limits

type Range = tuple[float, float]

BACKGROUND = "white"


class UnchosenError(ValueError):
    """An image holds more than one picture, and the settings do not say which."""


@dataclass(frozen=True)
class Choice:
    page: int | None = None
    channels: tuple[int, ...] | None = None

    def page_among(self, pages: int) -> int:
        if pages > 1 and self.page is None:
            raise UnchosenError("it has several pages. Pick one with dataset.page=N, counting from 0")
        if (self.page or 0) >= pages:
            raise UnchosenError(f"dataset.page={self.page} is past its last page, {pages - 1}")
        return self.page or 0

    def channels_of(self, values: np.ndarray) -> np.ndarray:
        count = values.shape[2]
        if self.channels is None and count > 3:
            raise UnchosenError(f"it has {count} channels. Pick up to three, as in dataset.channels=[0,1,2]")
        if self.channels and max(self.channels) >= count:
            raise UnchosenError(f"dataset.channels goes past its last channel, {count - 1}")
        return values[..., self.channels] if self.channels else values


@dataclass(frozen=True, eq=False)
class Pixels:
    values: Image.Image | np.ndarray
    """An 8-bit grey or RGB image, or else deeper values shaped height x width x channels."""
    format: str
    opacity: Image.Image | None = None
    scale: str | None = None
    """Stands for the depth, where the values' type does not tell what they mean."""
    negative: bool = False
    """High values are shown dark."""

    @classmethod
    def from_array(cls, values: np.ndarray, format: str, choice: Choice, alpha: np.ndarray | None = None) -> Pixels:
        check_size(values.shape[1], values.shape[0])
        values = choice.channels_of(np.atleast_3d(values))
        opacity = None
        if alpha is not None:
            full = np.iinfo(alpha.dtype).max if alpha.dtype.kind in "iu" else 1
            opacity = Image.fromarray(to_bytes(alpha, (0, full)))
        if values.dtype == bool:
            values = values * np.uint8(255)
        return cls(as_image(values) if values.dtype == np.uint8 else values, format, opacity)

    @property
    def depth(self) -> str:
        if isinstance(self.values, Image.Image):
            return "8-bit"
        return self.scale or ("float" if self.values.dtype.kind == "f" else f"{8 * self.values.itemsize}-bit")

    def eight_bit(self, scaling: Range | None) -> Image.Image:
        """Grey or RGB, laid on the background. Deep values need the range that becomes black to white."""
        if isinstance(self.values, Image.Image):
            image = self.values
        else:
            assert scaling is not None
            image = as_image(to_bytes(self.values, scaling[::-1] if self.negative else scaling))
        if self.opacity is None:
            return image
        return Image.composite(image, Image.new(image.mode, image.size, BACKGROUND), self.opacity)


def check_size(width: int, height: int) -> None:
    limits.check("it", width * height, "pixels", limits.PIXELS, "Cut it into tiles, or scale it down.")


def to_bytes(values: np.ndarray, scaling: Range) -> np.ndarray:
    low, high = scaling
    levels = np.subtract(values, low, dtype=np.float32)
    levels *= 255 / (high - low)
    np.fmax(levels, 0, out=levels)  # also turns NaN to black
    return np.minimum(levels, 255, out=levels).round(out=levels).astype(np.uint8)


def as_image(levels: np.ndarray) -> Image.Image:
    """One channel is grey, and two are red and green."""
    if levels.shape[2] == 2:
        levels = np.pad(levels, [(0, 0), (0, 0), (0, 1)])
    return Image.fromarray(levels[..., 0] if levels.shape[2] == 1 else levels)
