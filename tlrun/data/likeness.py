"""Finds the images that show the same picture: re-encoded, resized, mirrored or turned by right angles.

Three sieves, each finer and dearer than the last: a signature that turning does not change finds a few
neighbours, coarse sketches find the turn that fits, and the fine sketches must then agree in every tile.
"""

import functools

import numpy as np
from PIL import Image

_FINE, _COARSE = 64, 16
_FREQUENCIES = 7
_NEIGHBOURS = 12
_TREES = 6
_BLOCK = 512
_TILE = 4

# Distances are between sketches of length one. benchmarks/copies.py measures what these settings find.
_SIGNATURE_RADIUS = 0.15
_TWIN_RADIUS = 0.01
_COARSE_RADIUS = 0.25
_MEAN_MISFIT, _WORST_MISFIT = 0.12, 0.6
_NOISE_LEVELS = 2.5
_TINT_LEVELS = 8
_STANDS_OUT = 0.5
_FLAT_LEVELS = 2
_LUMA = np.array([0.299, 0.587, 0.114])


class Sketches:
    """A small grey square for each image, and what else the comparison needs."""

    def __init__(self, count: int) -> None:
        self.grey = np.empty((count, _FINE, _FINE), np.uint8)
        self.sides = np.empty(count, int)
        self.tints = np.empty((count, 3), np.float32)

    def draw(self, at: int, image: Image.Image, stretched: bool) -> None:
        """A stretched image has lost its brightness, and so has no tint."""
        small = image.resize((_FINE, _FINE), Image.Resampling.BILINEAR)
        self.grey[at] = np.asarray(small.convert("L"))
        self.sides[at] = min(image.size)
        self.tints[at] = np.nan if stretched else small.reduce(_FINE).getpixel((0, 0))

    def is_flat(self, at: int) -> bool:
        return int(self.grey[at].max()) - int(self.grey[at].min()) <= _FLAT_LEVELS


def pairs(sketches: Sketches, among: np.ndarray) -> list[tuple[int, int]]:
    among = np.array([at for at in among if not sketches.is_flat(at)], dtype=int)
    if len(among) < 2:
        return []
    coarse = np.concatenate([_unit(_shrunk(sketches.grey[block], _COARSE)) for block in _blocks(among)])
    first, second, crowded = _neighbours(_signatures(coarse))
    found: list[tuple[int, int]] = []
    twins: set[int] = set()
    for block in _blocks(np.arange(len(first))):
        turns, distances = _best_turns(coarse[first[block]], coarse[second[block]])
        close = distances < _COARSE_RADIUS
        one, other = among[first[block][close]], among[second[block][close]]
        agree = _agree(sketches, one, other, turns[close], crowded[block][close])
        found += zip(one[agree].tolist(), other[agree].tolist(), strict=True)
        twins.update(other[agree & (distances[close] < _TWIN_RADIUS)].tolist())
    # Many turns of one image are a crowd that hides its other copies, until one of them stands for all.
    return found + pairs(sketches, np.setdiff1d(among, list(twins))) if twins else found


def _signatures(coarse: np.ndarray) -> np.ndarray:
    """Sizes of the lowest cosine terms. Mirroring changes only their signs, and transposing swaps them in pairs."""
    waves = np.cos(np.outer(np.arange(_FREQUENCIES), np.arange(_COARSE) + 0.5) * np.pi / _COARSE).astype(np.float32)
    waves /= np.linalg.norm(waves, axis=1, keepdims=True)
    terms = np.abs(waves @ coarse @ waves.T)
    swapped = terms.swapaxes(1, 2)
    signatures = np.where(np.tri(_FREQUENCIES, dtype=bool), np.maximum(terms, swapped), np.minimum(terms, swapped))
    return signatures.reshape(len(coarse), -1)


def _neighbours(signatures: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairs of close signatures, and whether each lies in a crowd, where being close proves little."""
    count = len(signatures)
    last = min(max(count // 4, 4), _NEIGHBOURS, count - 1) - 1
    found = [_nearest_in(signatures, leaf) for seed in range(_TREES) for leaf in _leaves(signatures, seed)]
    first, second = np.concatenate(found, axis=1)
    first, second = np.divmod(np.unique(first * count + second), count)
    blocks = zip(_blocks(first), _blocks(second), strict=True)
    distances = np.concatenate([np.linalg.norm(signatures[one] - signatures[other], axis=1) for one, other in blocks])
    order = np.lexsort((distances, first))
    first, second, distances = first[order], second[order], distances[order]
    rank = np.arange(len(first)) - np.searchsorted(first, first)
    # The distance to the last neighbour tells how alike this image's strangers are.
    crowd = np.full(count, np.inf)
    crowd[first[rank == last]] = distances[rank == last]
    crowded = distances >= _STANDS_OUT * np.minimum(crowd[first], crowd[second])
    near = (distances < np.where(crowded, _TWIN_RADIUS, _SIGNATURE_RADIUS)) & (rank <= last)
    low, high = np.minimum(first, second)[near], np.maximum(first, second)[near]
    _, once = np.unique(low * count + high, return_index=True)
    return low[once], high[once], crowded[near][once]


def _leaves(signatures: np.ndarray, seed: int) -> list[np.ndarray]:
    """Halves the images along random directions until few are left together, which keeps the search linear."""
    rng = np.random.default_rng(seed)
    leaves = [np.arange(len(signatures))]
    while len(leaves[0]) > _BLOCK:
        heights = signatures @ rng.standard_normal(signatures[0].shape, dtype=np.float32)
        leaves = [*np.array_split(leaf[np.argsort(heights[leaf])], 2) for leaf in leaves]
    return leaves


def _nearest_in(signatures: np.ndarray, leaf: np.ndarray) -> np.ndarray:
    points = signatures[leaf] - signatures[leaf].mean(axis=0)
    squared = (points**2).sum(axis=1) - 2 * points @ points.T
    np.fill_diagonal(squared, np.inf)
    count = min(_NEIGHBOURS, len(leaf) - 1)
    return np.stack([leaf.repeat(count), leaf[np.argpartition(squared, count - 1)[:, :count]].ravel()])


def _best_turns(one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which of the eight turns lays each of `other` best on `one`, and the distance that remains."""
    fits = np.stack([np.einsum("nij,nij->n", one, _turned(other, turn)) for turn in range(8)])
    return fits.argmax(axis=0), np.sqrt(np.maximum(2 - 2 * fits.max(axis=0), 0))


def _agree(
    sketches: Sketches, one: np.ndarray, other: np.ndarray, turns: np.ndarray, crowded: np.ndarray
) -> np.ndarray:
    """In a crowd, the fine sketches may differ by no more than rounding."""
    mean, worst = _misfits(sketches, one, other, turns)
    agree = (mean < _MEAN_MISFIT) & (worst < _WORST_MISFIT) & _same_tint(sketches.tints[one], sketches.tints[other])
    for at in np.flatnonzero(agree & crowded):
        difference = sketches.grey[one[at]].astype(int) - _turned(sketches.grey[other[at], None], turns[at])
        agree[at] = np.abs(difference).max() <= 1
    return agree


def _misfits(sketches: Sketches, one: np.ndarray, other: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """The mean and the worst over tiles of the difference, as a share of the detail there. Strangers give 1."""
    # At half the smaller image's size, little is left of what resizing and JPEG did to it.
    smaller = np.minimum(sketches.sides[one], sketches.sides[other])
    sides = np.select([smaller >= 2 * _FINE, smaller >= _FINE], [_FINE, _FINE // 2], _COARSE)
    misfits = np.empty((2, len(one)))
    for side, turn in set(zip(sides.tolist(), turns.tolist(), strict=True)):
        these = (sides == side) & (turns == turn)
        a, b = _shrunk(sketches.grey[one[these]], side), _turned(_shrunk(sketches.grey[other[these]], side), turn)
        spreads = [each.std(axis=(1, 2), keepdims=True) for each in (a, b)]
        a, b = (_tiles(_unit(each) * side * np.minimum(*spreads)) for each in (a, b))
        shares = (a - b).var(axis=2) / (a.var(axis=2) + b.var(axis=2) + _NOISE_LEVELS**2)
        misfits[:, these] = shares.mean(axis=1), shares.max(axis=1)
    return misfits


def _same_tint(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """A grey copy of a colour image is held to its brightness alone."""
    either_grey = (np.ptp(one, axis=1) == 0) | (np.ptp(other, axis=1) == 0)
    difference = np.where(either_grey, np.abs((one - other) @ _LUMA), np.abs(one - other).max(axis=1))
    return np.isnan(difference) | (difference <= _TINT_LEVELS)


def _turned(squares: np.ndarray, turn: int) -> np.ndarray:
    squares = squares.swapaxes(1, 2) if turn & 4 else squares
    return squares[:, :: -1 if turn & 2 else 1, :: -1 if turn & 1 else 1]


def _shrunk(squares: np.ndarray, side: int) -> np.ndarray:
    return squares.astype(np.float32) if side == _FINE else _shrinking(side) @ squares @ _shrinking(side).T


@functools.cache
def _shrinking(side: int) -> np.ndarray:
    weights = np.maximum(1 - np.abs(np.arange(side)[:, None] + 0.5 - (np.arange(_FINE) + 0.5) * side / _FINE), 0)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _unit(squares: np.ndarray) -> np.ndarray:
    centred = squares - squares.mean(axis=(1, 2), keepdims=True)
    return centred / np.maximum(np.linalg.norm(centred, axis=(1, 2), keepdims=True), 1e-6)


def _tiles(squares: np.ndarray) -> np.ndarray:
    across = squares.shape[1] // _TILE
    return squares.reshape(-1, across, _TILE, across, _TILE).swapaxes(2, 3).reshape(-1, across**2, _TILE**2)


def _blocks(positions: np.ndarray) -> list[np.ndarray]:
    return [positions[start : start + _BLOCK] for start in range(0, len(positions), _BLOCK)]
