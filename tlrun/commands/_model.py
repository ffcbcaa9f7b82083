"""The arguments that the verbs for a saved model share."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tlrun import terminal
from tlrun.config import overrides
from tlrun.config.manifest import ModelFolder
from tlrun.errors import InputError
lazy from tlrun.saved import inputs, opening

if TYPE_CHECKING:
    from tlrun.data.samples import Samples
    from tlrun.saved.opening import SavedModel


def parser(verb: str, description: str | None, inputs: bool = False) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"tlrun {verb}", description=description)
    parser.add_argument("run", metavar="RUN", help="a run's folder, in OUT/runs")
    if inputs:
        kinds = "files, folders or a table; and settings for reading them, such as dataset.file=COLUMN"
        parser.add_argument("inputs", nargs="+", metavar="INPUT", help=kinds)
    parser.add_argument("--fold", type=int, help="use this fold's model alone")
    parser.add_argument("--accelerator", choices=["auto", "cpu", "gpu"], default="auto")
    return parser


def destination(path: Path, suffix: str, spared: Sequence[str] = ()) -> Path:
    path = path.expanduser()
    if path.is_dir() or path.suffix.lower() != suffix:
        raise InputError(f"--to {path} must name a {suffix} file.")
    if path.resolve() in {Path(name).expanduser().resolve() for name in spared}:
        raise InputError(f"--to {path} would overwrite an input. Give it another name.")
    return path


def samples_and_model(typed: argparse.Namespace) -> tuple[Samples, SavedModel]:
    """The inputs come first, because a fault in them can be named without waiting for torch."""
    manifest = ModelFolder.of(typed.run).manifest()
    words = [word for word in typed.inputs if re.match(r"[a-z_.]+=", word) and not Path(word).exists()]
    (settings,) = overrides.grid(overrides.parse(words, sweep=False))
    samples = inputs.read([Path(word) for word in typed.inputs if word not in words], manifest, settings)
    for note in samples.notes:
        terminal.note(note)
    return samples, model(typed)


def model(typed: argparse.Namespace) -> SavedModel:
    ModelFolder.of(typed.run).parts()
    opened = opening.SavedModel(typed.run, typed.fold, typed.accelerator)
    terminal.note(f"Using {opened}.")
    return opened
