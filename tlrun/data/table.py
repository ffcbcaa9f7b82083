"""`dataset=table`: a row for each image."""

from pathlib import Path

import pandas as pd

from tlrun.config.datasets import Table
from tlrun.data.images import ImageFile
from tlrun.data.samples import Samples
from tlrun.errors import InputError, listing, suggestion


def read(settings: Table) -> Samples:
    path = Path(settings.path).expanduser()
    try:
        table = pd.read_csv(path, dtype=str, keep_default_na=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the table {path}: {error}") from error
    roles = {role: name for role in ("file", "label", "group", "fold") if (name := getattr(settings, role))}
    for role, name in roles.items():
        if name not in table:
            raise InputError(f"{path} has no column {name} for dataset.{role}. {suggestion(name, table)}")
        if blank := list(table.index[table[name] == ""] + 2):
            raise InputError(f"{path} has no {name} in rows {listing(blank)}.")
    if twice := list(table[settings.file][table[settings.file].duplicated()]):
        raise InputError(f"{path} lists these files more than once: {listing(twice)}.")
    table = table.sort_values(settings.file, ignore_index=True)
    return Samples(
        name=path.resolve().parent.name,
        ids=list(table[settings.file]),
        pictures=[ImageFile(path.parent / file) for file in table[settings.file]],
        labels=list(table[settings.label]),
        groups=list(table[settings.group]) if settings.group else None,
        given_folds=list(table[settings.fold]) if settings.fold else None,
        columns=table.drop(columns=[settings.file, settings.label]),
    )
