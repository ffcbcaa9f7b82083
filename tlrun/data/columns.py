"""Finds a table's columns by name, and picks its rows by their values."""

import operator
import re
from collections.abc import Iterable

import pandas as pd

from tlrun.data.names import folded, tidy
from tlrun.errors import InputError, listing, suggestion

_CONDITION = re.compile(r"(.+?)(!=|<=|>=|==|=|<|>)(.*)")
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def matching(name: str, header: Iterable[str]) -> list[str]:
    """The columns of just this name, or else those that differ from it in case and spaces."""
    header = list(header)
    return [each for each in header if each == name] or [each for each in header if folded(each) == folded(name)]


def column(table: pd.DataFrame, name: str, setting: str) -> pd.Series:
    if len(found := matching(name, table)) != 1:
        raise InputError(f"There is no column {name} for {setting}. {suggestion(name, table)}")
    return table[found[0]]


def filtered(table: pd.DataFrame, where: str | None) -> tuple[pd.DataFrame, list[str]]:
    """The rows that meet every condition of `dataset.where`, and a note that counts the others."""
    if where is None:
        return table, []
    kept = pd.Series(True, index=table.index)
    for condition in filter(str.strip, where.split(";")):
        kept &= _meets(table, condition)
    if not kept.any():
        raise InputError(f"dataset.where={where} leaves no row.")
    return table[kept], [f"dataset.where keeps {kept.sum()} of {len(table)} rows."]


def _meets(table: pd.DataFrame, condition: str) -> pd.Series:
    if not (parts := _CONDITION.fullmatch(condition)):
        raise InputError(f"Cannot read dataset.where={condition}. Write it like 'site=A|B;stain!=PAS;age>=50'.")
    name, relation, wanted = map(tidy, parts.groups())
    cells = column(table, name, "dataset.where")
    if relation in _ORDERS:
        numbers, bound = pd.to_numeric(cells, errors="coerce"), pd.to_numeric(wanted, errors="coerce")
        if odd := [*([wanted] if pd.isna(bound) else []), *cells[numbers.isna() & (cells != "")].unique()]:
            raise InputError(f"dataset.where={condition} compares numbers, but these are none: {listing(odd)}.")
        return _ORDERS[relation](numbers, bound)
    known = set(cells)
    values = {tidy(value) for value in wanted.split("|")}
    for value in values - known - {""}:
        raise InputError(f"dataset.where={condition}: no row has {value} as its {name}. {suggestion(value, known)}")
    return cells.isin(values) != (relation == "!=")
