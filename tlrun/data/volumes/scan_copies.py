"""Finds scans that are copies of one another: in another format or unit, mirrored, turned or resampled."""

import functools
from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

from tlrun.data import fingerprints
from tlrun.data.copies import Copies
from tlrun.data.fingerprints import Fingerprint

_ORDERS = (6, 12, 12)
_LEAST_CORRELATION = 0.98
_LEAST_GRAIN_CORRELATION = 0.7
_ROWS_AT_ONCE = 1000


class Marks(msgspec.Struct, frozen=True):
    content: str | None
    """A blank scan has none."""
    form: bytes
    """Of its large shapes, which resampling keeps."""
    grain: bytes
    """Of the noise in its middle, which only copies on the same grid share."""
    sides: list[int]

    @property
    def fingerprint(self) -> Fingerprint | None:
        return Fingerprint(self.content, self.form) if self.content else None


def marks(values: np.ndarray, content: str | None) -> Marks:
    middle = values[(len(values) - 1) // 2 : len(values) // 2 + 1].sum(axis=0, keepdims=True)
    around = np.pad(middle, [(0, 0), (1, 1), (1, 1)], mode="edge")
    bumps = 4 * middle - (around[:, :-2, 1:-1] + around[:, 2:, 1:-1]) - (around[:, 1:-1, :-2] + around[:, 1:-1, 2:])
    return Marks(content, _pattern(values), _pattern(np.sign(bumps)), sorted(values.shape))


def copies(scans: Sequence[Marks]) -> Copies:
    return Copies.from_matches([each.content for each in scans], _alike(scans))


def _alike(scans: Sequence[Marks]) -> Iterator[tuple[int, int]]:
    places = [at for at, each in enumerate(scans) if each.content and each.form]
    forms = np.array([_unit(scans[at].form) for at in places])
    for start in range(0, len(forms), _ROWS_AT_ONCE):
        close = np.tril(forms[start : start + _ROWS_AT_ONCE] @ forms.T >= _LEAST_CORRELATION, start - 1)
        for row, column in np.argwhere(close).tolist():
            one, other = scans[places[start + row]], scans[places[column]]
            # Scans that were registered to one atlas have like forms, and their noise tells them apart.
            comparable = one.sides == other.sides and one.grain and other.grain
            if not comparable or _unit(one.grain) @ _unit(other.grain) >= _LEAST_GRAIN_CORRELATION:
                yield places[start + row], places[column]


def _pattern(values: np.ndarray) -> bytes:
    """How each low cosine term stands out from its shell of like frequencies. The signs, which hold the picture, go."""
    up, down, across = (_waves(orders, length) for orders, length in zip(_ORDERS, values.shape, strict=True))
    terms = np.abs(np.tensordot(up, down @ (values @ across.T), axes=1))
    terms[0, 0, 0] = 0
    if not terms.any():
        return b""
    rows, columns = np.triu_indices(_ORDERS[1])
    sizes = (terms + terms.swapaxes(1, 2))[:, rows, columns]
    shells = np.arange(len(sizes))[:, None] * _ORDERS[1] + np.hypot(rows, columns).astype(int) // 2
    usual = np.bincount(shells.ravel(), sizes.ravel())[shells] / np.bincount(shells.ravel())[shells]
    return fingerprints.pattern((sizes - usual) / (usual + sizes.max() / 1000))  # the floor keeps rounding noise down


@functools.lru_cache(64)
def _waves(orders: int, length: int) -> np.ndarray:
    waves = np.cos(np.outer(np.arange(orders), np.arange(length) + 0.5) * np.pi / length)
    waves[length:] = 0
    return waves.astype(np.float32)


def _unit(pattern: bytes) -> np.ndarray:
    values = np.frombuffer(pattern, np.int8).astype(np.float32)
    return values / np.linalg.norm(values)
