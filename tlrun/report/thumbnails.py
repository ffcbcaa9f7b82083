"""Small pictures of samples, read again from the user's data."""

import io
from collections.abc import Collection

import msgspec

from tlrun.config.datasets import AnyDataset
from tlrun.data import loading
from tlrun.errors import InputError
from tlrun.report.runs import Run

_SIDE = 160


def thumbnails(run: Run, wanted: Collection[object]) -> dict[str, bytes]:
    """A JPEG for each sample, without its file's metadata."""
    samples = loading.load(msgspec.convert(run.folder.config()["dataset"], AnyDataset))
    if samples.key != run.data["key"]:
        raise InputError(f"The data of {run.folder.path} has changed since it ran. Leave out --thumbnails.")
    made = {}
    for sample, picture in zip(samples.ids, samples.pictures, strict=True):
        if sample in wanted:
            image, file = picture.load(), io.BytesIO()
            image.thumbnail((_SIDE, _SIDE))
            image.save(file, "JPEG", quality=88, comment="")
            made[sample] = file.getvalue()
    return made
