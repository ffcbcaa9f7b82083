"""A table as CSV, Markdown and LaTeX. In each, the user's text stays text."""

import csv
import functools
import io
import itertools
import re
import unicodedata
from dataclasses import dataclass

from tlrun.report import cells
from tlrun.report.bootstrap import Estimate
from tlrun.report.cells import Cell, Spread
from tlrun.report.runs import shared_caveats
from tlrun.spreadsheet import as_text

_ROWS_ON_A_PAGE = 36
_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    # The `\\` that ends the row before would take these as its own.
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    cells.MISSING: r"\textendash{}",
}
_GREEK = "αβγδεζηθικμνξπρστυφχψωΓΔΘΞΠΣΦΨΩ"
_LATEX |= {"λ": r"$\lambda$", "Λ": r"$\Lambda$"} | {
    letter: f"$\\{(str.lower if letter.islower() else str.title)(unicodedata.name(letter).split()[-1])}$"
    for letter in _GREEK
}

type Row = tuple[tuple[str, ...], dict[str, Cell]]
"""The caveats of the row's scores, and its cells by column."""


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    rows: list[Row]
    note: str = ""
    folded: bool = False
    """Whether the page hides it until asked."""

    @functools.cached_property
    def caveats(self) -> list[str]:
        """Those of every row. The others stand in a column."""
        return shared_caveats([caveats for caveats, _ in self.rows])

    @functools.cached_property
    def columns(self) -> dict[str, list[Cell]]:
        """Without the empty ones."""
        rows = [
            row | {"caveats": "; ".join(caveat for caveat in caveats if caveat not in self.caveats)}
            for caveats, row in self.rows
        ]
        names = sorted(dict.fromkeys(itertools.chain(*rows)), key="caveats".__eq__)
        columns = {name: [row.get(name) for row in rows] for name in names}
        return {name: column for name, column in columns.items() if any(cell not in (None, "") for cell in column)}

    @property
    def body(self) -> list[tuple[Cell, ...]]:
        return list(zip(*self.columns.values(), strict=True))

    @functools.cached_property
    def worded(self) -> list[bool]:
        """Which columns hold words, and so are set to the left."""
        return [any(type(cell) is str for cell in column) for column in self.columns.values()]

    @property
    def full_note(self) -> str:
        return " ".join(filter(None, [self.note, caveat_line(self.caveats)]))

    def files(self) -> dict[str, bytes]:
        # The byte-order mark makes Excel read UTF-8, but trips other readers, so ASCII goes without.
        sheet = _csv(self)
        encoded = sheet.encode("utf-8" if sheet.isascii() else "utf-8-sig")
        return {"csv": encoded, "md": _markdown(self).encode(), "tex": _latex(self).encode()}


def caveat_line(caveats: list[str]) -> str:
    return f"Caveats: {'; '.join(caveats)}." if caveats else ""


def _csv(table: Table) -> str:
    """Numbers stay numbers, each in a column of its own."""
    caveats: list[Cell] = ["; ".join(caveats) for caveats, _ in table.rows]
    columns: dict[str, list[Cell]] = {}
    for name, column in (table.columns | ({"caveats": caveats} if any(caveats) else {})).items():
        compound = next((cell for cell in column if isinstance(cell, Estimate | Spread)), None)
        if compound is None:
            columns[name] = column
            continue
        for place, part in enumerate(compound._fields):
            columns[f"{name} {part}" if place else name] = [c[place] if isinstance(c, tuple) else None for c in column]
    sheet = io.StringIO()
    csv.writer(sheet).writerows(map(_csv_cell, row) for row in [columns, *zip(*columns.values(), strict=True)])
    return sheet.getvalue()


def _csv_cell(cell: Cell) -> str:
    if cells.is_missing(cell):
        return ""
    if isinstance(cell, float):
        return f"{cell:.6g}"
    return as_text(cell) if type(cell) is str else str(cell)


def _markdown(table: Table) -> str:
    rule = [":--" if worded else "--:" for worded in table.worded]
    header, *body = ([_markdown_text(cell) for cell in row] for row in [table.columns, *table.body])
    grid = "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *body])
    return f"**{_markdown_text(table.title)}**\n\n{grid}\n\n{_markdown_text(table.full_note)}".rstrip() + "\n"


def _markdown_text(cell: Cell) -> str:
    plain = " ".join(cells.text(cell).split())
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", plain) if isinstance(cell, str) else plain


def _latex(table: Table) -> str:
    """It needs booktabs alone. Where graphicx is loaded too, a wide table shrinks to the line."""
    header, *body = (" & ".join(map(_latex_text, row)) + r" \\" for row in [table.columns, *table.body])
    lines = []
    for page, rows in enumerate(itertools.batched(body, _ROWS_ON_A_PAGE, strict=False)):
        lines += [
            r"\begin{table}[htbp]",
            r"\centering",
            rf"\caption{{{_latex_text(table.title)}{' (continued)' if page else ''}}}",
            rf"\sbox0{{\small\begin{{tabular}}{{{''.join('l' if worded else 'r' for worded in table.worded)}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}}",
            r"\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
            r"\smallskip\usebox0\par\smallskip",
            rf"{{\footnotesize\raggedright {_latex_text(table.full_note)}\par}}",
            r"\end{table}",
            r"\clearpage" if len(body) > _ROWS_ON_A_PAGE else "",  # LaTeX holds only so many floats back
        ]
    return "\n".join(lines)


def _latex_text(cell: Cell) -> str:
    plain = " ".join(cells.text(cell).split())
    escaped = "".join(_LATEX.get(character, character) for character in plain)
    return re.sub(r"-(?=-)", "-{}", escaped) if type(cell) is str else escaped.replace("-", "$-$")
