"""The one LightningDataModule: shuffled batches of a prefix's output."""

import itertools
import sys
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from pytorch_lightning import LightningDataModule
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from tlrun.config.schema import Descent
from tlrun.features import Rows
from tlrun.models.compute import Compute

type Batch = tuple[np.ndarray, np.ndarray | None]
"""The positions of some samples, and which view of each to show, if there are several."""

_BURST_BYTES = 1 << 20


def batch_bounds(samples: int, batch_size: int) -> range:
    """A last batch of one would break BatchNorm, so it joins the one before it."""
    return range(batch_size, samples - (batch_size > 1), batch_size)


class Batches:
    """Those of every epoch in one stream, which spares Lightning's cost at each epoch's start and end."""

    def __init__(self, samples: int, stage: Descent, seed: int, first: int = 0) -> None:
        self.samples, self.epochs, self.seed, self.first = samples, stage.epochs, seed, first
        self.size, self.bounds = stage.batch_size, batch_bounds(samples, stage.batch_size)
        self.an_epoch = len(self.bounds) + 1
        self.samples_shown_before = first // self.an_epoch * samples

    def __len__(self) -> int:
        return self.epochs * self.an_epoch - self.first

    def bursts(self, views: int, most: int, every: int | None) -> Iterator[list[Batch]]:
        """Up to `most` batches together. A burst ends with an epoch, and at each multiple of `every` steps."""
        rng, burst = np.random.default_rng(self.seed), []
        batches = (
            (positions, rng.integers(views, size=len(positions)) if views > 1 else None)
            for _ in range(self.epochs)
            for positions in np.split(rng.permutation(self.samples), self.bounds)
        )
        for step, batch in itertools.islice(enumerate(batches, 1), self.first, None):
            burst.append(batch)
            if len(burst) == most or step % self.an_epoch == 0 or (every and step % every == 0):
                yield burst
                burst = []


class TrainingData(LightningDataModule):
    """Lightning's own cost of a step exceeds a small network's, so it is handed several small batches as one."""

    def __init__(
        self, views: Sequence[Rows], targets: np.ndarray, batches: Batches, compute: Compute, every: int | None = None
    ) -> None:
        super().__init__()
        self.dataset, self.gpu = _Views(views, targets), compute.device.type == "cuda"
        self.held = all(rows.held for rows in views)
        most = _BURST_BYTES // (views[0](np.arange(1)).nbytes * batches.size) if self.held else 1
        self.bursts = batches.bursts(len(views), max(most, 1), every)

    def train_dataloader(self) -> DataLoader:
        # Forked workers share the mapped rows. On a processor they would only take cores from training.
        workers = 2 if self.gpu and sys.platform == "linux" and self.held else 0
        return DataLoader(
            self.dataset,
            sampler=self.bursts,
            batch_size=None,
            pin_memory=self.gpu,
            num_workers=workers,
            multiprocessing_context="fork" if workers else None,
            generator=torch.Generator(),  # or else it would draw from the numbers that dropout uses
        )


class _Views(Dataset):
    def __init__(self, views: Sequence[Rows], targets: np.ndarray) -> None:
        self.views, self.targets = views, targets

    def __getitem__(self, burst: list[Batch]) -> tuple[Tensor, Tensor]:
        if len(self.views) == 1:
            parts = [(0, np.concat([positions for positions, _ in burst]))]
        else:
            parts = [(view, at[views == view]) for at, views in burst if views is not None for view in np.unique(views)]
        inputs = [self.views[view](positions) for view, positions in parts]
        targets = self.targets[np.concat([positions for _, positions in parts])]
        return inputs[0] if len(inputs) == 1 else torch.cat(inputs), torch.from_numpy(targets)
