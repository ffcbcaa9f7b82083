"""A class-balanced linear head on pooled features, fitted in closed form.

One eigendecomposition gives the fit for every penalty, and also each unit's predictions from a fit
without that unit. Those choose the penalty and calibrate the probabilities, with no refitting.
"""

import importlib

import numpy as np
import torch
from torch import Tensor, nn

from tlrun.config.schema import Ridge
from tlrun.errors import InputError
from tlrun.models.network import POOLED, Network
from tlrun.models.pooling import POOLINGS
from tlrun.stages.base import Fitted, Lesson, Model, Start, balanced_weights, size_of
from tlrun.stages.calibration import calibrate

_USUAL_SHARPNESS = 6.0  # from least-squares scores, which span about one, to logits
_CHUNK = 256


def fit(stage: Ridge, lesson: Lesson, start: Start) -> Fitted:
    samples, lesson = len(lesson.targets), lesson.augmented(stage.augment)
    blocks = _blocks(stage, start.network).flatten()
    columns = (blocks >= 0).nonzero()[:, 0]
    design = _design_matrix(stage, lesson, start.network, columns)
    mean, scale = _standardise(design[:, :-1], blocks[columns])

    root_weights = torch.tensor(balanced_weights(lesson.targets) * samples / len(design)).float().sqrt()[:, None]
    goals = (torch.eye(lesson.classes)[lesson.targets] - 1 / lesson.classes) * root_weights
    solver = RidgeSolver(design.mul_(root_weights), goals)
    residuals = solver.held_out_residuals(stage.penalties, lesson.units)
    # Test pictures are not augmented, so the originals alone choose and calibrate.
    best = int(residuals[:, :samples].square().sum((1, 2)).argmin())
    held_out = ((goals - residuals[best]) / root_weights).numpy()[None, :samples]
    calibration = calibrate(held_out, lesson.targets[:samples], _USUAL_SHARPNESS)

    solution = solver.coefficients(stage.penalties[best]) * float(calibration.weights[0])
    offsets = torch.tensor(calibration.offsets).float()
    head = LinearHead(columns, mean, solution[:-1] * scale[:, None], solution[-1] + offsets)
    predicted = (design @ solution / root_weights + offsets).argmax(1).numpy()
    return Fitted(
        model=Model(start.network, POOLED, head, stage.flips),
        next=start,
        train_accuracy=float(np.mean(predicted == lesson.targets)),
        size=size_of(start.network.between("input", start.network.depths[-1]), head),
        choices={"penalty": stage.penalties[best]},
        held_out=calibration.log_probabilities(held_out),
    )


def check(stage: Ridge, network: Network) -> None:
    importlib.import_module("scipy.optimize")  # now, so that its time does not count as the first fold's training
    for depth in network.depths:
        network.position(depth)
    if max(stage.depths or [0]) >= len(network.depths):
        raise InputError(f"strategy.depths counts from 0 to {len(network.depths) - 1} for this backbone.")
    if set(stage.poolings) == {"token"} and not network.layout.class_tokens:
        raise InputError("This backbone has no class token. Add mean, max or std to strategy.poolings.")


class LinearHead(nn.Module):
    columns: Tensor
    mean: Tensor

    def __init__(self, columns: Tensor, mean: Tensor, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.register_buffer("columns", columns)
        self.register_buffer("mean", mean)
        self.weight, self.bias = nn.Parameter(weight), nn.Parameter(bias)

    def forward(self, pooled: Tensor) -> Tensor:
        return (pooled.flatten(1)[:, self.columns] - self.mean) @ self.weight + self.bias


class RidgeSolver:
    """Works on the smaller of the two Gram matrices, so the cost is linear in the larger side."""

    def __init__(self, design: Tensor, goals: Tensor) -> None:
        self.design, self.goals = design, goals
        wide = len(design) <= design.shape[1]
        values, vectors = torch.linalg.eigh(design @ design.T if wide else design.T @ design)
        self.values = values.clamp(min=0)
        # With either, the fitted values are basis @ diag(1 / (values + penalty)) @ basis.T @ goals.
        self.basis = vectors * self.values.sqrt() if wide else design @ vectors
        self.vectors, self.wide = vectors, wide

    def coefficients(self, penalty: float) -> Tensor:
        def inverse_gram(right: Tensor) -> Tensor:
            return self.vectors @ (self.vectors.T @ right / (self.values + penalty)[:, None])

        return self.design.T @ inverse_gram(self.goals) if self.wide else inverse_gram(self.design.T @ self.goals)

    def held_out_residuals(self, penalties: tuple[float, ...], units: np.ndarray) -> Tensor:
        """Penalties x samples x classes: what is left of the goals when a sample's unit is not fitted."""
        inverses = 1 / (self.values + torch.tensor(penalties)[:, None])
        residuals = self.goals - self.basis @ (inverses[:, :, None] * (self.basis.T @ self.goals))
        for members in _units_by_size(units):
            rows = self.basis[members]
            for residual, inverse in zip(residuals, inverses, strict=True):
                leverage = (rows * inverse) @ rows.mT
                residual[members] = torch.linalg.solve(torch.eye(members.shape[1]) - leverage, residual[members])
        return residuals


def _units_by_size(units: np.ndarray) -> list[Tensor]:
    """The units' members, stacked into small batches of units that have the same size."""
    order = np.argsort(units, kind="stable")
    _, starts, sizes = np.unique(units[order], return_index=True, return_counts=True)
    return [
        batch
        for size in np.unique(sizes).tolist()
        for batch in torch.tensor(order[starts[sizes == size, None] + np.arange(size)]).split(1 + _CHUNK // size)
    ]


def _blocks(stage: Ridge, network: Network) -> Tensor:
    """For each pooled feature, a number for its depth and pooling, or -1 if the stage leaves it out."""
    depth = network.depth_of_channel
    usable = [name in stage.poolings and (name != "token" or network.layout.class_tokens > 0) for name in POOLINGS]
    wanted = torch.tensor(usable)[:, None] & torch.isin(depth, torch.tensor(stage.depths or depth.tolist()))
    return torch.where(wanted, depth * len(POOLINGS) + torch.arange(len(POOLINGS))[:, None], -1)


def _design_matrix(stage: Ridge, lesson: Lesson, network: Network, columns: Tensor) -> Tensor:
    """The features averaged over the views, then a column of ones for the intercept."""
    views = [lesson.store.rows(network, POOLED, lesson.pictures, flip) for flip in (None, *stage.flips)]
    design = torch.ones(len(lesson.pictures), len(columns) + 1)
    for chunk in torch.arange(len(design)).split(_CHUNK):
        pooled = torch.stack([rows(chunk.numpy()) for rows in views]).mean(0)
        design[chunk, :-1] = pooled.flatten(1)[:, columns]
    if not design.sum().isfinite():
        raise FloatingPointError("The backbone's features are not finite.")
    return design


def _standardise(features: Tensor, blocks: Tensor) -> tuple[Tensor, Tensor]:
    """In place. Each block gets the same total variance, so a wide depth does not drown a narrow one."""
    mean = features.mean(0)
    spread = features.sub_(mean).norm(dim=0) / len(features) ** 0.5
    _, block, widths = blocks.unique(return_inverse=True, return_counts=True)
    # The floor keeps a channel that is all but dead in training from swamping a test image.
    floor = 0.01 * spread.new_zeros(len(widths)).index_add(0, block, spread)[block] / widths[block] + 1e-12
    scale = 1 / (spread.maximum(floor) * (widths[block] * len(widths)).sqrt())
    features.mul_(scale)
    return mean, scale
