"""A data set, whatever it was read from."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import pandas as pd
from PIL import Image

from tlrun.data.copies import Copies, joined
from tlrun.data.pixels import Range
from tlrun.hashing import digest


class Picture(Protocol):
    @property
    def digest(self) -> str:
        """Equal digests promise equal pixels."""

    def load(self) -> Image.Image:
        """The whole picture, as 8-bit RGB."""


@dataclass(frozen=True, kw_only=True)
class Recordings:
    """What the samples were cut from, where they are windows."""

    names: Sequence[str]
    """The recording of each sample."""
    key: str
    """A digest of the recordings and their labels, however they are cut and drawn."""
    split: str | None
    """By "recording" or by "window". None leaves it to the protocol."""
    drawn_as: Callable[[np.ndarray], tuple[Sequence[Picture], Range | None]]
    """Every sample's picture, and their shared range, where that is taken from the samples at these positions."""
    fixed_scale: bool


@dataclass(frozen=True, kw_only=True)
class Samples:
    """The sequences all have one entry for each sample, in the same order."""

    name: str
    ids: Sequence[str]
    pictures: Sequence[Picture]
    labels: Sequence[str]
    groups: Sequence[str] | None = None
    given_folds: Sequence[str] | None = None
    columns: pd.DataFrame | None = None
    """The user's other columns, as text."""
    copies: Copies | None = None
    """A reader that sets this has checked its pictures itself. Otherwise they are inspected as images."""
    recordings: Recordings | None = None
    prevents_leaks: bool = True
    """False under protocol=published, where copies may cross folds, and given folds are taken as they are."""
    scaling: dict[str, tuple[float, float]] = field(default_factory=dict)
    """For each depth above 8 bits, the values that became black and white."""
    storage: pd.DataFrame | None = None
    """How each image was saved: its width, height, format and depth."""
    positive: str | None = None
    simulated: bool = False
    notes: tuple[str, ...] = ()
    """What the user should know about how the data was read."""

    def __len__(self) -> int:
        return len(self.ids)

    def for_fold(self, train: np.ndarray) -> tuple[Sequence[Picture], Range | None]:
        """Every sample's picture, and the range that they share, if it may depend on the training side."""
        if self.recordings is None:
            return self.pictures, None
        return self.recordings.drawn_as(train if self.prevents_leaks else np.arange(len(self)))

    @property
    def split_by_window(self) -> bool:
        usual = "recording" if self.prevents_leaks else "window"
        return self.recordings is not None and (self.recordings.split or usual) == "window"

    @property
    def wholes(self) -> Sequence[str]:
        """For each sample, the name of what is searched for copies: its recording, or itself."""
        return self.recordings.names if self.recordings else self.ids

    @property
    def wholes_name(self) -> str:
        return "recordings" if self.recordings else "images"

    @functools.cached_property
    def classes(self) -> list[str]:
        return sorted(set(self.labels))

    @functools.cached_property
    def targets(self) -> np.ndarray:
        return pd.Index(self.classes).get_indexer(list(self.labels))

    @functools.cached_property
    def units(self) -> np.ndarray:
        """A number for each sample. Samples that share one never part, in any split."""
        if self.split_by_window:
            return np.arange(len(self))
        return (
            joined(self.group_numbers, self.copies.links())
            if self.copies and self.prevents_leaks
            else self.group_numbers
        )

    @functools.cached_property
    def group_numbers(self) -> np.ndarray:
        return np.arange(len(self)) if self.groups is None else pd.factorize(pd.Series(self.groups))[0]

    @functools.cached_property
    def key(self) -> str:
        """A digest of the content, wherever the files lie."""
        columns = None if self.columns is None else self.columns.to_dict("list")
        pixels = [picture.digest for picture in self.pictures]
        handling = (self.recordings.split, self.recordings.fixed_scale) if self.recordings else ()
        return digest(self.ids, pixels, self.labels, self.groups, columns, *handling)
