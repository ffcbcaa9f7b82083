"""What can be typed: the groups' options and the names of the settings."""

import argparse
import functools
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import resources
from pathlib import Path
from typing import get_args

from msgspec import Struct, structs

from tlrun.config.schema import AnyStage, Config
from tlrun.errors import InputError, listing, suggestion

GROUPS = ("dataset", "backbone", "strategy", "optimizer", "cv", "selection")
STAGES: tuple[type[Struct], ...] = get_args(AnyStage.__value__)
INHERITED_BY_STAGES = ("epochs", "batch_size", "optimizer", "augment", "curves")
# Below these, the names are the user's own.
_OPEN_ENDED = ("backbone.cuts.", "backbone.options.", "strategy.lr_factors.", "strategy.parameters.",
               "strategy.stages.")  # fmt: skip
_USERS = "TLRUN_CONF"


def conf_folder() -> Path:
    return Path(str(resources.files("tlrun.conf")))


def users_folders() -> list[Path]:
    """Folders of the user's own YAML. They are named in the environment, so that workers find them too."""
    folders = [Path(name).expanduser().absolute() for name in os.environ.get(_USERS, "").split(os.pathsep) if name]
    for folder in folders:
        if not any((folder / group).is_dir() for group in GROUPS):
            raise InputError(f"{folder} has none of the folders {listing(GROUPS)}. Put each YAML file in its group's.")
    return list(dict.fromkeys(folders))


@contextmanager
def users_folder(folder: str | os.PathLike[str] | None) -> Iterator[None]:
    before = os.environ.get(_USERS)
    os.environ[_USERS] = os.pathsep.join(filter(None, [before, os.fspath(folder or "")]))
    try:
        yield
    finally:
        os.environ.pop(_USERS) if before is None else os.environ.update({_USERS: before})


def without_config_dirs(arguments: Sequence[str]) -> list[str]:
    """Takes `--config-dir DIR` off a command line. It then holds for the rest of the process."""
    parser = argparse.ArgumentParser("tlrun", add_help=False, allow_abbrev=False)
    parser.add_argument("--config-dir", action="append", default=[])
    typed, rest = parser.parse_known_args(arguments)
    if typed.config_dir:
        os.environ[_USERS] = os.pathsep.join([os.environ.get(_USERS, ""), *map(os.path.abspath, typed.config_dir)])
    return rest


def options(group: str) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for folder in (conf_folder(), *users_folders()):
        for file in sorted((folder / group).glob("*.yaml")):
            if found.setdefault(file.stem, file) != file:  # Hydra would take the first, and say nothing
                raise InputError(f"There is a {group} called {file.stem} already. Give {file} another name.")
    return found


def description(file: Path) -> str:
    """An option's first comment."""
    comments = (line[2:] for line in file.read_text().splitlines() if line.startswith("# "))
    return next((comment for comment in comments if not comment.startswith("@package")), "")


@functools.cache
def settings() -> dict[str, object]:
    """The type of each setting, by its dotted name."""
    of_stages = {
        f"strategy.{field.name}": field.type
        for stage in STAGES
        for field in structs.fields(stage)
        if field.name not in INHERITED_BY_STAGES
    }
    return dict(_leaves(Config, "")) | of_stages


def is_text(key: str) -> bool:
    """Whether the value is taken as typed, where Hydra would read `2024_01` as a number."""
    return key == "precision" or settings().get(key) in (str, str | None)


def allowed_values(key: str) -> list[str]:
    def literals(annotation: object) -> list[str]:
        if isinstance(annotation, str):
            return [annotation]
        parts = get_args(getattr(annotation, "__value__", annotation))
        return [*literals(part) for part in parts]

    return literals(settings()[key])


def check_key(key: str) -> None:
    if key not in GROUPS and key not in settings() and not key.startswith(_OPEN_ENDED):
        known = [*GROUPS, *settings()]
        same_ending = [name for name in known if name.endswith(f".{key}")]
        raise InputError(f"There is no setting {key}. {suggestion(key, same_ending or known)}")


def check_option(group: str, option: str) -> None:
    if option not in options(group):
        raise InputError(f"There is no {group} called {option}. {suggestion(option, options(group))}")


def _leaves(struct: type[Struct], prefix: str) -> Iterator[tuple[str, object]]:
    for field in structs.fields(struct):
        members = get_args(field.type) or (field.type,)
        nested = [member for member in members if isinstance(member, type) and issubclass(member, Struct)]
        if not nested:
            yield prefix + field.name, field.type
        for member in nested:
            yield from _leaves(member, f"{prefix}{field.name}.")
