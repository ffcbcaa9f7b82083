"""A contact sheet: a row for each scan, with its kept slices on the left and its dropped ones on the right."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from tlrun.data.samples import Picture

_MOST_SCANS = 40
_ACROSS = 8
_TILE, _LINE, _GAP = 112, 20, 16
_HALF = _ACROSS * _TILE
_KEPT, _DROPPED = "#0072b2", "#d55e00"


def draw(pictures: Sequence[Picture], kept: np.ndarray, scans: dict[str, slice]) -> Image.Image:
    """Where there is no room for all scans or slices, those that are shown are evenly spaced."""
    names = [list(scans)[at] for at in _spaced(np.arange(len(scans)), _MOST_SCANS)]
    height = _LINE + _TILE + _GAP
    sheet = Image.new("RGB", (2 * _HALF + 3 * _GAP, 2 * _LINE + _GAP + height * len(names)), "white")
    pen = ImageDraw.Draw(sheet)
    pen.font = ImageFont.load_default(14)
    sides = ((_GAP, True, "kept", _KEPT), (2 * _GAP + _HALF, False, "dropped", _DROPPED))
    pen.text((_GAP, 4), f"{len(names)} of {len(scans)} scans. Slices are numbered from 0, from the feet up.", "black")
    for left, wanted, word, colour in sides:
        pen.text((left, 4 + _LINE), f"{word.capitalize()}: {np.sum(kept == wanted)} of {len(kept)} slices", colour)
    for row, name in enumerate(names):
        top, own = 2 * _LINE + _GAP + row * height, kept[scans[name]]
        pen.text((_GAP, top), f"{name[-90:]}: {own.sum()} of {len(own)} kept", "black")
        edges = np.linspace(2 * _GAP + _HALF, 2 * _GAP + 2 * _HALF, len(own) + 1)
        for number, is_kept in enumerate(own):  # every slice of the scan, as a strip
            pen.rectangle((edges[number], top + 6, edges[number + 1], top + 14), _KEPT if is_kept else _DROPPED)
        for left, wanted, _, colour in sides:
            for column, number in enumerate(_spaced(np.flatnonzero(own == wanted), _ACROSS)):
                x, y = left + column * _TILE, top + _LINE
                tile = ImageOps.pad(pictures[scans[name].start + number].load(), (_TILE - 6, _TILE - 6))
                sheet.paste(ImageOps.expand(tile, 2, colour), (x, y))
                pen.text((x + 5, y + 3), str(number), "white", stroke_width=2, stroke_fill="black")
    return sheet


def _spaced(places: np.ndarray, most: int) -> list[int]:
    return places[np.linspace(0, len(places) - 1, min(most, len(places))).round().astype(int)].tolist()
