"""Image files and pixel arrays as pictures."""

import abc
import functools
import io
import threading
from dataclasses import dataclass, field

import numpy as np
from PIL import Image, ImageOps

from tlrun.data import decoding
from tlrun.data.pixels import Choice, Pixels, Range
from tlrun.data.storage import StoredFile
from tlrun.hashing import digest

_VERSION = 1  # raise it when the same content comes to give other pixels
_PILLOW_READING = threading.Lock()


@dataclass(frozen=True, eq=False, kw_only=True)
class Raster(abc.ABC):
    """A picture that is stored as pixels, of any depth."""

    choice: Choice = field(default_factory=Choice)
    scaling: Range | None = None
    """For deep pixels, the values that become black and white."""

    @abc.abstractmethod
    def decode(self) -> Pixels: ...

    @abc.abstractmethod
    def content_digest(self) -> str: ...

    @functools.cached_property
    def digest(self) -> str:
        return digest(_VERSION, self.content_digest(), self.choice, self.scaling)

    def load(self) -> Image.Image:
        image = self.decode().eight_bit(self.scaling)
        return image if image.mode == "RGB" else image.convert("RGB")


@dataclass(frozen=True, eq=False)
class ImageFile(Raster):
    file: StoredFile

    def decode(self) -> Pixels:
        return decoding.decode(self.file.read_unchanged(), self.choice)

    def content_digest(self) -> str:
        return self.file.digest


@dataclass(frozen=True, eq=False)
class ImageArray(Raster):
    pixels: np.ndarray
    """Shaped height x width, or height x width x channels."""

    def decode(self) -> Pixels:
        return Pixels.from_array(self.pixels, "array", self.choice)

    def content_digest(self) -> str:
        return digest(self.pixels.shape, self.pixels.dtype.str, np.ascontiguousarray(self.pixels))


@dataclass(frozen=True, eq=False)
class OpenImage(Raster):
    """One of Pillow's. It is decoded as its file would be, so that transparency and depth are treated alike."""

    image: Image.Image

    def decode(self) -> Pixels:
        return decoding.decode(self._as_file(), self.choice)

    def content_digest(self) -> str:
        return digest(self._as_file())

    def _as_file(self) -> bytes:
        with _PILLOW_READING, io.BytesIO() as file:  # the same image may be given twice, and is read when first used
            format = "PNG" if self.image.has_transparency_data else "TIFF"
            ImageOps.exif_transpose(self.image).save(file, format)
            return file.getvalue()
