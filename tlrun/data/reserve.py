"""`cv.reserve`: a share of the groups that no run is trained or scored on, until `tlrun evaluate`."""

import dataclasses

import numpy as np

from tlrun.data.partition import partition
from tlrun.data.samples import Samples
from tlrun.data.splits import dealt_and_following
from tlrun.errors import InputError, listing

_SEED = 0  # not the run's: every run on the same data must leave the same groups alone


def without_reserve(samples: Samples, share: float) -> Samples:
    aside = _is_reserved(samples, share)
    rest = samples.at(np.flatnonzero(~aside))
    note = f"Set aside for tlrun evaluate: {aside.sum()} of {len(samples)} samples."
    return dataclasses.replace(rest, notes=(*rest.notes, note))


def reserved(samples: Samples, share: float) -> Samples:
    return samples.at(np.flatnonzero(_is_reserved(samples, share)))


def _is_reserved(samples: Samples, share: float) -> np.ndarray:
    dealt, follows = dealt_and_following(samples)
    rng = np.random.default_rng(_SEED)
    aside = partition(samples.targets[dealt], samples.units[dealt], [share, 1 - share], rng)[follows] == 0
    lost = [name for target, name in enumerate(samples.classes) if target not in samples.targets[~aside]]
    if lost or not aside.any():
        what = f"leaves nothing to train on for {listing(lost)}" if lost else "sets nothing aside"
        raise InputError(f"With so few groups, cv.reserve={share:g} {what}. Leave it out.")
    return aside
