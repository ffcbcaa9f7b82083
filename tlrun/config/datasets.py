"""The settings of data sets."""

from typing import Annotated, Literal

from msgspec import Meta

from tlrun.config.types import Index, Positive, Settings

type Drawing = Literal["raw", "transformed", "spectrogram"]
type Channels = Annotated[tuple[Index, ...], Meta(min_length=1, max_length=3)]
type Windows = str | tuple[str | float | tuple[float, float], ...]
"""A name, a level and a width, or three of those."""

NONE = "none"
"""Answers a question that tlrun asked, where null leaves it open."""


class Dataset(Settings, tag_field="kind", frozen=True, kw_only=True):
    """`kind` names the module of `tlrun.data` that reads it."""

    positive: str | None = None


class Demo(Dataset, tag="demo", frozen=True, kw_only=True):
    count: Annotated[int, Meta(ge=4, le=100_000)]


class Stored(Dataset, frozen=True, kw_only=True):
    """The user's own data."""

    path: str
    source: str | None = None
    where: str | None = None
    range: tuple[float, float] | None = None


class ListedFiles(Stored, frozen=True, kw_only=True):
    """Files that lie in a folder for each class, or that a table names."""

    exclude: str | None = None
    group_pattern: str | None = None
    skip: str | None = None
    header_patients: bool = True
    """Whether DICOM files whose headers show one patient are one group."""
    # Of a table.
    file: str = "path"
    label: str = "label"
    group: str | None = None
    fold: str | None = None
    root: str | None = None
    file_pattern: str | None = None
    sheet: str | None = None


class ImageFiles(ListedFiles, frozen=True, kw_only=True):
    page: Index | None = None
    channels: Channels | None = None


class Folder(ImageFiles, tag="folder", frozen=True, kw_only=True):
    pass


class Table(ImageFiles, tag="table", frozen=True, kw_only=True):
    pass


class Arrays(Stored, tag="arrays", frozen=True, kw_only=True):
    page: Index | None = None
    channels: Channels | None = None


class Signals(ListedFiles, tag="signals", frozen=True, kw_only=True):
    # Of a table of events.
    start: str | None = None
    length: str | None = None
    event_unit: Literal["points", "seconds"] | None = None
    # Of the recordings and their windows.
    rate: Positive | None = None
    channel: str | None = None
    decimal: Literal["point", "comma"] | None = None
    window: Positive | None = None
    stride: Positive | None = None
    picture: Drawing = "raw"
    split: Literal["recording", "window"] | None = None


class Volumes(ListedFiles, tag="volumes", frozen=True, kw_only=True):
    modality: Literal["ct", "mr"] | None = None
    window: Windows | None = None
    series: int | str | None = None
    volume: Index | None = None
    mask: str | None = None


AnyDataset = Demo | Folder | Table | Arrays | Signals | Volumes
