"""Keeps what `predict` needs: trained weights, and frozen ones only where no tag names them."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
import torch
from msgspec import structs

from tlrun import terminal
from tlrun.config.manifest import REFIT, FilterNetwork, Manifest, ModelFolder
from tlrun.config.schema import Backbone
from tlrun.config.selection import AnySelection, Masks, RKNet, SliceList
from tlrun.data.pixels import Range
from tlrun.files import replacing
from tlrun.models import backbones, stored
from tlrun.models.stored import State
from tlrun.plan import Plan
from tlrun.predictor import Predictor
from tlrun.seen import Seen
from tlrun.selection import looks
from tlrun.selection.clusters import Clusters

_GIGABYTE = 10**9
_OF_THIS_COPY_OF_THE_DATA = ("root", "source", "where", "exclude", "fold", "sheet")

_written = 0
_frozen_files: dict[str, Path] = {}


def save(plan: Plan, part: str, predictor: Predictor, shared_range: Range | None, clusters: Clusters | None) -> None:
    """The weights come last: a model without them counts as not saved."""
    folder = plan.model_folder
    state: State = {"blend.weights": torch.tensor(predictor.blend.weights)}
    state["blend.offsets"] = torch.tensor(predictor.blend.offsets)
    if clusters:
        state |= stored.prefixed("clusters.", {name: torch.tensor(value) for name, value in vars(clusters).items()})
    for number, (recipe, model) in enumerate(predictor.members):
        untrained = backbones.load(plan.job.recipes[recipe].backbone, plan.job.config.seed)
        state |= stored.prefixed(f"{number}.layers.", model.final.changes_from(untrained))
        state |= stored.prefixed(f"{number}.head.", model.head.state_dict())
    if not _has_room(plan, state):
        return
    if part == REFIT or not folder.manifest_file.exists():
        with plan.folder.claim("model"):
            _describe(plan, folder, "refit" if part == REFIT else "folds")
    stored.write(folder.part(part), state, {"recipes": [n for n, _ in predictor.members], "range": shared_range})


def _describe(plan: Plan, folder: ModelFolder, kept: Literal["folds", "refit"]) -> None:
    samples, config = plan.samples, plan.job.config
    taught = np.unique(np.concatenate([fold.train for fold in plan.split.folds]))
    seen = Seen.of(samples if kept == "refit" else samples.at(taught), plan.job.recipes)
    saved, checksums = zip(*(_with_weights(each.backbone, plan, folder) for each in plan.job.recipes), strict=True)
    recipes = tuple(structs.replace(each, backbone=own) for each, own in zip(plan.job.recipes, saved, strict=True))
    forgotten = dict.fromkeys(_OF_THIS_COPY_OF_THE_DATA) | {"path": ""} | samples.settled
    if not isinstance(config.selection, Masks):
        forgotten["mask"] = None  # new scans then need none
    manifest = Manifest(
        kept=kept,
        folds=tuple(fold.name for fold in plan.split.folds),
        classes=tuple(samples.classes),
        positive=samples.positive,
        settings={key: plan.job.settings[key] for key in ("backbone", "strategy", "seed")},
        caveats=tuple(plan.caveats()),
        dataset=structs.replace(config.dataset, **{k: v for k, v in forgotten.items() if hasattr(config.dataset, k)}),
        scaling=samples.scaling,
        selection=_for_new_scans(config.selection),
        filter_network=_filter_network(plan, folder),
        recipes=recipes,
        checksums=checksums,
        bfloat16=tuple({r.backbone.name for r in recipes if plan.compute.dtype_of(r.backbone.name) == torch.bfloat16}),
    )
    with replacing(folder.seen_file) as partial:
        partial.write_bytes(msgspec.json.encode(seen))
    with replacing(folder.manifest_file) as partial:
        partial.write_bytes(msgspec.json.format(msgspec.json.encode(manifest), indent=1))


def _for_new_scans(selection: AnySelection) -> AnySelection:
    """Without the names of files and scans that only the training had."""
    match selection:
        case RKNet():
            return structs.replace(selection, weights=None, examples=None)
        case SliceList(slices=str()):
            return SliceList()
    return selection


def _filter_network(plan: Plan, folder: ModelFolder) -> FilterNetwork | None:
    if not isinstance(settings := plan.job.config.selection, RKNet):
        return None
    backbone, checksum = _with_weights(looks.backbone_of(settings), plan, folder)
    return FilterNetwork(backbone=backbone, checksum=checksum)


def _with_weights(backbone: Backbone, plan: Plan, folder: ModelFolder) -> tuple[Backbone, str]:
    """The backbone as it is saved, and the checksum of its frozen weights."""
    network = backbones.load(backbone, plan.job.config.seed)
    if backbone.weights is None:
        return backbone, network.checksum
    checksum = stored.checksum(network.untrained)
    file = folder.path / f"frozen-{checksum[:12]}.safetensors"
    folder.path.mkdir(parents=True, exist_ok=True)
    with suppress(KeyError, OSError):  # the runs of a sweep share one copy, where the disk has hard links
        os.link(_frozen_files[checksum], file)
    if not file.exists():
        stored.write(file, network.untrained)
    _frozen_files[checksum] = file
    return structs.replace(backbone, weights=file.name), checksum


def _has_room(plan: Plan, state: State) -> bool:
    """Results come before models: these never take the disk's last gigabyte. Each gigabyte that they take is told."""
    global _written
    size = sum(value.nbytes for value in state.values())
    if shutil.disk_usage(plan.folder.path).free - size < min(_GIGABYTE, 100 * size):
        terminal.note(f"The disk is nearly full, so {plan.folder.path.name} keeps its scores, but not this model.")
        return False
    if (_written + size) // _GIGABYTE > _written // _GIGABYTE:
        terminal.note(f"Models take {(_written + size) / _GIGABYTE:.1f} GB so far. model=none keeps scores alone.")
    _written += size
    return True
