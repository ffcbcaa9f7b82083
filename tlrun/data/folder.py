"""`dataset=folder`: a folder of images for each class, or `train`, `val` and `test` with such folders in each."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from tlrun.config.datasets import NONE, Folder, ListedFiles
from tlrun.data import columns, masks, names, storage
from tlrun.data.arrays import read_unlabelled
from tlrun.data.listed import IMAGES, FileKind, Listed
from tlrun.data.pixels import Choice
from tlrun.data.samples import Samples
from tlrun.data.storage import StoredFile
from tlrun.errors import InputError, listing

__all__ = ["ask_for_groups", "classified", "listed", "read", "read_unlabelled", "refuse_columns"]


def read(settings: Folder) -> Samples:
    path = Path(settings.path).expanduser()
    if not path.exists():
        raise InputError(f"{path} does not exist. {settings.source or 'Check dataset.path.'}")
    if not path.is_dir() and path.suffix.lower() != ".zip":
        raise InputError(f"{path} is neither a folder nor a zip. See dataset=table and dataset=arrays.")
    return listed(path, settings, IMAGES).as_images(Choice(settings.page, settings.channels))


def listed(path: Path, settings: ListedFiles, kind: FileKind) -> Listed:
    refuse_columns(path, settings)
    files = storage.in_folder(path) if path.is_dir() else _without_top_folders(storage.in_zip(path), kind)
    unwanted = storage.excluded(files, settings.exclude)
    wanted = {name: file for name, file in files.items() if name not in unwanted and kind.holds(name, file)}
    found = classified(path, wanted, settings, kind)
    masks.refuse(found.ids, settings.exclude)
    notes = [
        *storage.not_used(unwanted, "as dataset.exclude says"),
        *storage.not_used(files.keys() - wanted.keys() - unwanted, f"as they are not {kind.formats}"),
    ]
    if not settings.group_pattern:
        ask_for_groups(found, kind, found.ids)
    return dataclasses.replace(found, notes=(*notes, *found.notes))


def refuse_columns(path: Path, settings: ListedFiles) -> None:
    if {settings.group, settings.fold} - {None, NONE}:
        raise InputError(f"{path} is a folder, and has no columns. Name a table, or set dataset.group_pattern=REGEX.")


def classified(path: Path, files: dict[str, StoredFile], settings: ListedFiles, kind: FileKind) -> Listed:
    """`files` go by their paths below `path`, whose first folder is their class."""
    table = _classes(path, list(files), kind.plural)
    notes = storage.not_used(files.keys() - set(table.index), "as they lie in no class's folder")
    if settings.group_pattern not in (None, NONE):
        table["group"] = names.groups_by_pattern(list(table.index), settings.group_pattern)
    table, filter_notes = columns.filtered(table, settings.where)
    return Listed(
        name=path.resolve().stem,
        ids=list(table.index),
        files=[files[name] for name in table.index],
        labels=list(table["label"]),
        groups=list(table["group"]) if "group" in table else None,
        given_folds=list(table["side"]) if "side" in table else None,
        notes=(*notes, *filter_notes),
    )


def ask_for_groups(found: Listed, kind: FileKind, groups: Sequence[str]) -> None:
    """Stops where subfolders may be patients, and hold files that `groups` would let part."""
    top = 2 if found.given_folds else 1
    paths = [name.split("/")[:-1] for name in found.ids]
    for depth in range(top, max(map(len, paths))):
        members = defaultdict(set)
        for parts, group in zip(paths, groups, strict=True):
            members[tuple(parts[: depth + 1])].add(group)
        if len(members) == len({tuple(parts[:top]) for parts in paths}):  # as in healthy/images and ill/images
            continue
        crowded = (parts for parts, each in members.items() if len(parts) > depth and len(each) > 1)
        if shared := [parts for parts in crowded if not masks.is_called_so(parts[-1])]:
            raise InputError(
                f"Some {kind.plural} share subfolders, such as {'/'.join(shared[0])}, so they may not be independent. "
                f"If each is a patient or a slide, keep it in one fold with "
                f"dataset.group_pattern='^{'[^/]+/' * depth}([^/]+)'. If not, set dataset.group_pattern={NONE}."
            )


def _without_top_folders(files: dict[str, StoredFile], kind: FileKind) -> dict[str, StoredFile]:
    held = [name for name, file in files.items() if kind.holds(name, file)]
    while len(tops := {name.partition("/")[0] for name in held}) == 1 and any(name.count("/") > 1 for name in held):
        top = f"{tops.pop()}/"
        held = [name.removeprefix(top) for name in held]
        files = {name.removeprefix(top): file for name, file in files.items()}
    return files


def _classes(path: Path, files: list[str], plural: str) -> pd.DataFrame:
    """The label of each file in a class's folder, and its side where the folders are a given split."""
    tops = sorted({name.partition("/")[0] for name in files if "/" in name})
    sides = {top: side for top in tops if (side := names.side(top))}
    is_split = names.TRAIN in sides.values() and len(sides) > 1
    if is_split and (others := [top for top in tops if top not in sides]):
        raise InputError(
            f"{path} holds {listing(others)} beside {listing(sides)}. Leave that out with dataset.exclude=NAME."
        )
    depth = int(is_split)
    parts = {name: name.split("/") for name in files if name.count("/") > depth}
    if not parts:
        raise InputError(f"{path} holds no folders of {plural}. It needs one for each class, or else name a table.")
    if bare := sorted(set(tops) - {each[0] for each in parts.values()}):
        raise InputError(
            f"{path / bare[0]} has no folder for each class, so its {plural} have no labels. "
            f"Sort them into such folders, or leave them out with dataset.exclude={bare[0]}."
        )
    table = pd.DataFrame({"label": [names.tidy(each[depth]) for each in parts.values()]}, index=list(parts))
    for spellings in names.respelled(table["label"]):
        raise InputError(f"The folders {' and '.join(spellings)} seem to be one class. Give them one name.")
    if len(tops) == 1 and any(len(each) > 2 for each in parts.values()):
        raise InputError(f"{path} holds just one folder. If the classes lie in it, set dataset.path={path / tops[0]}.")
    return table.assign(side=[sides[each[0]] for each in parts.values()]) if is_split else table
