"""The stretches of recordings that a table's rows mark, by a start and a length."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tlrun.data.rows import named_rows
from tlrun.data.traces import Trace
from tlrun.errors import InputError

_GROUPED_DIGITS = r"[1-9]\d{0,2},\d{3}"


def stretches(starts: pd.Series, lengths: pd.Series, traces: Sequence[Trace], unit: str | None) -> np.ndarray:
    """The first point of each row's event, and the one after its last."""
    begins = _numbers(starts)
    ends = begins + _numbers(lengths)
    sizes = np.array([len(trace) for trace in traces])
    rates = np.array([trace.rate or np.nan for trace in traces])
    unit = unit or _only_possible_unit(np.concatenate([begins, ends]), fit_as_seconds=ends * rates <= sizes)
    if unit == "seconds" and np.isnan(rates).any():
        raise InputError(f"The columns {starts.name} and {lengths.name} are in seconds. Set dataset.rate=HZ.")
    found = (np.stack([begins, ends]) * (rates if unit == "seconds" else 1)).round().astype(int).T
    faults = {
        "end after their recording does": found[:, 1] > sizes,
        "are shorter than two points": found[:, 1] - found[:, 0] < 2,
        "span two sweeps": [_spans_sweeps(trace, *each) for trace, each in zip(traces, found, strict=True)],
    }
    for fault, holds in faults.items():
        if any(holds):
            raise InputError(
                f"These events {fault}: {named_rows(starts[holds].sort_index())}. They are read in {unit}, counted "
                "from 0. Mend or remove them, or set dataset.event_unit=points|seconds."
            )
    return found


def _numbers(cells: pd.Series) -> np.ndarray:
    numbers = pd.to_numeric(cells.str.replace(",", "."), errors="coerce").astype(float)
    odd = ~numbers.between(0, 2**53)
    if not (cells.str.contains(",") & ~cells.str.fullmatch(_GROUPED_DIGITS)).any():
        odd |= cells.str.contains(",")  # nothing shows whether they mark decimals or thousands
    if odd.any():
        raise InputError(
            f"The column {cells.name} needs plain numbers from 0 up, such as 1250 or 1.25, but has "
            f"{cells[odd].iloc[0]!r} ({named_rows(cells[odd].sort_index())}). If the rows are whole recordings, "
            "set dataset.start=none."
        )
    return numbers.to_numpy()


def _only_possible_unit(times: np.ndarray, fit_as_seconds: np.ndarray) -> str:
    if (times % 1).any():
        return "seconds"
    if fit_as_seconds.mean() > 0.5:
        raise InputError("The events may be counted in points or in seconds. Set dataset.event_unit=points|seconds.")
    return "points"


def _spans_sweeps(trace: Trace, start: int, stop: int) -> bool:
    return trace.edges.searchsorted(start, "right") != trace.edges.searchsorted(stop - 1, "right")
