"""Class activation maps by ablation, which needs no gradient and so serves every head.

A window slides over the last activations that still have places. Inside it they are replaced by their mean
over the picture, and the rest of the model runs again. The map is how far the class's log-odds fall.
"""

import functools
from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from tlrun.config.schema import Flip
from tlrun.models.network import POOLED, Network
from tlrun.models.pooling import as_tokens, pool
from tlrun.models.prefix import FLIPPED_AXES, as_pixels
from tlrun.predictor import Predictor
from tlrun.stages.base import Model

_CELLS = 14
_WINDOW = 2
_BATCH = 16


@torch.no_grad()
def activation_map(views: Sequence[tuple[Predictor, Image.Image]], target: int) -> np.ndarray:
    """The mean over the predictors, each with the picture as it sees it. Positive cells speak for the class."""
    windows = _windows()
    images = {id(image): image for _, image in views}

    @functools.cache  # the folds of a frozen network share these
    def ablated(network: Network, layer: str, image: int, flip: Flip | None) -> Tensor:
        axes = FLIPPED_AXES[flip]
        return _ablated(network, layer, as_input(network, images[image]).flip(axes), windows.flip(axes))

    def scores(model: Model, image: Image.Image) -> np.ndarray:
        each = [ablated(model.final, model.last_layer, id(image), flip) for flip in (None, *model.flips)]
        return torch.stack([*map(model.head.eval(), each)]).mean(0).double().log_softmax(1).numpy()

    falls = []
    for predictor, image in views:
        blended = predictor.blend.log_probabilities(np.stack([scores(model, image) for _, model in predictor.members]))
        odds = blended[:, target] - np.logaddexp.reduce(np.delete(blended, target, axis=1), axis=1)
        falls.append(odds[0] - odds)
    return np.tensordot(np.mean(falls, axis=0), windows.numpy(), 1) / windows.sum(0).numpy()


def as_input(network: Network, image: Image.Image) -> Tensor:
    return network.normalise(torch.tensor(as_pixels(image, network.size)).permute(2, 0, 1)[None])


def as_grid(activations: Tensor, network: Network) -> Tensor | None:
    """Samples x channels x rows x columns, as a view, or None where the places are gone."""
    if activations.ndim == 4:
        grid = activations.permute(0, 3, 1, 2) if network.layout.channels_last else activations
        return grid if grid.shape[2] > 1 else None
    tokens = as_tokens(activations, network.layout)
    side = round(tokens.shape[1] ** 0.5)
    return tokens.unflatten(1, (side, side)).permute(0, 3, 1, 2) if side > 1 and side**2 == tokens.shape[1] else None


def _windows() -> Tensor:
    """Masks over the cells. The first is empty, for the picture as it is."""
    starts = range(_CELLS - _WINDOW + 1)
    masks = torch.zeros(len(starts), len(starts), _CELLS, _CELLS)
    for row in starts:
        for column in starts:
            masks[row, column, row : row + _WINDOW, column : column + _WINDOW] = 1
    return torch.cat([torch.zeros(1, _CELLS, _CELLS), masks.flatten(0, 1)])


def _ablated(network: Network, layer: str, pixels: Tensor, windows: Tensor) -> Tensor:
    """What the head reads, for each window."""
    if layer == POOLED:
        depths = [network.between("input", depth)(pixels.clone()) for depth in network.depths]
        parts = [
            torch.cat([pool(_masked(each, masks, network), network.layout) for each in depths], 2)
            for masks in windows.split(_BATCH)
        ]
        return torch.cat(parts)
    cut, activations = _last_with_places(network, layer, pixels)
    rest = network.between(cut, layer)
    return torch.cat([rest(_masked(activations, masks, network, cut == "input")) for masks in windows.split(_BATCH)])


def _last_with_places(network: Network, layer: str, pixels: Tensor) -> tuple[str, Tensor]:
    end = network.position(layer)
    # A head on a class token reads no place of the last layer, so the places are ablated before they reach it.
    reads_token = network.layout.class_tokens and end > network.position("features")
    for cut in ("top",) if reads_token else (layer, "features", "top"):
        if network.position(cut) <= end:
            activations = network.between("input", cut)(pixels.clone())
            if as_grid(activations, network) is not None:
                return cut, activations
    return "input", pixels


def _masked(activations: Tensor, masks: Tensor, network: Network, pixels: bool = False) -> Tensor:
    copies = activations.repeat(len(masks), *[1] * (activations.ndim - 1))
    if (grid := copies if pixels else as_grid(copies, network)) is not None:
        weights = nn.functional.interpolate(masks[:, None], grid.shape[2:], mode="area")
        grid.lerp_(grid[:1].mean((2, 3), keepdim=True), weights)
    return copies
