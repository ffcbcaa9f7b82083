"""What the user's names mean: spellings of one name, the sides of a given split, and ids within paths."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

from tlrun.errors import InputError, listing

TRAIN, VALIDATION, TEST = "train", "val", "test"

_SIDES = {
    TRAIN: r"train(ing)?",
    VALIDATION: r"val|valid|validation|dev",
    TEST: r"test(ing)?",
}


def tidy(text: str) -> str:
    """Without stray spaces, and with accents written in one way."""
    return unicodedata.normalize("NFC", " ".join(text.replace("\u200b", "").replace("\ufeff", "").split()))


def folded(text: str) -> str:
    return tidy(text).casefold()


def respelled(values: Iterable[str]) -> list[list[str]]:
    """The sets of values that differ only in case, by a stray mark at the end, or as 1 does from 1.0."""
    spellings = defaultdict(list)
    for value in sorted(set(values)):
        spellings[re.sub(r"^(\d+)\.0$", r"\1", folded(value).rstrip(".,;:\0 "))].append(value)
    return [each for each in spellings.values() if len(each) > 1]


def side(name: str) -> str | None:
    """The side of a given split that a folder's name or a table's cell stands for."""
    return next((each for each, form in _SIDES.items() if re.fullmatch(rf"({form})([_\- ]?set)?", folded(name))), None)


def groups_by_pattern(ids: Sequence[str], pattern: str) -> list[str]:
    try:
        matches = [re.search(pattern, name) for name in ids]
    except re.PatternError as error:
        raise InputError(f"dataset.group_pattern={pattern} is not a regular expression: {error}.") from error
    groups = [match and match[1 if match.re.groups else 0] for match in matches]
    if unmatched := [name for name, group in zip(ids, groups, strict=True) if not group]:
        raise InputError(f"dataset.group_pattern={pattern} finds no id in {listing(unmatched)}.")
    return [str(group) for group in groups]
