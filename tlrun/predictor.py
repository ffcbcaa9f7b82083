"""What a fold's training ends in. The same object scores the fold, is saved, and labels new data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tlrun.data.samples import Picture
from tlrun.features import FeatureStore
from tlrun.stages.base import Model
from tlrun.stages.calibration import Calibration


@dataclass(frozen=True)
class Predictor:
    """One model, or several whose log-probabilities are added with weights."""

    members: list[tuple[int, Model]]
    """Each model, after the number of its recipe."""
    blend: Calibration

    def probabilities(self, pictures: Sequence[Picture], store: FeatureStore) -> np.ndarray:
        store.expect((model.network, model.layer) for _, model in self.members)
        scores = np.stack([model.log_probabilities(pictures, store) for _, model in self.members])
        if not np.isfinite(scores).all():
            raise FloatingPointError("The model's scores are not finite. Lower optimizer.lr.")
        return np.exp(self.blend.log_probabilities(scores))
