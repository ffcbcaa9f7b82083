"""Which samples are trained on and which are tested."""

from dataclasses import dataclass

import numpy as np

from tlrun.hashing import digest


@dataclass(frozen=True, eq=False)
class Fold:
    """Positions of samples. `validation` is a part of `train` that the user set aside for choices."""

    repeat: int
    number: int
    train: np.ndarray
    test: np.ndarray
    validation: np.ndarray | None = None

    @property
    def name(self) -> str:
        return f"repeat{self.repeat}-fold{self.number}"


@dataclass(frozen=True)
class Split:
    folds: list[Fold]
    notes: tuple[str, ...] = ()
    names: tuple[str, ...] | None = None
    """What the user calls each fold, where the folds are the user's."""

    @property
    def key(self) -> str:
        """Runs on the same data with the same key can be compared as pairs."""
        return digest(*(part for f in self.folds for part in (f.repeat, f.number, f.train, f.test, f.validation)))
