"""Reads a data set of any kind, and checks it before anything is trained."""

import dataclasses
import importlib
from collections.abc import Sequence
from typing import cast

import numpy as np
import pandas as pd

from tlrun.config.datasets import Dataset, ImageFiles, Stored, Volumes
from tlrun.config.types import kind_of
from tlrun.data import copies, dicom_images, hounsfield, inspection, limits, patients, scaling, shortcuts
from tlrun.data.copies import Copies
from tlrun.data.fingerprints import Fingerprint
from tlrun.data.images import ImageFile, Raster
from tlrun.data.inspection import Facts
from tlrun.data.pixels import BACKGROUND, Range
from tlrun.data.samples import Samples
from tlrun.errors import InputError, listing, suggestion

_NEGATIVE_NAMES = {"0", "benign", "control", "false", "healthy", "negative", "no", "normal", "uninfected"}
_FEWEST_LEVELS = 16


def load(settings: Dataset, cached: bool = True) -> Samples:
    read = importlib.import_module(f"tlrun.data.{kind_of(settings)}").read
    samples: Samples = read(settings, cached) if isinstance(settings, Volumes) else read(settings)
    if len(samples.classes) < 2:
        raise InputError(f"Training needs two classes or more, but the data has: {listing(samples.classes) or 'none'}.")
    limits.check("The data", len(samples.classes), "classes", limits.CLASSES, "Check that its labels are classes.")
    positive = _positive(samples.classes, settings.positive)
    if samples.copies is None:
        samples = _inspected(samples, settings.range if isinstance(settings, Stored) else None, cached)
    if isinstance(settings, ImageFiles) and settings.header_patients:
        samples = _with_header_patients(samples)
    assert samples.copies is not None
    conflicts = copies.conflicts(samples.copies, samples.wholes, samples.labels)
    return dataclasses.replace(samples, positive=positive, notes=(*samples.notes, *conflicts))


def _inspected(samples: Samples, typed_range: Range | None, cached: bool) -> Samples:
    if typed_range and not 0 < typed_range[1] - typed_range[0] < np.inf:
        raise InputError("dataset.range needs the value for black, then a higher one for white, as in [0,4095].")
    pictures = cast(Sequence[Raster], samples.pictures)
    findings = inspection.inspect(samples.ids, pictures, cached)
    facts = findings.facts
    ranges = {
        depth: typed_range or _usual_range(depth, [each.extent for each in facts if each.depth == depth])
        for depth in sorted({each.depth for each in facts if each.extent})
    }
    notes = [*_reading_notes(samples.ids, facts, ranges), *shortcuts.warnings(facts, samples.targets)]
    if typed_range and not ranges:
        notes.append("dataset.range is ignored, as all the images are 8-bit.")
    storage = [(each.width, each.height, each.format, each.depth) for each in facts]
    return dataclasses.replace(
        samples,
        pictures=[
            dataclasses.replace(picture, scaling=ranges[each.depth]) if each.extent else picture
            for picture, each in zip(pictures, facts, strict=True)
        ],
        copies=Copies.from_matches([each.pixels for each in facts], findings.alike),
        fingerprints=[Fingerprint(each.pixels, each.pattern) if each.pixels else None for each in facts],
        scaling=ranges,
        storage=pd.DataFrame(storage, columns=["width", "height", "format", "depth"]),
        notes=(*samples.notes, *notes),
    )


def _usual_range(depth: str, extents: list[Range | None]) -> Range:
    if depth == dicom_images.CT_DEPTH:
        return hounsfield.windows(None)[0]
    return scaling.shared_range(np.array(extents), depth != "float")


def _with_header_patients(samples: Samples) -> Samples:
    assert samples.storage is not None
    pictures = zip(cast(Sequence[ImageFile], samples.pictures), samples.storage["format"], strict=True)
    files = [picture.file if format == dicom_images.FORMAT else None for picture, format in pictures]
    if not any(files):
        return samples
    groups, notes = patients.by_headers(samples.groups or samples.ids, files, samples.labels)
    return dataclasses.replace(samples, groups=groups, notes=(*samples.notes, *notes)) if notes else samples


def _reading_notes(ids: Sequence[str], facts: Sequence[Facts], ranges: dict[str, Range]) -> list[str]:
    def flattened(each: Facts) -> bool:
        if not (each.extent and each.pixels):
            return False
        low, high = ranges[each.depth]
        return np.ptp(np.clip(each.extent, low, high)) * 255 / (high - low) < _FEWEST_LEVELS

    cases = {
        f"Transparency is laid on {BACKGROUND}": [each.transparent for each in facts],
        "Blank, and used all the same": [each.pixels is None for each in facts],
        f"Warning: check dataset.range, as scaling leaves under {_FEWEST_LEVELS} levels in these": [
            flattened(each) for each in facts
        ],
    }
    named = {what: [ids[at] for at in np.flatnonzero(holds).tolist()] for what, holds in cases.items()}
    return [
        *(
            f"In {depth} images, {low:g} to {high:g} is scaled to 8 bits. dataset.range=[LOW,HIGH] sets another range."
            for depth, (low, high) in ranges.items()
        ),
        *(f"{what}: {listing(names, most=3)}." for what, names in named.items() if names),
    ]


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
