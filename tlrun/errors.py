"""Errors that are the user's to fix, and the wording that they share."""

import difflib
import importlib.util
from collections.abc import Iterable


class InputError(Exception):
    """Bad input. The message names the value and the remedy; the exit status is 2."""


def require(extra: str, *modules: str) -> None:
    """Names an optional part that is not installed, and the command that installs it."""
    if not all(importlib.util.find_spec(module) for module in modules):
        raise InputError(f"This needs the optional part {extra}. In tlrun's folder, run: pip install '.[{extra}]'")


def suggestion(typed: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else all of them."""
    names = sorted(known)
    nearest = difflib.get_close_matches(typed, names, n=1)
    return f"Did you mean {nearest[0]}?" if nearest else f"Choose from: {listing(names, most=40)}."


def listing(items: Iterable[object], most: int = 10) -> str:
    names = [str(item) for item in items]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
