"""The one LightningDataModule: shuffled batches of a prefix's output."""

import sys
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from pytorch_lightning import LightningDataModule
from torch import Tensor
from torch.utils.data import DataLoader, Dataset, Sampler

from tlrun.features import Rows

type Batch = tuple[np.ndarray, np.ndarray]
"""The positions of some samples, and which view of each to show."""


class TrainingData(LightningDataModule):
    def __init__(self, views: Sequence[Rows], targets: np.ndarray, batch_size: int, seed: int, gpu: bool) -> None:
        super().__init__()
        self.dataset = _Views(views, targets)
        self.batches = _Shuffled(len(targets), len(views), batch_size, seed)
        self.gpu = gpu

    def train_dataloader(self) -> DataLoader:
        # Forked workers share the mapped rows. On a processor they would only take cores from training.
        workers = 2 if self.gpu and sys.platform == "linux" and all(rows.held for rows in self.dataset.views) else 0
        return DataLoader(
            self.dataset,
            sampler=self.batches,
            batch_size=None,
            pin_memory=self.gpu,
            num_workers=workers,
            persistent_workers=bool(workers),
            multiprocessing_context="fork" if workers else None,
        )


class _Views(Dataset):
    def __init__(self, views: Sequence[Rows], targets: np.ndarray) -> None:
        self.views, self.targets = views, torch.tensor(targets)

    def __getitem__(self, batch: Batch) -> tuple[Tensor, Tensor]:
        positions, views = batch
        parts = {view: positions[views == view] for view in np.unique(views)}
        inputs = [self.views[view](part) for view, part in parts.items()]
        return inputs[0] if len(inputs) == 1 else torch.cat(inputs), self.targets[np.concat([*parts.values()])]


class _Shuffled(Sampler[Batch]):
    def __init__(self, samples: int, views: int, batch_size: int, seed: int) -> None:
        self.samples, self.views = samples, views
        # A last batch of one would break BatchNorm, so it joins the one before it.
        self.bounds = range(batch_size, samples - (batch_size > 1), batch_size)
        self.rng = np.random.default_rng(seed)

    def __len__(self) -> int:
        return len(self.bounds) + 1

    def __iter__(self) -> Iterator[Batch]:
        for positions in np.split(self.rng.permutation(self.samples), self.bounds):
            yield positions, self.rng.integers(self.views, size=len(positions))
