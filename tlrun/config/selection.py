"""The settings that choose which of a scan's slices are used. docs/selection.md says what each one does."""

from typing import Annotated, Literal, get_args

from msgspec import Meta

from tlrun.config.types import Count, Index, Settings, kind_of


class Selection(Settings, tag_field="kind", frozen=True, kw_only=True, forbid_unknown_fields=False):
    """Each kind ignores the settings of the others, so that one sweep can compare them."""


class Everything(Selection, tag="all", frozen=True, kw_only=True):
    pass


class RKNet(Selection, tag="rknet", frozen=True, kw_only=True):
    network: str
    weights: str | None = None
    size: Annotated[int, Meta(ge=16, le=2048)] | None = None
    layer: str | None = None
    clusters: Annotated[int, Meta(ge=2, le=100)]
    relative: bool
    fewest: Count
    examples: str | None = None


class SliceList(Selection, tag="list", frozen=True, kw_only=True):
    slices: str | None = None
    column: str | None = None


class Masks(Selection, tag="masks", frozen=True, kw_only=True):
    mode: Literal["blank", "crop"]
    margin: Annotated[Index, Meta(le=1000)] = 0


AnySelection = Everything | RKNet | SliceList | Masks


def why_ignored(key: str, selection: Selection) -> str | None:
    group, _, field = key.partition(".")
    if group != "selection" or not field or field in selection.__struct_fields__:
        return None
    user = next(kind for kind in get_args(AnySelection) if field in kind.__struct_fields__)
    return f"selection={kind_of(selection)} ignores {key}; selection={kind_of(user)} uses it."
