"""The folds of a run: drawn, or else the user's own."""

import numpy as np
import pandas as pd

from tlrun.config.cv import AnyCV, Holdout, KFold, LeaveOut
from tlrun.data import given, subsets
from tlrun.data.folds import Fold, Split
from tlrun.data.nouns import OF_SCANS
from tlrun.data.partition import partition
from tlrun.data.samples import Samples
from tlrun.errors import InputError, listing

__all__ = ["Fold", "Split", "dealt_and_following", "split"]

_REDRAWS = 20


def split(samples: Samples, cv: AnyCV, seed: int) -> Split:
    if samples.recordings and not samples.split_by_window:
        _check_enough_recordings(samples)
    if isinstance(cv, LeaveOut):
        made = given.by_column(samples, cv)
    elif samples.given_folds is not None and cv.given:
        made = given.by_folds(samples, cv)
    else:
        made = _drawn(samples, cv, seed)
    for fold in made.folds:
        _check_every_class_is_trained(samples, fold)
    if not all(len(fold.test) for fold in made.folds):
        raise InputError(
            "Nothing can be tested without taking a whole class out of training. A class needs two "
            f"{_unit_name(samples)} or more: add data, or leave it out with dataset.where='COLUMN!=CLASS'."
        )
    numbers = sorted({fold.number for fold in made.folds})
    if cv.fold is not None and cv.fold not in numbers:
        raise InputError(f"There is no cv.fold={cv.fold}. The folds are {listing(numbers)}.")
    return subsets.limited(samples, made, cv.per_class, seed) if cv.per_class else made


def _drawn(samples: Samples, cv: KFold | Holdout, seed: int) -> Split:
    tested = cv.folds if isinstance(cv, KFold) else 1
    units = len(set(samples.units))
    if units < max(tested, 2):
        remedy = f"Set cv.folds={units}." if units > 1 else "Scoring needs at least two."
        raise InputError(f"{units} {_unit_name(samples)} cannot fill {max(tested, 2)} folds. {remedy}")
    shares = [1 / tested] * tested if isinstance(cv, KFold) else [cv.test_share, 1 - cv.test_share]
    folds: list[Fold] = []
    seen: set[frozenset[bytes]] = set()
    dealt, follows = dealt_and_following(samples)
    for repeat in range(cv.repeats):
        rng = np.random.default_rng([seed, repeat])
        for _ in range(_REDRAWS):
            parts = partition(samples.targets[dealt], samples.units[dealt], shares, rng)[follows]
            tests = [parts == number for number in range(tested)]
            if (drawn := frozenset(test.tobytes() for test in tests)) not in seen:
                break
        else:
            raise InputError(f"Only {repeat} different splits of this data were found. Set cv.repeats={repeat}.")
        seen.add(drawn)
        folds += [Fold(repeat, at, np.flatnonzero(~test), np.flatnonzero(test)) for at, test in enumerate(tests)]
    return Split(folds, _copies_note(samples))


def dealt_and_following(samples: Samples) -> tuple[np.ndarray, np.ndarray]:
    """The samples to deal out, and which of them each sample follows.

    One window stands for its recording, so that windows of every length have the same folds.
    """
    if samples.recordings is None or samples.split_by_window:
        return np.arange(len(samples)), np.arange(len(samples))
    kinds = pd.factorize(pd.Series(samples.wholes))[0] * len(samples.classes) + samples.targets
    return np.unique(kinds, return_index=True, return_inverse=True)[1:]


def _check_enough_recordings(samples: Samples) -> None:
    counts = pd.Series(samples.units).groupby(list(samples.labels)).nunique()
    if len(scant := counts.index[counts < 2]):
        need = f"A class needs two {_unit_name(samples)} or more, to train on one and test on another"
        if samples.nouns == OF_SCANS:
            raise InputError(f"{need}, but these have one: {listing(scant)}. Add patients.")
        raise InputError(
            f"{need}, but these have one: {listing(scant)}. "
            "Windows of one recording share its noise and its baseline, so a model that is "
            "tested on them may know the recording, and not the class.\n"
            "Add recordings. Or accept that risk with dataset.split=window, which marks every table, or with "
            "protocol=published, which also takes a shared range from the test windows."
        )


def _copies_note(samples: Samples) -> tuple[str, ...]:
    if not (sets := samples.copies.sets() if samples.copies else []):
        return ()
    found = f"{sum(map(len, sets))} {samples.wholes_name} are copies of one another, in {len(sets)} sets"
    if samples.split_by_window:
        return (f"{found}. A split by window lets them cross folds. tlrun check names them.",)
    if not samples.prevents_leaks:
        return (f"{found}. protocol=published lets them cross folds. tlrun check names them.",)
    groups = "" if samples.groups is None else f": {len(set(samples.groups))} groups become {len(set(samples.units))}"
    return (f"{found}. Each set is kept in one fold{groups}. tlrun check names them.",)


def _unit_name(samples: Samples) -> str:
    joined = len(set(samples.units)) < len(set(samples.group_numbers))
    name = "samples" if samples.groups is None or samples.split_by_window else f"{samples.nouns.group}s"
    if name == "groups" and samples.recordings and samples.groups == samples.recordings.names:
        name = "recordings"
    return f"{name}, once copies are joined," if joined else name


def _check_every_class_is_trained(samples: Samples, fold: Fold) -> None:
    taught = fold.train if fold.validation is None else np.setdiff1d(fold.train, fold.validation)
    for target in sorted(set(samples.targets) - set(samples.targets[taught])):
        members = samples.targets == target
        counts = f"{members.sum()} samples"
        if (units := len(set(samples.units[members]))) < members.sum():
            counts += f" in {units} {'sets of copies' if samples.groups is None else 'groups'}"
        raise InputError(
            f"Fold {fold.number} would train without the class {samples.classes[target]}, which has {counts}. "
            "A class must lie on every training side: add data, merge it with another class, "
            "or leave it out with dataset.where='COLUMN!=CLASS'."
        )
