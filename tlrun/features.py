"""What is frozen runs once: from memory, from the cache, or else computed and then kept."""

import itertools
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from tlrun import terminal
from tlrun.cache import Cache, Shard
from tlrun.config.schema import Flip
from tlrun.data.samples import Picture
from tlrun.models.compute import Compute
from tlrun.models.network import Network
from tlrun.models.prefix import Prefix
from tlrun.stopwatch import Stopwatch

MEMORY_BUDGET = 1 << 30
_SHARD_BYTES = 64 << 20
_SHARD_ROWS = 512
_FEWEST_SHARED_ROWS = 16
_POLL_SECONDS = 0.05
_SILENT_POLLS = 600


@dataclass(frozen=True)
class Rows:
    """A prefix's output for a list of pictures."""

    take: Callable[[np.ndarray], Tensor]
    held: bool
    """False if there was no room to keep it, so that every call runs the prefix."""

    def __call__(self, positions: np.ndarray) -> Tensor:
        return self.take(positions)


@dataclass
class _Shelf:
    """One prefix's output for each picture met so far."""

    key: str
    rows: dict[str, Tensor] = field(default_factory=dict)
    costs: dict[str, float] = field(default_factory=dict)
    row_bytes: int = 0
    bytes_in_memory: int = 0

    def add(self, shard: Shard) -> None:
        self.rows.update(zip(shard.ids, shard.values, strict=True))
        self.costs.update(dict.fromkeys(shard.ids, shard.seconds / len(shard.ids)))
        self.row_bytes = shard.values[0].nbytes


class FeatureStore:
    def __init__(self, compute: Compute, cache: Cache | None, sharing_cache: int = 1, sharing_memory: int = 1) -> None:
        """The last two count the workers that this process is one of."""
        self.compute, self.cache = compute, cache
        self._workers, self._memory_budget = sharing_cache, MEMORY_BUDGET / sharing_memory
        self.stopwatch = Stopwatch()
        self._prefixes: WeakKeyDictionary[Network, dict[str, Prefix]] = WeakKeyDictionary()
        self._shelves: WeakKeyDictionary[Prefix, dict[Flip | None, _Shelf]] = WeakKeyDictionary()
        self._costs: dict[str, dict[str, float]] = {}
        self._live_seconds = 0.0

    def rows(self, network: Network, layer: str, pictures: Sequence[Picture], flip: Flip | None = None) -> Rows:
        with self.stopwatch.timing("features"):
            prefix = self._prefix(network, layer)
            shelves = self._shelves.setdefault(prefix, {})
            shelf = shelves[flip] = shelves.get(flip) or _Shelf(prefix.key(flip))
            if not self._fill(shelf, prefix, pictures, flip, None if network.tuned else self.cache):
                return Rows(lambda places: self.live(network, layer, [pictures[at] for at in places], flip), held=False)
        ids = [picture.digest for picture in pictures]
        self._costs.setdefault(shelf.key, {}).update({name: shelf.costs[name] for name in ids})
        held = [shelf.rows[name] for name in ids]
        return Rows(lambda places: torch.stack([held[at] for at in places]), held=True)

    def live(self, network: Network, layer: str, pictures: Sequence[Picture], flip: Flip | None = None) -> Tensor:
        """Computed now, and not kept."""
        start = time.perf_counter()
        with self.stopwatch.timing("features"):
            values = self._prefix(network, layer).run(pictures, flip, lambda steps: None)
        self._live_seconds += time.perf_counter() - start
        return values

    def take_costs(self) -> dict[str, float]:
        """What each prefix that was used since the last call costs from an empty cache, in seconds."""
        costs = {key: sum(each.values()) for key, each in self._costs.items()}
        if self._live_seconds:
            costs[f"live at {time.time_ns()}"] = self._live_seconds
        self._costs, self._live_seconds = {}, 0.0
        return costs

    def start_job(self) -> None:
        """Lets go of what earlier jobs kept, where that would crowd this one out."""
        if self.cache:
            self.cache.release()
        if self._bytes_in_memory() > self._memory_budget / 2:
            self.forget()

    def forget(self) -> None:
        """Drops the rows that are held in memory. The prepared prefixes stay."""
        self._shelves.clear()
        self._costs.clear()

    def _fill(
        self, shelf: _Shelf, prefix: Prefix, pictures: Sequence[Picture], flip: Flip | None, cache: Cache | None
    ) -> bool:
        """Puts every picture on the shelf, unless neither the cache nor memory has room."""
        missing = {picture.digest: picture for picture in pictures if picture.digest not in shelf.rows}
        seen: set[Path] = set()

        def shelve(shard: Shard) -> int:
            shelf.add(shard)
            return sum(missing.pop(name, None) is not None for name in shard.ids)

        def read_new_shards() -> int:
            return sum(map(shelve, cache.read(shelf.key, missing.keys(), seen))) if cache and missing else 0

        read_new_shards()
        if not missing:
            return True
        row_bytes = shelf.row_bytes or prefix.run([next(iter(missing.values()))], flip, lambda steps: None).nbytes
        size = row_bytes * len(missing)
        if cache and not cache.make_room(size):
            cache = None
        if not cache and self._bytes_in_memory() + size > self._memory_budget:
            return False
        shelf.bytes_in_memory += 0 if cache else size
        most, polls = self._shard_rows(len(missing), row_bytes), 0
        with terminal.progress("features", len(missing)) as advance:
            while missing:
                unshared = nullcontext(list(itertools.islice(missing, most)))
                with cache.claim(shelf.key, missing, most) if cache else unshared as claimed:
                    advance(read_new_shards())  # after claiming, because their last holder may just have finished
                    if names := [name for name in claimed if name in missing]:
                        start = time.perf_counter()
                        values = prefix.run([missing[name] for name in names], flip, advance)
                        shard = Shard(names, values, time.perf_counter() - start)
                        shelve(cache.write(shelf.key, shard) if cache else shard)
                polls = 0 if claimed else polls + 1
                if polls == _SILENT_POLLS:
                    terminal.note("Waiting for another tlrun process, which computes the same features.")
                if polls:
                    time.sleep(_POLL_SECONDS)
        return True

    def _shard_rows(self, missing: int, row_bytes: int) -> int:
        """Workers take small parts, so that all of them get some."""
        most = min(_SHARD_ROWS, 4 + _SHARD_BYTES // row_bytes)
        if self._workers == 1:
            return most
        return min(most, max(_FEWEST_SHARED_ROWS, missing // (4 * self._workers)))

    def _prefix(self, network: Network, layer: str) -> Prefix:
        prefixes = self._prefixes.setdefault(network, {})
        if layer not in prefixes:
            prefixes[layer] = Prefix(network, layer, self.compute)
        return prefixes[layer]

    def _bytes_in_memory(self) -> int:
        return sum(shelf.bytes_in_memory for shelves in self._shelves.values() for shelf in shelves.values())
