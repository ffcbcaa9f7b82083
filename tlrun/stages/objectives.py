"""What training minimises, and what its curve shows."""

import torch
from torch import Tensor, nn
from torchmetrics.functional.classification import multiclass_accuracy

from tlrun.config.schema import Train
from tlrun.models.heads import Head, NearestVector


class Objective(nn.Module):
    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        raise NotImplementedError

    def measures(self, outputs: Tensor, targets: Tensor) -> dict[str, float]:
        return {}


class Reconstruction(Objective):
    """An autoencoder's outputs are its losses."""

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return outputs.mean()


class Classification(Objective):
    def __init__(self, stage: Train, head: Head | NearestVector, class_weights: Tensor | None) -> None:
        super().__init__()
        self.stage, self.squared_errors = stage, head.squared_errors
        self.class_weights = None if class_weights is None else nn.Buffer(class_weights)

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        match self.stage.loss:
            case "mse":
                losses = _softmax_errors(outputs, targets)
            case "squared_error":
                losses = self.squared_errors(outputs, targets)
            case "cross_entropy":
                smoothing = self.stage.label_smoothing
                losses = nn.functional.cross_entropy(outputs, targets, reduction="none", label_smoothing=smoothing)
        return torch.mean(losses if self.class_weights is None else losses * self.class_weights[targets])

    def measures(self, outputs: Tensor, targets: Tensor) -> dict[str, float]:
        accuracy = multiclass_accuracy(outputs, targets, outputs.shape[1], average="micro", validate_args=False)
        return {"accuracy": float(accuracy), "mse": float(_softmax_errors(outputs, targets).mean())}


def _softmax_errors(logits: Tensor, targets: Tensor) -> Tensor:
    return (logits.softmax(1) - nn.functional.one_hot(targets, logits.shape[1])).square().mean(1)
