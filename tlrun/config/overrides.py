"""Reads `key=value` words, and expands those with several values into a grid."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

lazy from hydra.core.override_parser.overrides_parser import OverridesParser
lazy from hydra.core.override_parser.types import Transformer
lazy from hydra.errors import HydraException

from tlrun.config import catalogue
from tlrun.errors import InputError

type Overrides = dict[str, Any]
type Axes = dict[str, list[Any]]

MOST_JOBS = 10_000
_PATHS = ("dataset.path", "dataset.root", "backbone.weights")
_NEVER_SPLIT = ("out", "dataset.group_pattern", "dataset.source", "dataset.exclude", "dataset.skip")


def parse(words: Iterable[str], *, sweep: bool) -> Axes:
    """The values of each key. Only a sweep may give a key several."""
    axes: Axes = {}
    for word in words:
        key, equals, text = word.partition("=")
        if not equals:
            raise InputError(f"Expected SETTING=VALUE, but got {word}. See tlrun --help.")
        key = key.lstrip("+")
        if tuned := tuned_key(key):
            axes[key] = [parse([f"{tuned}={text}"], sweep=True)[tuned]]
            continue
        catalogue.check_key(key)
        axes[key] = _values(key, text, sweep)
        if len(axes[key]) > 1 and not sweep:
            raise InputError(f"{word} gives several values. Add -m to run each of them.")
    return axes


def tuned_key(key: str) -> str | None:
    """The setting that a key such as `tune.optimizer.lr` asks the tuner to choose."""
    return key.removeprefix("tune.") if key.startswith("tune.") and key not in catalogue.settings() else None


def grid(axes: Axes) -> Iterator[Overrides]:
    for count, values in enumerate(itertools.product(*axes.values())):
        if count == MOST_JOBS:
            raise InputError(f"A sweep may have {MOST_JOBS:,} jobs at most. Split it into several commands.")
        yield dict(zip(axes, values, strict=True))


def as_typed(value: object) -> str:
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case list() | tuple():
            return f"[{','.join(map(as_typed, value))}]"
    return str(value)


def _values(key: str, text: str, sweep: bool) -> list[Any]:
    if key in catalogue.GROUPS:
        options = [option.strip() for option in text.split(",")]
        for option in options:
            catalogue.check_option(key, option)
        return options
    if catalogue.is_text(key):
        return [None if part == "null" else part for part in _texts(key, text, sweep)]
    try:
        override = OverridesParser.create().parse_override(f"value={text}")
        if not override.is_sweep_override():
            return [override.value()]
        values = override.sweep_iterator(Transformer.identity)
        return [override._convert_value(value) for value in itertools.islice(values, MOST_JOBS + 1)]
    except HydraException as error:
        raise InputError(f"Cannot read {key}={text}. Write a list as [a,b] and a sweep as a,b.") from error


def _texts(key: str, text: str, sweep: bool) -> list[str]:
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":  # quoted the way Hydra asks
        return [text[1:-1]]
    if not sweep or key in _NEVER_SPLIT:
        return [text]
    return _paths(text.split(",")) if key in _PATHS else text.split(",")


def _paths(pieces: list[str]) -> list[str]:
    """A comma belongs to a path where that names something that exists."""
    paths = []
    while pieces:
        ends = range(len(pieces), 0, -1)
        end = next((end for end in ends if Path(",".join(pieces[:end])).expanduser().exists()), 1)
        paths.append(",".join(pieces[:end]))
        pieces = pieces[end:]
    return paths
