"""Finds scans that are copies of one another: in another format or unit, mirrored, turned or resampled."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

from tlrun.data import fingerprints
from tlrun.data.copies import Copies
from tlrun.data.fingerprints import Fingerprint

_ORDERS = (6, 12, 12)
_WORTH_A_LOOK, _SAME_FORM, _SAME_GRAIN = 0.9, 0.99, 0.6  # correlations
_GRAIN_SLICES, _GRAIN_SIDE = 4, 32
_STANDARD_ERRORS = 7
_ROWS_AT_ONCE = 1000


class Marks(msgspec.Struct, frozen=True):
    fingerprint: Fingerprint | None
    """A blank scan has none."""
    sides: list[int]
    """Of its slices."""
    form: bytes
    """A pattern of its large shapes, which resampling keeps."""
    grain: bytes
    """The signs of the noise in its middle, which only copies share."""
    grain_shape: tuple[int, int, int]

    def grains(self) -> np.ndarray:
        return np.frombuffer(self.grain, np.int8).reshape(self.grain_shape).astype(np.float32)


def marks(values: np.ndarray, content: str | None) -> Marks:
    side = min(_GRAIN_SIDE, max(min(values.shape[1:]) // 2, 2))
    middle = np.pad(_middle(values, _GRAIN_SLICES, side, side), [(0, 0), (1, 1), (1, 1)], mode="edge")
    bumps = np.diff(middle[:, :, 1:-1], 2, axis=1) + np.diff(middle[:, 1:-1], 2, axis=2)
    limit = np.quantile(np.abs(bumps), 0.75)  # edges would outweigh the noise
    checkers = np.indices(bumps.shape[1:]).sum(axis=0) % 2 * 2 - 1  # turns the finest detail into the coarsest
    return Marks(
        Fingerprint(content, _pattern(bumps.clip(-limit, limit) * checkers)) if content else None,
        sorted(values.shape[1:]),
        _pattern(values),
        np.sign(bumps).astype(np.int8).tobytes(),
        bumps.shape,
    )


def copies(scans: Sequence[Marks]) -> Copies:
    contents = [each.fingerprint.content if each.fingerprint else None for each in scans]
    return Copies.from_matches(contents, _alike(scans))


def _alike(scans: Sequence[Marks]) -> Iterator[tuple[int, int]]:
    places = [at for at, each in enumerate(scans) if each.fingerprint and each.form]
    forms = _units(np.array([np.frombuffer(scans[at].form, np.int8) for at in places], np.float32, ndmin=2))
    for start in range(0, len(places), _ROWS_AT_ONCE):
        likeness = np.tril(forms[start : start + _ROWS_AT_ONCE] @ forms.T, start - 1)
        for row in np.flatnonzero(likeness.max(axis=1) >= _WORTH_A_LOOK).tolist():
            one = scans[places[start + row]]
            turns = _turns(one.grains())
            for column in np.flatnonzero(likeness[row] >= _WORTH_A_LOOK).tolist():
                other = scans[places[column]]
                # Scans that were registered to one atlas have like forms, and their noise tells them apart.
                resampled = one.sides != other.sides
                if likeness[row, column] >= _SAME_FORM if resampled else _share_grain(turns, other.grains()):
                    yield places[start + row], places[column]


def _turns(grains: np.ndarray) -> dict[tuple[int, ...], np.ndarray]:
    """Each slice, mirrored and turned in every way, by the shape that results."""
    turned = defaultdict(list)
    for each in (np.rot90(side, times, (1, 2)) for side in (grains, grains[:, ::-1]) for times in range(4)):
        turned[each.shape[1:]].append(_units(each))
    return {shape: np.concatenate(rows) for shape, rows in turned.items()}


def _share_grain(turns: dict[tuple[int, ...], np.ndarray], grains: np.ndarray) -> bool:
    """Any two slices will do, because a copy may have lost one."""
    beyond_chance = min(_STANDARD_ERRORS / np.sqrt(grains[0].size), _SAME_FORM)
    return bool((turns[grains.shape[1:]] @ _units(grains).T).max() >= max(_SAME_GRAIN, beyond_chance))


def _middle(values: np.ndarray, *most: int) -> np.ndarray:
    """With equal margins, so that a mirrored scan has the same."""
    margins = (max(length - kept + 1, 0) // 2 for length, kept in zip(values.shape, most, strict=True))
    return values[*(slice(margin, -margin or None) for margin in margins)]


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


def _units(items: np.ndarray) -> np.ndarray:
    """Each as a row of length one, or of zeros."""
    rows = items.reshape(len(items), -1)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1)
