"""Has pydicom decode every kind of JPEG with imagecodecs, so that a plain install reads compressed DICOM."""

import functools
import logging
import threading
import warnings

import numpy as np
import pydicom
from pydicom import uid
from pydicom.pixels import get_decoder, pixel_array
from pydicom.pixels.decoders.base import DecodeRunner
lazy import imagecodecs

_PLUGIN = "imagecodecs"
_JPEG = (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1)
_JPEG_2000 = (uid.JPEG2000Lossless, uid.JPEG2000, uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K)
_SYNTAXES = (*_JPEG, *uid.JPEGLSTransferSyntaxes, *_JPEG_2000)
_PREPARING = threading.Lock()


def prepare() -> None:
    with _PREPARING:
        _prepare_once()
        # pydicom's complaints quote the header's values, names among them.
        warnings.filterwarnings("ignore", module=r"pydicom\.")


def decoded(header: pydicom.Dataset) -> np.ndarray:
    syntax = header.file_meta.TransferSyntaxUID
    try:
        return pixel_array(header, decoding_plugin=_PLUGIN if syntax in _SYNTAXES else "")
    except NotImplementedError as error:
        raise ValueError(f"its compression is not read: {syntax.name}. Export it uncompressed") from error
    except Exception as error:  # decoders raise errors of many kinds
        raise ValueError("it is truncated, or its pixels are damaged. Copy it again") from error


def is_available(syntax: str) -> bool:
    """pydicom asks this of a plugin."""
    return syntax in _SYNTAXES


def decode_frame(content: bytes, runner: DecodeRunner) -> bytes:
    if runner.transfer_syntax in _JPEG_2000:
        values = imagecodecs.jpeg2k_decode(content)
        if runner.photometric_interpretation in ("YBR_ICT", "YBR_RCT"):
            runner.set_option("photometric_interpretation", "RGB")
    elif runner.transfer_syntax in _JPEG:
        # The header, and not the JPEG, says what the colours are, so pydicom converts them.
        space = None if runner.samples_per_pixel == 1 else "RGB"
        values = imagecodecs.jpeg8_decode(content, colorspace=space, outcolorspace=space)
    else:
        values = imagecodecs.jpegls_decode(content)
    runner.set_option("planar_configuration", 0)
    runner.set_option("bits_allocated", 8 * values.itemsize)
    return bytes(values.tobytes())


@functools.cache
def _prepare_once() -> None:
    pydicom.config.settings.reading_validation_mode = pydicom.config.IGNORE
    logging.getLogger("pydicom").disabled = True
    for syntax in _SYNTAXES:
        get_decoder(syntax).add_plugin(_PLUGIN, (__name__, decode_frame.__name__))
