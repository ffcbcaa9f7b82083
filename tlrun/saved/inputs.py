"""New data, read and drawn the way that a saved model's training data was."""

import importlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np
from PIL import Image

from tlrun.config.datasets import AnyDataset, Demo, Folder
from tlrun.config.manifest import Manifest
from tlrun.config.overrides import Overrides
from tlrun.config.selection import AnySelection, SliceList
from tlrun.config.types import kind_of
from tlrun.data.images import Raster
from tlrun.data.pixels import Range
from tlrun.data.samples import Picture, Samples
from tlrun.errors import InputError
from tlrun.selection import marks


def dataset_of(manifest: Manifest) -> AnyDataset:
    return Folder(path="") if isinstance(manifest.dataset, Demo) else manifest.dataset


def with_settings(dataset: AnyDataset, typed: Overrides) -> AnyDataset:
    if others := [key for key in typed if not key.startswith("dataset.")]:
        raise InputError(f"{others[0]} cannot be set here. Only settings of the data can, such as dataset.rate.")
    changed = msgspec.to_builtins(dataset) | {key.removeprefix("dataset."): value for key, value in typed.items()}
    try:
        return msgspec.convert(changed, AnyDataset)
    except msgspec.ValidationError as error:
        raise InputError(f"Bad setting for dataset={kind_of(dataset)}: {error}.") from error


def with_list(selection: AnySelection, typed: Overrides) -> tuple[AnySelection, Overrides]:
    """The selection with the list that was typed for the new scans, and the other settings."""
    own = {key.removeprefix("selection."): value for key, value in typed.items() if key.startswith("selection.")}
    if own and not (isinstance(selection, SliceList) and own.keys() <= set(SliceList.__struct_fields__)):
        raise InputError(f"The model applies selection={kind_of(selection)} as it was trained. Leave out selection.*.")
    rest = {key: value for key, value in typed.items() if not key.startswith("selection.")}
    if "slices" in own:  # a column of the training's table says nothing of this file
        selection = SliceList()
    return msgspec.structs.replace(selection, **own), rest


def read(inputs: Sequence[Path], manifest: Manifest, typed: Overrides) -> Samples:
    """Slices that a list or masks leave out are not among the samples."""
    selection, typed = with_list(manifest.selection, typed)
    dataset = with_settings(dataset_of(manifest), typed)
    paths = [path.expanduser() for path in inputs]
    samples = importlib.import_module(f"tlrun.data.{kind_of(dataset)}").read_unlabelled(paths, dataset)
    marked = marks.read(selection, samples)
    samples = replace(samples, notes=(*samples.notes, *marked.notes))
    return in_typed_range(samples if marked.allowed.all() else samples.at(np.flatnonzero(marked.allowed)), dataset)


def in_typed_range[Kind: Samples](samples: Kind, dataset: AnyDataset) -> Kind:
    """Deep images are scaled by `dataset.range`, or else as in training, and never by the range of their own set."""
    typed = getattr(dataset, "range", None)
    pictures = [replace(each, scaling=typed) if isinstance(each, Raster) else each for each in samples.pictures]
    return replace(samples, pictures=pictures)


def as_trained(samples: Samples, manifest: Manifest, shared_range: Range | None) -> Sequence[Picture]:
    if samples.recordings:
        return samples.recordings.redrawn(shared_range)
    return [
        _Scaled(name, picture, manifest.scaling) if isinstance(picture, Raster) else picture
        for name, picture in zip(samples.ids, samples.pictures, strict=True)
    ]


@dataclass(frozen=True, eq=False)
class _Scaled:
    name: str
    image: Raster
    scaling: dict[str, Range]

    @property
    def digest(self) -> str:
        return self.name  # nothing outlives the batch, so a name will do, and the file is read once

    def load(self) -> Image.Image:
        try:
            pixels = self.image.decode()
        except Exception as error:  # decoders raise errors of many kinds
            cause = str(getattr(error, "strerror", None) or error).rstrip(".")
            raise InputError(f"Cannot read {self.name}: {cause}. dataset.exclude leaves files out.") from error
        scaling = self.image.scaling or self.scaling.get(pixels.depth)
        if scaling is None and not isinstance(pixels.values, Image.Image):
            raise InputError(
                f"{self.name} is a {pixels.depth} image, and the model was trained on none. "
                "Give the values for black and white with dataset.range=[LOW,HIGH]."
            )
        return pixels.eight_bit(scaling).convert("RGB")
