"""A sheet of windows: a row for each class, and each window raw, transformed and as a spectrogram."""

from pathlib import Path
from typing import cast, get_args

import numpy as np
from matplotlib.figure import Figure

from tlrun.config.datasets import Drawing
from tlrun.data import windows
from tlrun.data.pixels import Range
from tlrun.data.samples import Samples
from tlrun.data.windows import Window
from tlrun.files import writing_to

_WINDOWS_OF_A_CLASS = 3
_MOST_CLASSES = 20
_INCHES = 1.5


def draw(samples: Samples, typed_range: Range | None, path: Path) -> None:
    every = cast(list[Window], samples.pictures)
    low, high = typed_range or windows.extent(every)
    kinds, classes = get_args(Drawing.__value__), samples.classes[:_MOST_CLASSES]
    across = _WINDOWS_OF_A_CLASS * len(kinds)
    figure = Figure(figsize=(_INCHES * across, (_INCHES + 0.25) * len(classes) + 0.4), layout="constrained")
    figure.suptitle(f"{samples.name}: transformed to the range {low:.4g} to {high:.4g}", parse_math=False)
    grid = figure.subplots(len(classes), across, squeeze=False, subplot_kw={"xticks": [], "yticks": []})
    for target, row in enumerate(grid):
        row[0].set_ylabel(classes[target], parse_math=False)
        members = np.flatnonzero(samples.targets == target)
        chosen = members[np.linspace(0, len(members) - 1, _WINDOWS_OF_A_CLASS).astype(int)]
        for at, panels in zip(chosen, row.reshape(-1, len(kinds)), strict=True):
            for kind, axes in zip(kinds, panels, strict=True):
                (window,), _ = windows.drawn([every[at]], kind, (low, high))
                axes.imshow(window.load())
                axes.set_title(f"{samples.ids[at][-26:]}\n{kind}", fontsize=7, parse_math=False)
    with writing_to(path):
        figure.savefig(path, dpi=160, format=None if path.suffix in (".svg", ".pdf", ".jpg") else "png")
