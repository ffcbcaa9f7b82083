"""Hydra composes the groups, the user's values go on top, and the schema checks the whole."""

import copy
import functools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

lazy import hydra
lazy import msgspec
lazy import yaml
lazy from hydra.core.global_hydra import GlobalHydra
lazy from hydra.core.override_parser.types import Quote, QuotedString
lazy from hydra.core.singleton import Singleton
lazy from hydra.core.utils import JobRuntime
lazy from hydra.errors import HydraException
lazy from hydra.version import VersionBase
lazy from omegaconf import DictConfig, OmegaConf
lazy from omegaconf.errors import OmegaConfBaseException

from tlrun.config import catalogue
from tlrun.config.overrides import Overrides, as_typed
from tlrun.config.schema import Config
from tlrun.errors import InputError, listing


def compose(overrides: Overrides) -> tuple[Config, dict[str, str]]:
    """The configuration, and the option that each group took."""
    groups = {key: value for key, value in overrides.items() if key in catalogue.GROUPS}
    files = {file: file.read_bytes() for folder in catalogue.users_folders() for file in folder.glob("*/*.yaml")}
    composed, choices = _compose_groups(frozendict(groups), frozendict(files))
    tree = _apply(composed, {key: value for key, value in overrides.items() if key not in groups})
    tree["strategy"] = {"stages": [_complete(stage, tree) for stage in tree["strategy"]["stages"]]}
    try:
        return msgspec.convert(tree, Config), choices
    except msgspec.ValidationError as error:
        raise InputError(_explain(error, overrides, choices)) from error


@functools.cache
def _compose_groups(
    groups: frozendict[str, str], users_files: frozendict[Path, bytes]
) -> tuple[DictConfig, dict[str, str]]:
    """The user's files are an argument so that a notebook sees an edit to one."""
    folders = (QuotedString(f"file://{folder}", Quote.single).with_quotes() for folder in catalogue.users_folders())
    words = [f"hydra.searchpath=[{','.join(folders)}]", *(f"{group}={option}" for group, option in groups.items())]
    try:
        with _own_hydra(), hydra.initialize_config_dir(str(catalogue.conf_folder()), version_base="1.3"):
            composed = hydra.compose("config", words, return_hydra_config=True)
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot use {listing(words[1:])}: {error}") from error
    OmegaConf.set_struct(composed, False)
    choices = composed.pop("hydra").runtime.choices
    if not isinstance(composed.get("strategy"), DictConfig) or "stages" not in composed.strategy:
        raise InputError(f"strategy={choices['strategy']} has no stages. Its first line must be: # @package _global_")
    return composed, {group: choices[group] for group in catalogue.GROUPS}


@contextmanager
def _own_hydra() -> Iterator[None]:
    """Hydra keeps its state in singletons, and a program that calls tlrun may be using them."""
    instances = Singleton._instances
    theirs = {kind: instances.pop(kind, None) for kind in (GlobalHydra, JobRuntime, VersionBase)}
    try:
        yield
    finally:
        for kind, instance in theirs.items():
            instances.pop(kind, None) if instance is None else instances.update({kind: instance})


def _apply(composed: DictConfig, values: Overrides) -> dict[str, Any]:
    composed = copy.deepcopy(composed)
    try:
        for key, value in values.items():
            # The user's text never enters OmegaConf, which would resolve a `${x}` in it.
            OmegaConf.update(composed, key, None if catalogue.is_text(key) else value, merge=False)
        if missing := OmegaConf.missing_keys(composed):
            raise InputError(f"Set {listing(f'{key}=...' for key in sorted(missing))}")
        tree: Any = OmegaConf.to_container(composed, resolve=True)
    except OmegaConfBaseException as error:
        raise InputError(f"Cannot set {error.full_key}: {str(error).splitlines()[0]}") from error
    for key in filter(catalogue.is_text, values):
        *parents, name = key.split(".")
        functools.reduce(dict.__getitem__, parents, tree)[name] = values[key]
    return tree


def _complete(stage: dict[str, Any], tree: dict[str, Any]) -> dict[str, Any]:
    """A stage with what it inherits from the top level, and with `strategy.NAME=` laid over it."""
    kinds = {kind.__struct_config__.tag: kind for kind in catalogue.STAGES}
    fields = kinds[stage["kind"]].__struct_fields__ if stage.get("kind") in kinds else ()
    inherited = {name: tree.get(name, {}) for name in catalogue.INHERITED_BY_STAGES}
    complete = {name: value for name, value in inherited.items() if name in fields}
    if "estimator" in tree["strategy"]:  # one classifier's parameters do not fit another
        stage = {name: value for name, value in stage.items() if name != "parameters"}
    for layer in (stage, {name: value for name, value in tree["strategy"].items() if name in fields}):
        for name, value in layer.items():
            both_tables = isinstance(value, dict) and isinstance(complete.get(name), dict)
            complete[name] = complete[name] | value if both_tables else value
    if "optimizer" in complete and complete["optimizer"]["name"] == "adam":
        complete["optimizer"] = complete["optimizer"] | {"momentum": 0}
    if tree["protocol"] == "published" and "augment" in complete:  # the turned copies are made before the split
        complete["augment"] = complete["augment"] | {"angles": []}
    return complete


def _explain(error: msgspec.ValidationError, overrides: Overrides, choices: dict[str, str]) -> str:
    problem, _, place = str(error).replace("`", "").partition(" - at $.")
    if (unknown := re.search(r"unknown field (\w+)", problem)) and place in choices:
        return f"{place}={choices[place]} has no setting {place}.{unknown[1]}. See tlrun ls {place}."
    name = re.sub(r"^strategy\.stages\[\d+\]\.|\[.*", "", place)
    key = next((key for key in (name, f"strategy.{name}") if key in overrides), None)
    if key is None:
        return f"Bad value for {place}: {problem}."
    if "enum value" in problem:
        problem = f"choose from {listing(catalogue.allowed_values(key))}"
    return f"Bad value in {key}={as_typed(overrides[key])}: {problem[0].lower()}{problem[1:]}."
