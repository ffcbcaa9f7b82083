"""A single DICOM image, such as an X-ray, as pixels."""

import dataclasses

import numpy as np
lazy import pydicom

from tlrun.data import dicom
from tlrun.data.dicom_values import Meaning
from tlrun.data.pixels import Choice, Pixels
from tlrun.data.storage import StoredFile

FORMAT = "DICOM"
CT_DEPTH = "CT"
"""Hounsfield units, however many bits held them."""


def is_one(name: str, file: StoredFile) -> bool:
    """False for a report or a DICOMDIR. A damaged file counts, so that the user hears of it."""
    is_dicom = name.lower().endswith(dicom.SUFFIXES)
    try:
        is_dicom = is_dicom or dicom.starts_like_one(file.read(dicom.SIGNATURE_BYTES))
        return is_dicom and dicom.is_picture(dicom.opened(file.source(), pixels=False))
    except OSError, ValueError:
        return is_dicom


def pixels(content: bytes, choice: Choice) -> Pixels:
    header = dicom.opened(content)
    if not dicom.is_picture(header):
        raise ValueError("it holds no image, but contours, a report or the like")
    page = choice.page_among(dicom.frame_count(header))
    if not dicom.is_grey(header):
        colours = dicom.stored(header)[page]
        if colours.ndim == 2:
            colours = pydicom.pixels.apply_color_lut(colours, header)[..., :3]
            colours = (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)
        return Pixels.from_array(colours, FORMAT, choice)
    stored, meaning = dicom.stored(header)[page], Meaning.of(header)
    values, bits = meaning.measured(stored, page, header), meaning.bits
    if meaning.padding:
        meaning.darken(values, meaning.padded(stored))
    if meaning.is_ct:
        found = Pixels.from_array(np.maximum(values, dicom.AIR), FORMAT, choice)
        return dataclasses.replace(found, scale=CT_DEPTH, negative=meaning.shown_negative)
    if bits == 8 and np.array_equal(levels := values.clip(0, 255).astype(np.uint8), values):
        return Pixels.from_array(levels, FORMAT, choice)
    # Detectors differ in their bits, and each number of bits gets a range of its own.
    scale = f"{bits}-bit" if bits > 8 else None
    return dataclasses.replace(Pixels.from_array(values, FORMAT, choice), scale=scale)
