"""A saved model's test on labelled data that it has not seen, recorded like a run of one fold."""

import dataclasses
import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from tlrun import terminal
from tlrun.config.compose import compose
from tlrun.config.datasets import AnyDataset, ListedFiles
from tlrun.config.manifest import Manifest, ModelFolder
from tlrun.config.overrides import Overrides
from tlrun.config.selection import AnySelection, Everything, SliceList
from tlrun.config.types import kind_of
from tlrun.data import describing, loading, names, reserve
from tlrun.data.folds import Fold, Split
from tlrun.data.samples import Samples
from tlrun.errors import InputError, listing
from tlrun.files import writing_to
from tlrun.hashing import digest
from tlrun.plan import environment
from tlrun.results import FORMAT, RunFolder, prediction_rows
from tlrun.saved import inputs
from tlrun.seen import Seen
from tlrun.selection import marks
from tlrun.tracking.tracker import Tracker

if TYPE_CHECKING:
    from tlrun.saved.opening import SavedModel

_IMAGE_KINDS = {"demo", "folder", "table", "arrays"}


@dataclass(frozen=True, kw_only=True)
class _Tested(Samples):
    """Samples whose classes are the model's, whether or not each occurs."""

    known: tuple[str, ...]
    caveats: tuple[str, ...]
    slices: int
    """How many there were before a list or masks applied."""

    @functools.cached_property
    def classes(self) -> list[str]:
        return list(self.known)


def evaluate(run: Path | str, typed: Overrides, open_model: Callable[[], SavedModel], on_reserve: bool) -> RunFolder:
    """Without settings of the data, the test is on the reserve."""
    folder = ModelFolder.of(run)
    manifest, trained = folder.manifest(), RunFolder(folder.path.resolve().parent)
    out = Path(typed.get("out") or (trained.path.parents[1] if trained.path.parent.name == "runs" else "tlrun-results"))
    selection, typed = inputs.with_list(manifest.selection, {k: value for k, value in typed.items() if k != "out"})
    with Tracker(out := out.expanduser()) as tracker:
        if on_reserve := on_reserve or not typed:
            dataset, samples = _reserve(trained, typed)
            caveats = ["the reserve: a final test"]
            if selection == SliceList():  # the run's own list names the reserve too
                selection = msgspec.convert(trained.config()["selection"], SliceList)
        else:
            samples = loading.load(dataset := _dataset(manifest, trained, typed))
            caveats = ["external test", *_overlap(Seen.read(folder), samples)]
        tested = _tested(samples, manifest, selection, (*caveats, *marks.caveats(selection)))
        for note in tested.notes:
            terminal.note(note)
        model = open_model()
        with writing_to(f"out={out}"):
            record = _recorded(out, model, inputs.in_typed_range(tested, dataset), dataset, on_reserve)
        tracker.send(record.path)
    return record


def _reserve(trained: RunFolder, typed: Overrides) -> tuple[AnyDataset, Samples]:
    config = trained.config() if (trained.path / "config.yaml").exists() else {}
    if not (share := config.get("cv", {}).get("reserve")):
        raise InputError(f"{trained.path} set nothing aside with cv.reserve. Name other data, as in dataset.path=DIR.")
    dataset = inputs.with_settings(msgspec.convert(config["dataset"], AnyDataset), typed)
    samples = loading.load(dataset)
    if (
        config["protocol"] == "strict"
        and reserve.without_reserve(samples, share).key != trained.description()["data"]["key"]
    ):
        raise InputError("The data has changed since the run, so its reserve is no longer the one that was set aside.")
    return dataset, reserve.reserved(samples, share)


def _dataset(manifest: Manifest, trained: RunFolder, typed: Overrides) -> AnyDataset:
    """New data is drawn as the training data was. Where no other place is named, it is read from the same one."""
    saved = inputs.dataset_of(manifest)
    kind = typed.get("dataset", kind_of(saved))
    rest = {key: value for key, value in typed.items() if key != "dataset"}
    if "dataset" not in typed and "dataset.path" not in typed and (trained.path / "config.yaml").exists():
        same = msgspec.convert(trained.config()["dataset"], AnyDataset)
        return inputs.with_settings(
            same, {"dataset.where": None, "dataset.fold": None} | rest if kind != "demo" else rest
        )
    named = compose({"dataset": kind} | {key: value for key, value in rest.items() if key.startswith("dataset.")})[
        0
    ].dataset
    if kind_of(named) != kind_of(saved) and not {kind_of(named), kind_of(saved)} <= _IMAGE_KINDS:
        raise InputError(f"The model was trained on dataset={kind_of(saved)}, and cannot score dataset={kind}.")
    drawing = set(saved.__struct_fields__).difference(ListedFiles.__struct_fields__) | {"range"}
    inherited = {f"dataset.{name}": getattr(saved, name) for name in drawing.intersection(named.__struct_fields__)}
    return inputs.with_settings(named, inherited | rest)


def _overlap(seen: Seen, samples: Samples) -> list[str]:
    if repeated := seen.among(samples):
        raise InputError(
            f"The model was trained on {len(repeated)} of these {samples.wholes_name}, or on copies of them: "
            f"{listing(repeated)}. Leave them out with dataset.exclude or dataset.where."
        )
    if groups := seen.groups_among(samples):
        terminal.note(f"Warning: these ids occur in the training data too: {listing(groups, most=40)}.")
    return [f"{len(groups)} group ids were trained on too"] if groups else []


def _tested(samples: Samples, manifest: Manifest, selection: AnySelection, caveats: tuple[str, ...]) -> _Tested:
    """Those of the classes that the model knows, less the slices that a list or masks leave out."""
    marked = marks.read(selection, samples)
    spellings = {names.folded(name): name for name in manifest.classes}
    labels = [name if name in manifest.classes else spellings.get(names.folded(name), name) for name in samples.labels]
    known = np.flatnonzero([label in manifest.classes for label in labels])
    if unknown := sorted(set(labels).difference(manifest.classes)):
        problem = f"The model does not know the classes {listing(unknown)}. It knows: {listing(manifest.classes)}."
        if not len(known):
            raise InputError(f"{problem} Give the classes those names.")
        terminal.note(f"{problem} Their {len(labels) - len(known)} samples are left out.")
        caveats = (*caveats, f"unknown classes left out: {listing(unknown)}")
    kept = dataclasses.replace(
        samples, labels=labels, positive=manifest.positive, notes=(*samples.notes, *marked.notes)
    )
    kept = kept.at(known[marked.allowed[known]])
    fields = {field.name: getattr(kept, field.name) for field in dataclasses.fields(kept)}
    return _Tested(**fields, known=manifest.classes, caveats=caveats, slices=len(known))


def _recorded(out: Path, model: SavedModel, samples: _Tested, dataset: AnyDataset, on_reserve: bool) -> RunFolder:
    settings, compute, stopwatch = model.manifest.settings, model.store.compute, model.store.stopwatch
    key = digest(FORMAT, model.key, samples.key, compute.precision)[:12]
    folder = RunFolder.for_key(out, "-".join(["test", samples.name, settings["backbone"], settings["strategy"]]), key)
    fold = Fold(0, 0, np.arange(0), np.arange(len(samples)))
    split = Split([fold])
    inherited = [caveat for caveat in model.manifest.caveats if caveat.endswith(("simulated data", "random weights"))]
    description = {
        "key": key,
        "settings": settings,
        "caveats": list(dict.fromkeys([*samples.caveats, *describing.caveats(samples), *inherited])),
        "precision": compute.precision,
        "data": describing.data(samples, split),
        "split": describing.folds(samples, split),
        "environment": environment(compute.device),
        "external": {"run": model.folder.path.resolve().parent.name, "model": str(model), "reserve": on_reserve},
    }
    if not folder.has_fold(fold):
        with stopwatch.timing("prediction"):
            probabilities = model.probabilities(samples)
        folder.start(description, _config(model, dataset), samples)
        record: dict[str, Any] = {"train_accuracy": None, "size": {}, "choices": {}, "curve": []}
        seconds = stopwatch.lap()
        record |= {"seconds": seconds, "feature_costs": {"all": seconds.get("features", 0.0)}}
        fold = dataclasses.replace(fold, test=np.flatnonzero(~np.isnan(probabilities[:, 0])))
        if not isinstance(model.manifest.selection, Everything):
            spent = {"features": seconds.get("selection", 0.0)}
            record["selection"] = {"slices": samples.slices, "kept": len(fold.test), "costs": spent}
        folder.save_fold(fold, prediction_rows(samples, fold, probabilities[fold.test]), record)
    folder.summarise()
    return folder


def _config(model: SavedModel, dataset: AnyDataset) -> dict[str, Any]:
    recipes = msgspec.to_builtins(model.manifest.recipes)
    data = msgspec.to_builtins(dataset)
    return {
        "format": FORMAT,
        "dataset": data | ({"path": str(Path(data["path"]).expanduser().absolute())} if "path" in data else {}),
        "backbone": recipes[0]["backbone"],
        "strategy": {"stages": recipes[0]["stages"]},
        "cv": {"kind": "external"},
        "selection": msgspec.to_builtins(model.manifest.selection),
        "recipes": recipes,
    }
