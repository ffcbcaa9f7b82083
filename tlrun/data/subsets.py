"""`cv.per_class`: fewer training samples for the same test, for learning curves."""

import dataclasses

import numpy as np
import pandas as pd

from tlrun.data.folds import Fold, Split
from tlrun.data.samples import Samples
from tlrun.errors import listing


def limited(samples: Samples, split: Split, most: int, seed: int) -> Split:
    """The order of drawing does not depend on `most`, so a smaller subset lies within each larger one."""
    folds = [_limited(samples, fold, most, seed) for fold in split.folds]
    fewest = np.min([np.bincount(samples.targets[fold.train]) for fold in folds], axis=0)
    notes = list(split.notes)
    if short := [f"{name} ({count})" for name, count in zip(samples.classes, fewest, strict=True) if count < most]:
        notes.append(f"cv.per_class={most}, but these classes have fewer to train on in some fold: {listing(short)}.")
    if any(fold.validation is not None for fold in split.folds):
        notes.append("cv.per_class leaves the validation set out, so that choices rest on the subset too.")
    return dataclasses.replace(split, folds=folds, notes=tuple(notes))


def _limited(samples: Samples, fold: Fold, most: int, seed: int) -> Fold:
    pool = fold.train if fold.validation is None else np.setdiff1d(fold.train, fold.validation)
    rng = np.random.default_rng([seed, fold.repeat, fold.number, len(samples)])
    # Group after group, as data is collected. A few images from every patient would flatter the small sizes.
    order = pool[np.lexsort((rng.random(len(pool)), rng.random(samples.units.max() + 1)[samples.units[pool]]))]
    places = pd.Series(order).groupby(samples.targets[order]).cumcount().to_numpy()
    return Fold(fold.repeat, fold.number, np.sort(order[places < most]), fold.test)
