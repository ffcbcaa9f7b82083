"""Opens a saved model. Nothing in its files is run: they hold numbers, names and settings."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from tlrun import strategy, terminal
from tlrun.config.manifest import REFIT, Manifest, ModelFolder
from tlrun.data.pixels import Range
from tlrun.data.samples import Picture, Samples
from tlrun.errors import InputError, listing
from tlrun.features import FeatureStore
from tlrun.hashing import digest, file_digest
from tlrun.models import backbones, compute, stored
from tlrun.models.network import Network
from tlrun.predictor import Predictor
from tlrun.saved.inputs import as_trained
from tlrun.stages.calibration import Calibration

_BATCH = 128


@dataclass(frozen=True)
class Part:
    """The model of one fold, or the refit."""

    name: str
    predictor: Predictor
    shared_range: Range | None
    """That its recordings were drawn in."""


class SavedModel:
    """A run's refit, or its folds' models together: the mean of their probabilities."""

    def __init__(self, run: Path | str, fold: int | None = None, accelerator: str = "auto") -> None:
        self.folder = ModelFolder.of(run)
        self.manifest: Manifest = self.folder.manifest()
        self.classes = list(self.manifest.classes)
        self.store = FeatureStore(compute.as_saved(self.manifest, accelerator), cache=None)
        self._network = functools.cache(self._checked_network)
        self.parts = [self._part(name) for name in self._names(fold)]

    def __str__(self) -> str:
        names, planned = [part.name for part in self.parts], len(self.manifest.folds)
        some = f"{len(names)}" if len(names) == planned else f"{len(names)} of {planned}"
        kind = f"the models of {some} folds together" if len(names) > 1 else f"the model of {names[0]}"
        caveats = f" ({'; '.join(self.manifest.caveats)})" if self.manifest.caveats else ""
        what = " ".join(self.manifest.settings[key] for key in ("backbone", "strategy"))
        return f"{what}: {'one model, refitted on all the data' if names == [REFIT] else kind}{caveats}"

    @property
    def key(self) -> str:
        return digest(self.manifest.checksums, [file_digest(self.folder.part(part.name)) for part in self.parts])

    def pictures(self, samples: Samples, part: Part) -> Sequence[Picture]:
        """The samples as that part would have been shown them in training."""
        return as_trained(samples, self.manifest, part.shared_range)

    def probabilities(self, samples: Samples) -> np.ndarray:
        """Samples x classes. Memory holds the features of one batch at a time."""
        by_range = {part.shared_range: part for part in self.parts}
        drawn = {shared: self.pictures(samples, part) for shared, part in by_range.items()}
        total = np.zeros((len(samples), len(self.classes)))
        with terminal.progress("predicting", len(samples)) as advance:
            for batch in _batches(len(samples)):
                for part in self.parts:
                    total[batch] += part.predictor.probabilities(drawn[part.shared_range][batch], self.store)
                self.store.forget()
                advance(batch.stop - batch.start)
        return total / len(self.parts)

    def label(self, samples: Samples) -> pd.DataFrame:
        """A row for each sample. A recording's or a group's verdict is that of its samples' mean probability."""
        rows = pd.DataFrame(self.probabilities(samples), columns=self.classes)
        levels = {"recording": samples.wholes} if samples.recordings else {}
        if samples.groups is not None and samples.groups != samples.wholes:
            levels["group"] = samples.groups
        table = pd.DataFrame({"sample": samples.ids, "predicted": rows.idxmax(axis=1)}).join(rows.add_prefix("p_"))
        for level, names in levels.items():
            means = rows.groupby(np.asarray(names)).transform("mean")
            table[level] = names
            table[f"{level}_predicted"], table[f"{level}_probability"] = means.idxmax(axis=1), means.max(axis=1)
        return table

    def _names(self, fold: int | None) -> list[str]:
        if fold is None:
            return self.folder.parts()
        kept = [name for name in self.manifest.folds if self.folder.part(name).exists()]
        if not (names := [name for name in kept if name.endswith(f"-fold{fold}")]):
            raise InputError(f"{self.folder.path} has no model of fold {fold}. It has: {listing(kept) or 'a refit'}.")
        return names

    def _part(self, name: str) -> Part:
        state, facts = stored.read(self.folder.part(name))
        members = []
        for number, recipe in enumerate(facts["recipes"]):
            layers, head = (stored.under(f"{number}.{kind}.", state) for kind in ("layers", "head"))
            stage = self.manifest.recipes[recipe].stages[-1]
            members.append((recipe, strategy.restore(stage, self._network(recipe), layers, head, len(self.classes))))
        blend = Calibration(state["blend.weights"].numpy(), state["blend.offsets"].numpy())
        return Part(name, Predictor(members, blend), facts["range"] and tuple(facts["range"]))

    def _checked_network(self, recipe: int) -> Network:
        backbone = self.folder.located(self.manifest.recipes[recipe].backbone)
        if backbone.weights and not Path(backbone.weights).exists():
            raise InputError(f"{backbone.weights} is missing. Copy the model's whole folder.")
        network = backbones.load(backbone, seed=0)
        if network.checksum != self.manifest.checksums[recipe]:
            raise InputError(f"The weights of {backbone.weights or backbone.name} are not those of the training.")
        return network


def _batches(count: int) -> Iterator[slice]:
    return itertools.starmap(slice, itertools.pairwise([*range(0, count, _BATCH), count]))
