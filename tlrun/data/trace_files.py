"""Opens a recording of any format: text, NumPy or Axon."""

import functools
from pathlib import Path, PurePath

import numpy as np
lazy import pyabf

from tlrun.data import trace_text
from tlrun.data.traces import Trace, TraceError, chosen_channel, mapping
from tlrun.hashing import file_digest

_TEXT = (".txt", ".csv", ".tsv", ".asc")
_VARIABLE_LENGTH_MODE = 1


def is_recording(name: str) -> bool:
    return PurePath(name).suffix.lower() in (*_TEXT, ".npy", ".abf")


def read(path: Path, channel: str | None, decimal: str | None) -> Trace:
    try:
        match path.suffix.lower():
            case ".npy":
                return _numpy(path, channel)
            case ".abf":
                return _axon(path, channel)
        return _text(path, file_digest(path), channel, decimal)
    except OSError as error:
        raise TraceError(error.strerror or str(error)) from error


@functools.cache
def _text(path: Path, content: str, channel: str | None, decimal: str | None) -> Trace:
    """Parsed once for all the jobs of a sweep."""
    return trace_text.read(path, channel, decimal)


def _numpy(path: Path, channel: str | None) -> Trace:
    try:
        array = np.lib.format.open_memmap(path, "r")
    except (ValueError, EOFError) as error:
        raise TraceError(f"it is not a whole .npy file of numbers ({error})") from error
    if array.dtype.kind not in "uif" or array.squeeze().ndim not in (1, 2) or not array.size:
        raise TraceError(
            f"it holds {array.dtype}, shaped {array.shape}. Save real numbers, with one axis for time "
            "and at most one more for channels"
        )
    shape = tuple(np.atleast_2d(array.squeeze()).shape)
    mapped = mapping(path, array.dtype, array.offset, shape, array.flags.fnc)
    number = chosen_channel([""] * min(shape), channel)
    place = np.s_[:, number] if shape[0] > shape[1] else np.s_[number, :]
    return Trace(mapped=lambda: mapped()[place], sweeps=[max(shape)])


def _axon(path: Path, channel: str | None) -> Trace:
    """pyabf reads the header. It would load the values all at once, so they are mapped here."""
    try:
        with np.printoptions():  # importing pyabf changes them
            file = pyabf.ABF(path, loadData=False)
    except Exception as error:  # its parser raises errors of many kinds
        raise TraceError(f"it is not an ABF file that pyabf can read ({error})") from error
    shape = (file.dataPointCount // file.channelCount, file.channelCount)
    if not 0 < shape[0] * shape[1] * file.dataPointByteSize <= path.stat().st_size - file.dataByteStart:
        raise TraceError("it is empty or cut short")
    number = chosen_channel([name.strip("?\0 ") for name in file.adcNames], channel)
    mapped = mapping(path, file._dtype, file.dataByteStart, shape)
    return Trace(
        mapped=lambda: mapped()[:, number],
        sweeps=_axon_sweeps(path, file),
        rate=file.dataRate,
        unit=file.adcUnits[number].strip("?\0 ") or None,
        calibration=(file._dataGain[number], file._dataOffset[number]) if file._dtype is np.int16 else None,
    )


def _axon_sweeps(path: Path, file: pyabf.ABF) -> list[int]:
    if file.nOperationMode != _VARIABLE_LENGTH_MODE or file.sweepCount == 1:
        return [file.sweepPointCount] * file.sweepCount
    if file.abfVersion["major"] == 2:
        lengths = file._synchArraySection.lLength
    else:  # pyabf leaves ABF 1's pairs of start and length unread
        header = file._headerV1
        lengths = np.fromfile(path, "<i4", 2 * header.lSynchArraySize, offset=512 * header.lSynchArrayPtr)[1::2]
    if sum(lengths) != file.dataPointCount:
        raise TraceError("the lengths of its sweeps do not add up to its data")
    return [int(length) // file.channelCount for length in lengths]
