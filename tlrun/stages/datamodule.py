"""The one LightningDataModule: shuffled batches of a prefix's output."""

import itertools
import sys
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from pytorch_lightning import LightningDataModule
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from tlrun.config.schema import Train
from tlrun.features import Rows

type Batch = tuple[np.ndarray, np.ndarray]
"""The positions of some samples, and which view of each to show."""


class Batches:
    """Those of every epoch in one stream, which spares Lightning's cost at each epoch's start and end."""

    def __init__(self, samples: int, stage: Train, seed: int, first: int = 0) -> None:
        self.samples, self.epochs, self.seed, self.first = samples, stage.epochs, seed, first
        # A last batch of one would break BatchNorm, so it joins the one before it.
        self.bounds = range(stage.batch_size, samples - (stage.batch_size > 1), stage.batch_size)
        self.an_epoch = len(self.bounds) + 1
        self.samples_shown_before = first // self.an_epoch * samples
        self.views = 1

    def __len__(self) -> int:
        return self.epochs * self.an_epoch - self.first

    def __iter__(self) -> Iterator[Batch]:
        rng = np.random.default_rng(self.seed)
        every = (
            (positions, rng.integers(self.views, size=len(positions)))
            for _ in range(self.epochs)
            for positions in np.split(rng.permutation(self.samples), self.bounds)
        )
        return itertools.islice(every, self.first, None)


class TrainingData(LightningDataModule):
    def __init__(self, views: Sequence[Rows], targets: np.ndarray, batches: Batches, gpu: bool) -> None:
        super().__init__()
        self.dataset, self.batches, self.gpu = _Views(views, targets), batches, gpu
        batches.views = len(views)

    def train_dataloader(self) -> DataLoader:
        # Forked workers share the mapped rows. On a processor they would only take cores from training.
        workers = 2 if self.gpu and sys.platform == "linux" and all(rows.held for rows in self.dataset.views) else 0
        return DataLoader(
            self.dataset,
            sampler=self.batches,
            batch_size=None,
            pin_memory=self.gpu,
            num_workers=workers,
            multiprocessing_context="fork" if workers else None,
            generator=torch.Generator(),  # or else it would draw from the numbers that dropout uses
        )


class _Views(Dataset):
    def __init__(self, views: Sequence[Rows], targets: np.ndarray) -> None:
        self.views, self.targets = views, torch.tensor(targets)

    def __getitem__(self, batch: Batch) -> tuple[Tensor, Tensor]:
        positions, views = batch
        parts = {view: positions[views == view] for view in np.unique(views)}
        inputs = [self.views[view](part) for view, part in parts.items()]
        return inputs[0] if len(inputs) == 1 else torch.cat(inputs), self.targets[np.concat([*parts.values()])]
