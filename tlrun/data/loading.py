"""Reads a data set of any kind, and checks it before anything is trained."""

import dataclasses
import importlib
from concurrent.futures import ThreadPoolExecutor

from tlrun.config.datasets import Dataset
from tlrun.config.types import kind_of
from tlrun.data.samples import Picture, Samples
from tlrun.errors import InputError, listing, suggestion

_NEGATIVE_NAMES = {"0", "benign", "control", "false", "healthy", "negative", "no", "normal", "uninfected"}


def load(settings: Dataset) -> Samples:
    samples: Samples = importlib.import_module(f"tlrun.data.{kind_of(settings)}").read(settings)
    if len(samples.classes) < 2:
        raise InputError(f"Training needs two classes or more, but the data has: {listing(samples.classes)}.")
    with ThreadPoolExecutor() as pool:
        problems = zip(samples.ids, pool.map(_problem, samples.pictures), strict=True)
    if unreadable := [f"  {name}: {problem}" for name, problem in problems if problem]:
        raise InputError("\n".join(["These images cannot be read. Mend or remove them:", *unreadable]))
    return dataclasses.replace(samples, positive=_positive(samples.classes, settings.positive))


def _problem(picture: Picture) -> str | None:
    try:
        picture.load()
    except Exception as error:  # decoders raise errors of many kinds
        return str(error)
    return None


def _positive(classes: list[str], named: str | None) -> str | None:
    """The class that precision and recall speak of. Several classes have none: their scores are averaged."""
    if named is None:
        likely = [name for name in classes if name.lower() not in _NEGATIVE_NAMES] or classes
        return likely[-1] if len(classes) == 2 else None
    matches = [name for name in classes if name == named] or [
        name for name in classes if name.casefold().startswith(named.casefold())
    ]
    if len(matches) != 1:
        raise InputError(f"dataset.positive={named} is not one of the classes. {suggestion(named, classes)}")
    if len(classes) > 2:
        raise InputError(f"dataset.positive needs two classes, but the data has: {listing(classes)}.")
    return matches[0]
