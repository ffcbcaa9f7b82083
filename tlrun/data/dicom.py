"""One DICOM file: what it is, whose it is, and the numbers that it stores."""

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
IMPLICIT, EXPLICIT = "1.2.840.10008.1.2", "1.2.840.10008.1.2.1"
"""The transfer syntaxes of plain files."""
TRUNCATED = "it is truncated. Copy it again"
SIGNATURE_BYTES = 132
NO_PICTURES = {"RTSTRUCT": "contour files", "SEG": "contour files", "SR": "reports", "DOC": "reports"}
NO_PICTURES |= dict.fromkeys(("RTDOSE", "RTPLAN"), "treatment plans")
"""By modality. Some of these have pixels all the same."""

_BARE_START = re.compile(rb"[\x02\x08]\x00[\x00-\x18]\x00([A-Z]{2}|.\x00\x00\x00)", re.DOTALL)
_PIXEL_TAGS = (0x7FE00010, 0x7FE00008, 0x7FE00009)
_PLACEHOLDER = re.compile(
    r"(anon|anonymous|anonymi[sz]ed|unknown|none|null|na|no|removed|redacted|deidentified|patient|test|id|name|x|0)*"
)


def starts_like_one(content: bytes) -> bool:
    """Old files lack the preamble, and start with their first tag."""
    return content[:SIGNATURE_BYTES][128:] == b"DICM" or bool(_BARE_START.match(content))


def is_file(path: Path) -> bool:
    if path.suffix.lower() in SUFFIXES:
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return starts_like_one(file.read(SIGNATURE_BYTES))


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
        header.file_meta.TransferSyntaxUID = pydicom.uid.UID(IMPLICIT if header.original_encoding[0] else EXPLICIT)
    return header


def has_pixels(header: Dataset) -> bool:
    """Raises an error for an image that ends before its pixels."""
    if "Rows" in header and any(tag in header for tag in _PIXEL_TAGS):
        return True
    kind = header.file_meta.get("MediaStorageSOPClassUID") or header.get("SOPClassUID")
    if not kind or not len(header) or "Image Storage" in kind.name:
        raise ValueError(TRUNCATED if kind or header.preamble else "it is empty, or not a DICOM file")
    return False


def is_picture(header: Dataset) -> bool:
    return header.get("Modality") not in NO_PICTURES and has_pixels(header)


def frame_count(header: Dataset) -> int:
    return int(header.NumberOfFrames or 1) if "NumberOfFrames" in header else 1


def of_frames(header: Dataset, group: str, keyword: str) -> list[Any]:
    """A value for each frame. A multi-frame file keeps it in a group, for each frame or for all."""

    def within(groups: Dataset, otherwise: Any) -> Any:
        items = groups.get(group)
        return items[0].get(keyword, otherwise) if items else otherwise

    shared, count = header.get(keyword), frame_count(header)
    if "PerFrameFunctionalGroupsSequence" not in header and "SharedFunctionalGroupsSequence" not in header:
        return [shared] * count
    for groups in header.get("SharedFunctionalGroupsSequence") or ():
        shared = within(groups, shared)
    each = [within(groups, shared) for groups in header.get("PerFrameFunctionalGroupsSequence") or ()]
    return each if len(each) == count else [shared] * count


def stored(header: Dataset) -> np.ndarray:
    """Shaped frames x rows x columns, and then red, green and blue if it has colours."""
    check_size(header.Columns, header.Rows)
    shape = (frame_count(header), header.Rows, header.Columns)
    limits.check("it", shape[0] * shape[1] * shape[2], "voxels", limits.VOXELS, "Crop it, or scale it down.")
    values = dicom_codecs.decoded(header)
    return values.reshape(*shape, 3) if header.SamplesPerPixel == 3 else values.reshape(shape)


def is_grey(header: Dataset) -> bool:
    return str(header.get("PhotometricInterpretation")).startswith("MONOCHROME")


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
