"""What all figures share: their style, their caveats and their files."""

import io
import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from tlrun.report.formats import caveat_line
from tlrun.report.runs import Run, shared_caveats

WIDTH = 9.0
# Okabe and Ito's colours, which readers with colour blindness can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
_STYLE: Any = {
    "text.parse_math": False,  # a class may be called $x$
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "savefig.dpi": 150,
}


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    note: str
    png: bytes
    pdf: bytes

    def files(self) -> dict[str, bytes]:
        return {"png": self.png, "pdf": self.pdf}


def styled() -> Any:
    return matplotlib.rc_context(_STYLE)


def panels(count: int, height: float, across: int | None = None, **shared: Any) -> tuple[Figure, list[Axes]]:
    """`height` is of one row, in inches."""
    across = across or count
    down = math.ceil(count / across)
    figure = Figure(figsize=(WIDTH, height * down + 0.3), layout="constrained")
    axes = list(figure.subplots(down, across, squeeze=False, **shared).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def labels(runs: Sequence[Run]) -> list[str]:
    """Each run's name, with the caveats that are not common to all."""
    shared = shared_caveats([run.caveats for run in runs])
    own = ["; ".join(caveat for caveat in run.caveats if caveat not in shared) for run in runs]
    return [f"{run.name} ({caveats})" if caveats else run.name for run, caveats in zip(runs, own, strict=True)]


def line_style(number: int) -> dict[str, Any]:
    rounds, place = divmod(number, len(COLOURS))
    return {"color": COLOURS[place], "linewidth": 1.4, "linestyle": ("-", "--", ":", "-.")[rounds % 4]}


def legend(figure: Figure, lines: list[Any], names: list[str]) -> None:
    across = max(1, min(4, 110 // (max(map(len, names)) + 6)))
    figure.set_figheight(figure.get_figheight() + 0.18 * math.ceil(len(names) / across))
    figure.legend(lines, names, loc="outside upper center", ncols=across)


def finish(figure: Figure, runs: Sequence[Run], name: str, title: str, note: str = "") -> Plot:
    if caveats := caveat_line(shared_caveats([run.caveats for run in runs])):
        figure.supxlabel(textwrap.fill(caveats, 140), x=0.005, ha="left", fontsize=8, color="#a03c00")
    # Laid out once, and not anew for each format.
    ConstrainedLayoutEngine().execute(figure)
    figure.set_layout_engine(None)
    png, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(png, format="png")
    figure.savefig(pdf, format="pdf")
    return Plot(name, title, note, png.getvalue(), pdf.getvalue())
