"""Opens a saved model. Nothing in its files is run: they hold numbers, names and settings."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from tlrun import terminal
from tlrun.config.manifest import REFIT, Manifest, ModelFolder
from tlrun.config.schema import Backbone
from tlrun.config.selection import RKNet
from tlrun.data.pixels import Range
from tlrun.data.samples import Picture, Samples
from tlrun.errors import InputError, listing
from tlrun.features import FeatureStore
from tlrun.hashing import digest, file_digest
from tlrun.models import backbones, compute, stored
from tlrun.models.network import Network
from tlrun.predictor import Predictor
from tlrun.saved.inputs import as_trained
from tlrun.selection import masking
from tlrun.selection.clusters import Clusters
from tlrun.selection.looks import Looks
from tlrun.selection.scans import spans
from tlrun.stages.calibration import Calibration
from tlrun.stages.restoring import restore

_BATCH = 128


@dataclass(frozen=True)
class Part:
    """The model of one fold, or the refit."""

    name: str
    predictor: Predictor
    shared_range: Range | None
    """That its recordings were drawn in."""
    clusters: Clusters | None
    """Of its slice filter."""


class SavedModel:
    """A run's refit, or its folds' models together: the mean of their probabilities."""

    def __init__(self, run: Path | str, fold: int | None = None, accelerator: str = "auto") -> None:
        self.folder = ModelFolder.of(run)
        self.manifest: Manifest = self.folder.manifest()
        self.classes = list(self.manifest.classes)
        self.store = FeatureStore(compute.as_saved(self.manifest, accelerator), cache=None)
        self._network = functools.cache(self._recipes_network)
        self._filtered: tuple[Samples, np.ndarray] | None = None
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
        return masking.shown(self.manifest.selection, as_trained(samples, self.manifest, part.shared_range))

    def kept(self, samples: Samples, part: Part) -> np.ndarray:
        """Whether that part's slice filter keeps each sample. Lists and masks apply earlier, as scans are read."""
        if not (part.clusters and isinstance(settings := self.manifest.selection, RKNet)):
            return np.ones(len(samples), bool)
        with self.store.stopwatch.timing("selection"):
            if not self._filtered or self._filtered[0] is not samples:  # the parts share the features
                self._filtered = samples, self._looks.points(samples)
            return part.clusters.decide(self._filtered[1], spans(samples).values(), settings.fewest).kept

    def probabilities(self, samples: Samples) -> np.ndarray:
        """Samples x classes. Memory holds the features of one batch at a time.

        A slice gets the mean of the parts whose filter keeps it, and NaN if none does.
        """
        kept = np.stack([self.kept(samples, part) for part in self.parts])
        by_range = {part.shared_range: part for part in self.parts}
        drawn = {shared: self.pictures(samples, part) for shared, part in by_range.items()}
        total = np.zeros((len(samples), len(self.classes)))
        with terminal.progress("predicting", len(samples)) as advance:
            for batch in _batches(len(samples)):
                self.store.forget()  # first, as an interrupted call may have left rows under the same names
                for part, own in zip(self.parts, kept, strict=True):
                    if len(places := batch.start + np.flatnonzero(own[batch])):
                        pictures = [drawn[part.shared_range][at] for at in places]
                        total[places] += part.predictor.probabilities(pictures, self.store)
                advance(batch.stop - batch.start)
        return total / np.where(kept.any(axis=0), kept.sum(axis=0), np.nan)[:, None]

    def label(self, samples: Samples) -> pd.DataFrame:
        """A row for each kept sample. A recording's or a group's verdict is that of their mean probability."""
        rows = pd.DataFrame(self.probabilities(samples), columns=self.classes).dropna()
        samples, rows = samples.at(rows.index.to_numpy()), rows.reset_index(drop=True)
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
            members.append((recipe, restore(stage, self._network(recipe), layers, head, len(self.classes))))
        blend = Calibration(state["blend.weights"].numpy(), state["blend.offsets"].numpy())
        arrays = {name: value.numpy() for name, value in stored.under("clusters.", state).items()}
        clusters = Clusters(**arrays) if arrays else None
        return Part(name, Predictor(members, blend), facts["range"] and tuple(facts["range"]), clusters)

    @functools.cached_property
    def _looks(self) -> Looks:
        settings, saved = self.manifest.selection, self.manifest.filter_network
        if not (saved and isinstance(settings, RKNet)):
            raise InputError(f"{self.folder.manifest_file} lacks the network of its slice filter. Copy it again.")
        return Looks(settings, self._checked_network(saved.backbone, saved.checksum), self.store)

    def _recipes_network(self, recipe: int) -> Network:
        return self._checked_network(self.manifest.recipes[recipe].backbone, self.manifest.checksums[recipe])

    def _checked_network(self, saved: Backbone, checksum: str) -> Network:
        backbone = self.folder.located(saved)
        if backbone.weights and not Path(backbone.weights).exists():
            raise InputError(f"{backbone.weights} is missing. Copy the model's whole folder.")
        network = backbones.load(backbone, seed=0)
        if network.checksum != checksum:
            raise InputError(f"The weights of {backbone.weights or backbone.name} are not those of the training.")
        return network


def _batches(count: int) -> Iterator[slice]:
    return itertools.starmap(slice, itertools.pairwise([*range(0, count, _BATCH), count]))
