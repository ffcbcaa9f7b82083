"""Stops a run from training on segmentation masks that lie beside their images."""

import re
import shlex
from collections.abc import Collection

from tlrun.config.datasets import NONE
from tlrun.errors import InputError, listing

_WORD = r"(?:masks?|seg|segmentations?|gt|ground_?truth|labels?|annotations?)"
# Each finds the part of a path that, once taken out or replaced, leaves the path of the image.
_MARKS = (
    (re.compile(rf"[_\-. ]{_WORD}(?=[_\-]?\d*$)[_\-]?\d*"), [""]),
    (re.compile(rf"(?<=/){_WORD}[_\-]"), [""]),
    (re.compile(rf"(?<=/){_WORD}/"), ["", "images/", "image/", "img/", "imgs/"]),
)


def is_called_so(name: str) -> bool:
    return bool(re.search(rf"(?<![a-z])({_WORD}|roi|labelsTr)(?![a-z])", name, re.IGNORECASE))


def refuse(names: Collection[str], exclude: str | None) -> None:
    if exclude == NONE:
        return
    stems = {name: "/" + name.lower().rpartition(".")[0] for name in names}
    known = set(stems.values())
    patterns = {name: pattern for name, stem in stems.items() if (pattern := _pattern(stem, known))}
    if patterns:
        wanted = ",".join([*([exclude] if exclude else []), *sorted(set(patterns.values()))])
        raise InputError(
            f"{len(patterns)} files look like masks of other images: {listing(patterns, most=3)}. Leave them out "
            f"with dataset.exclude={shlex.quote(wanted)}, or train on them too with dataset.exclude={NONE}."
        )


def _pattern(stem: str, known: set[str]) -> str | None:
    """A value of dataset.exclude that matches this file, if it is the mask of a known one."""
    for mark, replacements in _MARKS:
        for match in mark.finditer(stem):
            if any(stem[: match.start()] + each + stem[match.end() :] in known for each in replacements):
                word = match[0].rstrip("0123456789")
                if word.endswith("/"):
                    return word[:-1]
                return f"{word}*" if word[0].isalpha() else f"*{word.rstrip('_-')}*"
    return None
