"""Slices that show only what lies within their masks."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from PIL import Image
lazy from scipy import ndimage

from tlrun.config.selection import Masks, Selection
from tlrun.data.samples import Picture, Samples
from tlrun.data.volumes.slices import MaskedSlice
from tlrun.errors import InputError
from tlrun.hashing import digest

_is_filled: dict[str, bool] = {}  # by content, so that a sweep reads each mask once


@dataclass(frozen=True)
class Masked:
    picture: MaskedSlice
    settings: Masks

    @functools.cached_property
    def digest(self) -> str:
        return digest(self.picture.digest, self.picture.mask_digest, self.settings)

    def load(self) -> Image.Image:
        image, mask, margin = self.picture.load(), Image.fromarray(self.picture.mask()), self.settings.margin
        if self.settings.mode == "blank" or not (box := mask.getbbox()):
            return Image.composite(image, Image.new("RGB", image.size), _grown(mask, margin))
        # A square, so that resizing keeps the shape of what is inside.
        left, top, right, bottom = box
        side = max(right - left, bottom - top) + 2 * margin
        left, top = (left + right - side) // 2, (top + bottom - side) // 2
        return image.crop((left, top, left + side, top + side))


def filled(samples: Samples) -> np.ndarray:
    """Whether each slice's mask holds anything."""
    if not isinstance(samples.pictures[0], MaskedSlice):
        raise InputError(
            "selection=masks needs a mask for each scan. Name the table's column with dataset.mask=COLUMN, "
            "or the files beside the scans, as in dataset.mask='*_mask.nii.gz'."
        )
    pictures = cast(Sequence[MaskedSlice], samples.pictures)
    _is_filled.update({p.mask_digest: bool(p.mask().any()) for p in pictures if p.mask_digest not in _is_filled})
    return np.array([_is_filled[picture.mask_digest] for picture in pictures])


def shown(settings: Selection, pictures: Sequence[Picture]) -> Sequence[Picture]:
    """The pictures as the classifier sees them."""
    if not isinstance(settings, Masks):
        return pictures
    return [Masked(cast(MaskedSlice, picture), settings) for picture in pictures]


def _grown(mask: Image.Image, margin: int) -> Image.Image:
    return Image.fromarray(ndimage.maximum_filter(np.asarray(mask), 2 * margin + 1)) if margin else mask
