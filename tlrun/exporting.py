"""A saved model as one ONNX file, from RGB values to probabilities."""

from importlib import metadata
from pathlib import Path

import numpy as np
import onnx
import torch
from msgspec import json
from onnx.reference import ReferenceEvaluator
from PIL import Image
from torch import Tensor, nn

from tlrun.config.schema import Estimator
from tlrun.data.images import ImageArray
from tlrun.errors import InputError, listing
from tlrun.features import FeatureStore
from tlrun.files import replacing
from tlrun.models.compute import Compute
from tlrun.models.network import suffix
from tlrun.models.prefix import FLIPPED_AXES, RESIZING
from tlrun.saved.opening import SavedModel
from tlrun.stages.base import Model

_MOST_BYTES = 2 * 10**9  # protobuf's limit, less room for the graph
_SMALLEST_COMPARED = 1e-30


def export(model: SavedModel, path: Path) -> float:
    """Returns the largest difference from the Predictor that its own check found."""
    size = _common_size(model)
    whole = _Whole(model).eval()
    if sum(weight.nbytes for weight in whole.parameters()) > _MOST_BYTES:
        raise InputError("The folds' models together exceed ONNX's 2 GB. Add --fold N, or train with model=refit.")
    with replacing(path) as partial:
        partial.touch()  # so that a folder that cannot be written to is found before the work
        program = torch.onnx.export(
            whole,
            (torch.zeros(2, 3, size, size),),
            input_names=["images"],
            output_names=["probabilities"],
            dynamic_shapes=({0: "N"},),
            verbose=False,
        )
        assert program is not None
        proto = program.model_proto
        for node in proto.graph.node:
            del node.metadata_props[:]  # stack traces, with this machine's paths
        onnx.helper.set_model_props(proto, _metadata(model, size))
        onnx.save_model(proto, partial, format="protobuf")
        return _checked_difference(model, onnx.load_model(partial, format="protobuf"), size)


class _Whole(nn.Module):
    """The Predictors' arithmetic as one module. A prefix that the folds share is in it once."""

    def __init__(self, saved: SavedModel) -> None:
        super().__init__()
        self.predictors = [part.predictor for part in saved.parts]
        models = [model for predictor in self.predictors for _, model in predictor.members]
        self.prefixes = {
            (model.network, model.layer): nn.Sequential(model.network.normalise, model.network.up_to(model.layer))
            for model in models
            if model.layer != "input"
        }
        self.rests = {
            id(model): nn.Sequential(
                suffix(model.final, model.layer, model.last_layer, lambda graph: graph), model.head
            )
            for model in models
        }
        self.every_module = nn.ModuleList([*self.prefixes.values(), *self.rests.values()])

    def forward(self, images: Tensor) -> Tensor:
        frozen: dict[object, Tensor] = {}

        def log_probabilities(model: Model) -> Tensor:
            prefix, scores = (model.network, model.layer), []
            for flip in (None, *model.flips):
                if (prefix, flip) not in frozen:
                    pixels = (images.flip(FLIPPED_AXES[flip]) if flip else images) * 255
                    frozen[prefix, flip] = self.prefixes[prefix](pixels) if prefix in self.prefixes else pixels
                scores.append(self.rests[id(model)](frozen[prefix, flip].clone()))
            return torch.stack(scores).mean(0).log_softmax(1)

        each = []
        for predictor in self.predictors:
            members = zip(predictor.blend.weights.tolist(), predictor.members, strict=True)
            terms = [weight * log_probabilities(model) for weight, (_, model) in members]
            each.append((torch.stack(terms).sum(0) + torch.tensor(predictor.blend.offsets.tolist())).softmax(1))
        return torch.stack(each).mean(0)


def _common_size(model: SavedModel) -> int:
    """Refuses what one ONNX graph cannot do."""
    name = f"strategy={model.manifest.settings['strategy']}"
    remedy = "tlrun export RUN --mlflow takes any strategy."
    members = [member for part in model.parts for member in part.predictor.members]
    for recipe, _ in members:
        if isinstance(last := model.manifest.recipes[recipe].stages[-1], Estimator):
            raise InputError(f"{name} cannot be exported to ONNX, as it ends in {last.estimator}. {remedy}")
    size, *others = sizes = sorted({each.network.size for _, each in members})
    if others:
        raise InputError(f"{name} cannot be exported to ONNX, as it uses several sizes ({listing(sizes)}). {remedy}")
    if len({part.shared_range for part in model.parts}) > 1:
        raise InputError("Each fold draws recordings in a range of its own. Add --fold N, or train with model=refit.")
    return size


def _metadata(model: SavedModel, size: int) -> dict[str, str]:
    manifest = model.manifest
    drawn = {"dataset": manifest.dataset, "deep_ranges": manifest.scaling, "range": model.parts[0].shared_range}
    return {
        "classes": json.encode(model.classes).decode(),
        "size": str(size),
        "resize": RESIZING.format(size=size),
        "input": f"float32 RGB from 0 to 1, shaped N x 3 x {size} x {size}",
        "model": str(model),
        "pictures": json.encode(drawn | {"selection": manifest.selection}).decode(),
        "tlrun": metadata.version("tlrun"),
    }


def _checked_difference(model: SavedModel, proto: onnx.ModelProto, size: int) -> float:
    """On a made-up picture the probabilities may be all but 0 and 1, so their logarithms are compared."""
    coarse = np.random.default_rng(0).integers(64, 224, (12, 12, 3), dtype=np.uint8)
    pixels = np.asarray(Image.fromarray(coarse).resize((size, size), Image.Resampling.BICUBIC))
    store = FeatureStore(Compute(torch.device("cpu"), torch.float32, mixed_training=False), cache=None)
    ours = np.mean([part.predictor.probabilities([ImageArray(pixels)], store) for part in model.parts], axis=0)
    images = (pixels.transpose(2, 0, 1)[None] / 255).astype(np.float32)
    with np.errstate(all="ignore"):
        theirs = np.asarray(ReferenceEvaluator(proto).run(None, {"images": images}))[0]
    logs = np.log(np.maximum([theirs, ours], _SMALLEST_COMPARED))
    if not np.allclose(logs[0], logs[1], rtol=2e-3, atol=2e-3):
        raise InputError(f"The exported model gives {theirs[0]} where tlrun gives {ours[0]}, so it was not written.")
    return max(float(np.abs(theirs - ours).max()), float(np.finfo(np.float32).eps))
