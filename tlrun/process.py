"""Settings that hold for a whole process, and so are for the command line alone."""

import ctypes
import gc
import logging
import os
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

OBJECTS_BETWEEN_COLLECTIONS = 200_000  # by default, collecting takes a fifth of the time of the imports

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_INTERRUPTIONS = (signal.SIGINT, signal.SIGTERM)
_WASTEFUL = ("torchmetrics", "scipy.signal", "torchvision.ops.roi_align")
_COMPILED_ATTENTION = ("torch.nn.attention.varlen", "torch.nn.attention.flex_attention")
_owns_process = False


class Interrupted(BaseException):
    """Ctrl-C or SIGTERM. Lightning would turn the built-in exceptions for them into exit status 1 and 0."""

    def __init__(self, number: int) -> None:
        self.status = 128 + number


def catch_interruptions() -> None:
    for number in _INTERRUPTIONS:
        signal.signal(number, _interrupt)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Puts off Ctrl-C and SIGTERM until the block has ended."""
    arrived: list[int] = []
    usual = {number: signal.signal(number, lambda number, frame: arrived.append(number)) for number in _INTERRUPTIONS}
    try:
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
        if arrived:
            signal.raise_signal(arrived[0])


def configure() -> None:
    global _owns_process
    _owns_process = True
    _silence_libraries()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        # glibc hands large blocks back at once, and the next layer then faults every page in again.
        mallopt(_M_MMAP_THRESHOLD, 1 << 28)
        mallopt(_M_TRIM_THRESHOLD, -1)


@contextmanager
def light_imports() -> Iterator[None]:
    """Spares the seconds that torchmetrics spends on Matplotlib and SciPy, and torchvision on torch's compiler."""
    if not _owns_process:
        yield
        return
    sys.set_lazy_imports_filter(lambda importer, *rest: (importer or "").startswith(_WASTEFUL))
    sys.set_lazy_imports("all")
    try:
        yield
    finally:
        sys.set_lazy_imports("normal")
        sys.set_lazy_imports_filter(None)


@contextmanager
def without_compiler(compiler: Any) -> Iterator[None]:
    """timm imports torch's compiler, for over a second, only to mark functions for it. A command compiles nothing."""
    if not _owns_process or "torch._dynamo" in sys.modules:
        yield
        return
    disable, compiler.disable = compiler.disable, lambda function: function
    sys.modules.update(dict.fromkeys(_COMPILED_ATTENTION))  # type: ignore[arg-type]  # timm then does without them
    try:
        yield
    finally:
        compiler.disable = disable
        for name in _COMPILED_ATTENTION:
            del sys.modules[name]


def _silence_libraries() -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
        logging.disable(logging.WARNING)


def _interrupt(number: int, frame: FrameType | None) -> None:
    raise Interrupted(number)
