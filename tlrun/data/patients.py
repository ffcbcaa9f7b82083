"""Joins the groups whose DICOM headers show one patient. Nothing of a header is kept."""

from collections.abc import Sequence

import pandas as pd

from tlrun.data import dicom
from tlrun.data.copies import joined
from tlrun.data.storage import StoredFile
from tlrun.errors import InputError, listing

_MOST_NAMED = 3


def by_headers(
    groups: Sequence[str], files: Sequence[StoredFile | None], labels: Sequence[str]
) -> tuple[list[str], list[str]]:
    """Each member's group, which takes the name of the first that it was joined with, and a note that says so."""
    first: dict[tuple[str, ...], int] = {}
    pairs = [
        (first.setdefault(identity, at), at)
        for at, file in enumerate(files)
        if file is not None
        for identity in dicom.identities(dicom.opened(file.source(), pixels=False))
    ]
    names = pd.Series(groups)
    patients = names.groupby(joined(pd.factorize(names)[0], pairs))
    sets = [
        " = ".join(each[:_MOST_NAMED]) + " = ..." * (len(each) > _MOST_NAMED)
        for each in patients.unique()
        if len(each) > 1
    ]
    remedy = "If anonymising gave different patients one id, set dataset.header_patients=false."
    if sets and patients.ngroups == 1 and len(set(labels)) > 1:
        raise InputError(f"The DICOM headers show one patient in all of the data. {remedy}")
    note = f"The DICOM headers show one patient in each of these, which is one group: {listing(sets, most=3)}. {remedy}"
    return list(patients.transform("first")), [note] if sets else []
