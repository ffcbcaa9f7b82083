"""Folds that the user gave, kept from leaking."""

import numpy as np
import pandas as pd

from tlrun.config.cv import Holdout, KFold, LeaveOut
from tlrun.data import columns, names
from tlrun.data.folds import Fold, Split
from tlrun.data.samples import Samples
from tlrun.errors import InputError, listing

_AS_PUBLISHED = "or run them as they are, and marked as leaky, with protocol=published."


def by_folds(samples: Samples, cv: KFold | Holdout) -> Split:
    assert samples.given_folds is not None
    given = pd.Series(samples.given_folds)
    remedy = f"Mend the folds, have them drawn with cv.given=false, {_AS_PUBLISHED}"
    sides = given.map({name: names.side(name) for name in set(given)})
    if sides.notna().all() and (sides == names.TRAIN).any() and sides.nunique() > 1:
        return _one_split(samples, sides, remedy)
    if given.str.fullmatch(r"\d{1,9}(\.0)?").all():
        given = given.astype(float).astype(int)
    count = given.nunique()
    agrees = isinstance(cv, KFold) and cv.repeats == 1 and cv.folds == count
    notes = [] if agrees else [f"The {count} given folds are used. cv.given=false draws them as cv says."]
    return _each_in_turn(samples, given, "dataset.fold", remedy, notes)


def by_column(samples: Samples, cv: LeaveOut) -> Split:
    if samples.columns is None:
        raise InputError("cv=leave_out needs a table with a column to leave out by. Use dataset=table.")
    cells = columns.column(samples.columns, cv.column, "cv.column")
    if blank := [samples.ids[at] for at in np.flatnonzero(cells == "").tolist()]:
        raise InputError(
            f"These have no {cv.column}: {listing(blank)}. Fill it in, or set dataset.where='{cv.column}!='."
        )
    for spellings in names.respelled(cells):
        raise InputError(f"{' and '.join(spellings)} seem to be one {cv.column}. Spell it in one way.")
    notes = [f"Each {cv.column} is left out in turn: {listing(sorted(set(cells)))}."]
    if cv.repeats > 1:
        notes.append("cv=leave_out ignores cv.repeats; cv=kfold uses it.")
    remedy = f"Leave their rows out with dataset.where, {_AS_PUBLISHED}"
    return _each_in_turn(samples, cells, "cv.column", remedy, notes)


def _each_in_turn(samples: Samples, given: pd.Series, setting: str, remedy: str, notes: list[str]) -> Split:
    values = sorted(set(given))
    if len(values) < 2:
        raise InputError(f"The column of {setting} holds only {values[0]}, which leaves nothing to train on.")
    _refuse_leaks(samples, given, remedy)
    folds: list[Fold] = []
    left_out: list[str] = []
    for place, value in enumerate(values):
        test = (given == value).to_numpy()
        copied = _copies_of(samples, test) & ~test
        number = place if isinstance(value, str) else int(value)
        folds.append(Fold(0, number, np.flatnonzero(~test & ~copied), np.flatnonzero(test)))
        left_out += _left_out(samples, copied, f"fold {number}")
    return Split(folds, (*notes, *left_out), tuple(map(str, values)))


def _one_split(samples: Samples, sides: pd.Series, remedy: str) -> Split:
    _refuse_leaks(samples, sides, remedy)
    tested = names.TEST if (sides == names.TEST).any() else names.VALIDATION
    test = (sides == tested).to_numpy()
    validation = (sides == names.VALIDATION).to_numpy() & ~test
    copied = (_copies_of(samples, test) & ~test) | (_copies_of(samples, validation) & ~validation & ~test)
    choosing = np.flatnonzero(validation & ~copied)
    fold = Fold(0, 0, np.flatnonzero(~test & ~copied), np.flatnonzero(test), choosing if len(choosing) else None)
    serves = f", and {names.VALIDATION} serves early stopping and tuning" if len(choosing) else ""
    note = f"The given split is used: only {tested} is scored{serves}. cv.given=false draws folds from all of it."
    return Split([fold], (note, *_left_out(samples, copied, "the split")), (tested,))


def _refuse_leaks(samples: Samples, given: pd.Series, remedy: str) -> None:
    if not samples.prevents_leaks:
        return

    def crossing(numbers: np.ndarray) -> np.ndarray:
        return np.flatnonzero(given.groupby(numbers).transform("nunique") > 1)

    faults = []
    torn = crossing(samples.units if samples.split_by_window else samples.group_numbers)
    if samples.groups is not None and (groups := {samples.groups[at] for at in torn}):
        faults.append(f"These groups lie in more than one of the given folds: {listing(sorted(groups))}.")
    if samples.copies and len(places := crossing(samples.copies.identical)):
        sets = pd.Series(samples.wholes)[places].groupby(samples.copies.identical[places]).unique().map(" = ".join)
        faults.append(
            f"These identical {samples.wholes_name} lie in more than one of the given folds: {listing(sets)}."
        )
    if faults:
        raise InputError("\n".join([*faults, remedy]))


def _copies_of(samples: Samples, members: np.ndarray) -> np.ndarray:
    if samples.copies is None or not samples.prevents_leaks:
        return members
    return np.isin(samples.copies.alike, samples.copies.alike[members])


def _left_out(samples: Samples, copied: np.ndarray, where: str) -> list[str]:
    ids = dict.fromkeys(samples.wholes[at] for at in np.flatnonzero(copied).tolist())
    why = f"as copies of its held-out {samples.wholes_name}"
    return [f"Not trained on in {where}, {why}: {listing(ids, len(ids))}."] if ids else []
