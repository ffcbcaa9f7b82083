"""What `tlrun check` prints of a data set and its folds."""

import numpy as np
import pandas as pd

from tlrun import terminal
from tlrun.data.folds import Split
from tlrun.data.nouns import OF_RECORDINGS
from tlrun.data.samples import Samples
from tlrun.errors import listing

_MOST_CONDITIONS = 12


def show_samples(samples: Samples) -> None:
    nouns = samples.nouns
    grouping = (
        "each taken as independent" if samples.groups is None else f"in {len(set(samples.groups))} {nouns.group}s"
    )
    counted = f"{nouns.sample}s" + (
        f" of {len(set(samples.wholes))} {samples.wholes_name}" if samples.recordings else ""
    )
    grouped_by_recording = nouns == OF_RECORDINGS and samples.groups == samples.wholes
    print(f"{samples.name}: {len(samples)} {counted}" + ("" if grouped_by_recording else f", {grouping}"))
    members = [samples.targets == target for target in range(len(samples.classes))]
    terminal.print_table(
        ["class", f"{nouns.sample}s", f"{nouns.group}s", ""],
        (
            [name, each.sum(), _groups(samples, each), "positive" if name == samples.positive else ""]
            for name, each in zip(samples.classes, members, strict=True)
        ),
    )
    if nouns == OF_RECORDINGS and samples.columns is not None:
        _show_conditions(samples.columns, samples)
    if (stored := samples.storage) is not None:
        print(f"\nSizes: {_counts(stored['width'].astype(str) + ' x ' + stored['height'].astype(str))}")
        print(f"Formats: {_counts(stored['depth'] + ' ' + stored['format'])}")
    if samples.copies:
        sets = samples.copies.sets()
        print(f"Sets of copies: {len(sets) or 'none'}")
        for each in sets:
            kind = "identical" if len(set(samples.copies.identical[each])) == 1 else "alike"
            print(f"  {'alike' if nouns == OF_RECORDINGS else kind}: {', '.join(samples.wholes[at] for at in each)}")
    _show_notes(samples.notes)


def show_split(samples: Samples, split: Split) -> None:
    print()
    terminal.print_table(
        ["repeat", "fold", "train", "test", f"test {samples.nouns.group}s", *samples.classes],
        (
            [
                fold.repeat,
                f"{fold.number} ({split.names[at]})"
                if split.names and split.names[at] != str(fold.number)
                else fold.number,
                len(fold.train),
                len(fold.test),
                _groups(samples, fold.test),
                *np.bincount(samples.targets[fold.test], minlength=len(samples.classes)),
            ]
            for at, fold in enumerate(split.folds)
        ),
    )
    _show_notes(split.notes)


def _show_conditions(columns: pd.DataFrame, samples: Samples) -> None:
    for name, cells in columns.items():
        if 1 < cells.nunique() <= _MOST_CONDITIONS:
            counts = pd.crosstab(cells, pd.Series(samples.labels))
            print()
            terminal.print_table([name, *counts], counts.itertuples())


def _groups(samples: Samples, members: np.ndarray) -> int | str:
    return "-" if samples.groups is None else len(set(samples.group_numbers[members]))


def _counts(values: pd.Series) -> str:
    return listing((f"{value} ({count})" for value, count in values.value_counts().items()), most=5)


def _show_notes(notes: tuple[str, ...]) -> None:
    for note in notes:
        print(note)
