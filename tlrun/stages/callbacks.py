"""What happens beside training: its curve is recorded, and it may be stopped early."""

import copy
import math
from collections.abc import Callable
from typing import Any

from pytorch_lightning import Callback, LightningModule, Trainer

from tlrun.stages.module import Classifier


class Curve(Callback):
    """A point for every epoch, or for every so many steps."""

    def __init__(
        self, every: int | None, observe: Callable[[], dict[str, float]], advance: Callable[[int], None]
    ) -> None:
        self.every, self.observe, self.advance = every, observe, advance
        self.points: list[dict[str, float]] = []

    def on_train_batch_end(self, trainer: Trainer, pl_module: LightningModule, *details: Any) -> None:
        assert isinstance(pl_module, Classifier)
        self.advance(1)
        step = trainer.global_step
        if step % (self.every or trainer.num_training_batches) == 0 or step == pl_module.steps:
            place = {"step": step, "epoch": step / trainer.num_training_batches}
            self.points.append(place | pl_module.take_means() | self.observe())


class EarlyStopping(Callback):
    """Stops when the loss has not fallen for `patience` epochs, and goes back to the best weights."""

    def __init__(self, patience: int, loss: Callable[[], float]) -> None:
        self.patience, self.loss = patience, loss
        self.best_loss, self.best_epoch = math.inf, 0
        self.best_weights: dict[str, Any] | None = None

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        epoch, loss = trainer.current_epoch + 1, self.loss()
        if loss < self.best_loss:
            self.best_loss, self.best_epoch = loss, epoch
            self.best_weights = copy.deepcopy(pl_module.state_dict())
        trainer.should_stop = epoch - self.best_epoch >= self.patience

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if self.best_weights is not None:
            pl_module.load_state_dict(self.best_weights)
