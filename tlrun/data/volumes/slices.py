"""A slice of a scan as a picture."""

import functools
from dataclasses import dataclass

import numpy as np
from PIL import Image

from tlrun.data import dicom
from tlrun.data.pixels import Range, as_image, to_bytes
from tlrun.data.threads import cause
from tlrun.data.volumes.store import Store
from tlrun.data.volumes.survey import Facts
from tlrun.data.volumes.volume import Scan, Volume
from tlrun.errors import InputError
from tlrun.hashing import digest

_VERSION = 1  # raise it when the same voxels come to give other pixels


@dataclass(frozen=True, eq=False)
class Surveyed:
    scan: Scan
    facts: Facts

    def read(self) -> Volume:
        try:
            volume = self.scan.read()
            if volume.digest != self.facts.content:
                raise ValueError("it has changed")
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read {self.scan.files[0]} again: {cause(error)}. Start anew.") from error
        return volume


@dataclass(frozen=True, eq=False)
class Stack:
    """A scan, as it is shown."""

    source: Surveyed
    ranges: tuple[Range, ...]
    is_ct: bool
    mask: Surveyed | None
    store: Store

    @functools.cached_property
    def key(self) -> str:
        return digest(_VERSION, self.source.facts.content, self.ranges, self.is_ct)

    def draw(self) -> np.ndarray:
        volume = self.source.read()
        levels = np.empty((*volume.values.shape, len(self.ranges)), np.uint8)
        for values, plane in zip(volume.values, levels, strict=True):
            for channel, scaling in enumerate(self.ranges):
                plane[..., channel] = to_bytes(np.maximum(values, dicom.AIR) if self.is_ct else values, scaling)
        return ~levels if volume.negative else levels


@dataclass(frozen=True, eq=False, slots=True)
class Slice:
    stack: Stack
    index: int

    @property
    def digest(self) -> str:
        return f"{self.stack.key}-{self.index}"

    def load(self) -> Image.Image:
        return as_image(self.stack.store.plane(self.stack.key, self.index, self.stack.draw)).convert("RGB")


@dataclass(frozen=True, eq=False, slots=True)
class MaskedSlice(Slice):
    """The picture is the whole slice. The mask is there for whoever wants it."""

    @property
    def mask_digest(self) -> str:
        return f"{self._source.facts.content}-{self.index}"

    def mask(self) -> np.ndarray:
        """True inside, in the picture's shape and orientation."""
        source = self._source
        return self.stack.store.plane(source.facts.content, self.index, lambda: source.read().values > 0).astype(bool)

    @property
    def _source(self) -> Surveyed:
        assert self.stack.mask is not None
        return self.stack.mask


def slices(stack: Stack) -> list[Slice]:
    kind = MaskedSlice if stack.mask else Slice
    return [kind(stack, index) for index in range(stack.source.facts.shape[0])]
