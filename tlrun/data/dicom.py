"""One DICOM file: what it is, and its pixels as the values that were measured."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
lazy import pydicom

from tlrun.data import limits
from tlrun.data.pixels import check_size
lazy from tlrun.data import dicom_codecs

if TYPE_CHECKING:
    from pydicom import Dataset

SUFFIXES = (".dcm", ".dicom", ".ima")
AIR = -1024
"""In Hounsfield units. What lies below is padding."""
TRUNCATED = "it is truncated. Copy it again"

_PREAMBLE = 128
_BARE_START = re.compile(rb"[\x02\x08]\x00[\x00-\x18]\x00([A-Z]{2}|.\x00\x00\x00)", re.DOTALL)
_PIXEL_TAGS = (0x7FE00010, 0x7FE00008, 0x7FE00009)
_PLACEHOLDER = re.compile(
    r"(anon|anonymous|anonymi[sz]ed|unknown|none|null|na|no|removed|redacted|deidentified|patient|test|id|name|x|0)*"
)


def starts_like_one(content: bytes) -> bool:
    """Old files lack the preamble, and start with their first tag."""
    return content[_PREAMBLE : _PREAMBLE + 4] == b"DICM" or bool(_BARE_START.match(content))


def is_file(path: Path) -> bool:
    if path.suffix.lower() in SUFFIXES:
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return starts_like_one(file.read(_PREAMBLE + 4))


def opened(source: Path | bytes, pixels: bool = True) -> Dataset:
    """Without `pixels`, long values stay on the disk."""
    dicom_codecs.prepare()
    try:
        header = pydicom.dcmread(
            io.BytesIO(source) if isinstance(source, bytes) else source, defer_size=None if pixels else 4096, force=True
        )
    except Exception as error:  # its text may quote the header
        if isinstance(error, OSError) and error.errno:
            raise
        raise ValueError("it is truncated, or its header is damaged") from error
    if "TransferSyntaxUID" not in header.file_meta:
        implicit = header.original_encoding[0]
        header.file_meta.TransferSyntaxUID = pydicom.uid.UID("1.2.840.10008.1.2" + ("" if implicit else ".1"))
    return header


def has_pixels(header: Dataset) -> bool:
    """Raises an error for an image that ends before its pixels."""
    if any(tag in header for tag in _PIXEL_TAGS):
        return True
    kind = header.get("SOPClassUID") or header.file_meta.get("MediaStorageSOPClassUID")
    if not kind or not len(header) or "Image Storage" in kind.name:
        raise ValueError(TRUNCATED if kind or header.preamble else "it is empty, or not a DICOM file")
    return False


def frame_count(header: Dataset) -> int:
    return int(header.get("NumberOfFrames") or 1)


def of_frames(header: Dataset, group: str, keyword: str) -> list[Any]:
    """A value for each frame. A multi-frame file keeps it in a group, for each frame or for all."""

    def within(groups: Dataset, otherwise: Any) -> Any:
        items = groups.get(group)
        return items[0].get(keyword, otherwise) if items else otherwise

    shared = header.get(keyword)
    for groups in header.get("SharedFunctionalGroupsSequence") or ():
        shared = within(groups, shared)
    each = [within(groups, shared) for groups in header.get("PerFrameFunctionalGroupsSequence") or ()]
    return each if len(each) == frame_count(header) else [shared] * frame_count(header)


def directions(header: Dataset) -> list[float]:
    """Along a row, then down a column. An image that does not say is taken as axial."""
    given = of_frames(header, "PlaneOrientationSequence", "ImageOrientationPatient")[0]
    return [float(each) for each in given] if given and any(given) else [1, 0, 0, 0, 1, 0]


def stored(header: Dataset) -> np.ndarray:
    """Shaped frames x rows x columns, and then red, green and blue if it has colours."""
    if not has_pixels(header):
        raise ValueError("it holds no image, but contours, a report or the like")
    check_size(header.Columns, header.Rows)
    shape = (frame_count(header), header.Rows, header.Columns)
    limits.check("it", shape[0] * shape[1] * shape[2], "voxels", limits.VOXELS, "Crop it, or scale it down.")
    values = dicom_codecs.decoded(header)
    return values.reshape(*shape, 3) if header.SamplesPerPixel == 3 else values.reshape(shape)


def measured(header: Dataset) -> tuple[np.ndarray, np.ndarray | None]:
    """A grey image's frames, rescaled, and which of their pixels are padding. Higher is brighter, except in CT."""
    raw = stored(header)
    padding = _padding(header, raw)
    if is_negative(header) and not is_ct(header):  # Hounsfield units must stay what they are
        raw = -1 - raw if raw.dtype.kind != "u" else (2**header.BitsStored - 1) - raw
    if header.get("ModalityLUTSequence"):
        return pydicom.pixels.apply_modality_lut(raw, header).astype(np.float32), padding
    values = raw.astype(np.float32)
    slopes, intercepts = (
        of_frames(header, "PixelValueTransformationSequence", name) for name in ("RescaleSlope", "RescaleIntercept")
    )
    for frame, slope, intercept in zip(values, slopes, intercepts, strict=True):
        frame *= float(slope or 1)
        frame += float(intercept or 0)
    return values, padding


def darken(values: np.ndarray, padding: np.ndarray, in_ct: bool) -> None:
    """Makes the padding as dark as anything that was measured, or darker."""
    darkest = np.min(values, where=~padding, initial=np.inf)
    np.minimum(values, min(darkest, AIR) if in_ct else darkest, out=values, where=padding)


def is_ct(header: Dataset) -> bool:
    return bool(header.get("Modality") == "CT")


def is_negative(header: Dataset) -> bool:
    return bool(header.get("PhotometricInterpretation") == "MONOCHROME1")


def identities(header: Dataset) -> Iterator[tuple[str, ...]]:
    """Files that share any of these show one patient. They are compared in memory, and never kept."""
    number, name = (re.sub(r"[\W_]", "", str(header.get(key) or "").casefold()) for key in ("PatientID", "PatientName"))
    if not _PLACEHOLDER.fullmatch(number):
        yield "id", str(header.PatientID).strip().casefold()
    if not _PLACEHOLDER.fullmatch(name):
        if born := header.get("PatientBirthDate"):
            yield "name", name, str(born)
        elif _PLACEHOLDER.fullmatch(number):
            yield "name", name
    if study := header.get("StudyInstanceUID"):
        yield "study", str(study)


def _padding(header: Dataset, raw: np.ndarray) -> np.ndarray | None:
    ends = [each for key in ("PixelPaddingValue", "PixelPaddingRangeLimit") if (each := header.get(key)) is not None]
    if not ends:
        return None
    # Writers often give a signed value as unsigned, or the reverse.
    numbers = np.array([int.from_bytes(each, "little") if isinstance(each, bytes) else each for each in ends])
    numbers = numbers.astype(raw.dtype)
    return (raw >= numbers.min()) & (raw <= numbers.max())
