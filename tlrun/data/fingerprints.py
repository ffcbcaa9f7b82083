"""Tells whether a model has seen a sample or a copy of it, from notes that cannot be turned back into the sample."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import msgspec
import numpy as np

_FREQUENCIES = 18
_LEAST_CORRELATION = 0.992  # re-encoded tissue and cell images lie above it, and distinct digits below
_ROWS_AT_ONCE = 1000


class Fingerprint(msgspec.Struct, frozen=True, array_like=True):
    content: str
    """A digest that identical samples share."""
    pattern: bytes = b""
    """Signed bytes that copies share nearly, or with the opposite sign."""


def pattern(values: np.ndarray) -> bytes:
    peak = np.abs(values).max()
    return np.round(values * 127 / peak).astype(np.int8).tobytes() if peak else b""


def image_pattern(grey: np.ndarray) -> bytes:
    """How each cosine term of a grey square stands out from its ring of like frequencies.

    The signs, which hold the picture, are dropped. So mirroring and turning change nothing.
    """
    orders = np.arange(_FREQUENCIES)
    waves = np.cos(np.outer(orders, np.arange(len(grey)) + 0.5) * np.pi / len(grey))
    terms = np.abs(waves @ (grey - grey.mean()) @ waves.T)
    rows, columns = np.triu_indices(_FREQUENCIES)
    sizes, rings = (terms + terms.T)[rows, columns], np.hypot(rows, columns).astype(int) // 2
    usual = (np.bincount(rings, sizes) / np.bincount(rings))[rings]
    return pattern((sizes - usual) / (usual + len(grey)))  # the floor keeps rounding noise down


def seen_before(new: Sequence[Fingerprint | None], seen: Iterable[Fingerprint]) -> list[int]:
    """The positions in `new` of whatever is among `seen`, or is a copy of it."""
    seen = set(seen)
    contents = {each.content for each in seen}
    distinct = {each for each in new if each}
    known = {each for each in distinct if each.content in contents}
    candidates = _by_length(distinct - known)
    for length, old in _by_length(seen).items():
        theirs, ours = _unit_rows(old), candidates[length]
        for start in range(0, len(ours), _ROWS_AT_ONCE):
            part = ours[start : start + _ROWS_AT_ONCE]
            alike = np.abs(_unit_rows(part) @ theirs.T).max(axis=1) >= _LEAST_CORRELATION
            known.update(part[at] for at in np.flatnonzero(alike).tolist())
    return [at for at, each in enumerate(new) if each in known]


def _by_length(fingerprints: Iterable[Fingerprint]) -> defaultdict[int, list[Fingerprint]]:
    sorted_out = defaultdict(list)
    for each in fingerprints:
        if each.pattern:
            sorted_out[len(each.pattern)].append(each)
    return sorted_out


def _unit_rows(fingerprints: list[Fingerprint]) -> np.ndarray:
    rows = np.array([np.frombuffer(each.pattern, np.int8) for each in fingerprints], dtype=np.float32)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)
