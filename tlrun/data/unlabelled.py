"""The files that the user wants labelled: named one by one, by their folders, or by a table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tlrun import terminal
from tlrun.config.datasets import NONE, ListedFiles
from tlrun.data import columns, names, sheets, storage
from tlrun.data.listed import FileKind, Listed
from tlrun.data.locating import Locator
from tlrun.data.rows import MARKS, Review, skipped
from tlrun.data.storage import StoredFile
from tlrun.errors import InputError, listing

UNKNOWN = ""
"""The label of every sample."""

_TABLES = (".csv", ".tsv", ".xlsx")


def listed(inputs: Sequence[Path], settings: ListedFiles, kind: FileKind) -> Listed:
    """A file's name is its path below the one folder or table that was given, or else its path as typed."""
    if rows := of_table(inputs, settings, kind):
        return rows
    files: dict[str, StoredFile] = {}
    notes: list[str] = []
    for path in inputs:
        if path.is_dir() or path.suffix.lower() == ".zip":
            inside = storage.in_folder(path) if path.is_dir() else storage.in_zip(path)
            found = {name: file for name, file in inside.items() if kind.holds(name, file)}
            notes += storage.not_used(inside.keys() - found, f"as they are not {kind.formats}")
            files |= {name if len(inputs) == 1 else f"{path.as_posix()}/{name}": file for name, file in found.items()}
        else:
            file = StoredFile(str(path))
            files |= (found := {path.as_posix(): file} if kind.holds(path.name, file) else {})
        if not found:
            raise InputError(f"This model reads {kind.plural} ({kind.formats}), but {path} holds none.")
    unwanted = storage.excluded(files, settings.exclude)
    return of_files({name: file for name, file in files.items() if name not in unwanted}, settings, notes)


def of_table(inputs: Sequence[Path], settings: ListedFiles, kind: FileKind) -> Listed | None:
    """None, unless the inputs are one table."""
    for path in inputs:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
    return _rows(inputs[0], settings, kind) if len(inputs) == 1 and _is_table(inputs[0], settings, kind) else None


def of_files(files: dict[str, StoredFile], settings: ListedFiles, notes: Sequence[str] = ()) -> Listed:
    ids = list(files)
    return _listed(ids, list(files.values()), _groups_by_name(ids, settings.group_pattern), notes=tuple(notes))


def _is_table(path: Path, settings: ListedFiles, kind: FileKind) -> bool:
    """A CSV file may also be a recording. It is a table if its first line names the column of files."""
    if path.is_dir() or path.suffix.lower() not in _TABLES:
        return False
    with path.open("rb") as file:
        return not kind.includes(path.name) or settings.file.lower().encode() in file.readline(10_000).lower()


def _rows(path: Path, settings: ListedFiles, kind: FileKind) -> Listed:
    table = sheets.read(path, [settings.file], settings.sheet)
    if not columns.matching(settings.file, table):
        raise InputError(f"{path} has no column {settings.file}. Set dataset.file to one of: {listing(table, 40)}.")
    wanted = {"file": settings.file, "group": settings.group} | {r: getattr(settings, r, None) or r for r in MARKS}
    roles = {role: found[0] for role, name in wanted.items() if name and (found := columns.matching(name, table))}
    if not (hasattr(settings, MARKS[0]) and roles.keys() >= set(MARKS)):
        roles = {role: name for role, name in roles.items() if role not in MARKS}
    table = table.apply(lambda cells: cells if cells.name == roles["file"] else cells.map(names.tidy))
    table, notes = columns.filtered(table, settings.where)
    locator = Locator(Path(settings.root or path.parent).expanduser(), settings.file_pattern, kind)
    review = Review(path, table, roles, skipped(settings.skip, kind.skippable))
    review.locate(locator, settings.exclude)
    table, ids = review.outcome()
    if not ids:
        raise InputError(f"{path} names no {kind.plural}.")
    groups = _groups_by_name(ids, settings.group_pattern)
    if "group" in roles:  # a row without a patient stands alone
        groups = [group or name for group, name in zip(table[roles["group"]], ids, strict=True)]
    return _listed(
        ids,
        [StoredFile(str(locator.root / name)) for name in ids],
        groups,
        columns=table.drop(columns=roles["file"]).reset_index(drop=True),
        root=locator.root,
        marks={role: table[roles[role]] for role in MARKS if role in roles},
        notes=(*notes, *review.notes),
    )


def _groups_by_name(ids: list[str], pattern: str | None) -> list[str] | None:
    if pattern in (None, NONE):
        return None
    try:
        return names.groups_by_pattern(ids, pattern)
    except InputError:
        terminal.note(f"dataset.group_pattern={pattern} does not fit these names, so no group gets a verdict.")
        return None


def _listed(ids: list[str], files: list[StoredFile], groups: list[str] | None, **more: Any) -> Listed:
    return Listed(name="", ids=ids, files=files, labels=[UNKNOWN] * len(ids), groups=groups, given_folds=None, **more)
