"""The settings of data sets and of their splits."""

from typing import Annotated

from msgspec import Meta

from tlrun.config.types import Count, Index, Settings, Share


class Dataset(Settings, tag_field="kind", frozen=True, kw_only=True):
    """`kind` names the module of `tlrun.data` that reads it."""

    positive: str | None = None


class Demo(Dataset, tag="demo", frozen=True, kw_only=True):
    count: Annotated[int, Meta(ge=4, le=100_000)]


class Folder(Dataset, tag="folder", frozen=True, kw_only=True):
    path: str
    group_pattern: str | None = None
    source: str | None = None


class Table(Dataset, tag="table", frozen=True, kw_only=True):
    path: str
    file: str
    label: str
    group: str | None = None
    fold: str | None = None


class Arrays(Dataset, tag="arrays", frozen=True, kw_only=True):
    path: str


class CV(Settings, tag_field="kind", frozen=True, kw_only=True):
    repeats: Count = 1
    fold: Index | None = None


class KFold(CV, tag="kfold", frozen=True, kw_only=True):
    folds: Annotated[int, Meta(ge=2)]


class Holdout(CV, tag="holdout", frozen=True, kw_only=True):
    test_share: Share


AnyDataset = Demo | Folder | Table | Arrays
AnyCV = KFold | Holdout
