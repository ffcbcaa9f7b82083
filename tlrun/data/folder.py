"""`dataset=folder`: a folder of images for each class."""

import re
import zipfile
from pathlib import Path

from tlrun.config.datasets import Folder
from tlrun.data.images import SUFFIXES, ImageFile
from tlrun.data.samples import Samples
from tlrun.errors import InputError, listing
from tlrun.files import cache_folder
from tlrun.hashing import file_digest


def read(settings: Folder) -> Samples:
    path = Path(settings.path).expanduser()
    if not path.exists():
        raise InputError(f"{path} does not exist. {settings.source or 'Check dataset.path.'}")
    root = path if path.is_dir() else _unpacked(path)
    files = {
        file.relative_to(root).as_posix(): file
        for file in root.glob("*/**/*", recurse_symlinks=True)
        if file.suffix.lower() in SUFFIXES and not file.name.startswith(".")
    }
    if not files:
        raise InputError(f"{path} holds no folders of images. It needs one folder for each class.")
    ids = sorted(files)
    return Samples(
        name=path.resolve().stem,
        ids=ids,
        pictures=[ImageFile(files[name]) for name in ids],
        labels=[name.partition("/")[0] for name in ids],
        groups=_groups(ids, settings.group_pattern) if settings.group_pattern else None,
    )


def _unpacked(archive: Path) -> Path:
    if not zipfile.is_zipfile(archive):
        raise InputError(f"{archive} is neither a folder nor a zip. For a table, use dataset=table.")
    root = cache_folder() / "unpacked" / file_digest(archive)
    with zipfile.ZipFile(archive) as files:
        files.extractall(root)
    top = list(root.iterdir())
    return top[0] if len(top) == 1 else root


def _groups(ids: list[str], pattern: str) -> list[str]:
    try:
        matches = {name: re.search(pattern, name) for name in ids}
    except re.PatternError as error:
        raise InputError(f"dataset.group_pattern={pattern} is not a regular expression: {error}.") from error
    if unmatched := [name for name, match in matches.items() if not match]:
        raise InputError(f"dataset.group_pattern={pattern} finds no id in {listing(unmatched)}.")
    return [match[1 if match.re.groups else 0] for match in matches.values() if match]
