"""Joins the groups whose DICOM headers show one patient. Nothing of a header is kept."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from tlrun.data import dicom
from tlrun.data.copies import joined
from tlrun.errors import listing


def by_headers(groups: Sequence[str], files: Sequence[Path | bytes | None]) -> tuple[list[str], list[str]]:
    """Each member's group, which takes the name of the first that it was joined with, and a note that says so."""
    first: dict[tuple[str, ...], int] = {}
    pairs = [
        (first.setdefault(identity, at), at)
        for at, file in enumerate(files)
        if file is not None
        for identity in dicom.identities(dicom.opened(file, pixels=False))
    ]
    names = pd.Series(groups)
    patients = names.groupby(joined(pd.factorize(names)[0], pairs))
    sets = [listing(each, most=3).replace(", ", " = ") for each in patients.unique() if len(each) > 1]
    note = (
        f"The DICOM headers show one patient in each of these, so each is one group: {listing(sets, most=3)}. "
        "If anonymising gave different patients one id, set dataset.header_patients=false."
    )
    return list(patients.transform("first")), [note] if sets else []
