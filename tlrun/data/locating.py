"""Finds the file that a table's cell names: by its path, by the end of its path, or by a bare id."""

import functools
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath

from tlrun.data import storage
from tlrun.data.listed import FileKind
from tlrun.data.names import folded
from tlrun.errors import InputError

_PLACEHOLDER = re.compile("#+")


class Locator:
    def __init__(self, root: Path, pattern: str | None, kind: FileKind) -> None:
        if pattern is not None and not _PLACEHOLDER.search(pattern):
            raise InputError(f"dataset.file_pattern={pattern} needs # where the id goes, as in scan_####.png.")
        self.root, self._pattern, self._kind = root.absolute(), pattern, kind

    def candidates(self, cell: str) -> list[str]:
        """The files that fit, by their paths from the root where they lie below it."""
        name = cell.replace("\\", "/")
        if self._pattern:
            name = _PLACEHOLDER.sub(lambda marks: name.zfill(len(marks[0])), self._pattern)
        path = os.path.normpath(self.root / os.path.expanduser(name))  # noqa: PTH111, as a name may start with ~
        is_there = os.path.exists if self._kind.may_be_folders else os.path.isfile  # a cell may be too long for Path
        if is_there(path):
            return [Path(path).as_posix().removeprefix(f"{self.root.as_posix()}/")]
        wanted = "/" + folded(str(PurePosixPath(name))).lstrip("/")
        from_elsewhere = bool(PureWindowsPath(name).anchor)
        fitting = {
            file: ending
            for file, ending in self._by_name.get(wanted.rpartition("/")[2], {}).items()
            if ending.endswith(wanted) or (from_elsewhere and wanted.endswith(ending))
        }
        return [file for file, ending in fitting.items() if ending == wanted and "/" in name] or list(fitting)

    def likely_pattern(self, cells: Sequence[str]) -> str | None:
        """A value of dataset.file_pattern under which most of the cells would name a file."""
        for file in self.files[:1] + self.files[-1:]:
            stem = PurePosixPath(file.removesuffix(".gz")).stem
            for digits in reversed(list(re.finditer(r"\d+", stem))):
                for width in (len(digits[0]), 1):
                    start, end = stem[: digits.start()], stem[digits.end() :]
                    if sum(folded(start + cell.zfill(width) + end) in self._by_name for cell in cells) > len(cells) / 2:
                        return start + "#" * width + end
        return None

    def others_beside(self, files: Sequence[str]) -> list[str]:
        """The files of the kind that are not among `files`, in the folders of those that are."""
        folders = {PurePosixPath(file).parent for file in files}
        beside = {str(folder / path.name) for folder in folders for path in (self.root / folder).glob("[!.]*")}
        return [file for file in beside.difference(files) if self._kind.includes(file)]

    @functools.cached_property
    def everything(self) -> list[str]:
        """Of any kind."""
        return list(storage.in_folder(self.root))

    @functools.cached_property
    def files(self) -> list[str]:
        names = self.everything
        folders = {str(each) for name in names if self._kind.may_be_folders for each in PurePosixPath(name).parents}
        return sorted({*filter(self._kind.includes, names), *folders} - {"."})

    @functools.cached_property
    def _by_name(self) -> dict[str, dict[str, str]]:
        """For each name, with its extension and without: the files, and their paths spelled that way."""
        index: dict[str, dict[str, str]] = defaultdict(dict)
        for file in self.files:
            for spelling in (whole := f"/{folded(file)}", whole.removesuffix(".gz").rpartition(".")[0]):
                index[spelling.rpartition("/")[2]][file] = spelling
        return index
