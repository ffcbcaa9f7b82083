"""What happens beside training: its curve is recorded, it may be stopped early, and it can be taken up again."""

import copy
import math
import os
import pickle
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer

from tlrun.files import replacing
from tlrun.stages.module import Classifier

_CHECKPOINT_SECONDS = 60


class AfterStep(Callback):
    def on_train_batch_end(self, trainer: Trainer, pl_module: LightningModule, *details: Any) -> None:
        assert isinstance(pl_module, Classifier)
        self.after_step(trainer, pl_module)

    def after_step(self, trainer: Trainer, module: Classifier) -> None:
        raise NotImplementedError


class Curve(AfterStep):
    """A point for every epoch, or for every so many steps."""

    def __init__(
        self, every: int | None, observe: Callable[[], dict[str, float]], advance: Callable[[int], None]
    ) -> None:
        self.every, self.observe, self.advance = every, observe, advance
        self.points: list[dict[str, float]] = []
        self.told = 0

    def after_step(self, trainer: Trainer, module: Classifier) -> None:
        self.advance(module.step - self.told)
        self.told = module.step
        if module.step % (self.every or module.steps_an_epoch) == 0 or module.step == module.steps:
            self.points.append({"step": module.step, "epoch": module.epoch} | module.take_means() | self.observe())

    def state_dict(self) -> dict[str, Any]:
        return {"points": self.points, "told": self.told}


class EarlyStopping(AfterStep):
    """Stops when the loss has not fallen for `patience` epochs, and goes back to the best weights."""

    def __init__(self, patience: int, loss: Callable[[], float]) -> None:
        self.patience, self.loss = patience, loss
        self.best_loss, self.best_epoch = math.inf, 0
        self.best_weights: dict[str, Any] | None = None

    def after_step(self, trainer: Trainer, module: Classifier) -> None:
        if not module.epoch.is_integer():
            return
        if (loss := self.loss()) < self.best_loss:
            self.best_loss, self.best_epoch = loss, int(module.epoch)
            self.best_weights = copy.deepcopy(module.state_dict())
        trainer.should_stop = module.epoch - self.best_epoch >= self.patience

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if self.best_weights is not None:
            pl_module.load_state_dict(self.best_weights)

    def state_dict(self) -> dict[str, Any]:
        return {"best_loss": self.best_loss, "best_epoch": self.best_epoch, "best_weights": self.best_weights}


class Checkpoint(AfterStep):
    """Saves the end of an epoch about once a minute. Going on from it gives an unbroken training's result."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.interval = float(os.environ.get("TLRUN_CHECKPOINT_SECONDS") or _CHECKPOINT_SECONDS)
        self.last_time = time.monotonic()
        self.others: Sequence[Callback] = ()
        self.saved: dict[str, Any] = {}
        with suppress(OSError, RuntimeError, EOFError, pickle.UnpicklingError):  # without it, training starts again
            self.saved = torch.load(file, "cpu", weights_only=True)

    @property
    def step(self) -> int:
        return self.saved.get("step", 0)

    def restore(self, module: Classifier, others: Sequence[Callback]) -> None:
        self.others = others
        if self.saved:
            module.resume(self.step, self.saved["weights"], self.saved["optimizer"])
            for callback, state in zip(others, self.saved["callbacks"], strict=True):
                vars(callback).update(state)

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if self.saved:
            torch.set_rng_state(self.saved["random"])
            torch.cuda.set_rng_state_all(self.saved["cuda_random"] if pl_module.device.type == "cuda" else [])
        self.saved = {}

    def after_step(self, trainer: Trainer, module: Classifier) -> None:
        goes_on = module.step < module.steps and not trainer.should_stop
        if not (module.epoch.is_integer() and goes_on and time.monotonic() - self.last_time >= self.interval):
            return
        state = {
            "step": module.step,
            "weights": module.state_dict(),
            "optimizer": trainer.optimizers[0].state_dict(),
            "callbacks": [callback.state_dict() for callback in self.others],
            "random": torch.get_rng_state(),
            "cuda_random": torch.cuda.get_rng_state_all() if module.device.type == "cuda" else [],
        }
        with suppress(OSError, RuntimeError), replacing(self.file) as partial:  # a full disk need not end the training
            torch.save(state, partial)
        self.last_time = time.monotonic()
