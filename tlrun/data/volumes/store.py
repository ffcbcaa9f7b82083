"""Hands out slices in any order, while memory holds only the last few volumes.

Slices in order cost one decoding a scan. A scan that is asked for again after it left memory, as in shuffled
training, goes to a nameless temporary file, which the system removes with the process.
"""

import functools
import math
import os
import shutil
import tempfile
import threading
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from typing import IO

import numpy as np

from tlrun.files import cache_folder

HELD = 4
_SPARE_BYTES = 1 << 30


class Store:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._held: OrderedDict[str, np.ndarray] = OrderedDict()
        self._met: set[str] = set()
        self._on_disk: dict[str, tuple[int, tuple[int, ...]]] = {}

    def plane(self, key: str, index: int, draw: Callable[[], np.ndarray]) -> np.ndarray:
        """One plane of the 8-bit stack that `draw` gives and `key` names."""
        with self._lock:
            if key in self._held:
                self._held.move_to_end(key)
            elif key in self._on_disk:
                start, shape = self._on_disk[key]
                self._file.seek(start + index * math.prod(shape))
                return np.frombuffer(self._file.read(math.prod(shape)), np.uint8).reshape(shape)
            else:
                self._hold(key, draw())
            return self._held[key][index].copy()

    def _hold(self, key: str, stack: np.ndarray) -> None:
        self._held[key] = stack
        if len(self._held) > HELD:
            self._held.popitem(last=False)
        if key in self._met:
            with suppress(OSError):  # without room on the disk, it is decoded each time
                self._write(key, stack)
        self._met.add(key)

    def _write(self, key: str, stack: np.ndarray) -> None:
        if shutil.disk_usage(self._folder).free > stack.nbytes + _SPARE_BYTES:
            start = self._file.seek(0, os.SEEK_END)
            self._file.write(stack.data)
            self._file.flush()
            self._on_disk[key] = start, stack.shape[1:]

    @functools.cached_property
    def _folder(self) -> str:
        """The cache comes first, because the system's temporary folder often lies in memory."""
        return str(cache_folder()) if os.access(cache_folder(), os.W_OK) else tempfile.gettempdir()

    @functools.cached_property
    def _file(self) -> IO[bytes]:
        return tempfile.TemporaryFile(dir=self._folder)
