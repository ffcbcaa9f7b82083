"""Content digests, for cache keys and the identity of a run."""

import hashlib
from collections.abc import Buffer
from pathlib import Path

lazy import msgspec
lazy import xxhash


def digest(*parts: object) -> str:
    """A digest of buffers and of anything that JSON can hold."""
    state = xxhash.xxh3_128()
    for part in parts:
        data = memoryview(part if isinstance(part, Buffer) else msgspec.json.encode(part, order="sorted"))
        state.update(data.nbytes.to_bytes(8))
        state.update(data)
    return state.hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()
