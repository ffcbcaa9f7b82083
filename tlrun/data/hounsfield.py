"""The windows of CT: which Hounsfield units become black and white."""

import math
import re

from tlrun.config.datasets import Windows
from tlrun.data.pixels import Range
from tlrun.errors import InputError, suggestion

NAMED = {"soft_tissue": (40, 400), "lung": (-600, 1500), "bone": (400, 1800), "brain": (40, 80)}
"""Level and width, in Hounsfield units."""
DEFAULT = "soft_tissue"


def windows(typed: Windows | None) -> tuple[Range, ...]:
    """One range, or one each for red, green and blue."""
    parts = [typed or DEFAULT] if not isinstance(typed, tuple) or all(map(_is_number, typed)) else list(typed)
    if len(parts) not in (1, 3):
        raise InputError(f"dataset.window has {len(parts)} windows. Give one, or three, as in [lung,soft_tissue,bone].")
    return tuple(map(_window, parts))


def _window(typed: object) -> Range:
    if isinstance(typed, str):
        name = re.sub(r"[ \-]", "_", typed.strip().lower())
        if name not in NAMED:
            raise InputError(f"There is no dataset.window={typed}. {suggestion(name, NAMED)} Or give [LEVEL,WIDTH].")
        typed = NAMED[name]
    match typed:
        case (int() | float() as level, int() | float() as width) if math.isfinite(level + width) and width > 0:
            return level - width / 2, level + width / 2
    raise InputError(f"dataset.window needs a level and a width above 0, as in [40,400], but has {typed}.")


def _is_number(part: object) -> bool:
    return isinstance(part, int | float)
