"""Activations of any architecture as a set of tokens, and fixed summaries of that set."""

from typing import NamedTuple

import torch
from torch import Tensor

POOLINGS = ("token", "mean", "max", "std")


class Layout(NamedTuple):
    class_tokens: int
    channels_last: bool


def as_tokens(activations: Tensor, layout: Layout) -> Tensor:
    """Samples x places x channels, without a transformer's class tokens."""
    match activations.ndim:
        case 2:
            return activations[:, None]
        case 3:
            return activations[:, layout.class_tokens :]
    return activations.flatten(1, 2) if layout.channels_last else activations.flatten(2).transpose(1, 2)


def pool(activations: Tensor, layout: tuple[int, bool]) -> Tensor:
    """Samples x POOLINGS x channels. `token` is zero in a network that has no class token."""
    named = Layout(*layout)
    tokens = as_tokens(activations, named).float()
    mean, peak = tokens.mean(1), tokens.amax(1)
    spread = (tokens - mean[:, None]).square_().mean(1).sqrt()  # several times quicker than std()
    has_token = activations.ndim == 3 and named.class_tokens
    return torch.stack([activations[:, 0].float() if has_token else torch.zeros_like(mean), mean, peak, spread], 1)
