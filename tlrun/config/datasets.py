"""The settings of data sets and of their splits."""

from typing import Annotated, Literal

from msgspec import Meta

from tlrun.config.types import Count, Index, Positive, Settings, Share

type Drawing = Literal["raw", "transformed", "spectrogram"]

NONE = "none"
"""Answers a question that tlrun asked, where null leaves it open."""


class Dataset(Settings, tag_field="kind", frozen=True, kw_only=True):
    """`kind` names the module of `tlrun.data` that reads it."""

    positive: str | None = None


class Demo(Dataset, tag="demo", frozen=True, kw_only=True):
    count: Annotated[int, Meta(ge=4, le=100_000)]


class Images(Dataset, frozen=True, kw_only=True):
    """What every data set of the user's own images can be told."""

    path: str
    where: str | None = None
    page: Index | None = None
    channels: Annotated[tuple[Index, ...], Meta(min_length=1, max_length=3)] | None = None
    range: tuple[float, float] | None = None


class ImageFiles(Images, frozen=True, kw_only=True):
    exclude: str | None = None
    group_pattern: str | None = None


class Folder(ImageFiles, tag="folder", frozen=True, kw_only=True):
    source: str | None = None


class Table(ImageFiles, tag="table", frozen=True, kw_only=True):
    file: str
    label: str
    group: str | None = None
    fold: str | None = None
    root: str | None = None
    file_pattern: str | None = None
    sheet: str | None = None
    skip: str | None = None


class Arrays(Images, tag="arrays", frozen=True, kw_only=True):
    pass


class Signals(Dataset, tag="signals", frozen=True, kw_only=True):
    path: str
    source: str | None = None
    where: str | None = None
    exclude: str | None = None
    group_pattern: str | None = None
    skip: str | None = None
    # Of a table.
    file: str = "path"
    label: str = "label"
    group: str | None = None
    fold: str | None = None
    root: str | None = None
    file_pattern: str | None = None
    sheet: str | None = None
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
    range: tuple[float, float] | None = None
    split: Literal["recording", "window"] | None = None


class CV(Settings, tag_field="kind", frozen=True, kw_only=True):
    repeats: Count = 1
    fold: Index | None = None
    given: bool = True


class KFold(CV, tag="kfold", frozen=True, kw_only=True):
    folds: Annotated[int, Meta(ge=2)]


class Holdout(CV, tag="holdout", frozen=True, kw_only=True):
    test_share: Share


class LeaveOut(CV, tag="leave_out", frozen=True, kw_only=True):
    column: str


AnyDataset = Demo | Folder | Table | Arrays | Signals
AnyCV = KFold | Holdout | LeaveOut
