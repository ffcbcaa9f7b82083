"""Warns when how the images were saved gives their labels away."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tlrun.data.inspection import Facts

_SIZE_BANDS = 8
_SHARE_OF_THE_WAY = 0.4  # from chance to a perfect score
_STANDARD_ERRORS = 3


def warnings(facts: Sequence[Facts], targets: np.ndarray) -> list[str]:
    areas = np.array([each.width * each.height for each in facts])
    bands = np.searchsorted(np.quantile(areas, np.linspace(0, 1, _SIZE_BANDS + 1)[1:-1]), areas)
    traits: dict[str, list[Sequence[object]]] = {
        "Image size": [[f"{each.width}x{each.height}" for each in facts], bands.tolist()],
        "File format": [[each.format for each in facts]],
        "Bit depth": [[each.depth for each in facts]],
    }
    counts = np.bincount(targets)
    chance = 1 / len(counts)
    error = chance * np.sqrt((chance * (1 - chance) / counts).sum())
    alarming = chance + max(_SHARE_OF_THE_WAY * (1 - chance), _STANDARD_ERRORS * error)
    scores = {name: max(_score(values, targets) for values in ways) for name, ways in traits.items()}
    return [
        f"Warning: {name.lower()} alone predicts the label, with a balanced accuracy of {score:.2f} where chance "
        f"is {chance:.2f}. A model may learn how the classes were saved, and not what they show."
        for name, score in scores.items()
        if score >= min(alarming, 1)
    ]


def _score(values: Sequence[object], targets: np.ndarray) -> float:
    """The balanced accuracy of guessing each label from the other samples with the same value."""
    cells = pd.DataFrame({"value": values, "target": targets}).value_counts().reset_index()
    totals = np.bincount(targets)[cells["target"]]
    cells["share"] = cells["count"] / totals
    ranked = cells.sort_values("share", ascending=False).groupby("value")["share"]
    rival = ranked.shift(-1, fill_value=0)
    wins = (ranked.cumcount() == 0).sort_index() & ((cells["count"] - 1) / totals > rival.sort_index())
    return float(cells["share"][wins].sum() / (targets.max() + 1))
