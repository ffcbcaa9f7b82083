"""The one LightningModule: it trains whatever lies after the frozen prefix."""

import math
from contextlib import nullcontext
from typing import Any, Self

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.plugins.environments import LightningEnvironment
from torch import Tensor, nn

from tlrun.config.schema import Descent, Optimizer, Train
from tlrun.models.compute import Compute
from tlrun.stages.datamodule import TrainingData, batch_bounds
from tlrun.stages.objectives import Objective

_WARM_UP_SHARE = 0.1


class Classifier(LightningModule):
    def __init__(
        self,
        stage: Descent,
        trained: nn.Module,
        objective: Objective,
        an_epoch: int,
        compute: Compute,
        lr_factors: dict[Tensor, float] | None = None,
    ) -> None:
        super().__init__()
        self.automatic_optimization, self.compute = False, compute
        self.stage, self.trained, self.objective, self.lr_factors = stage, trained, objective, lr_factors or {}
        self.step, self.steps_an_epoch, self.steps = 0, an_epoch, an_epoch * stage.epochs
        self._optimizer_state: dict[str, Any] | None = None
        # Scored together later: on a small network a step's metrics cost more than the step, and a GPU would wait.
        self._unscored: list[tuple[Tensor, Tensor]] = []

    @property
    def epoch(self) -> float:
        """How many are done."""
        return self.step / self.steps_an_epoch

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        if isinstance(self.stage, Train) and self.stage.batch_norm == "frozen":
            for layer in self.modules():
                if isinstance(layer, nn.BatchNorm2d):
                    layer.eval()
        return self

    def resume(self, step: int, weights: dict[str, Tensor], optimizer: dict[str, Any]) -> None:
        self.load_state_dict(weights)
        self.step, self._optimizer_state = step, optimizer

    def training_step(self, burst: tuple[Tensor, Tensor]) -> None:
        """A step for each batch in the burst."""
        (optimizer,), mixed = self.trainer.optimizers, self.compute.mixed_training
        bounds = list(batch_bounds(len(burst[1]), self.stage.batch_size))
        for inputs, targets in zip(*(part.tensor_split(bounds) for part in burst), strict=True):
            with torch.autocast(inputs.device.type, torch.bfloat16) if mixed else nullcontext():
                outputs = self.trained(inputs).float()
            self.objective.loss(outputs, targets).backward()
            if self.stage.clip_norm:
                nn.utils.clip_grad_norm_(self.trained.parameters(), self.stage.clip_norm)
            for group in optimizer.param_groups:
                group["lr"] = group["initial_lr"] * self._share_of_rate()
            optimizer.step()
            for group in optimizer.param_groups:
                for parameter in group["params"]:
                    parameter.grad = None  # as `zero_grad` does, at a tenth of its cost
            self._unscored.append((outputs.detach(), targets))
            vars(self)["step"] += 1  # a module's own way to set an attribute is slow

    def take_means(self) -> dict[str, float]:
        """Over the steps since the last call."""
        outputs, targets = map(torch.cat, zip(*self._unscored, strict=True))
        self._unscored.clear()
        if not (loss := self.objective.loss(outputs, targets)).isfinite():
            raise FloatingPointError(f"The loss became {loss} in epoch {math.ceil(self.epoch)}. Lower optimizer.lr.")
        return {"loss": float(loss)} | self.objective.measures(outputs, targets)

    def configure_optimizers(self) -> Any:
        settings = self.stage.optimizer
        groups: dict[tuple[float, bool], list[Tensor]] = {}
        for parameter in (each for each in self.trained.parameters() if each.requires_grad):
            # Biases and norms' scales take no weight decay.
            groups.setdefault((self.lr_factors.get(parameter, 1.0), parameter.ndim > 1), []).append(parameter)
        optimizer = _optimizer(
            settings,
            [
                {"params": members, "initial_lr": settings.lr * factor, "weight_decay": settings.weight_decay * decays}
                for (factor, decays), members in groups.items()
            ],
        )
        if self._optimizer_state:
            optimizer.load_state_dict(self._optimizer_state)
        return optimizer

    def _share_of_rate(self) -> float:
        if self.stage.schedule == "constant":
            return 1.0
        warm_up = min(1, (self.step + 1) / (_WARM_UP_SHARE * self.steps))
        return warm_up * (1 + math.cos(math.pi * self.step / self.steps)) / 2


def run(module: Classifier, data: TrainingData, callbacks: list[Callback]) -> None:
    """Trains, and leaves what was trained frozen."""
    Trainer(
        accelerator=module.compute.device.type,
        devices=1,
        max_epochs=1,  # `Batches` runs through them all
        callbacks=callbacks,
        # Under SLURM, Lightning would otherwise resume from any checkpoint that it finds.
        plugins=[LightningEnvironment()],
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    ).fit(module.train(), data)
    module.eval().requires_grad_(False).zero_grad()


def _optimizer(settings: Optimizer, groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
    match settings.name:
        case "adam":
            return torch.optim.AdamW(groups, fused=True)
        case "rmsprop":
            return torch.optim.RMSprop(groups, alpha=0.9, eps=1e-7, momentum=settings.momentum)
        case "sgd":
            return torch.optim.SGD(groups, momentum=settings.momentum, fused=True)
