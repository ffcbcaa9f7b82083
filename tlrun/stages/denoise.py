"""Starts from random weights, and pretrains a stacked autoencoder's layers in turn, without labels."""

import torch
from torch import Tensor, nn

from tlrun import terminal
from tlrun.config.schema import Denoise
from tlrun.models import backbones, small
from tlrun.models.fast import for_training
from tlrun.models.network import Network, suffix
from tlrun.stages.augmentation import fixed_views
from tlrun.stages.base import Fitted, Lesson, Model, Start, derived_seed
from tlrun.stages.callbacks import Curve
from tlrun.stages.datamodule import Batches, TrainingData
from tlrun.stages.module import Classifier, run
from tlrun.stages.objectives import Reconstruction


def fit(stage: Denoise, lesson: Lesson, start: Start) -> Fitted:
    store, errors = lesson.store, []
    network = backbones.afresh(start.network, start.backbone, "input", "logits", lesson.seed)
    views = [store.rows(start.network, "input", view) for view in fixed_views(lesson.pictures, stage.augment)]
    for number, (below, above) in enumerate(small.encoders(network.places)):
        torch.manual_seed(seed := derived_seed(lesson.seed, number))
        (dense,) = (layer for layer in network.between(below, above).modules() if isinstance(layer, nn.Linear))
        autoencoder = _Autoencoder(dense, stage.noise).requires_grad_(True)
        trained = nn.Sequential(suffix(network, "input", below, for_training), autoencoder)
        batches = Batches(len(lesson.targets), stage, seed)
        with terminal.progress("pretraining", len(batches)) as advance:
            module = Classifier(stage, trained, Reconstruction(), batches.an_epoch, store.compute)
            curve = Curve(None, dict, advance)
            run(module, TrainingData(views, lesson.targets, batches, store.compute), [curve])
        errors.append({"first_epoch": curve.points[0]["loss"], "last_epoch": curve.points[-1]["loss"]})
    return Fitted(
        model=Model(network, "logits", nn.Identity()),
        next=Start(start.backbone, network),
        train_accuracy=float("nan"),
        size={},
        findings={"reconstruction": errors} if errors else {},
    )


def check(stage: Denoise, network: Network) -> None:
    """Any network will do: one that is no autoencoder just starts from random weights."""


class _Autoencoder(nn.Module):
    """Masks some inputs, encodes the rest, and decodes with the same weights. It gives each sample's loss."""

    def __init__(self, dense: nn.Linear, noise: float) -> None:
        super().__init__()
        self.dense, self.noise = dense, noise
        self.decoding_bias = nn.Parameter(torch.zeros(dense.in_features))

    def forward(self, clean: Tensor) -> Tensor:
        code = self.dense(clean * (torch.rand_like(clean) >= self.noise)).sigmoid()
        logits = torch.addmm(self.decoding_bias, code, self.dense.weight)
        return nn.functional.binary_cross_entropy_with_logits(logits, clean, reduction="none").sum(1)
