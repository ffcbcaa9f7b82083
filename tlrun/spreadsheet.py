"""Keeps the user's text from becoming a formula when a CSV file is opened."""

import re
from pathlib import Path

lazy import pandas as pd

from tlrun.files import replacing


def as_text(cell: str) -> str:
    starts_a_formula = cell.lstrip().startswith(("=", "+", "-", "@")) and not re.fullmatch(r"[+-]?[\d.]*", cell)
    return f"'{cell}" if starts_a_formula else cell


def write_csv(table: pd.DataFrame, path: Path) -> None:
    texts = {name: table[name].map(as_text, "ignore") for name in table.select_dtypes(exclude=["number", "bool"])}
    with replacing(path) as partial:
        table.assign(**texts).to_csv(partial, index=False)
