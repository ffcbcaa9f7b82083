"""The files in a folder or a zip. A zip is read where it lies, so nothing is ever written."""

import fnmatch
import functools
import os
import threading
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from tlrun.config.datasets import NONE
from tlrun.data import limits
from tlrun.errors import InputError, listing
from tlrun.hashing import digest

_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir"}
_ZIP_READING = threading.Lock()


@dataclass(frozen=True)
class StoredFile:
    path: str
    archive: zipfile.ZipFile | None = None

    @functools.cached_property
    def digest(self) -> str:
        return digest(self.read())

    def read_unchanged(self) -> bytes:
        """What is computed from it is cached under its digest, so it must still be the file that had that digest."""
        content = self.read()
        if "digest" in vars(self) and self.digest != digest(content):
            raise ValueError(f"{self.path} changed during the run. Run the command again")
        return content

    def read(self, most: int | None = None) -> bytes:
        size = most or (self.archive.getinfo(self.path).file_size if self.archive else Path(self.path).stat().st_size)
        limits.check("it", size, "bytes", limits.FILE_BYTES, "Cut it into tiles.")
        if self.archive is None:
            with Path(self.path).open("rb") as file:
                return file.read(most)
        with _ZIP_READING, self.archive.open(self.path) as member:
            return member.read(size)

    def source(self) -> Path | bytes:
        """For a reader that may need only a part."""
        return self.read() if self.archive else Path(self.path)


def in_folder(root: Path) -> dict[str, StoredFile]:
    """Every file but the clutter, by its path below `root`."""
    return dict(sorted(_walk(root, "", frozenset())))


def in_zip(path: Path) -> dict[str, StoredFile]:
    try:
        archive = zipfile.ZipFile(path, metadata_encoding="utf-8")
    except (OSError, ValueError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read {path}: {error}. Unpack it, and set dataset.path to the folder.") from error
    size = sum(member.file_size for member in archive.infolist())
    limits.check(str(path), size, "bytes when unpacked", limits.ZIP_BYTES, "Unpack it, and name the folder.")
    files = {}
    for member in archive.namelist():
        name = PurePosixPath(member.replace("\\", "/"))
        if name.is_absolute() or ".." in name.parts:
            raise InputError(f"{path} holds {member}, which lies outside its folder. Make the zip again.")
        if not member.endswith(("/", "\\")) and not any(map(_is_clutter, name.parts)):
            files[str(name)] = StoredFile(member, archive)
    return dict(sorted(files.items()))


def excluded(names: Iterable[str], patterns: str | None, strict: bool = True) -> set[str]:
    """The names that `dataset.exclude` matches: as a whole, by their ending, or by a folder that they lie in.

    Where `strict`, these are all the names, and so a pattern that matches none is a mistake.
    """
    if patterns in (None, NONE):
        return set()
    paths = {name: f"/{name.lower()}/" for name in names}
    matched: set[str] = set()
    for pattern in patterns.split(","):
        wildcard = f"*/{pattern.strip().strip('/').lower()}/*"
        if not (found := {name for name, path in paths.items() if fnmatch.fnmatchcase(path, wildcard)}) and strict:
            raise InputError(f"dataset.exclude={pattern} matches no file. Use * for any text, as in '*_mask.png'.")
        matched |= found
    return matched


def not_used(names: Iterable[str], why: str) -> list[str]:
    """A note that counts the files, or none if there are none."""
    names = sorted(names)
    kinds = Counter(PurePosixPath(name).suffix.lower() or "without an extension" for name in names)
    counts = listing(f"{count} {kind}" for kind, count in kinds.most_common())
    return [f"Files not used, {why}: {len(names)} ({counts}): {listing(names, most=3)}."] if names else []


def _walk(folder: Path, prefix: str, above: frozenset[Path]) -> Iterator[tuple[str, StoredFile]]:
    if (real := folder.resolve()) in above:  # a link that leads back up
        return
    try:
        entries = [entry for entry in os.scandir(folder) if not _is_clutter(entry.name)]
    except OSError as error:
        raise InputError(f"Cannot read the folder {folder}: {error.strerror}.") from error
    for entry in entries:
        if entry.is_dir():
            yield from _walk(Path(entry.path), f"{prefix}{entry.name}/", above | {real})
        else:
            yield prefix + entry.name.encode(errors="backslashreplace").decode(), StoredFile(entry.path)


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _CLUTTER
