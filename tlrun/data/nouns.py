"""What a kind of data calls its samples, what they were cut from, and their groups."""

from typing import NamedTuple


class Nouns(NamedTuple):
    """The fields are the levels at which a run is scored."""

    sample: str = "sample"
    recording: str = "recording"
    group: str = "group"


OF_IMAGES = Nouns()
OF_RECORDINGS = Nouns(sample="window")
OF_SCANS = Nouns("slice", "scan", "patient")
