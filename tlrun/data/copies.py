"""Which samples are copies of one another, and what the user is told of them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Copies:
    """Each array has a number for each sample, which it shares with its copies."""

    identical: np.ndarray
    alike: np.ndarray
    """Identical, or else re-encoded, resized, mirrored or turned."""
    wholes: np.ndarray | None = None
    """Where the samples are parts, such as slices: the parts of one whole share all numbers, and are no copies."""

    @classmethod
    def from_matches(cls, contents: Sequence[str | None], pairs: Iterable[tuple[int, int]] = ()) -> Copies:
        """Samples with the same content are identical, and one without content is a copy of nothing."""
        first: dict[str, int] = {}
        identical = np.array([at if each is None else first.setdefault(each, at) for at, each in enumerate(contents)])
        return cls(identical, joined(identical, pairs))

    def at(self, places: np.ndarray) -> Copies:
        return Copies(self.identical[places], self.alike[places], None if self.wholes is None else self.wholes[places])

    def of_parts(self, wholes: np.ndarray) -> Copies:
        """From the copies among wholes, and the position of each part's whole."""
        return Copies(self.identical[wholes], self.alike[wholes], wholes)

    def sets(self) -> list[list[int]]:
        """A whole's first part stands for it."""
        members = defaultdict(list)
        firsts = np.arange(len(self.alike)) if self.wholes is None else np.unique(self.wholes, return_index=True)[1]
        for at, number in zip(firsts.tolist(), self.alike[firsts].tolist(), strict=True):
            members[number].append(at)
        return [each for each in members.values() if len(each) > 1]

    def links(self) -> list[tuple[int, int]]:
        return [(first, other) for first, *others in self.sets() for other in others]


def joined(numbers: np.ndarray, pairs: Iterable[tuple[int, int]]) -> np.ndarray:
    """New numbers, counted from 0, in which the two positions of every pair share one."""
    parents = list(range(numbers.max() + 1))

    def root(number: int) -> int:
        while parents[number] != number:
            parents[number] = number = parents[parents[number]]
        return number

    for pair in pairs:
        low, high = sorted(root(int(numbers[at])) for at in pair)
        parents[high] = low
    return np.unique([root(number) for number in numbers.tolist()], return_inverse=True)[1]


def conflicts(copies: Copies, ids: Sequence[str], labels: Sequence[str]) -> list[str]:
    """A note that names every set of copies with more than one label, or none."""
    sets = [members for members in copies.sets() if len({labels[at] for at in members}) > 1]
    lines = ["  " + ", ".join(f"{ids[at]} ({labels[at]})" for at in members) for members in sets]
    return ["\n".join(["These copies have different labels, so some of the labels are wrong:", *lines])] if sets else []
