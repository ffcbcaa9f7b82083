"""Finds the scans at a path: NIfTI files, DICOM series in folders, and DICOM files of many frames."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path, PurePosixPath

from tlrun import terminal
from tlrun.config.datasets import Volumes
from tlrun.data import storage
from tlrun.data.threads import cause
from tlrun.data.volumes import nifti, series
from tlrun.data.volumes.nifti import NiftiScan
from tlrun.data.volumes.stacking import DicomScan
from tlrun.data.volumes.volume import Scan
from tlrun.errors import InputError, listing


class Finder:
    """Gathers faults, so that one message names them all."""

    def __init__(self, settings: Volumes, cached: bool) -> None:
        self._settings, self._cached = settings, cached
        self._passed_over: dict[str, list[str]] = defaultdict(list)
        self._faults: dict[str, list[str]] = defaultdict(list)

    def below(self, path: Path, prefix: str = "") -> dict[str, Scan]:
        """By their paths below `path`, after `prefix`. A scan that is all of `path` is named `prefix`."""
        if not path.is_dir():
            return self.among({prefix: path})
        files = {str(PurePosixPath(prefix, name)): Path(file.path) for name, file in storage.in_folder(path).items()}
        return self.among(files, whole=not prefix)

    def among(self, files: dict[str, Path], whole: bool = False) -> dict[str, Scan]:
        """A series is named after its folder, unless it is one file. `whole` says that there are no other files."""
        unwanted = storage.excluded(files, self._settings.exclude, strict=whole)
        self.pass_over([_place(name.rpartition("/")[0]) for name in sorted(unwanted)], "left out by dataset.exclude")
        folders: dict[str, dict[str, Path]] = defaultdict(dict)
        for name, file in files.items():
            if name not in unwanted:
                folders[name.rpartition("/")[0]][name] = file
        scans: dict[str, Scan] = {}
        with terminal.progress("listing", len(folders)) if whole else nullcontext(lambda steps: None) as advance:
            for folder, inside in folders.items():
                scans |= self._in_folder(folder, inside)
                advance(1)
        return dict(sorted(scans.items()))

    def pass_over(self, names: Iterable[str], why: str) -> None:
        for name in names:
            self._passed_over[why].append(name)

    def fault(self, name: str, what: str) -> None:
        self._faults[what].append(name)

    def has_fault_in(self, path: str) -> bool:
        return any(f"{name}/".startswith(f"{path}/") for names in self._faults.values() for name in names)

    def check(self) -> None:
        if self._faults:
            lines = [f"{listing(names, most=3)}: {what}." for what, names in self._faults.items()]
            shown = lines[:20] + [f"and {len(lines) - 20} more."] * (len(lines) > 20)
            raise InputError("\n  ".join(["These scans cannot be used (dataset.exclude leaves them out):", *shown]))

    def notes(self) -> list[str]:
        return [
            f"Passed over, {why}: {len(names)} ({listing(dict.fromkeys(names), 2)})."
            for why, names in self._passed_over.items()
        ]

    def _in_folder(self, folder: str, files: dict[str, Path]) -> dict[str, Scan]:
        volume = self._settings.volume
        scans: dict[str, Scan] = {name: NiftiScan(path, volume) for name, path in files.items() if nifti.is_named(name)}
        try:
            return scans | self._series(folder, {name: path for name, path in files.items() if name not in scans})
        except OSError as error:
            self.fault(error.filename or folder, cause(error))
            return scans

    def _series(self, folder: str, files: dict[str, Path]) -> dict[str, Scan]:
        names, paths, typed = list(files), list(files.values()), self._settings.series
        found = series.contents(paths, self._cached) if files else series.Contents()
        place = _place(folder)
        for at, why in found.passed_over.items():
            self.pass_over([names[at] if why == series.OTHER_FILES else place], why)
        for at, what in found.faults.items():
            self.fault(names[at], what)

        def label(each: series.Series) -> series.Label:
            return series.label(paths[each.files[0]])

        wanted = [each for each in found.series if typed is None or label(each).fits(str(typed))]
        apart = found.one_study_each and all(len(each.files) == 1 for each in wanted)
        if (len(wanted) > 1 and not apart) or (len(found.series) > 1 and not wanted):
            choices = listing((f"{label(each)} ({len(each.files)} files)" for each in found.series), most=20)
            problem = "several series" if wanted else f"no series that fits dataset.series={typed}"
            remedy = "Pick one with dataset.series, by its number, its modality or words of its description"
            self.fault(folder or str(paths[0].parent), f"it holds {problem}: {choices}. {remedy}")
            return {}
        self.pass_over([place for each in found.series if each not in wanted for _ in each.files], "of other series")
        return {
            (names[each.files[0]] if len(each.files) == 1 else folder): DicomScan(
                tuple(paths[at] for at in each.files), each.layouts, self._settings.volume
            )
            for each in wanted
        }


def _place(folder: str) -> str:
    """Stands for a file in a note, because notes are saved, and DICOM files are often named by their ids."""
    return f"in {folder or 'the top folder'}"
