"""Stratified partitions that keep units whole, for outer and inner splits alike."""

from collections.abc import Sequence

import numpy as np

_ATTEMPTS = 12
_MOVES = 20


def partition(targets: np.ndarray, units: np.ndarray, shares: Sequence[float], rng: np.random.Generator) -> np.ndarray:
    """The part of each sample. Each part holds about its share of every class."""
    _, unit_of = np.unique(units, return_inverse=True)
    _, class_of = np.unique(targets, return_inverse=True)
    if unit_of.max() + 1 == len(targets) and len(set(shares)) == 1:
        return _dealt_in_turn(class_of, len(shares), rng)
    counts = np.zeros((unit_of.max() + 1, class_of.max() + 1))
    np.add.at(counts, (unit_of, class_of), 1)
    # Single samples always deal out evenly, and so do very many units.
    attempts = _ATTEMPTS if len(counts) < min(len(targets), 1000) else 1
    wanted = np.asarray(shares)
    deals = [_mended(counts, _deal(counts, wanted, rng), wanted, rng) for _ in range(attempts)]
    return min(deals, key=lambda deal: _faults(_held(counts, deal, wanted), wanted))[unit_of]


def inner_folds(targets: np.ndarray, units: np.ndarray, count: int, seed: int) -> list[np.ndarray]:
    """Masks of held-out samples. A fold that would leave a class untrained is left out."""
    parts = partition(targets, units, [1 / count] * count, np.random.default_rng(seed))
    masks = [parts == part for part in np.unique(parts)]
    return [mask for mask in masks if set(targets[~mask]) == set(targets)]


def inner_holdout(targets: np.ndarray, units: np.ndarray, share: float, seed: int) -> np.ndarray:
    """A mask of held-out samples. The only units of a class stay in training."""
    mask = partition(targets, units, [share, 1 - share], np.random.default_rng(seed)) == 0
    mask &= ~np.isin(units, units[~np.isin(targets, targets[~mask])])
    if not mask.any():
        raise ValueError("The training fold is too small to hold any out. Set strategy.patience=null.")
    return mask


def _dealt_in_turn(class_of: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Single samples, dealt like cards, class after class."""
    parts = np.empty(len(class_of), dtype=int)
    parts[np.lexsort((rng.random(len(class_of)), class_of))] = np.resize(rng.permutation(count), len(class_of))
    return parts


def _deal(counts: np.ndarray, shares: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Gives each unit, the larger ones first, to the part that lacks its classes most."""
    portions = counts / counts.sum(axis=0)
    # Noise in the order lets repeats differ even when no two units are of one size.
    order = np.argsort(-portions.sum(axis=1) * rng.lognormal(0, 1, len(counts)))
    held = np.zeros((len(shares), counts.shape[1]))
    sizes = np.zeros(len(shares))
    parts = np.empty(len(counts), dtype=int)
    for unit in order:
        fullness = (held + portions[unit] / 2) @ portions[unit] / shares
        parts[unit] = part = np.lexsort((sizes / shares, fullness.round(12)))[0]
        held[part] += portions[unit]
        sizes[part] += counts[unit].sum()
    return parts


def _mended(counts: np.ndarray, parts: np.ndarray, shares: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Moves single units for as long as that fills an empty part, or spreads a class that one part has all of."""
    held = _held(counts, parts, shares)
    spreadable = (counts > 0).sum(axis=0) > 1

    def moved(unit: int, part: int) -> np.ndarray:
        after = held.copy()
        after[parts[unit]] -= counts[unit]
        after[part] += counts[unit]
        return after

    while True:
        whole = held == counts.sum(axis=0)
        stuck = (whole.any(axis=0) & spreadable) | whole[0]
        movable = counts[:, stuck].any(axis=1) | (not held.any(axis=1).all())
        tried = rng.permutation(np.flatnonzero(movable))[:_MOVES].tolist()
        moves = [(unit, part) for unit in tried for part in range(len(held))]
        best = min(moves, key=lambda move: _faults(moved(*move), shares), default=None)
        if best is None or _faults(moved(*best), shares)[:3] >= _faults(held, shares)[:3]:
            return parts
        held = moved(*best)
        parts[best[0]] = best[1]


def _held(counts: np.ndarray, parts: np.ndarray, shares: np.ndarray) -> np.ndarray:
    held = np.zeros((len(shares), counts.shape[1]))
    np.add.at(held, parts, counts)
    return held


def _faults(held: np.ndarray, shares: np.ndarray) -> tuple[float, ...]:
    """The gravest first. The first part is always tested, so a class that lies in it alone is never trained."""
    monopolies = held == held.sum(axis=0)
    empty_parts = (held.sum(axis=1) == 0).sum()
    unevenness = np.abs(held / held.sum(axis=0) - shares[:, None]).mean()
    # Coarse, so that the best attempt is not the same partition for every seed.
    faults = (monopolies[0].sum(), empty_parts, monopolies.sum(), (held == 0).sum(), unevenness // 0.02)
    return tuple(map(float, faults))
