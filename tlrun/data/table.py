"""`dataset=table`: a row for each image."""

from pathlib import Path

import pandas as pd

from tlrun.config.datasets import NONE, Table
from tlrun.data import columns, masks, names, sheets, storage
from tlrun.data.images import ImageFile
from tlrun.data.locating import Locator
from tlrun.data.pixels import Choice
from tlrun.data.rows import Review
from tlrun.data.samples import Samples
from tlrun.errors import InputError, listing


def read(settings: Table) -> Samples:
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
    roles = _roles(path, table, typed)
    table = table.apply(lambda cells: cells if cells.name == roles["file"] else cells.map(names.tidy))
    table, notes = columns.filtered(table, settings.where)

    review = Review(path, table, roles, settings.skip)
    locator = Locator(root, settings.file_pattern)
    review.check_cells()
    review.locate(locator, settings.exclude)
    if not (settings.group or settings.group_pattern):
        review.ask_for_groups()
    elif "group" in roles:
        review.warn_of_wider_groups()
    table, ids = review.outcome()
    masks.refuse(ids, settings.exclude)

    groups = list(table[roles["group"]]) if "group" in roles else None
    if settings.group_pattern not in (None, NONE):
        groups = names.groups_by_pattern(ids, settings.group_pattern)
    choice = Choice(settings.page, settings.channels)
    return Samples(
        name=path.resolve().parent.name,
        ids=ids,
        pictures=[ImageFile(storage.StoredFile(str(locator.root / name)), choice=choice) for name in ids],
        labels=list(table[roles["label"]]),
        groups=groups,
        given_folds=list(table[roles["fold"]]) if "fold" in roles else None,
        columns=table.drop(columns=[roles["file"], roles["label"]]).reset_index(drop=True),
        notes=(*notes, *review.notes, *storage.not_used(locator.others_beside(ids), "as no row in use names them")),
    )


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
