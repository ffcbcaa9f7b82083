"""What slices look like to the filter's network."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from msgspec import structs

from tlrun.config import catalogue
from tlrun.config.compose import compose
from tlrun.config.schema import Backbone
from tlrun.config.selection import RKNet
from tlrun.data.samples import Samples
from tlrun.errors import InputError
from tlrun.features import FeatureStore
from tlrun.models import backbones, weights
from tlrun.models.compute import Compute
from tlrun.models.network import POOLED, Network
from tlrun.models.pooling import POOLINGS
from tlrun.selection.clusters import relative_to_scans
from tlrun.selection.scans import spans

_AT_ONCE = 512


def backbone_of(settings: RKNet) -> Backbone:
    """`selection.network` is one of the group `backbone`, or a tag of timm."""
    if settings.weights and Path(settings.weights).expanduser().is_dir():  # a run's network has seen labels
        raise InputError(f"selection.weights={settings.weights} is a folder. Give a file of weights, or random.")
    is_listed = settings.network in catalogue.options("backbone")
    with _in_own_terms():
        backbone = compose({"backbone": settings.network})[0].backbone if is_listed else Backbone(name=settings.network)
    return structs.replace(backbone, weights=settings.weights, size=settings.size or backbone.size)


def identity(settings: RKNet) -> Backbone:
    """What stands for the network in a run's key."""
    backbone = backbone_of(settings)
    with _in_own_terms():
        return structs.replace(backbone, weights=weights.identity(backbone))


def network_of(settings: RKNet, seed: int) -> Network:
    backbone = backbone_of(settings)
    with _in_own_terms():
        network = backbones.load(backbone, seed)
        network.position(settings.layer or "input")
    return network


class Looks:
    """Has a store of its own: its time stands apart, and its float32 keeps the same slices for every classifier."""

    def __init__(self, settings: RKNet, network: Network, beside: FeatureStore) -> None:
        layer = settings.layer or network.depths[(len(network.depths) - 1) // 2]
        self._network, self._relative = dataclasses.replace(network, depths=(layer,)), settings.relative
        self._store = FeatureStore(Compute(beside.compute.device, torch.float32, mixed_training=False), beside.cache)
        self.cost = 0.0
        """Of the last points' features, in seconds from an empty cache."""

    def points(self, samples: Samples) -> np.ndarray:
        """A row for each slice: the layer's mean over the picture. It depends on the slice's own scan alone."""
        rows = self._store.rows(self._network, POOLED, samples.pictures)
        batches = np.split(np.arange(len(samples)), range(_AT_ONCE, len(samples), _AT_ONCE))
        features = np.concatenate([rows(batch)[:, POOLINGS.index("mean")].numpy().copy() for batch in batches])
        self.cost = sum(self._store.take_costs().values())
        self._store.forget()
        return relative_to_scans(features, spans(samples).values()) if self._relative else features


@contextmanager
def _in_own_terms() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        message = str(error).replace("backbone.name", "selection.network").replace("backbone.", "selection.")
        raise InputError(f"In the slice filter: {message}") from error
