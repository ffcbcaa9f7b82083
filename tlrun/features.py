"""What is frozen runs once: from memory, from the cache, or else computed and then kept."""

import itertools
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from weakref import WeakKeyDictionary, WeakSet

import numpy as np
import torch
from torch import Tensor

from tlrun import terminal
from tlrun.cache import Cache, Shard
from tlrun.config.schema import Flip
from tlrun.data.samples import Picture
from tlrun.models.compute import Compute
from tlrun.models.network import POOLED, Network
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
    bytes_in_memory: int = 0

    def add(self, shard: Shard) -> None:
        self.rows.update(zip(shard.ids, shard.values, strict=True))
        self.costs.update(dict.fromkeys(shard.ids, shard.seconds / len(shard.ids)))


class FeatureStore:
    def __init__(self, compute: Compute, cache: Cache | None, sharing_cache: int = 1, sharing_memory: int = 1) -> None:
        """The last two count the workers that this process is one of."""
        self.compute, self.cache = compute, cache
        self._workers, self._memory_budget = sharing_cache, MEMORY_BUDGET / sharing_memory
        self.stopwatch = Stopwatch()
        self._prefixes: WeakKeyDictionary[Network, dict[tuple[str, bool], Prefix]] = WeakKeyDictionary()
        self._shelves: WeakKeyDictionary[Prefix, dict[Flip | None, _Shelf]] = WeakKeyDictionary()
        self._paired: WeakSet[Network] = WeakSet()
        self._costs: dict[str, dict[str, float]] = {}
        self._live_seconds = 0.0

    def expect(self, reads: Iterable[tuple[Network, str]]) -> None:
        """Where both a network's pooled depths and its deepest layer will be read, one pass then gives both."""
        wanted = set(reads)
        for network, layer in wanted:
            if layer == POOLED and (network, network.deepest) in wanted:
                self._paired.add(network)

    def rows(self, network: Network, layer: str, pictures: Sequence[Picture], flip: Flip | None = None) -> Rows:
        if comes_with_pooled := network in self._paired and layer == network.deepest:
            self.rows(network, POOLED, pictures, flip)
        with self.stopwatch.timing("features"):
            layers = [layer, network.deepest] if layer == POOLED and network in self._paired else [layer]
            shelves = [self._shelf(self._prefix(network, each), flip) for each in layers]
            shelf, cache = shelves[0], None if network.tuned else self.cache
            if not self._fill(shelves, self._prefix(network, layer), pictures, flip, cache):
                return Rows(lambda places: self.live(network, layer, [pictures[at] for at in places], flip), held=False)
        ids = [picture.digest for picture in pictures]
        if not comes_with_pooled:  # or else its pass would count twice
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
        self._paired.clear()
        if self.cache:
            self.cache.release()
        if self._bytes_in_memory() > self._memory_budget / 2:
            self.forget()

    def forget(self) -> None:
        """Drops the rows that are held in memory. The prepared prefixes stay."""
        self._shelves.clear()
        self._costs.clear()

    def _fill(
        self, shelves: list[_Shelf], prefix: Prefix, pictures: Sequence[Picture], flip: Flip | None, cache: Cache | None
    ) -> bool:
        """Puts every picture on the first shelf, if the cache or memory has room. The others get what comes free."""
        shelf = shelves[0]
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
        row_bytes = prefix.row_bytes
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
                        outputs = prefix.outputs([missing.pop(name) for name in names], flip, advance)
                        seconds = time.perf_counter() - start
                        # The claimed shelf's shard comes last, because other processes take it as the sign of both.
                        for each, values in reversed([*zip(shelves, outputs, strict=True)]):
                            shard = Shard(names, values, seconds)
                            each.add(cache.write(each.key, shard) if cache else shard)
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

    def _shelf(self, prefix: Prefix, flip: Flip | None) -> _Shelf:
        shelves = self._shelves.setdefault(prefix, {})
        if flip not in shelves:
            shelves[flip] = _Shelf(prefix.key(flip))
        return shelves[flip]

    def _prefix(self, network: Network, layer: str) -> Prefix:
        prefixes = self._prefixes.setdefault(network, {})
        key = (layer, layer == POOLED and network in self._paired)
        if key not in prefixes:
            prefixes[key] = Prefix(network, layer, self.compute, and_deepest=key[1])
        return prefixes[key]

    def _bytes_in_memory(self) -> int:
        return sum(shelf.bytes_in_memory for shelves in self._shelves.values() for shelf in shelves.values())
