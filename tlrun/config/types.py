"""The ranges that settings keep to, and the base of every group of settings."""

from typing import Annotated

from msgspec import Meta, Struct

type Count = Annotated[int, Meta(ge=1)]
type Index = Annotated[int, Meta(ge=0)]
type Positive = Annotated[float, Meta(gt=0)]
type NonNegative = Annotated[float, Meta(ge=0)]
type Share = Annotated[float, Meta(gt=0, lt=1)]
type Probability = Annotated[float, Meta(ge=0, lt=1)]


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


def kind_of(settings: Struct | type[Struct]) -> str:
    return str(settings.__struct_config__.tag)
