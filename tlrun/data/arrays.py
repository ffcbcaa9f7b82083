"""`dataset=arrays`: an .npz file with `images` and `labels`, and optionally `groups`."""

import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from tlrun.config.datasets import Arrays, Folder, ImageFiles
from tlrun.data import columns, limits, names, unlabelled
from tlrun.data.images import ImageArray
from tlrun.data.listed import IMAGES
from tlrun.data.pixels import Choice
from tlrun.data.samples import Samples
from tlrun.errors import InputError, listing


def read(settings: Arrays) -> Samples:
    return _samples(Path(settings.path).expanduser(), settings, ("images", "labels"))


def read_unlabelled(inputs: Sequence[Path], settings: Arrays | ImageFiles) -> Samples:
    """Images are images to a model, so either kind of it reads both arrays and files."""
    if not any(path.suffix.lower() == ".npz" for path in inputs):
        of_files = settings if isinstance(settings, ImageFiles) else Folder(path="", where=settings.where)
        return unlabelled.listed(inputs, of_files, IMAGES).as_images(Choice(settings.page, settings.channels))
    if len(inputs) > 1:
        raise InputError(f"An .npz file is read alone, but the inputs are {listing(inputs, most=3)}. Name one.")
    return _samples(inputs[0], settings, ("images",))


def _samples(path: Path, settings: Arrays | ImageFiles, needed: tuple[str, ...]) -> Samples:
    arrays = _arrays(path, needed)
    images = _channels_last(path, arrays.pop("images"))
    texts = {name[:-1]: _texts(path, name, values, len(images)) for name, values in arrays.items()}
    table, notes = columns.filtered(pd.DataFrame({"label": [unlabelled.UNKNOWN] * len(images)} | texts), settings.where)
    choice = Choice(settings.page, settings.channels)
    return Samples(
        name=path.stem,
        ids=[f"{path.name}#{row}" for row in table.index],
        pictures=[ImageArray(images[row], choice=choice) for row in table.index],
        labels=list(table["label"]),
        groups=list(table["group"]) if "group" in table else None,
        notes=tuple(notes),
    )


def _arrays(path: Path, needed: tuple[str, ...]) -> dict[str, np.ndarray]:
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        limits.check(str(path), size, "bytes when unpacked", limits.ARRAY_BYTES, "Save the images as files.")
        with np.load(path) as file:
            if not set(needed) <= set(file):
                raise InputError(f"{path} needs arrays called {' and '.join(needed)}, but it has: {listing(file)}.")
            return {name: file[name] for name in (*needed, "groups") if name in file}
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
