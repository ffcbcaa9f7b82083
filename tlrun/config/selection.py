"""The settings that choose which of a scan's slices are used."""

from tlrun.config.types import Settings


class Selection(Settings, tag_field="kind", frozen=True, kw_only=True):
    pass


class Everything(Selection, tag="all", frozen=True, kw_only=True):
    pass


AnySelection = Everything
