"""Frozen outputs on disk, in immutable shards that are found by content and mapped into memory."""

import errno
import fcntl
import itertools
import os
import shutil
from collections.abc import Iterable, Iterator, Set
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING

lazy import safetensors
lazy import torch
lazy from safetensors.torch import save_file

from tlrun.errors import InputError
from tlrun.files import cache_folder, replacing
from tlrun.hashing import digest

if TYPE_CHECKING:  # a dataclass would resolve a lazy import at once
    from torch import Tensor

_DEFAULT_GIGABYTES = 20
# The cache's folder may be one that holds other things too, and those are never touched.
_OWN_FOLDERS = ("features", "inspected")
_FULL_AFTER_EVICTION = 0.9  # so that a full cache is not searched again for every job


@dataclass(frozen=True)
class Shard:
    ids: list[str]
    """The digest of the picture in each row."""
    values: Tensor
    seconds: float
    """What it cost to compute."""

    def checksum(self) -> str:
        raw = self.values.reshape(-1).view(torch.uint8).numpy()
        return digest(self.ids, str(self.values.dtype), tuple(self.values.shape), raw)


class Cache:
    def __init__(self) -> None:
        self.folder = cache_folder()
        gigabytes = os.environ.get("TLRUN_CACHE_GB") or _DEFAULT_GIGABYTES
        try:
            self.budget = int(float(gigabytes) * 1e9)
        except ValueError as error:
            raise InputError(f"TLRUN_CACHE_GB={gigabytes} is not a number of gigabytes.") from error
        self._in_use: set[Path] = set()
        self._claims = self.folder / "features" / "claims"
        self._ledger = self.folder / "features" / "ledger"
        """The cache's size when it was last measured, then that of each shard since."""

    def read(self, key: str, wanted: Set[str], seen: set[Path]) -> Iterator[Shard]:
        """The shards, beyond those seen, that hold any wanted picture. A damaged one is dropped."""
        for path in sorted(set((self.folder / "features" / key).glob("*.safetensors")) - seen):
            seen.add(path)
            try:
                shard = self._map(path)
                if wanted.isdisjoint(shard.ids):
                    continue
                intact = shard.checksum() == path.stem
            except OSError, ValueError, KeyError, TypeError, safetensors.SafetensorError:
                intact = False
            with suppress(OSError):  # the cache may be read-only
                os.utime(path) if intact else path.unlink()
            if intact:
                self._in_use.add(path)
                yield shard
            else:
                seen.discard(path)  # another process may write it anew

    @contextmanager
    def claim(self, key: str, pictures: Iterable[str], most: int) -> Iterator[list[str]]:
        """Yields some of the pictures that no other process is computing, and keeps others off them meanwhile.

        Each picture locks one byte of an empty file, and the system lets go of a dead process's locks.
        """
        with ExitStack() as held:
            with suppress(OSError):  # without a file to lock, work may be repeated, but is still right
                claims = held.enter_context(self._claims.open("ab"))
                pictures = (name for name in pictures if _lock_byte(claims, int(digest(key, name)[:15], 16)))
            yield list(itertools.islice(pictures, most))

    def write(self, key: str, shard: Shard) -> Shard:
        """The shard as mapped from disk, or as it came where the disk will not take it."""
        path = self.folder / "features" / key / f"{shard.checksum()}.safetensors"
        try:
            with replacing(path, durable=False) as partial:  # its name is its checksum
                facts = {"ids": " ".join(shard.ids), "seconds": str(shard.seconds)}
                save_file({"values": shard.values}, partial, facts)
            self._in_use.add(path)
            with self._ledger.open("a") as ledger:
                print(path.stat().st_size, file=ledger)
            return self._map(path)
        except OSError, safetensors.SafetensorError:
            return shard

    def make_room(self, size: int) -> bool:
        """Drops the shards that were used longest ago, if that lets `size` more bytes fit."""
        try:
            self._ledger.parent.mkdir(parents=True, exist_ok=True)
            if not os.access(self._ledger.parent, os.W_OK):
                return False
            fits = self._recorded_size() + size <= self.budget or self._evict(size)
            return fits and size < shutil.disk_usage(self.folder).free / 2
        except OSError:
            return False

    def release(self) -> None:
        """Lets the shards that were read so far give way to new ones."""
        self._in_use.clear()

    def size(self) -> int:
        return sum(status.st_size for name in _OWN_FOLDERS for status in self._files(name).values())

    def clear(self) -> None:
        for name in _OWN_FOLDERS:
            shutil.rmtree(self.folder / name, ignore_errors=True)

    def _recorded_size(self) -> float:
        try:
            return sum(map(int, self._ledger.read_bytes().split()))
        except FileNotFoundError, ValueError:
            return float("inf")

    def _evict(self, size: int) -> bool:
        files = self._files("features")
        held = sum(status.st_size for status in [*files.values(), *self._files("inspected").values()])
        spare = sorted(files.keys() - self._in_use - {self._claims, self._ledger}, key=lambda at: files[at].st_mtime)
        fits = held + size - sum(files[path].st_size for path in spare) <= self.budget
        if fits and held + size > self.budget:
            for path in spare:
                if held + size > _FULL_AFTER_EVICTION * self.budget:
                    path.unlink(missing_ok=True)
                    held -= files[path].st_size
        self._ledger.write_text(f"{held}\n")
        return fits

    def _files(self, name: str) -> dict[Path, os.stat_result]:
        files = {}
        for folder, _, names in (self.folder / name).walk():
            for path in map(folder.joinpath, names):
                with suppress(FileNotFoundError):  # another process may be evicting too
                    files[path] = path.stat()
        return files

    @staticmethod
    def _map(path: Path) -> Shard:
        with safetensors.safe_open(path, "pt") as file:
            facts = file.metadata()
            return Shard(facts["ids"].split(), file.get_tensor("values"), float(facts["seconds"]))


def _lock_byte(file: IO[bytes], offset: int) -> bool:
    """False only if another process holds it: some file systems have no locks."""
    try:
        fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, offset)
    except OSError as error:
        return error.errno not in (errno.EACCES, errno.EAGAIN)
    return True
