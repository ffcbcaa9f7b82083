"""The files that a folder or a table names, with their labels, before any of them is opened."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from tlrun.data import dicom, dicom_images
from tlrun.data.decoding import is_image
from tlrun.data.images import ImageFile
from tlrun.data.pixels import Choice
from tlrun.data.samples import Samples
from tlrun.data.storage import StoredFile


@dataclass(frozen=True)
class FileKind:
    plural: str
    formats: str
    includes: Callable[[str], bool]
    skippable: tuple[str, ...] = ()
    """The words that this kind adds to `dataset.skip`."""
    may_be_folders: bool = False
    may_be_dicom: bool = False

    def holds(self, name: str, file: StoredFile) -> bool:
        """DICOM files go by any name, and not all of them are images."""
        if self.may_be_dicom and (name.lower().endswith(dicom.SUFFIXES) or not self.includes(name)):
            return dicom_images.is_one(name, file)
        return self.includes(name)


IMAGES = FileKind("images", "PNG, JPEG, TIFF, BMP, WebP or DICOM images", is_image, may_be_dicom=True)


@dataclass(frozen=True, kw_only=True)
class Listed:
    """The sequences all have one entry for each file or row, in the same order."""

    name: str
    ids: list[str]
    files: list[StoredFile]
    labels: list[str]
    groups: list[str] | None
    given_folds: list[str] | None
    columns: pd.DataFrame | None = None
    root: Path | None = None
    """Where a table's paths start."""
    marks: dict[str, pd.Series] = field(default_factory=dict)
    """The columns that mark a part of the file, by their roles, indexed by row."""
    notes: tuple[str, ...]

    def at(self, places: Sequence[int]) -> Listed:
        def picked[Item](items: list[Item]) -> list[Item]:
            return [items[at] for at in places]

        return dataclasses.replace(
            self,
            ids=picked(self.ids),
            files=picked(self.files),
            labels=picked(self.labels),
            groups=self.groups and picked(self.groups),
            given_folds=self.given_folds and picked(self.given_folds),
            columns=None if self.columns is None else self.columns.iloc[places].reset_index(drop=True),
            marks={role: cells.iloc[places] for role, cells in self.marks.items()},
        )

    def as_images(self, choice: Choice) -> Samples:
        return Samples(
            name=self.name,
            ids=self.ids,
            pictures=[ImageFile(file, choice=choice) for file in self.files],
            labels=self.labels,
            groups=self.groups,
            given_folds=self.given_folds,
            columns=self.columns,
            notes=self.notes,
        )
