"""A data set, whatever it was read from."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import pandas as pd
from PIL import Image

from tlrun.data.copies import Copies, joined
from tlrun.data.fingerprints import Fingerprint
from tlrun.data.nouns import OF_IMAGES, OF_RECORDINGS, Nouns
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
    """What the samples were cut from, where they are windows of recordings or slices of scans."""

    names: Sequence[str]
    """The recording of each sample."""
    key: str
    """A digest of the recordings and their labels, however they are cut and drawn."""
    split: str | None
    """By "recording" or by "window". None leaves it to the protocol."""
    drawn_as: Callable[[np.ndarray], tuple[Sequence[Picture], Range | None]]
    """Every sample's picture, and their shared range, where that is taken from the samples at these positions."""
    redrawn: Callable[[Range | None], Sequence[Picture]]
    """Every sample's picture, in a range that `drawn_as` gave for other data."""
    fixed_scale: bool
    nouns: Nouns = OF_RECORDINGS

    def at(self, places: np.ndarray) -> Recordings:
        def drawn_as(taught: np.ndarray) -> tuple[Sequence[Picture], Range | None]:
            pictures, shared = self.drawn_as(places[taught])
            return _picked(pictures, places), shared

        names = _picked(self.names, places)
        return dataclasses.replace(
            self,
            names=names,
            key=digest(self.key, sorted(set(names))),
            drawn_as=drawn_as,
            redrawn=lambda shared: _picked(self.redrawn(shared), places),
        )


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
    fingerprints: Sequence[Fingerprint | None] | None = None
    """Of each sample's whole: its image, or what it was cut from. A blank one has none."""
    recordings: Recordings | None = None
    prevents_leaks: bool = True
    """False under protocol=published, where copies may cross folds, and given folds are taken as they are."""
    scaling: dict[str, tuple[float, float]] = field(default_factory=dict)
    """For each depth above 8 bits, the values that became black and white."""
    storage: pd.DataFrame | None = None
    """How each image was saved: its width, height, format and depth."""
    settled: dict[str, Any] = field(default_factory=dict)
    """The settings that the reader worked out from the data. A saved model reads new data with them."""
    positive: str | None = None
    simulated: bool = False
    notes: tuple[str, ...] = ()
    """What the user should know about how the data was read."""

    def __len__(self) -> int:
        return len(self.ids)

    def at(self, places: np.ndarray) -> Samples:
        sequences = ("ids", "pictures", "labels", "groups", "given_folds", "fingerprints")
        picked: dict[str, Any] = {name: _picked(each, places) for name in sequences if (each := getattr(self, name))}
        tables = {name: each for name in ("columns", "storage") if (each := getattr(self, name)) is not None}
        return dataclasses.replace(
            self,
            **picked | {name: table.iloc[places].reset_index(drop=True) for name, table in tables.items()},
            copies=self.copies and self.copies.at(places),
            recordings=self.recordings and self.recordings.at(places),
        )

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
        """For each sample, the name of what is searched for copies: its recording or scan, or itself."""
        return self.recordings.names if self.recordings else self.ids

    @property
    def wholes_name(self) -> str:
        return f"{self.nouns.recording}s" if self.recordings else "images"

    @property
    def nouns(self) -> Nouns:
        return self.recordings.nouns if self.recordings else OF_IMAGES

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
        masks = [mask for picture in self.pictures if (mask := getattr(picture, "mask_digest", None))]
        return digest(self.ids, pixels, self.labels, self.groups, columns, *handling, *masks)


def _picked[Item](items: Sequence[Item], places: np.ndarray) -> list[Item]:
    return [items[at] for at in places.tolist()]
