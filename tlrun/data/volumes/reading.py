"""From scans to samples: each slice with its scan's label, patient and contrast."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from tlrun.config.datasets import Volumes
from tlrun.data import folder, hounsfield, limits, patients
from tlrun.data.nouns import OF_SCANS
from tlrun.data.pixels import Range
from tlrun.data.samples import Recordings, Samples
from tlrun.data.storage import StoredFile
from tlrun.data.volumes import scan_copies
from tlrun.data.volumes.gathering import SCANS, Gathered, Gatherer
from tlrun.data.volumes.slices import Stack, slices
from tlrun.data.volumes.stacking import DicomScan
from tlrun.data.volumes.store import Store
from tlrun.data.volumes.volume import Modality
from tlrun.errors import InputError, listing
from tlrun.hashing import digest

_MOST_OBLONG = 1.5


def read(settings: Volumes, cached: bool = True) -> Samples:
    windows, path = hounsfield.windows(settings.window), Path(settings.path).expanduser()
    gathered = Gatherer(settings, cached).labelled(path)
    samples = _samples(gathered, settings, windows)
    assert samples.groups is not None
    if path.is_dir() and not settings.group_pattern:
        patient_of = dict(zip(samples.wholes, samples.groups, strict=True))
        folder.ask_for_groups(gathered.listed, SCANS, [patient_of[name] for name in gathered.listed.ids])
    return samples


def read_unlabelled(inputs: Sequence[Path], settings: Volumes, cached: bool = True) -> Samples:
    windows = hounsfield.windows(settings.window)
    return _samples(Gatherer(settings, cached).unlabelled(inputs), settings, windows)


def _samples(gathered: Gathered, settings: Volumes, windows: tuple[Range, ...]) -> Samples:
    listed, facts = gathered.listed, [each.facts for each in gathered.scans]
    counts = [each.shape[0] for each in facts]
    limits.check("The data", sum(counts), "slices", limits.SLICES, "Use fewer scans, with dataset.where.")
    modalities = _modalities(gathered, settings.modality)
    store = Store()
    stacks = [
        Stack(scan, windows if modality == "ct" else (scan.facts.extent,), modality == "ct", mask, store)
        for scan, modality, mask in zip(gathered.scans, modalities, gathered.masks, strict=True)
    ]
    pictures = [*slices(stack) for stack in stacks]
    groups, patient_notes = listed.groups or listed.ids, list[str]()
    if settings.header_patients:
        scans = (each.scan for each in gathered.scans)
        files = [StoredFile(str(scan.files[0])) if isinstance(scan, DicomScan) else None for scan in scans]
        groups, patient_notes = patients.by_headers(groups, files, listed.labels)

    scan_of = np.repeat(np.arange(len(counts)), counts).tolist()
    used = listed.at(scan_of)
    prints = [each.marks.fingerprint for each in facts]
    return Samples(
        name=" ".join(filter(None, [listed.name, settings.where])),
        ids=[f"{name}#{picture.index}" for name, picture in zip(used.ids, pictures, strict=True)],
        pictures=pictures,
        labels=used.labels,
        groups=[groups[at] for at in scan_of],
        given_folds=used.given_folds,
        columns=used.columns,
        copies=scan_copies.copies([each.marks for each in facts]).of_parts(np.array(scan_of)),
        fingerprints=[prints[at] for at in scan_of],
        recordings=Recordings(
            names=used.ids,
            key=digest(listed.ids, [each.content for each in facts], listed.labels, groups),
            split="recording",
            drawn_as=lambda taught: (pictures, None),
            redrawn=lambda shared: pictures,
            fixed_scale=True,
            nouns=OF_SCANS,
        ),
        settled={"modality": modalities[0]} if len(set(modalities)) == 1 else {},
        notes=(
            *listed.notes,
            *patient_notes,
            *_mixed_patients(groups, listed.labels),
            *_notes(gathered, settings, modalities),
        ),
    )


def _modalities(gathered: Gathered, typed: Modality | None) -> list[Modality]:
    facts = [each.facts for each in gathered.scans]
    others = [name for name, each in zip(gathered.listed.ids, facts, strict=True) if each.modality not in (None, typed)]
    if typed and others:
        raise InputError(
            f"The scans are to be {typed.upper()} (dataset.modality), but the headers of these say otherwise: "
            f"{listing(others, most=5)}. Leave them out, with dataset.series={typed.upper()} or dataset.exclude."
        )
    return [typed or each.modality or each.looks_like for each in facts]


def _mixed_patients(groups: list[str], labels: list[str]) -> list[str]:
    counts = pd.Series(labels).groupby(groups).nunique()
    mixed = listing(counts.index[counts > 1], most=3)
    return [f"These patients have scans of several classes, and are scored by scan alone: {mixed}."] if mixed else []


def _notes(gathered: Gathered, settings: Volumes, modalities: list[Modality]) -> list[str]:
    facts = dict(zip(gathered.listed.ids, (each.facts for each in gathered.scans), strict=True))
    guesses = {name: each.looks_like for name, each in facts.items() if each.modality is None}
    notes = []
    if guesses and not settings.modality:
        counts = " and ".join(f"{count} as {kind.upper()}" for kind, count in Counter(guesses.values()).items())
        notes.append(f"NIfTI names no modality. By their values, scans are read: {counts}. dataset.modality sets it.")
    if len(set(modalities)) > 1:
        notes.append("Warning: CT and MR are mixed. A model may learn the modality, and not the class.")
    if settings.window and "ct" not in modalities:
        notes.append("dataset.window is ignored, as no scan is CT.")
    cases = {
        f"Warning: these are read as {str(settings.modality).upper()}, but their values do not look it": [
            name for name, guess in guesses.items() if settings.modality not in (None, guess)
        ],
        "Warning: the axial slices of these are coarse in one direction, as when a scan was taken in another plane": [
            name for name, each in facts.items() if max(each.spacing[1:]) > _MOST_OBLONG * min(each.spacing[1:])
        ],
    }
    return [*notes, *(f"{what}: {listing(names, most=3)}." for what, names in cases.items() if names)]
