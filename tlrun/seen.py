"""What a model was trained on, noted so that it is never tested on the same."""

from collections.abc import Iterable, Sequence

import msgspec
import numpy as np

from tlrun.config.manifest import ModelFolder, source_of
from tlrun.config.schema import Recipe
from tlrun.data.fingerprints import Fingerprint, seen_before
from tlrun.data.samples import Samples
from tlrun.errors import InputError, listing
from tlrun.hashing import digest


class Seen(msgspec.Struct, frozen=True):
    fingerprints: list[Fingerprint]
    groups: list[str]
    """Digests of their ids."""

    @classmethod
    def of(cls, samples: Samples, recipes: Sequence[Recipe]) -> Seen:
        """These samples, and whatever the recipes' source models have seen."""
        earlier = [cls.read(source) for source in _sources(recipes)]
        prints = [*filter(None, samples.fingerprints or ()), *(p for each in earlier for p in each.fingerprints)]
        groups = [*map(digest, _own_groups(samples)), *(group for each in earlier for group in each.groups)]
        return cls(list(dict.fromkeys(prints)), sorted(set(groups)))

    @classmethod
    def read(cls, folder: ModelFolder) -> Seen:
        try:
            return msgspec.json.decode(folder.seen_file.read_bytes(), type=cls)
        except (OSError, msgspec.MsgspecError) as error:
            raise InputError(f"Cannot read {folder.seen_file}, which says what the model has seen: {error}.") from error

    def among(self, samples: Samples) -> list[str]:
        """The names of the images, recordings or scans that it has seen, or has seen a copy of."""
        places = seen_before(samples.fingerprints or [], self.fingerprints)
        return list(dict.fromkeys(samples.wholes[at] for at in places))

    def groups_among(self, samples: Samples) -> list[str]:
        known = set(self.groups)
        return [group for group in sorted(_own_groups(samples)) if digest(group) in known]


def check_sources(recipes: Sequence[Recipe], samples: Samples, tested: Iterable[np.ndarray]) -> list[str]:
    """Refuses a source model that has seen a test sample. The notes name groups that it may have seen."""
    notes = []
    for source in _sources(recipes):
        seen, test = Seen.read(source), samples.at(np.unique(np.concatenate(list(tested))))
        if names := seen.among(test):
            raise InputError(
                f"The source model {source.path.parent} was trained on {len(names)} of the {samples.wholes_name} that "
                f"would be tested, or on copies: {listing(names, most=5)}. Train it without them, or leave them out."
            )
        if groups := seen.groups_among(test):
            notes.append(f"Warning: the source model was trained on groups with the same ids: {listing(groups)}.")
    return notes


def _sources(recipes: Sequence[Recipe]) -> list[ModelFolder]:
    return list(dict.fromkeys(source for recipe in recipes if (source := source_of(recipe.backbone))))


def _own_groups(samples: Samples) -> set[str]:
    """Ids that the user gave. A file's name, standing in for one, says nothing of the patient."""
    return set(samples.groups or ()) - set(samples.wholes)
