"""Where tlrun writes, and how a file arrives whole or not at all."""

import errno
import fcntl
import os
import shutil
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

lazy import platformdirs

from tlrun.errors import InputError

PARTIAL_SUFFIX = ".partial"
NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
_ANY_HOST = ".tlrun-"
_THIS_HOST = f"{_ANY_HOST}{zlib.crc32(os.fsencode(os.uname().nodename)):08x}-"
_LONGEST_WRITE_SECONDS = 3600


def cache_folder() -> Path:
    return Path(os.environ.get("TLRUN_CACHE") or platformdirs.user_cache_dir("tlrun")).expanduser()


@contextmanager
def writing_to(place: object) -> Iterator[None]:
    """Turns the system's refusal, such as a full disk, into a message for the user."""
    try:
        yield
    except OSError as error:
        remedy = " Make room, and run the same command again." if error.errno in NO_ROOM else ""
        raise InputError(f"Cannot write to {place}: {error.strerror or error}.{remedy}") from error


@contextmanager
def replacing(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yields a path to write to, which takes the place of `path` once the block has succeeded.

    A durable file is whole after a power cut too.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    # A folder, because some libraries write a temporary file of their own beside the one that they are given.
    scratch = path.with_name(f"{_THIS_HOST}{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    with _writing_in(path.parent):
        try:
            scratch.mkdir()
            partial = scratch / path.name
            yield partial
            if durable:
                with _descriptor(partial) as written:
                    os.fsync(written)
            partial.replace(path)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def _writing_in(folder: Path) -> Iterator[None]:
    """Writers share a lock on the folder. One that finds itself alone removes what killed ones left."""
    with _descriptor(folder) as lock:
        with suppress(OSError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            for stray in folder.glob(f"{_ANY_HOST}*{PARTIAL_SUFFIX}"):
                # A lock on a folder does not reach other hosts, so their leftovers are known by age.
                if stray.name.startswith(_THIS_HOST) or time.time() - stray.stat().st_mtime > _LONGEST_WRITE_SECONDS:
                    shutil.rmtree(stray)
        with suppress(OSError):  # some file systems have no locks
            fcntl.flock(lock, fcntl.LOCK_SH)
        yield


@contextmanager
def _descriptor(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
