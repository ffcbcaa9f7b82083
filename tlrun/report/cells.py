"""What a table's cell can hold, and how it reads."""

import math
from typing import NamedTuple

from tlrun.report.bootstrap import Estimate

MISSING = "\N{EN DASH}"


class Spread(NamedTuple):
    """The mean and the standard deviation over folds."""

    mean: float
    sd: float


class PValue(float):
    pass


class Amount(float):
    """Seconds or a ratio, which need fewer decimals than a score."""


class Printed(str):
    """A number with the digits that its source gave it."""


type Cell = str | int | float | Estimate | Spread | None


def is_missing(cell: Cell) -> bool:
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def parts(cell: Cell) -> tuple[str, str]:
    """The value, and its interval or spread."""
    match cell:
        case Estimate(value, low, high):
            return text(value), "" if is_missing(low) or is_missing(value) else f"[{text(low)}, {text(high)}]"
        case Spread(mean, sd):
            return text(mean), "" if is_missing(sd) else f"± {text(sd)}"
        case _ if is_missing(cell):
            return MISSING, ""
        case PValue() if cell < 0.001:
            return "<0.001", ""
        case Amount():
            return f"{cell:,.2f}", ""
        case float():
            return f"{cell:z.3f}", ""
        case int():
            return f"{cell:,}", ""
    return str(cell), ""


def text(cell: Cell) -> str:
    return " ".join(filter(None, parts(cell)))
