"""The one LightningModule: it trains whatever lies after the frozen prefix."""

import math
from typing import Any

import torch
from pytorch_lightning import LightningModule
from torch import Tensor, nn
from torchmetrics import MeanMetric

from tlrun.config.schema import Optimizer, Train

_WARM_UP_SHARE = 0.1


class Classifier(LightningModule):
    def __init__(
        self, stage: Train, trained: nn.Module, lr_factors: dict[Tensor, float], class_weights: Tensor, steps: int
    ) -> None:
        super().__init__()
        self.stage, self.trained, self.lr_factors, self.steps = stage, trained, lr_factors, steps
        self.class_weights = nn.Buffer(class_weights)
        self.running = {name: MeanMetric(nan_strategy="disable") for name in ("loss", "accuracy", "mse")}

    def training_step(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        inputs, targets = batch
        logits = self.trained(inputs).float()
        loss = self._loss(logits, targets)
        if not loss.isfinite():
            raise FloatingPointError(f"The loss became {loss} in epoch {self.current_epoch + 1}. Lower optimizer.lr.")
        with torch.no_grad():
            step = {"loss": loss, "accuracy": logits.argmax(1) == targets, "mse": _squared_errors(logits, targets)}
            for name, values in step.items():
                self.running[name].update(values.float().mean().cpu(), len(targets))
        return loss

    def take_means(self) -> dict[str, float]:
        """Over the steps since the last call."""
        means = {name: float(metric.compute()) for name, metric in self.running.items()}
        for metric in self.running.values():
            metric.reset()
        return means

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
        if self.stage.schedule == "constant":
            return optimizer
        scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, self._warm_up_then_cosine)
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
