"""Keeps what was found out about files, so that the next command need not decode them."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from tlrun.files import cache_folder, replacing
from tlrun.hashing import digest


def remembered[Found](
    key: str | None, kind: type[Found], find: Callable[[], Found], lasts: Callable[[Found], bool] = lambda found: True
) -> Found:
    """Without a key, the cache is left alone."""
    if key is None:
        return find()
    path = cache_folder() / "inspected" / f"{key}.json"
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(path.read_bytes(), type=kind)
    found = find()
    if lasts(found):
        with suppress(OSError), replacing(path) as partial:  # the cache may be read-only
            partial.write_bytes(msgspec.json.encode(found))
    return found


def stamp(files: Iterable[Path]) -> str:
    """A digest that changes when any of the files does, and costs no reading."""
    states = [(path.stat(), bytes(path.absolute())) for path in files]
    return digest([(path, each.st_size, each.st_ino, each.st_mtime_ns, each.st_ctime_ns) for each, path in states])
