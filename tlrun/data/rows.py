"""Reviews a table's rows, so that one message names all their faults, and none is dropped in silence."""

import re
import shlex
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from tlrun.config.datasets import NONE
from tlrun.data import names, storage
from tlrun.data.locating import Locator
from tlrun.errors import InputError, listing, suggestion

MARKS = ("start", "length")
"""The roles of the columns that mark a part of a file."""

_SKIPPABLE = ("unlabelled", "multilabel", "missing")
_SOURCE_OF_SAMPLES = re.compile(
    r"(patient|pat|pt|subject|subj|participant|person|individual|donor|case|animal|mouse|rat|slide|wsi|specimen"
    r"|biopsy|lesion|study|exam|group)(id|uid|no|nr|num|number|code|name|barcode)?|pid|mrn"
)


def skipped(skip: str | None, others: Collection[str] = ()) -> list[str]:
    """The words of `dataset.skip`. `others` are those that a kind of data adds."""
    words = [word.strip() for word in skip.strip("[]").split(",")] if skip else []
    for word in set(words).difference(_SKIPPABLE, others):
        raise InputError(f"dataset.skip cannot skip {word}. {suggestion(word, [*_SKIPPABLE, *others])}")
    return words


class Review:
    def __init__(self, path: Path, table: pd.DataFrame, roles: dict[str, str], skip: list[str]) -> None:
        self.notes: list[str] = []
        self._path, self._table, self._roles, self._skip = path, table, roles, skip
        self._faults: list[str] = []
        self._could_skip: list[str] = []
        self._files = pd.Series(dtype=str)

    def check_cells(self, known: set[str]) -> None:
        """`known` has the labels of every row, so that a filter cannot turn two labels into a class."""
        label = self._roles["label"]
        self._set_aside("unlabelled", self._table[label] == "", f"no {label}")
        several = [each for each in known if len(parts := re.split(r" ?[,;|] ?", each)) > 1 and known.issuperset(parts)]
        self._set_aside("multilabel", self._table[label].isin(several), "several labels", shown=label)
        for role, name in self._roles.items():
            cells = self._table[name]
            if role in ("group", "fold") and (cells == "").any():
                remedy = f"Fill them in, or leave them out with dataset.where={shlex.quote(f'{name}!=')}."
                self._faults.append(f"No {name} in {named_rows(cells[cells == ''])}. {remedy}")
            for spellings in names.respelled(cells) if role in ("label", "group", "fold") else ():
                places = " and ".join(f"{each} ({named_rows(cells[cells == each], 3)})" for each in spellings)
                self._faults.append(f"One {name} seems to be spelled in several ways: {places}. Spell it in one.")

    def locate(self, locator: Locator, exclude: str | None) -> None:
        file = self._roles["file"]
        cells = self._table[file]
        found = cells.map(lambda cell: locator.candidates(cell) if cell else []).astype(object)
        unwanted = storage.excluded([*each for each in (*found, locator.everything)], exclude) if exclude else set()
        wanted = found.map(lambda each: [name for name in each if name not in unwanted])
        if (left_out := (found.map(len) > 0) & (wanted.map(len) == 0)).any():
            self.notes.append(f"Left out by dataset.exclude: {named_rows(cells[left_out])}.")
        self._table, found = self._table[~left_out], wanted[~left_out]

        counts = found.map(len)
        if len(counts) and (counts == 0).mean() > 0.5 and (pattern := locator.likely_pattern(list(cells))):
            self._faults.append(
                f"Its {file} column, with {listing(cells[:2])}, names no files like {locator.files[0]}. "
                f"If those are their numbers, set dataset.file_pattern={shlex.quote(pattern)}."
            )
        elif len(counts) and not counts.any():
            self._faults.append(
                f"None of its files is under {locator.root}: {listing(cells, 3)}. "
                "Set dataset.root to their folder, or dataset.file to the column that names them."
            )
        else:
            self._set_aside("missing", counts == 0, f"no such file under {locator.root}", shown=file)
        if (counts > 1).any():
            choices = (f"row {row}, {cells[row]}: {' or '.join(each)}" for row, each in found[counts > 1].items())
            self._faults.append(
                f"Several files fit in {listing(choices, 5)}. "
                "Write their paths, or narrow the search with dataset.root or dataset.exclude."
            )
        self._files = found[counts == 1].map(lambda each: each[0])
        self._merge_repeated_rows()

    def ask_for_groups(self) -> None:
        if likely := [name for name, cells in self._likely_groups().items() if cells.duplicated().any()]:
            self._faults.append(
                f"Values repeat in the column {' and in '.join(likely)}, so some rows may not be independent. Set "
                f"{' or '.join(f'dataset.group={shlex.quote(name)}' for name in likely)} to keep each in one fold, "
                f"or dataset.group={NONE}."
            )

    def warn_of_wider_groups(self) -> None:
        group = self._roles["group"]
        for name, cells in self._likely_groups().items():
            if (self._table[group].groupby(cells).nunique() > 1).any():
                self.notes.append(
                    f"Warning: one {name} has more than one {group}, and so may lie in several folds. "
                    f"dataset.group={shlex.quote(name)} prevents that."
                )

    def outcome(self) -> tuple[pd.DataFrame, list[str]]:
        """The sound rows and their files, in the order of the files."""
        if self._could_skip:
            words = ",".join([*self._skip, *self._could_skip])
            self._faults.append(f"Mend these rows, or leave them out with dataset.skip={words}.")
        if self._faults:
            raise InputError("\n  ".join([f"{self._path} cannot be used as it is:", *self._faults]))
        files = self._files.sort_values()
        return self._table.loc[files.index], list(files)

    def _likely_groups(self) -> dict[str, pd.Series]:
        """The filled cells of the columns whose names speak of a patient, a slide or the like."""
        return {
            name: cells[cells != ""]
            for name, cells in self._table.drop(columns=[self._roles["file"], self._roles["label"]]).items()
            if _SOURCE_OF_SAMPLES.fullmatch(re.sub(r"[\W_]", "", name.casefold()))
        }

    def _set_aside(self, kind: str, faulty: pd.Series, what: str, shown: str | None = None) -> None:
        if not faulty.any():
            return
        rows = self._table[faulty]
        text = f"{what} in {named_rows(rows)}" + (
            f" ({listing(map(repr, rows[shown].unique()), 3)})." if shown else "."
        )
        if kind in self._skip:
            self.notes.append(f"Left out by dataset.skip: {text}")
        else:
            self._faults.append(text[0].upper() + text[1:])
            self._could_skip.append(kind)
        self._table = self._table[~faulty]

    def _merge_repeated_rows(self) -> None:
        meanings = self._table.loc[self._files.index, [name for role, name in self._roles.items() if role != "file"]]
        repeated = meanings.set_axis(range(meanings.shape[1]), axis="columns").assign(file=self._files).duplicated()
        if repeated.any():
            twice = listing(self._files[repeated].unique())
            self.notes.append(f"Listed twice and used once: {twice} ({named_rows(repeated[repeated])}).")
        self._files = self._files[~repeated]
        self._table = self._table.drop(index=repeated.index[repeated])
        marks = [self._table.loc[self._files.index, self._roles[role]] for role in MARKS if role in self._roles]
        if len(torn := self._files[pd.concat([self._files, *marks], axis=1, ignore_index=True).duplicated(keep=False)]):
            places = (f"{file} ({named_rows(rows)})" for file, rows in torn.groupby(torn))
            self._faults.append(f"Listed twice, in rows that disagree: {listing(places)}. Keep one row for each.")


def named_rows(rows: pd.Series | pd.DataFrame, most: int = 10) -> str:
    return f"row {rows.index[0]}" if len(rows) == 1 else f"rows {listing(rows.index, most)}"
