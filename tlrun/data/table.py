"""`dataset=table`: a row for each image."""

from pathlib import Path

import pandas as pd

from tlrun.config.datasets import NONE, ListedFiles, Signals, Table, Volumes
from tlrun.data import columns, masks, names, sheets, storage
from tlrun.data.folder import read_unlabelled
from tlrun.data.listed import IMAGES, FileKind, Listed
from tlrun.data.locating import Locator
from tlrun.data.pixels import Choice
from tlrun.data.rows import MARKS, Review, skipped
from tlrun.data.samples import Samples
from tlrun.errors import InputError, listing

__all__ = ["listed", "read", "read_unlabelled"]


def read(settings: Table) -> Samples:
    return listed(settings, IMAGES).as_images(Choice(settings.page, settings.channels))


def listed(settings: ListedFiles, kind: FileKind) -> Listed:
    path = Path(settings.path).expanduser()
    root = path.parent if settings.root is None else Path(settings.root).expanduser()
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name the table in it, or use dataset=folder.")
    if settings.root and not root.is_dir():
        raise InputError(f"dataset.root={root} is not a folder.")
    if settings.group_pattern and settings.group:
        raise InputError("Set dataset.group or dataset.group_pattern, but not both.")
    typed = {role: name for role in ("file", "label", "group", "fold") if (name := getattr(settings, role))}
    typed = {role: name for role, name in typed.items() if name != NONE}
    table = sheets.read(path, list(typed.values()), settings.sheet)
    roles = _roles(path, table, typed | (_marks(settings, table) if isinstance(settings, Signals) else {}))
    table = table.apply(lambda cells: cells if cells.name == roles["file"] else cells.map(names.tidy))
    every_label = set(table[roles["label"]])
    table, notes = columns.filtered(table, settings.where)

    review = Review(path, table, roles, skipped(settings.skip, kind.skippable))
    locator = Locator(root, settings.file_pattern, kind)
    review.check_cells(every_label)
    review.locate(locator, settings.exclude)
    if not (settings.group or settings.group_pattern):
        review.ask_for_groups()
    elif "group" in roles:
        review.warn_of_wider_groups()
    table, ids = review.outcome()
    beside = [] if settings.where else locator.others_beside(ids)  # a filter is meant to leave files out
    if isinstance(settings, Volumes):  # these have a use for masks, and know them by their values
        beside = [name for name in beside if not masks.is_called_so(name)]
    else:
        masks.refuse(ids, settings.exclude)

    groups = list(table[roles["group"]]) if "group" in roles else None
    if settings.group_pattern not in (None, NONE):
        groups = names.groups_by_pattern(ids, settings.group_pattern)
    return Listed(
        name=path.resolve().parent.name,
        ids=ids,
        files=[storage.StoredFile(str(locator.root / name)) for name in ids],
        labels=list(table[roles["label"]]),
        groups=groups,
        given_folds=list(table[roles["fold"]]) if "fold" in roles else None,
        columns=table.drop(columns=[roles["file"], roles["label"]]).reset_index(drop=True),
        root=locator.root,
        marks={role: table[roles[role]] for role in MARKS if role in roles},
        notes=(*notes, *review.notes, *storage.not_used(beside, "as no row in use names them")),
    )


def _marks(settings: Signals, table: pd.DataFrame) -> dict[str, str]:
    """The columns that make the rows events: those that were typed, or else `start` and `length` if both are there."""
    typed = {role: getattr(settings, role) for role in MARKS}
    wanted = any(typed.values()) or all(columns.matching(role, table) for role in MARKS)
    return {role: name or role for role, name in typed.items()} if wanted and NONE not in typed.values() else {}


def _roles(path: Path, table: pd.DataFrame, typed: dict[str, str]) -> dict[str, str]:
    """The column that plays each role."""
    found = {role: columns.matching(name, table) for role, name in typed.items()}
    if absent := [role for role, matches in found.items() if not matches]:
        examples = (f"{name} ({listing(cells[cells != ''].unique()[:2])}, ...)" for name, cells in table.items())
        raise InputError(
            f"{path} has no column {' or '.join(typed[role] for role in absent)}. "
            f"Set {' '.join(f'dataset.{role}=COLUMN' for role in absent)}. Its columns are: {listing(examples, 40)}."
        )
    return {role: matches[0] for role, matches in found.items()}
