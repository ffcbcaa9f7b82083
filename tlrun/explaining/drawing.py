"""Maps and tiles as pictures."""

import numpy as np
from matplotlib import colormaps
from PIL import Image, ImageDraw, ImageOps

_SIDE = 448
_SHEET_SIDE = 900
_MARGIN = 4
_CAPTION = 24


def overlay(image: Image.Image, cells: np.ndarray, caption: str) -> Image.Image:
    """The picture, and beside it the map over its grey copy. The strongest cell is the brightest."""
    image = ImageOps.contain(image, (_SIDE, _SIDE))
    strength = (cells.clip(0) / (cells.max() if cells.max() > 0 else 1)).astype(np.float32)
    strength = np.asarray(Image.fromarray(strength).resize(image.size, Image.Resampling.BICUBIC)).clip(0, 1)
    heat = Image.fromarray(colormaps["inferno"](strength, bytes=True)[..., :3])
    sheet = Image.new("RGB", (max(2 * image.width + _MARGIN, _SIDE), image.height + _CAPTION), "white")
    sheet.paste(image, (0, _CAPTION))
    sheet.paste(Image.blend(image.convert("L").convert("RGB"), heat, 0.6), (image.width + _MARGIN, _CAPTION))
    ImageDraw.Draw(sheet).text((_MARGIN, _MARGIN), caption, fill="black", font_size=14)
    return sheet


def tiled(tiles: np.ndarray) -> Image.Image:
    """From tiles x rows x columns x channels, each stretched to its own range."""
    across = int(np.ceil(len(tiles) ** 0.5))
    step = _SHEET_SIDE // across
    sheet = Image.new("RGB", (across * step, -(-len(tiles) // across) * step), "white")
    for number, tile in enumerate(tiles):
        low, high = np.quantile(tile, [0.002, 0.998])
        levels = (255 * (tile - low) / (high - low or 1)).clip(0, 255).astype(np.uint8)
        picture = Image.fromarray(levels if levels.shape[2] == 3 else levels[..., 0])
        place = (number % across * step, number // across * step)
        sheet.paste(picture.resize((step - _MARGIN, step - _MARGIN), Image.Resampling.NEAREST), place)
    return sheet
