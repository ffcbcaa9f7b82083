"""The settings of splits."""

from typing import Annotated

from msgspec import Meta

from tlrun.config.types import Count, Index, Settings, Share


class CV(Settings, tag_field="kind", frozen=True, kw_only=True):
    repeats: Count = 1
    fold: Index | None = None
    given: bool = True
    reserve: Share | None = None
    per_class: Count | None = None


class KFold(CV, tag="kfold", frozen=True, kw_only=True):
    folds: Annotated[int, Meta(ge=2)]


class Holdout(CV, tag="holdout", frozen=True, kw_only=True):
    test_share: Share


class LeaveOut(CV, tag="leave_out", frozen=True, kw_only=True):
    column: str


AnyCV = KFold | Holdout | LeaveOut
