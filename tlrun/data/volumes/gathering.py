"""The scans that a folder, a table or the command line names, each decoded once and checked."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tlrun.config.datasets import Volumes
from tlrun.data import folder, masks, table, unlabelled
from tlrun.data.listed import FileKind, Listed
from tlrun.data.storage import StoredFile
from tlrun.data.volumes import nifti, scan_masks, survey
from tlrun.data.volumes.finding import Finder
from tlrun.data.volumes.nifti import NiftiScan
from tlrun.data.volumes.slices import Surveyed
from tlrun.data.volumes.volume import Scan
from tlrun.errors import InputError, listing

SCANS = FileKind("scans", "NIfTI files or DICOM series", nifti.is_named, may_be_folders=True)


@dataclass(frozen=True)
class Gathered:
    listed: Listed
    scans: list[Surveyed]
    masks: Sequence[Surveyed | None]


class Gatherer:
    def __init__(self, settings: Volumes, cached: bool) -> None:
        self._settings, self._cached = settings, cached
        self._finder = Finder(settings, cached)

    def labelled(self, path: Path) -> Gathered:
        if not path.exists():
            raise InputError(f"{path} does not exist. {self._settings.source or 'Check dataset.path.'}")
        if not path.is_dir():
            if path.name.lower().endswith((*nifti.SUFFIXES, ".dcm", ".zip")):
                raise InputError(f"{path} is not a table. Name a table, or a folder with one for each class.")
            return self._of_rows(table.listed(self._settings, SCANS))
        folder.refuse_columns(path, self._settings)
        scans = self._scans(path, self._finder.below(path))
        files = {name: StoredFile(str(path / name)) for name in scans}
        return self._with_masks(folder.classified(path, files, self._settings, SCANS), scans)

    def unlabelled(self, inputs: Sequence[Path]) -> Gathered:
        """A scan's name is its path below the one folder or table that was given, or else its path as typed."""
        if rows := unlabelled.of_table(inputs, self._settings, SCANS):
            return self._of_rows(rows)
        if len(inputs) == 1 and inputs[0].is_dir():
            scans = self._scans(inputs[0], self._finder.below(inputs[0]))
            files = {name or inputs[0].resolve().name: StoredFile(str(inputs[0] / name)) for name in scans}
            scans = dict(zip(files, scans.values(), strict=True))
        else:
            # Files that were named one by one, as by a shell's *, may be the slices of one series.
            loose = {path.as_posix(): path for path in inputs if not path.is_dir()}
            scans = self._scans(listing(loose, most=3), self._finder.among(loose)) if loose else {}
            for path in filter(Path.is_dir, inputs):
                scans |= self._scans(path, self._finder.below(path, path.as_posix()))
            scans = {name or ".": scan for name, scan in scans.items()}
            files = {name: StoredFile(name) for name in scans}
        return self._with_masks(unlabelled.of_files(files, self._settings), scans)

    def _scans(self, path: Path | str, found: dict[str, Scan]) -> dict[str, Surveyed]:
        """Those that are no masks."""
        marked = {name for name, scan in found.items() if scan_masks.fits_pattern(scan.files[0], self._settings)}
        scans = self._surveyed({name: scan for name, scan in found.items() if name not in marked})
        unasked = [name for name, each in scans.items() if scan_masks.is_one(name, each.facts)]
        self._finder.pass_over(unasked, "masks, by their values")
        if len(unasked) == len(scans):
            hint = "Single images, such as X-rays, are read by dataset=folder and dataset=table."
            raise InputError(" ".join([f"{path} holds no scans ({SCANS.formats}).", *self._finder.notes(), hint]))
        return {name: scans[name] for name in sorted(scans.keys() - set(unasked))}

    def _of_rows(self, listed: Listed) -> Gathered:
        named = {Path(file.path) for file in listed.files}
        masked = {path.resolve() for path in scan_masks.paths(listed, self._settings) or ()}
        found: dict[str, Scan] = {}
        for name, file in zip(listed.ids, listed.files, strict=True):
            inside = self._finder.below(Path(file.path), name)
            unwanted = {
                each
                for each, scan in inside.items()
                if isinstance(scan, NiftiScan) and scan.path not in named
                if scan.path.resolve() in masked or masks.is_called_so(scan.path.name)
            }
            choices = [each for each in inside if each not in unwanted]
            if len(choices) == 1:
                found[name] = inside[choices[0]]
            elif choices:
                remedy = "Name one in the table, or pick with dataset.series or dataset.exclude"
                self._finder.fault(name, f"it holds several scans: {listing(choices, 5)}. {remedy}")
            elif not self._finder.has_fault_in(name):
                self._finder.fault(name, "it holds no NIfTI file, and no DICOM slices of a series that is wanted")
        scans = self._surveyed(found)
        for name, each in scans.items():
            if scan_masks.is_one(name, each.facts):
                self._finder.fault(name, "it is a mask or blank, by its values. Check dataset.file")
        return self._with_masks(listed, scans)

    def _with_masks(self, listed: Listed, surveyed: dict[str, Surveyed]) -> Gathered:
        scans = [surveyed[name] for name in listed.ids]
        found: dict[str, Surveyed] = {}
        if paths := scan_masks.paths(listed, self._settings):
            found = self._surveyed({str(path): NiftiScan(path) for path in paths})
            for name, scan, path in zip(listed.ids, scans, paths, strict=True):
                if misfit := scan_masks.misfit(found[str(path)].facts, scan.facts):
                    self._finder.fault(name, misfit)
        self._finder.check()
        listed = dataclasses.replace(listed, notes=(*listed.notes, *self._finder.notes()))
        return Gathered(listed, scans, [found[str(path)] for path in paths] if paths else [None] * len(scans))

    def _surveyed(self, scans: dict[str, Scan]) -> dict[str, Surveyed]:
        sound = {}
        for (name, scan), facts in zip(scans.items(), survey.facts(list(scans.values()), self._cached), strict=True):
            if isinstance(facts, Exception):
                self._finder.fault(name or str(scan.files[0].parent), str(facts))
            else:
                sound[name] = Surveyed(scan, facts)
        self._finder.check()
        return sound
