"""The new layers that turn a backbone's activations into class scores."""

import numpy as np
import torch
from torch import Tensor, nn

from tlrun.config.schema import Train
from tlrun.models.pooling import Layout, as_tokens


class Head(nn.Module):
    def __init__(self, stage: Train, example: Tensor, layout: Layout, classes: int) -> None:
        super().__init__()
        if stage.head == "attention":
            self.gather: nn.Module = AttentionPool(as_tokens(example, layout).shape[2], layout)
        else:
            self.gather = nn.Flatten()
        width = self.gather.eval()(example).shape[1]
        hidden = [DropoutLinear(width, stage.hidden, stage.dropout), nn.ReLU()] if stage.hidden else []
        self.dense = nn.Sequential(*hidden, DropoutLinear(stage.hidden or width, classes, stage.dropout))

    @classmethod
    def from_state(cls, stage: Train, state: dict[str, Tensor], layout: Layout, classes: int) -> Head:
        width = len(state["gather.queries"]) if stage.head == "attention" else state["dense.0.weight"].shape[1]
        head = cls(stage, torch.zeros(1, width), layout, classes)
        head.load_state_dict(state)
        return head.eval().requires_grad_(False)

    def forward(self, activations: Tensor) -> Tensor:
        return self.dense(self.gather(activations))


class DropoutLinear(nn.Linear):
    """Dropout, then a dense layer."""

    def __init__(self, inputs: int, outputs: int, dropout: float) -> None:
        super().__init__(inputs, outputs)
        self.dropout = dropout

    def forward(self, input: Tensor) -> Tensor:
        if self.training and self.dropout == 0.5 and input.is_cpu:
            # On a flattened feature map, drawing a float for each input costs ten times the layer itself.
            kept = _random_bits(input.shape).to(input.dtype).mul_(input).float()
            return 2 * nn.functional.linear(kept, self.weight) + self.bias
        return super().forward(nn.functional.dropout(input.float(), self.dropout, self.training))


def _random_bits(shape: torch.Size) -> Tensor:
    words = torch.empty(-(-shape.numel() // 64), dtype=torch.int64).random_(-(2**63), None)
    bits = np.unpackbits(words.numpy().view(np.uint8), count=shape.numel())
    return torch.from_numpy(bits).view(shape)


class AttentionPool(nn.Module):
    """A few weighted means over places, each with weights that are learned from the features."""

    QUERIES = 4

    def __init__(self, channels: int, layout: Layout) -> None:
        super().__init__()
        self.layout = layout
        # Near zero, so that training starts from the plain mean.
        self.queries = nn.Parameter(torch.randn(channels, self.QUERIES) * 0.005)
        self.standardise = nn.BatchNorm1d(channels * self.QUERIES, affine=False, momentum=0.3)

    def forward(self, activations: Tensor) -> Tensor:
        tokens = as_tokens(activations, self.layout).contiguous()
        weights = (tokens @ self.queries.to(tokens.dtype)).float().softmax(1)
        means = (weights.mT.to(tokens.dtype) @ tokens).float().flatten(1)
        return self.standardise(means) / self.QUERIES
