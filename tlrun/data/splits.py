"""The folds of a run."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tlrun.config.datasets import Holdout, KFold
from tlrun.data.partition import partition
from tlrun.data.samples import Samples
from tlrun.errors import InputError, listing
from tlrun.hashing import digest

_REDRAWS = 20


@dataclass(frozen=True, eq=False)
class Fold:
    """Positions of samples. `validation` is a part of `train` that the user set aside for choices."""

    repeat: int
    number: int
    train: np.ndarray
    test: np.ndarray
    validation: np.ndarray | None = None


@dataclass(frozen=True)
class Split:
    folds: list[Fold]
    notes: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        """Runs on the same data with the same key can be compared as pairs."""
        return digest(*(part for f in self.folds for part in (f.repeat, f.number, f.train, f.test, f.validation)))


def split(samples: Samples, cv: KFold | Holdout, seed: int) -> Split:
    made = _drawn(samples, cv, seed) if samples.given_folds is None else _given(samples, cv)
    for fold in made.folds:
        _check_every_class_is_trained(samples, fold)
    numbers = sorted({fold.number for fold in made.folds})
    if cv.fold is not None and cv.fold not in numbers:
        raise InputError(f"There is no cv.fold={cv.fold}. The folds are {listing(numbers)}.")
    return made


def _drawn(samples: Samples, cv: KFold | Holdout, seed: int) -> Split:
    tested = cv.folds if isinstance(cv, KFold) else 1
    units = len(set(samples.units))
    if units < max(tested, 2):
        what = "samples" if samples.groups is None else "groups"
        remedy = f"Set cv.folds={units}." if units > 1 else "Scoring needs at least two."
        raise InputError(f"{units} {what} cannot fill {max(tested, 2)} folds. {remedy}")
    shares = [1 / tested] * tested if isinstance(cv, KFold) else [cv.test_share, 1 - cv.test_share]
    folds: list[Fold] = []
    seen: set[frozenset[bytes]] = set()
    for repeat in range(cv.repeats):
        rng = np.random.default_rng([seed, repeat])
        for _ in range(_REDRAWS):
            parts = partition(samples.targets, samples.units, shares, rng)
            tests = frozenset((parts == number).tobytes() for number in range(tested))
            if tests not in seen:
                break
        else:
            raise InputError(f"Only {repeat} different splits of this data were found. Set cv.repeats={repeat}.")
        seen.add(tests)
        folds += [_fold(repeat, number, parts == number) for number in range(tested)]
    if not all(len(fold.test) for fold in folds):
        raise InputError("A fold has no test samples. Lower cv.folds, or raise cv.test_share.")
    return Split(folds)


def _given(samples: Samples, cv: KFold | Holdout) -> Split:
    given = pd.Series(samples.given_folds)
    folds_of_unit = given.groupby(samples.units).transform("nunique")
    if samples.groups is not None and (crossing := set(pd.Series(samples.groups)[folds_of_unit > 1])):
        raise InputError(
            f"These groups lie in more than one of the given folds: {listing(sorted(crossing))}. "
            "Mend the folds, or leave out dataset.fold to have them drawn."
        )
    numbers = given.astype(int) if given.str.isdecimal().all() else pd.factorize(given, sort=True)[0]
    folds = [_fold(0, int(number), np.asarray(numbers == number)) for number in np.unique(numbers)]
    agrees = isinstance(cv, KFold) and cv.repeats == 1 and cv.folds == len(folds)
    return Split(folds, () if agrees else (f"The {len(folds)} given folds are used, whatever cv says.",))


def _fold(repeat: int, number: int, is_test: np.ndarray) -> Fold:
    return Fold(repeat, number, np.flatnonzero(~is_test), np.flatnonzero(is_test))


def _check_every_class_is_trained(samples: Samples, fold: Fold) -> None:
    for target in set(samples.targets) - set(samples.targets[fold.train]):
        members = samples.targets == target
        counts = f"{members.sum()} samples"
        if samples.groups is not None:
            counts += f" in {len(set(samples.units[members]))} groups"
        raise InputError(
            f"Fold {fold.number} would train without the class {samples.classes[target]}, which has {counts}. "
            "A class must lie in two folds or more: add data, merge it with another class, or leave it out."
        )
