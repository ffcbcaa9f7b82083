"""Keeps the user's text from becoming a formula when a CSV file is opened."""

import re


def as_text(cell: str) -> str:
    starts_a_formula = cell.lstrip().startswith(("=", "+", "-", "@")) and not re.fullmatch(r"[+-]?[\d.]*", cell)
    return f"'{cell}" if starts_a_formula else cell
