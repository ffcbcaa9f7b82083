"""Decodes every image once, for all the checks, and remembers what was found."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence

import msgspec
import numpy as np
from PIL import Image

from tlrun.data import fingerprints, likeness, scaling
from tlrun.data.images import Raster
from tlrun.data.pixels import Range, UnchosenError
from tlrun.data.remembering import remembered
from tlrun.data.threads import for_each
from tlrun.errors import InputError, listing
from tlrun.hashing import digest

_VERSION = 2  # raise it when the same images come to give other findings
_BLANK_LEVELS = 2


class Facts(msgspec.Struct, frozen=True, array_like=True):
    width: int
    height: int
    format: str
    depth: str
    extent: Range | None
    """Of deep values."""
    transparent: bool
    pixels: str | None
    """A digest of the decoded pixels. A blank image has none."""
    pattern: bytes


class Findings(msgspec.Struct, frozen=True):
    facts: list[Facts]
    alike: list[tuple[int, int]]
    """Pairs of positions that show the same picture."""


def inspect(names: Sequence[str], pictures: Sequence[Raster], cached: bool) -> Findings:
    """Raises one error that names every image that cannot be read."""
    if not cached:
        return _inspect(names, pictures)
    digests = for_each(lambda at: pictures[at].digest, len(pictures), "reading")
    if any(isinstance(each, Exception) for each in digests):
        return _inspect(names, pictures)
    return remembered(digest(_VERSION, digests), Findings, lambda: _inspect(names, pictures))


def _inspect(names: Sequence[str], pictures: Sequence[Raster]) -> Findings:
    sketches = likeness.Sketches(len(pictures))
    results = for_each(lambda at: _look(pictures[at], sketches, at), len(pictures), "checking")
    if failures := {name: each for name, each in zip(names, results, strict=True) if isinstance(each, Exception)}:
        raise InputError(_unreadable(failures))
    facts = [each for each in results if isinstance(each, Facts)]
    # Identical images need no search, so one of them stands for all.
    distinct = {each.pixels: at for at, each in enumerate(facts) if each.pixels}
    return Findings(facts, likeness.pairs(sketches, np.array(sorted(distinct.values()), dtype=int)))


def _look(picture: Raster, sketches: likeness.Sketches, at: int) -> Facts:
    pixels = picture.decode()
    transparent = pixels.opacity is not None and pixels.opacity.getextrema() != (255, 255)
    if not transparent:
        pixels = dataclasses.replace(pixels, opacity=None)
    extent = None
    if isinstance(pixels.values, Image.Image):
        image = pixels.eight_bit(None)
        values = np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
    else:
        extent = low, high = scaling.extent(pixels.values)
        image = pixels.eight_bit((low, high if high > low else low + 1))
        values = np.ascontiguousarray(pixels.values)
    sketches.draw(at, image, stretched=extent is not None)
    blank = sketches.is_flat(at) and np.ptp(np.reshape(image.getextrema(), (-1, 2)), axis=1).max() <= _BLANK_LEVELS
    content = None if blank else digest(values.shape, values)
    pattern = b"" if sketches.is_flat(at) else fingerprints.image_pattern(sketches.grey[at])
    return Facts(*image.size, pixels.format, pixels.depth, extent, transparent, content, pattern)


def _unreadable(failures: dict[str, Exception]) -> str:
    lines, unchosen = [], defaultdict(list)
    for name, error in failures.items():
        if isinstance(error, UnchosenError):
            unchosen[str(error)].append(name)
        else:
            lines.append(f"  {name}: {error}.")
    if lines:
        lines.insert(0, "These images cannot be read. Mend or remove them, or leave them out with dataset.exclude:")
    return "\n".join([*lines, *(f"{listing(names, most=3)}: {cause}." for cause, names in unchosen.items())])
