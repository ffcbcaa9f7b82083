"""A scikit-learn classifier on one frozen layer."""

import pkgutil
import zipfile
from typing import Any

import numpy as np
import torch
from sklearn.base import is_classifier
from sklearn.decomposition import PCA
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from torch import Tensor, nn
lazy import skops.io

from tlrun.config.schema import Estimator
from tlrun.errors import InputError
from tlrun.models.network import Network
from tlrun.models.stored import State
from tlrun.stages.base import Fitted, Lesson, Model, Start, size_of
from tlrun.stages.calibration import Calibration, calibrate

_CALIBRATION_FOLDS = 3
# Beside the estimators that skops trusts: the inner parts of scikit-learn's own, which hold only numbers.
_TRUSTED = [
    "sklearn.tree._tree.Tree",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
]


def fit(stage: Estimator, lesson: Lesson, start: Start) -> Fitted:
    samples, lesson = len(lesson.targets), lesson.augmented(stage.augment)
    rows = lesson.store.rows(start.network, stage.layer, lesson.pictures)
    features = _as_array(rows(np.arange(len(lesson.pictures))))

    held_out = np.full((1, len(features), lesson.classes), np.nan)
    # Layers that were tuned on these samples leave none to hold out, so the scores then stay as they are.
    for mask in [] if start.network.tuned else lesson.held_out_masks(_CALIBRATION_FOLDS):
        held_out[0, mask] = _scores(_fitted(stage, features[~mask], lesson.targets[~mask], lesson.seed), features[mask])
    calibration = calibrate(held_out[:, :samples], lesson.targets[:samples], expected_weight=1.0)

    head = EstimatorHead(_fitted(stage, features, lesson.targets, lesson.seed), calibration)
    predicted = head(torch.from_numpy(features)).argmax(1).numpy()
    return Fitted(
        model=Model(start.network, stage.layer, head),
        next=start,
        train_accuracy=float(np.mean(predicted == lesson.targets)),
        size=size_of(start.network.between("input", stage.layer), head) | {"trained_layers": 1},
    )


def check(stage: Estimator, network: Network) -> None:
    network.position(stage.layer)
    _classifier(stage, seed=0)


def _fitted(stage: Estimator, features: np.ndarray, targets: np.ndarray, seed: int) -> Pipeline:
    # Standardised, the pixels that hardly vary would outweigh the others.
    steps = [MinMaxScaler(clip=True) if stage.layer == "input" else StandardScaler()]
    if stage.components:
        steps.append(PCA(min(stage.components, *features.shape), random_state=seed))
    return make_pipeline(*steps, _classifier(stage, seed)).fit(features, targets)


def _classifier(stage: Estimator, seed: int) -> Any:
    try:
        kind = pkgutil.resolve_name(stage.estimator)
        made = kind(**stage.parameters) if isinstance(kind, type) else None
        if not (hasattr(made, "get_params") and is_classifier(made)):
            raise TypeError("it is not a classifier")
        assert made is not None
        made._validate_params()
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise InputError(f"Cannot use strategy.estimator={stage.estimator}: {error}") from error
    return made.set_params(random_state=seed) if made.get_params().get("random_state", 0) is None else made


class EstimatorHead(nn.Module):
    def __init__(self, pipeline: Pipeline, calibration: Calibration) -> None:
        super().__init__()
        self.pipeline, self.calibration = pipeline, calibration
        self.weights, self.offsets = (nn.Buffer(torch.tensor(each)) for each in vars(calibration).values())

    @classmethod
    def from_state(cls, state: State) -> EstimatorHead:
        try:
            pipeline = skops.io.loads(state["_extra_state"].numpy().tobytes(), trusted=_TRUSTED)
        except (TypeError, ValueError, KeyError, zipfile.BadZipFile) as error:
            raise InputError(f"The saved classifier cannot be opened safely: {error}") from error
        return cls(pipeline, Calibration(state["weights"].numpy(), state["offsets"].numpy()))

    def get_extra_state(self) -> Tensor:
        return torch.frombuffer(bytearray(skops.io.dumps(self.pipeline)), dtype=torch.uint8)

    def forward(self, activations: Tensor) -> Tensor:
        scores = _scores(self.pipeline, _as_array(activations))
        return torch.from_numpy(self.calibration.log_probabilities(scores[None])).float()


def _as_array(activations: Tensor) -> np.ndarray:
    return activations.flatten(1).float().cpu().numpy()


def _scores(pipeline: Pipeline, features: np.ndarray) -> np.ndarray:
    if not hasattr(pipeline, "decision_function"):
        return np.log(pipeline.predict_proba(features) + 1e-3)
    scores = pipeline.decision_function(features)
    return np.stack([-scores, scores], axis=1) if scores.ndim == 1 else scores
