"""The new layers that turn a backbone's activations into class scores."""

import numpy as np
import torch
from torch import Tensor, nn

from tlrun.config.schema import Train
from tlrun.errors import InputError
from tlrun.models.pooling import Layout, as_tokens

_SHARPNESS = 6.0  # from outputs that were fitted by least squares, and span about one, to logits


class Head(nn.Module):
    def __init__(self, stage: Train, example: Tensor, layout: Layout, classes: int) -> None:
        super().__init__()
        if stage.head == "attention":
            self.gather: nn.Module = AttentionPool(as_tokens(example, layout).shape[2], layout)
        else:
            self.gather = nn.Flatten()
        width = self.gather.eval()(example).shape[1]
        hidden = [DropoutLinear(width, stage.hidden, stage.dropout), nn.ReLU()] if stage.hidden else []
        self.dense = nn.Sequential()
        if stage.head != "none":
            self.dense.extend([*hidden, DropoutLinear(stage.hidden or width, classes, stage.dropout)])
        elif width != classes:
            raise InputError(f"The kept output layer has {width} outputs, but the data has {classes} classes.")
        self.sharpen_for(stage)

    def sharpen_for(self, stage: Train) -> None:
        self.sharpness = _SHARPNESS if stage.loss == "squared_error" else 1.0

    @classmethod
    def from_state(cls, stage: Train, state: dict[str, Tensor], layout: Layout, classes: int) -> Head:
        if stage.head == "attention":
            width = len(state["gather.queries"])
        else:
            width = classes if stage.head == "none" else state["dense.0.weight"].shape[1]
        head = cls(stage, torch.zeros(1, width), layout, classes)
        head.load_state_dict(state)
        return head.eval().requires_grad_(False)

    def forward(self, activations: Tensor) -> Tensor:
        outputs = self.dense(self.gather(activations))
        return outputs if self.sharpness == 1 else outputs * self.sharpness

    def squared_errors(self, scores: Tensor, targets: Tensor) -> Tensor:
        """Of the outputs behind the scores, against one-hot vectors."""
        return (scores / self.sharpness - nn.functional.one_hot(targets, scores.shape[1])).square().sum(1)


class NearestVector(nn.Module):
    """Scores that fall with the squared distance to each class's vector, in units of that between the vectors."""

    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        self.vectors = nn.Buffer(vectors)
        self.slope = -_SHARPNESS / (float(2 * vectors.var(0).sum()) or 1.0)

    def forward(self, activations: Tensor) -> Tensor:
        return (activations.flatten(1).float()[:, None] - self.vectors).square().sum(2) * self.slope

    def squared_errors(self, scores: Tensor, targets: Tensor) -> Tensor:
        return scores.gather(1, targets[:, None])[:, 0] / self.slope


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
