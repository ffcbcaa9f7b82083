"""Copies of pictures that are turned by fixed angles, as the iris paper makes them."""

import dataclasses
import functools
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from PIL import Image

from tlrun.data.samples import Picture, Samples
from tlrun.hashing import digest


@dataclass(frozen=True)
class Turned:
    picture: Picture
    degrees: float

    @functools.cached_property
    def digest(self) -> str:
        return digest(self.picture.digest, "turned", self.degrees)

    def load(self) -> Image.Image:
        return self.picture.load().rotate(self.degrees, Image.Resampling.BILINEAR)


def with_turned_copies(samples: Samples, angles: Sequence[float]) -> Samples:
    """Each copy becomes a sample of its own, so a split can part it from its original. That is a leak."""
    if not angles:
        return samples
    times = 1 + len(angles)
    return dataclasses.replace(
        samples,
        ids=[*samples.ids, *(f"{name}@{angle:g}" for angle in angles for name in samples.ids)],
        pictures=[*samples.pictures, *(Turned(picture, angle) for angle in angles for picture in samples.pictures)],
        labels=[*samples.labels] * times,
        groups=samples.groups and [*samples.groups] * times,
        given_folds=samples.given_folds and [*samples.given_folds] * times,
        columns=None if samples.columns is None else pd.concat([samples.columns] * times, ignore_index=True),
        fingerprints=samples.fingerprints and [*samples.fingerprints] * times,
        copies=None,
        storage=None,
    )
