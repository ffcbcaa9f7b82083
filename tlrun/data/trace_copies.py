"""Finds recordings that are copies of one another, in whatever format, unit or rounding."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from tlrun.data.copies import joined
from tlrun.data.fingerprints import Fingerprint, pattern
from tlrun.data.traces import Trace

_STRETCHES = 8
_POINTS = 64
_FEWEST_POINTS = 32
_LEAST_CORRELATION = 0.99
_ROWS_AT_ONCE = 1000


def numbers(traces: Sequence[Trace]) -> np.ndarray:
    """A number for each trace, which it shares with its copies."""
    _, identical = np.unique([trace.digest for trace in traces], return_inverse=True)
    by_length = defaultdict(list)
    for at, trace in enumerate(traces):
        by_length[len(trace)].append(at)
    pairs = (_alike({at: _sketch(traces[at]) for at in same}) for same in by_length.values() if len(same) > 1)
    return joined(identical, itertools.chain.from_iterable(pairs))


def fingerprint(trace: Trace) -> Fingerprint:
    sketch = _sketch(trace)
    return Fingerprint(trace.digest, b"" if sketch is None else pattern(sketch))


def _sketch(trace: Trace) -> np.ndarray | None:
    """The small steps from point to point. They are mostly noise, which two answers to one stimulus do not share."""
    if len(trace) < _FEWEST_POINTS:
        return None
    starts = np.unique(np.linspace(0, max(len(trace) - _POINTS, 0), _STRETCHES).astype(int))
    steps = np.concatenate([np.diff(trace.read(start, start + _POINTS)) for start in starts]).astype(float)
    steps[~np.isfinite(steps)] = 0
    steps -= np.median(steps)
    limit = np.quantile(np.abs(steps), 0.75)
    steps = steps.clip(-limit, limit)
    return steps / np.linalg.norm(steps) if limit else None


def _alike(sketches: dict[int, np.ndarray | None]) -> Iterator[tuple[int, int]]:
    places = [at for at, sketch in sketches.items() if sketch is not None]
    rows = np.array([sketches[at] for at in places], dtype=np.float32)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        alike = np.abs(rows[start : start + _ROWS_AT_ONCE] @ rows.T) >= _LEAST_CORRELATION
        yield from ((places[at], places[first]) for at, first in enumerate(alike.argmax(axis=1), start))
