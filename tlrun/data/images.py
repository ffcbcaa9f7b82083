"""Image files and pixel arrays as pictures."""

import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from tlrun.hashing import digest, file_digest

SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp"})


@dataclass(frozen=True)
class ImageFile:
    path: Path

    @functools.cached_property
    def digest(self) -> str:
        return file_digest(self.path)

    def load(self) -> Image.Image:
        with Image.open(self.path) as image:
            if image.mode.startswith(("I", "F")):
                raise ValueError("it has more than 8 bits a channel")
            return ImageOps.exif_transpose(image).convert("RGB")


@dataclass(frozen=True, eq=False)
class ImageArray:
    pixels: np.ndarray

    @functools.cached_property
    def digest(self) -> str:
        return digest(self.pixels.shape, np.ascontiguousarray(self.pixels))

    def load(self) -> Image.Image:
        return Image.fromarray(self.pixels).convert("RGB")
