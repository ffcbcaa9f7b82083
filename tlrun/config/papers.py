"""`paper=`: a paper's table as a grid of jobs, and what the command line changes in it. See docs/report.md."""

from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta
lazy import yaml

from tlrun.config import overrides
from tlrun.config.jobs import NOT_DISTINGUISHING
from tlrun.config.overrides import Axes, Overrides, as_typed
from tlrun.config.types import Settings
from tlrun.errors import InputError, suggestion

type Score = Literal["balanced_accuracy", "accuracy", "precision", "recall", "specificity", "npv", "f1", "mcc", "auroc"]
type FileName = Annotated[str, Meta(pattern=r"^[\w\-]+$")]
type Column = Annotated[
    str,
    Meta(
        pattern=r"^((sample|group|recording)\.(balanced_accuracy|accuracy|precision|recall|specificity|npv|f1|mcc|auroc|fpr|fnr)"
        r"|(classes|class_folds)\.\w+|counts\.(train|test)|minutes|(folds|summary)\.\S+|speedup \S+=\S+)$"
    ),
]

SAME_DATA = "paper.same_data"
_COMMON = "common.yaml"
_HARMLESS = (*NOT_DISTINGUISHING, "dataset.rate", "dataset.channel")
# What a paper sets for one of these does not fit another that is put in its place.
_SWAPPED_WHOLE = ("backbone", "cv")


class Criterion(Settings, frozen=True, kw_only=True):
    """What runs are ranked and compared by."""

    score: Score = "balanced_accuracy"
    level: Literal["sample", "group", "recording"] | None = None
    """None is by recording where recordings were kept whole, and else by sample."""


class PaperTable(Settings, frozen=True, kw_only=True):
    title: str
    kind: Literal["runs", "confusions"] = "runs"
    columns: dict[str, Column] = {}
    note: str = ""


class PaperFigure(Settings, frozen=True, kw_only=True):
    title: str
    kind: Literal[
        "training_accuracy",
        "test_accuracy",
        "confusion",
        "times",
        "training_curves",
        "curves",
        "trend",
        "class_accuracy",
        "relation_vectors",
        "distances",
    ]
    setting: str | None = None


class Published(Settings, frozen=True, kw_only=True):
    run: str
    where: str
    source: str = ""
    """A word in the name of the source model's run, where a table has several."""
    values: dict[str, Annotated[str, Meta(pattern=r"^-?\d+(\.\d+)?$")]] = {}
    confusions: tuple[tuple[tuple[Annotated[str, Meta(pattern=r"^\d+$")], ...], ...], ...] = ()
    """One for each fold, with a row for each true class, in the order of the paper's `classes`."""

    @property
    def settings(self) -> dict[str, str]:
        return {key: as_typed(values[0]) for key, values in _axes(self.run).items()}


class Paper(Settings, frozen=True, kw_only=True):
    source: str
    settings: str = ""
    as_published: str = ""
    needs: dict[str, str] = {}
    """Settings that only the user can give, each with what to give."""
    grids: Annotated[tuple[str, ...], Meta(min_length=1)]
    classes: tuple[str, ...] = ()
    rank: Criterion = Criterion()
    columns: dict[str, Column] = {}
    tables: dict[FileName, PaperTable]
    figures: dict[FileName, PaperFigure] = {}
    published: tuple[Published, ...] = ()


class Study(Settings, frozen=True, kw_only=True):
    """A paper's table as one command ran it."""

    name: str
    paper: Paper
    axes: tuple[str, ...]
    """The settings that head the table's rows."""
    changes: dict[str, str]
    """Where the command departs from the way that the published values were made."""
    stand_ins: tuple[str, ...]
    """Settings whose one value in the paper was replaced: its published values stand beside the replacement."""
    same_data: bool


def available() -> dict[str, Path]:
    root = Path(str(resources.files("tlrun.experiments"))) / "paper"
    return {f"{file.parent.name}/{file.stem}": file for file in sorted(root.glob("*/*.yaml")) if file.name != _COMMON}


def expand(words: Sequence[str], *, sweep: bool) -> tuple[Study | None, list[Overrides]]:
    """The command's study, if it names a paper, and each job's overrides."""
    own = {key: value for key, _, value in (word.partition("=") for word in words) if key in ("paper", SAME_DATA)}
    rest = [word for word in words if word.partition("=")[0] not in own]
    typed = overrides.parse(rest, sweep=sweep or bool(own))
    if not own:
        return None, list(overrides.grid(typed))
    if "paper" not in own or own.get(SAME_DATA, "false") not in ("true", "false"):
        raise InputError(f"{SAME_DATA} takes true or false, and goes with paper=NAME. See tlrun ls paper.")

    name, paper = _load(own["paper"])
    for key in paper.needs.keys() - {overrides.tuned_key(key) or key for key in typed}:
        raise InputError(f"paper={name} needs {key}: {paper.needs[key]}")
    # A value that the user sets is no longer searched for.
    fixed = {key: values for key, values in _axes(paper.settings).items() if overrides.tuned_key(key) not in typed}
    lines = map(_axes, paper.grids)
    grids = [line | fixed | line for line in lines]  # a line's values win, and its keys set the order of the rows
    values = {key: {as_typed(value) for grid in grids for value in grid.get(key, ())} for each in grids for key in each}
    replaced = {key for key in typed if not set(map(as_typed, typed[key])) <= values.get(key, set())}
    narrowed = [_narrowed(grid, {key: typed[key] for key in typed.keys() - replaced}) for grid in grids]
    chosen = [grid for grid in narrowed if all(grid.values())] or [grid | typed for grid in grids]
    jobs = [job for grid in chosen for job in overrides.grid(_replaced(grid, typed, replaced))]

    cells = [{key: as_typed(value) for key, value in cell.items()} for grid in grids for cell in overrides.grid(grid)]
    published = [entry for entry in paper.published if any(entry.settings.items() <= cell.items() for cell in cells)]
    swept = [key for key in typed if len(typed[key]) > 1 and key not in _HARMLESS]
    study = Study(
        name=name,
        paper=msgspec.structs.replace(paper, published=tuple(published)),
        axes=tuple(dict.fromkeys([*(key for line in paper.grids for key in _axes(line)), *swept])),
        changes=_changes(paper, {key: typed[key] for key in typed if key in replaced}),
        stand_ins=tuple(key for key in typed if key in replaced and len(values.get(key, ())) == 1),
        same_data=own.get(SAME_DATA) == "true",
    )
    return study, list({repr(sorted(job.items())): job for job in jobs}.values())


def _load(name: str) -> tuple[str, Paper]:
    """A table's file, laid over what its paper's tables have in common."""
    file = Path(name).expanduser() if name.endswith(".yaml") else available().get(name)
    if file is None:
        raise InputError(f"There is no paper={name}. {suggestion(name, available())}")
    try:
        common = _read(file.with_name(_COMMON)) if file.with_name(_COMMON).exists() else {}
        paper = msgspec.convert(common | _read(file), Paper)
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise InputError(f"Cannot use {file}: {error}") from error
    return f"{file.resolve().parent.name}/{file.stem}", paper


def _read(file: Path) -> dict[str, Any]:
    # Every value stays text, so that a published 0.90 keeps its digits.
    return msgspec.convert(yaml.load(file.read_text(), yaml.BaseLoader), dict)


def _axes(line: str) -> Axes:
    return overrides.parse(line.split(), sweep=True)


def _narrowed(grid: Axes, wanted: Axes) -> Axes:
    return grid | {key: [value for value in wanted[key] if value in grid.get(key, wanted[key])] for key in wanted}


def _replaced(grid: Axes, typed: Axes, replaced: set[str]) -> Axes:
    swapped = tuple(f"{group}." for group in _SWAPPED_WHOLE if group in replaced)
    kept = {key: values for key, values in grid.items() if key in typed or not key.startswith(swapped)}
    return kept | {key: values for key, values in typed.items() if key in replaced}


def _changes(paper: Paper, replaced: Axes) -> dict[str, str]:
    needed = _axes(paper.as_published)
    harmless = (*_HARMLESS, *paper.needs, *(f"tune.{key}" for key in paper.needs))
    changed = {key: values for key, values in replaced.items() if key not in harmless and values != needed.get(key)}
    lacking = {key: f"not {as_typed(values[0])}" for key, values in needed.items() if key not in replaced}
    return {key: ",".join(map(as_typed, values)) for key, values in changed.items()} | lacking
