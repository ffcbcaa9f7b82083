"""`dataset=arrays`: an .npz file with `images` and `labels`, and optionally `groups`."""

import zipfile
import zlib
from pathlib import Path

import numpy as np
import pandas as pd

from tlrun.config.datasets import Arrays
from tlrun.data import columns, limits, names
from tlrun.data.images import ImageArray
from tlrun.data.pixels import Choice
from tlrun.data.samples import Samples
from tlrun.errors import InputError, listing


def read(settings: Arrays) -> Samples:
    path = Path(settings.path).expanduser()
    arrays = _arrays(path)
    images = _channels_last(path, arrays.pop("images"))
    table = pd.DataFrame({name[:-1]: _texts(path, name, values, len(images)) for name, values in arrays.items()})
    table, notes = columns.filtered(table, settings.where)
    choice = Choice(settings.page, settings.channels)
    return Samples(
        name=path.stem,
        ids=[f"{path.name}#{row}" for row in table.index],
        pictures=[ImageArray(images[row], choice=choice) for row in table.index],
        labels=list(table["label"]),
        groups=list(table["group"]) if "group" in table else None,
        notes=tuple(notes),
    )


def _arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        limits.check(str(path), size, "bytes when unpacked", limits.ARRAY_BYTES, "Save the images as files.")
        with np.load(path) as file:
            if not {"images", "labels"} <= set(file):
                raise InputError(f"{path} needs arrays called images and labels, but it has: {listing(file)}.")
            return {name: file[name] for name in ("images", "labels", "groups") if name in file}
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"Cannot read {path} as an .npz file: {getattr(error, 'strerror', None) or error}.") from error
    except ValueError as error:
        raise InputError(
            f"Cannot read {path}: {error}. Save images of one size as numbers, and labels with .astype(str)."
        ) from error


def _channels_last(path: Path, images: np.ndarray) -> np.ndarray:
    if images.ndim not in (3, 4) or images.dtype.kind not in "buif" or not images.size:
        raise InputError(
            f"The images in {path} are {images.dtype} and shaped {images.shape}. They must be numbers, "
            "shaped N x height x width, with or without an axis of channels after N or at the end."
        )
    if images.ndim == 4 and images.shape[1] < images.shape[3]:
        images = np.moveaxis(images, 1, 3)
    if images.shape[3:] == (4,) and images[..., 3].min() == images.max():  # an alpha channel that hides nothing
        images = images[..., :3]
    return images


def _texts(path: Path, name: str, values: np.ndarray, count: int) -> list[str]:
    if values.shape not in ((count,), (count, 1)):
        raise InputError(
            f"{path} has {count} images, but {name} shaped {values.shape}. "
            "Save one for each image; of one-hot rows, save .argmax(axis=1)."
        )
    values = values.ravel()
    if values.dtype.kind == "f":
        texts = ["" if np.isnan(value) else str(value).removesuffix(".0") for value in values]
    else:
        texts = [names.tidy(each.decode(errors="replace") if isinstance(each, bytes) else str(each)) for each in values]
    if blank := [row for row, text in enumerate(texts) if not text]:
        raise InputError(f"{path} has blank {name} at positions {listing(blank)}. Fill them in, or remove them.")
    for spellings in names.respelled(texts):
        raise InputError(f"{path} has the {name} {' and '.join(spellings)}, which seem to be one. Spell it in one way.")
    return texts
