"""Reads `hydra/launcher=NAME` and `hydra.launcher.SETTING=VALUE`. Their values never enter OmegaConf."""

import dataclasses
import importlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
lazy import yaml

from tlrun.config import catalogue
from tlrun.errors import InputError, require, suggestion

_GROUP, _PREFIX = "hydra/launcher", "hydra.launcher."
_SCHEMAS = {
    "joblib": ("hydra_plugins.hydra_joblib_launcher", "JobLibLauncherConf"),
    "submitit_local": ("hydra_plugins.hydra_submitit_launcher", "LocalQueueConf"),
    "submitit_slurm": ("hydra_plugins.hydra_submitit_launcher", "SlurmQueueConf"),
}
_OWN_DEFAULTS = {"n_jobs": None, "name": "tlrun", "max_num_timeout": 20, "stderr_to_stdout": True}
_FIXED = ("_target_", "backend", "prefer", "require", "timeout", "submitit_folder", "nodes", "tasks_per_node")
_COUNTS = ("timeout_min", "cpus_per_task", "mem_gb", "array_parallelism")
_SBATCH_OPTIONS = "additional_parameters"


class Launcher(NamedTuple):
    kind: str
    """Hydra's name for the plugin."""
    target: str
    settings: dict[str, Any]


def split(words: Sequence[str]) -> tuple[Launcher | None, list[str]]:
    """The launcher, if the words name one, and the other words."""
    own = [word for word in words if word.lstrip("+").startswith(("hydra/", "hydra."))]
    rest = [word for word in words if word not in own]
    typed = {key.lstrip("+"): text for key, _, text in (word.partition("=") for word in own)}
    name = typed.pop(_GROUP, "basic")
    for key in typed:
        if not key.startswith(_PREFIX):
            raise InputError(f"Of Hydra's own settings, tlrun takes {_GROUP}= and {_PREFIX}NAME=, but not {key}.")
        if name == "basic":
            raise InputError(f"{key} needs a launcher. Add {_GROUP}=joblib or {_GROUP}=slurm.")
    if name == "basic":
        return None, rest
    return _launcher(name, {key.removeprefix(_PREFIX): text for key, text in typed.items()}), rest


def _launcher(name: str, typed: dict[str, str]) -> Launcher:
    kind, preset = (name, {}) if name in _SCHEMAS else _preset(name)
    package, schema_name = _SCHEMAS[kind]
    require("cluster", "hydra_plugins", package)
    schema = getattr(importlib.import_module(f"{package}.config"), schema_name)
    types = {field.name: field.type for field in dataclasses.fields(schema) if field.name not in _FIXED}
    defaults = dataclasses.asdict(schema())
    settings: dict[str, Any] = {key: _OWN_DEFAULTS.get(key, defaults[key]) for key in types}

    for key, value in [*preset.items(), *typed.items()]:
        setting, dot, option = str(key).partition(".")
        if setting not in types or (dot and setting != _SBATCH_OPTIONS):
            raise InputError(f"{_GROUP}={name} has no setting {_PREFIX}{key}. {suggestion(setting, types)}")
        if dot:
            settings[setting][option] = value == "true" or value  # True is an option without a value
        else:
            settings[setting] = _checked(setting, value, types[setting])
    return Launcher(kind, defaults["_target_"], settings)


def _checked(key: str, value: object, annotation: Any) -> Any:
    read: object
    try:
        if annotation in (str, str | None):
            read = None if value in (None, "null") else str(value)
        else:
            # This loader keeps 1:00:00 as text, where YAML would count its seconds.
            read = yaml.load(value, yaml.BaseLoader) if isinstance(value, str) else value
        converted = msgspec.convert(read, annotation, strict=False)
    except (msgspec.ValidationError, yaml.YAMLError) as error:
        problem = str(error).splitlines()[0].replace("`", "")
        raise InputError(f"Bad value in {_PREFIX}{key}={value}: {problem[0].lower()}{problem[1:]}.") from error
    if converted is not None and ((key in _COUNTS and converted < 1) or (key == "n_jobs" and converted == 0)):
        raise InputError(f"Bad value in {_PREFIX}{key}={value}: give 1 or more.")
    return converted


def _preset(name: str) -> tuple[str, dict[str, Any]]:
    """A file in Hydra's form: the plugin that it builds on, and its settings."""
    presets = catalogue.options(_GROUP)
    file = Path(name).expanduser() if name.endswith(".yaml") else presets.get(name)
    if file is None:
        raise InputError(f"There is no {_GROUP}={name}. {suggestion(name, [*_SCHEMAS, *presets])}")
    try:
        settings = msgspec.convert(yaml.safe_load(file.read_bytes()), dict)
    except (OSError, msgspec.ValidationError, yaml.YAMLError) as error:
        raise InputError(f"Cannot use {file}: {error}") from error
    match settings.pop("defaults", None):
        case [str(kind)] if kind in _SCHEMAS:
            return kind, settings
    raise InputError(f"{file} must name its launcher, as in defaults: [submitit_slurm].")
