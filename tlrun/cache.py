"""Frozen outputs on disk, in immutable shards that are found by content and mapped into memory."""

import os
import shutil
from collections.abc import Iterator, Set
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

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

    def read(self, key: str, wanted: Set[str]) -> Iterator[Shard]:
        """The shards that hold any wanted picture. A damaged one is dropped, to be computed again."""
        for path in sorted((self.folder / "features" / key).glob("*.safetensors")):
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

    def write(self, key: str, shard: Shard) -> Shard:
        """The shard as mapped from disk, or as it came where the disk will not take it."""
        path = self.folder / "features" / key / f"{shard.checksum()}.safetensors"
        try:
            with replacing(path) as partial:
                facts = {"ids": " ".join(shard.ids), "seconds": str(shard.seconds)}
                save_file({"values": shard.values}, partial, facts)
            self._in_use.add(path)
            return self._map(path)
        except OSError, safetensors.SafetensorError:
            return shard

    def make_room(self, size: int) -> bool:
        """Drops the shards that were used longest ago, if that lets `size` more bytes fit."""
        files = self._files("features")
        spare = sorted(files.keys() - self._in_use, key=lambda path: files[path].st_mtime)
        excess = self.size() + size - self.budget
        if excess > sum(files[path].st_size for path in spare):
            return False
        try:
            for path in spare:
                if excess > 0:
                    path.unlink(missing_ok=True)
                    excess -= files[path].st_size
            self.folder.mkdir(parents=True, exist_ok=True)
            return os.access(self.folder, os.W_OK) and size < shutil.disk_usage(self.folder).free / 2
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
