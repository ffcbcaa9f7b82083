"""Where tlrun writes, and how a file arrives whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

lazy import platformdirs

from tlrun.errors import InputError

PARTIAL_SUFFIX = ".partial"


def cache_folder() -> Path:
    return Path(os.environ.get("TLRUN_CACHE") or platformdirs.user_cache_dir("tlrun")).expanduser()


@contextmanager
def writing_to(place: object) -> Iterator[None]:
    """Turns the system's refusal, such as a full disk, into a message for the user."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write to {place}: {error.strerror or error}.") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write to, which takes the place of `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
