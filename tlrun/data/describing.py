"""What a run's record says of its data."""

from collections import Counter
from typing import Any

import pandas as pd

from tlrun.data.folds import Split
from tlrun.data.pixels import BACKGROUND
from tlrun.data.samples import Samples
from tlrun.hashing import digest


def data(samples: Samples, split: Split) -> dict[str, Any]:
    return {
        "name": samples.name,
        "key": samples.key,
        "samples": len(samples),
        "groups": None if samples.groups is None else len(set(samples.groups)),
        "recordings": _recordings(samples),
        "units": len(set(samples.units)),
        "copies": [[samples.wholes[at] for at in each] for each in samples.copies.sets()] if samples.copies else [],
        "scaling": samples.scaling,
        "background": BACKGROUND,
        "classes": samples.classes,
        "counts": Counter(samples.labels),
        "positive": samples.positive,
        "notes": [*samples.notes, *split.notes],
    }


def folds(samples: Samples, split: Split) -> dict[str, Any]:
    return {"key": _pairing_key(samples, split), "folds": len(split.folds), "names": split.names}


def caveats(samples: Samples) -> list[str]:
    """What must stand beside the scores, wherever they show."""
    by_window = samples.split_by_window
    lone = by_window and pd.Series(samples.wholes).groupby(list(samples.labels)).nunique().min() == 1
    applies = {
        "simulated data": samples.simulated,
        "published protocol, which may leak": not samples.prevents_leaks,
        "split by window, so test recordings were trained on": by_window,
        "a class has one recording, and cannot be told from it": lone,
        "every image taken as independent": samples.groups is None and not samples.simulated,
    }
    return [caveat for caveat, holds in applies.items() if holds]


def _recordings(samples: Samples) -> dict[str, Any] | None:
    if (recordings := samples.recordings) is None:
        return None
    return {
        "key": recordings.key,
        "count": len(set(recordings.names)),
        "whole": not samples.split_by_window,
        "nouns": list(recordings.nouns),
        "modality": samples.settled.get("modality"),
    }


def _pairing_key(samples: Samples, split: Split) -> str:
    """Runs on the same folds of recordings are pairs, whatever the length of their windows, or the slices kept."""
    if samples.recordings is None or samples.split_by_window:
        return split.key
    return digest([(f.repeat, f.number, sorted({samples.wholes[at] for at in f.test})) for f in split.folds])
