"""Where each scan's slices lie among the samples."""

import itertools

from tlrun.data.samples import Samples


def spans(samples: Samples) -> dict[str, slice]:
    """A scan's slices are consecutive, from the feet up."""
    counts = {name: sum(1 for _ in members) for name, members in itertools.groupby(samples.wholes)}
    ends = itertools.accumulate(counts.values())
    return {name: slice(end - count, end) for (name, count), end in zip(counts.items(), ends, strict=True)}
