"""The one LightningModule: it trains whatever lies after the frozen prefix."""

import math
from typing import Any

import torch
from pytorch_lightning import LightningModule
from torch import Tensor, nn
from torchmetrics.functional.classification import multiclass_accuracy

from tlrun.config.schema import Optimizer, Train

_WARM_UP_SHARE = 0.1


class Classifier(LightningModule):
    def __init__(
        self, stage: Train, trained: nn.Module, lr_factors: dict[Tensor, float], class_weights: Tensor, an_epoch: int
    ) -> None:
        super().__init__()
        self.stage, self.trained, self.lr_factors = stage, trained, lr_factors
        self.class_weights = nn.Buffer(class_weights)
        self.step, self.steps_an_epoch, self.steps = 0, an_epoch, an_epoch * stage.epochs
        self._optimizer_state: dict[str, Any] | None = None
        # Scored together later: on a small network a step's metrics cost more than the step, and a GPU would wait.
        self._unscored: list[tuple[Tensor, Tensor]] = []

    @property
    def epoch(self) -> float:
        """How many are done."""
        return self.step / self.steps_an_epoch

    def resume(self, step: int, weights: dict[str, Tensor], optimizer: dict[str, Any]) -> None:
        self.load_state_dict(weights)
        self.step, self._optimizer_state = step, optimizer

    def training_step(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        inputs, targets = batch
        logits = self.trained(inputs).float()
        self._unscored.append((logits.detach(), targets))
        vars(self)["step"] += 1  # a module's own way to set an attribute is slow
        return self._loss(logits, targets)

    def take_means(self) -> dict[str, float]:
        """Over the steps since the last call."""
        logits, targets = map(torch.cat, zip(*self._unscored, strict=True))
        self._unscored.clear()
        if not (loss := self._loss(logits, targets)).isfinite():
            raise FloatingPointError(f"The loss became {loss} in epoch {math.ceil(self.epoch)}. Lower optimizer.lr.")
        accuracy = multiclass_accuracy(logits, targets, logits.shape[1], average="micro", validate_args=False)
        return {"loss": float(loss), "accuracy": float(accuracy), "mse": float(_squared_errors(logits, targets).mean())}

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        # Lightning's own clipping refuses fused optimizers under mixed precision.
        if self.stage.clip_norm:
            nn.utils.clip_grad_norm_(self.trained.parameters(), self.stage.clip_norm)

    def configure_optimizers(self) -> Any:
        settings = self.stage.optimizer
        groups: dict[tuple[float, bool], list[Tensor]] = {}
        for parameter in self.trained.parameters():
            # Biases and norms' scales take no weight decay.
            groups.setdefault((self.lr_factors.get(parameter, 1.0), parameter.ndim > 1), []).append(parameter)
        optimizer = _optimizer(
            settings,
            [
                {"params": members, "lr": settings.lr * factor, "weight_decay": settings.weight_decay * decays}
                for (factor, decays), members in groups.items()
            ],
        )
        if self._optimizer_state:
            optimizer.load_state_dict(self._optimizer_state)
        if self.stage.schedule == "constant":
            return optimizer
        scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda _: self._warm_up_then_cosine(self.step))
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}

    def _loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        if self.stage.loss == "mse":
            losses = _squared_errors(logits, targets)
        else:
            smoothing = self.stage.label_smoothing
            losses = nn.functional.cross_entropy(logits, targets, reduction="none", label_smoothing=smoothing)
        return (losses * self.class_weights[targets]).mean()

    def _warm_up_then_cosine(self, step: int) -> float:
        return min(1, (step + 1) / (_WARM_UP_SHARE * self.steps)) * (1 + math.cos(math.pi * step / self.steps)) / 2


def _squared_errors(logits: Tensor, targets: Tensor) -> Tensor:
    return (logits.softmax(1) - nn.functional.one_hot(targets, logits.shape[1])).square().mean(1)


def _optimizer(settings: Optimizer, groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
    match settings.name:
        case "adam":
            return torch.optim.AdamW(groups, fused=True)
        case "rmsprop":
            return torch.optim.RMSprop(groups, alpha=0.9, eps=1e-7, momentum=settings.momentum)
        case "sgd":
            return torch.optim.SGD(groups, momentum=settings.momentum, fused=True)
