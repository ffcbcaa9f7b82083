"""`dataset=arrays`: an .npz file with `images` and `labels`."""

import zipfile
from pathlib import Path

import numpy as np

from tlrun.config.datasets import Arrays
from tlrun.data.images import ImageArray
from tlrun.data.samples import Samples
from tlrun.errors import InputError


def read(settings: Arrays) -> Samples:
    path = Path(settings.path).expanduser()
    try:
        with np.load(path) as arrays:
            images, labels = arrays["images"], arrays["labels"].ravel()
    except (OSError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} must be an .npz file with `images` and `labels`: {error}") from error
    if len(images) != len(labels):
        raise InputError(f"{path} has {len(images)} images but {len(labels)} labels.")
    return Samples(
        name=path.stem,
        ids=[f"{path.name}#{row}" for row in range(len(images))],
        pictures=[ImageArray(image) for image in images],
        labels=labels.astype(str).tolist(),
    )
