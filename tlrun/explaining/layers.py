"""What one layer has learned, and what it makes of a picture. Each function gives tiles for a sheet."""

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from tlrun.explaining.maps import as_grid, as_input
from tlrun.models.network import Network
from tlrun.models.pooling import as_tokens

_MOST_TILES = 64
_DREAMS, _DREAM_STEPS = 9, 20


def first_filters(network: Network) -> np.ndarray | None:
    """The weights of the first layer that reads the pixels, which are small pictures themselves."""
    first = next((layer for layer in network.graph.modules() if isinstance(layer, nn.Conv2d | nn.Linear)), None)
    if isinstance(first, nn.Conv2d) and first.in_channels in (1, 3):
        return first.weight[:_MOST_TILES].detach().permute(0, 2, 3, 1).numpy()
    if isinstance(first, nn.Linear) and first.in_features in (network.size**2, 3 * network.size**2):
        return first.weight[:_MOST_TILES].detach().unflatten(1, (-1, network.size, network.size)).movedim(1, 3).numpy()
    return None


def learned_features(network: Network, layer: str) -> np.ndarray:
    """For a few channels, the picture that excites each most, found by gradient ascent from noise."""
    prefix, noise = network.between("input", layer), torch.Generator().manual_seed(0)
    width = _by_channel(prefix(torch.zeros(1, 3, network.size, network.size)), network).shape[1]
    channels = torch.linspace(0, width - 1, min(width, _DREAMS)).long()
    # Drawn at half the size and enlarged, which keeps the ascent from settling on pixel noise.
    dreams = nn.Parameter(0.1 * torch.randn(len(channels), 3, network.size // 2, network.size // 2, generator=noise))
    optimizer = torch.optim.Adam([dreams], lr=0.15, maximize=True)
    for _ in range(_DREAM_STEPS):
        optimizer.zero_grad()
        pixels = nn.functional.interpolate(dreams, network.size, mode="bilinear")
        _by_channel(prefix(pixels), network)[torch.arange(len(channels)), channels].sum().backward()
        optimizer.step()
    return dreams.detach().permute(0, 2, 3, 1).numpy()


@torch.no_grad()
def activations(network: Network, layer: str, image: Image.Image) -> np.ndarray:
    """The channels that answer most strongly. A layer without places gives one tile, with a pixel for each unit."""
    values = network.between("input", layer)(as_input(network, image))
    if (grid := as_grid(values, network)) is None:
        side = int(np.ceil(values.numel() ** 0.5))
        return np.pad(values.flatten().numpy(), (0, side**2 - values.numel())).reshape(1, side, side, 1)
    return grid[0, grid[0].amax((1, 2)).argsort(descending=True)[:_MOST_TILES], :, :, None].numpy()


def _by_channel(values: Tensor, network: Network) -> Tensor:
    return as_tokens(values, network.layout).mean(1)
