"""What people said of the slices: the listed ones, the masked ones, or examples of relevant ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tlrun.config.selection import Everything, Masks, RKNet, Selection, SliceList
from tlrun.config.types import kind_of
from tlrun.data.nouns import OF_SCANS
from tlrun.data.samples import Samples
from tlrun.errors import InputError, listing
from tlrun.selection import lists, masking
from tlrun.selection.scans import spans


@dataclass(frozen=True)
class Marks:
    """Each array has an entry for each sample."""

    allowed: np.ndarray
    examples: np.ndarray
    notes: Sequence[str] = ()


def read(settings: Selection, samples: Samples) -> Marks:
    everything = np.ones(len(samples), bool)
    if not isinstance(settings, Everything) and samples.nouns != OF_SCANS:
        raise InputError(
            f"selection={kind_of(settings)} chooses among the slices of scans, and these are {samples.wholes_name}. "
            "Use dataset=volumes, or selection=all."
        )
    match settings:
        case RKNet(examples=str(examples)):
            return Marks(everything, *lists.named(samples, "selection.examples", examples))
        case SliceList(slices=str(slices)):
            allowed, notes = lists.named(samples, "selection.slices", slices, settings.column)
        case SliceList():
            allowed, notes = lists.in_own_table(samples, settings.column), []
        case Masks():
            allowed, notes = masking.filled(samples), []
        case _:
            return Marks(everything, ~everything)
    # To pass them over would change who is tested, and with an empty mask for the healthy it would tell the class.
    if bare := [name for name, span in spans(samples).items() if not allowed[span].any()]:
        lack = "an empty mask" if isinstance(settings, Masks) else "no slice in the list"
        raise InputError(
            f"{len(bare)} scans have {lack}: {listing(bare, most=5)}. Mark some slices in every scan, whatever its "
            "class, or leave these out with dataset.exclude."
        )
    if isinstance(settings, SliceList) and allowed.all():
        notes.append("Warning: the list holds every slice. If a column says which to keep, name it: selection.column.")
    return Marks(allowed, ~everything, notes)


def check(settings: Selection, marks: Marks, taught: dict[str, np.ndarray]) -> None:
    """Whether the filter can be fitted on each fold's training side, whose examples alone it heeds."""
    if isinstance(settings, RKNet) and (fewest := min(map(len, taught.values()))) < settings.clusters:
        raise InputError(f"selection.clusters={settings.clusters}, but there are only {fewest} slices to cluster.")
    if marks.examples.any() and (bare := [name for name, own in taught.items() if not marks.examples[own].any()]):
        raise InputError(
            f"All of selection.examples lie on the test side of {listing(bare)}, where they may not be used. "
            "Add examples from other patients."
        )


def caveats(settings: Selection) -> list[str]:
    """What must stand beside the scores, wherever they show."""
    match settings:
        case SliceList():
            return ["listed slices, which carry knowledge of the test scans"]
        case Masks():
            return ["masks, which carry knowledge of the test scans"]
        case RKNet(weights="random"):
            return ["a slice filter with random weights"]
    return []
