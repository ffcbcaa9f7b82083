"""A folder that may hold the user's files too. Only what tlrun wrote there, and nobody changed, is ever replaced."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from tlrun.errors import InputError, listing
from tlrun.files import replacing
from tlrun.hashing import file_digest

_JOURNAL = ".tlrun-slices"


class Destination:
    def __init__(self, folder: Path) -> None:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"--to {folder} is a file. Name a folder.")
        self._folder, self._journal = folder, folder / _JOURNAL
        self._earlier: dict[str, set[str]] = defaultdict(set)
        self._lines: dict[str, str] = {}
        text = self._journal.read_text(errors="replace") if self._journal.exists() else ""
        for content, name in re.findall(r"^(\w+) (.+)$", text, re.MULTILINE):
            self._earlier[name].add(content)

    def check(self, names: Collection[str]) -> None:
        if foreign := [name for name in names if (self._folder / name).exists() and not self._is_own(name)]:
            raise InputError(
                f"{self._folder} holds {listing(foreign, most=3)}, which tlrun did not write or which has been changed "
                "since. Move that away, or name another folder with --to."
            )

    @contextmanager
    def file(self, name: str) -> Iterator[Path]:
        """Yields a path to write to. It is noted before it takes its name, so that a stop leaves no unknown file."""
        with replacing(self._folder / name) as partial:
            yield partial
            self._lines[name] = f"{file_digest(partial)} {name}\n"
            with self._journal.open("a") as journal:
                journal.write(self._lines[name])

    def finish(self) -> None:
        """Removes what an earlier command wrote, and this one did not."""
        for name in filter(self._is_own, self._earlier.keys() - self._lines):
            (path := self._folder / name).unlink()
            if not any(path.parent.iterdir()):
                path.parent.rmdir()
        with replacing(self._journal) as partial:
            partial.write_text("".join(self._lines.values()))

    def _is_own(self, name: str) -> bool:
        path = self._folder / name
        is_inside = path.resolve().is_relative_to(self._folder.resolve())
        return is_inside and path.is_file() and file_digest(path) in self._earlier.get(name, ())
