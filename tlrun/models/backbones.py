"""Builds backbones from timm, from torchvision, and the small ones of tlrun's own."""

import functools
from collections import OrderedDict
from typing import Any

import numpy as np
import timm
import torch
import torchvision
from msgspec import json, structs
from timm.models.vgg import VGG
from torch import nn

from tlrun.config.schema import RANDOM_WEIGHTS, Backbone
from tlrun.errors import InputError, suggestion
from tlrun.models import small, stored, weights
from tlrun.models.network import Network, Normalise
from tlrun.models.pooling import Layout
from tlrun.models.stored import State
from tlrun.models.tracing import trace

_DEPTHS = 4


def load(backbone: Backbone, seed: int) -> Network:
    """The backbone, shared among folds and jobs. Only random weights depend on the seed."""
    seed = seed if backbone.weights == RANDOM_WEIGHTS else 0
    return _load(json.encode(backbone), weights.identity(backbone), seed)


@functools.lru_cache(maxsize=4)
def _load(backbone: bytes, weights_identity: str, seed: int) -> Network:
    return build(json.decode(backbone, type=Backbone), seed)


def build(backbone: Backbone, seed: int) -> Network:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        state = None if backbone.weights == RANDOM_WEIGHTS else weights.read(backbone)
        checksum = "" if state is None else stored.checksum(state)
        model = _LIBRARIES[backbone.library](backbone, state)
    if isinstance(model, VGG):
        _expose_dense_layers(model)
    try:
        graph, places = trace(model.requires_grad_(False))
    except Exception as error:  # whatever the model's own code raises on a symbolic input
        raise InputError(f"{backbone.name} cannot be traced by torch.fx, so it cannot be cut: {error}") from error

    described = [info["module"] for info in getattr(model, "feature_info", []) if info["module"] in places]
    depths = backbone.depths or _spread(described)
    for cut, module in ({"top": depths[max(len(depths) - 2, 0)]} | backbone.cuts).items():
        if module not in places:
            raise InputError(f"{backbone.name} has no layer {module}. {suggestion(module, places)}")
        places[cut] = places[module]
    places["dense"] = places.get("fc6", places.get("pool", places["logits"]))
    inputs = timm.data.resolve_data_config(pretrained_cfg=getattr(model, "pretrained_cfg", {"num_classes": 0}))
    return Network(
        name=backbone.name,
        graph=graph,
        places=places,
        depths=depths,
        size=backbone.size or inputs["input_size"][-1],
        normalise=Normalise(inputs["mean"], inputs["std"]),
        layout=Layout(getattr(model, "num_prefix_tokens", 0), getattr(model, "output_fmt", "") == "NHWC"),
        untrained=model.state_dict(),
        checksum=checksum,
    )


def afresh(network: Network, backbone: Backbone, start: str, stop: str, seed: int) -> Network:
    """The network with new random weights between two cuts."""
    own, untrained = network.for_tuning(start, stop), build(structs.replace(backbone, weights=RANDOM_WEIGHTS), seed)
    own.between(start, stop).load_state_dict(untrained.between(start, stop).state_dict())
    return own


def _expose_dense_layers(model: VGG) -> None:
    """timm keeps FC6 and FC7 in a module that cannot be traced into, and so could not be cut."""
    layers = [("resize", nn.AdaptiveAvgPool2d(7)), *model.pre_logits.named_children()]
    model.set_submodule("pre_logits", nn.Sequential(OrderedDict(layers)))


def _spread(stages: list[str]) -> tuple[str, ...]:
    """A few of a model's stages, evenly spaced, ending in its final features."""
    picks = np.linspace(0, len(stages), _DEPTHS + 1)[1:-1].round().astype(int) - 1
    inner = stages[-_DEPTHS:-1] if len(stages) < 2 * _DEPTHS else [stages[pick] for pick in picks]
    return (*inner, "features")


def _from_timm(backbone: Backbone, state: State | None) -> nn.Module:
    output_layer = weights.output_layer(backbone)
    overlay: dict[str, Any] = {"input_size": (3, backbone.size, backbone.size)} if backbone.size else {}
    if state is None:
        return timm.create_model(backbone.name, pretrained_cfg_overlay=overlay, **backbone.options)
    # A file may come with another number of outputs than the tag's, or with no output layer.
    outputs = len(state.get(f"{output_layer}.weight", ()))
    overlay |= {"state_dict": state, "num_classes": outputs, "custom_load": False}
    with weights.fitting(backbone):
        options: dict[str, Any] = backbone.options | {"num_classes": outputs}
        return timm.create_model(backbone.name, pretrained=True, pretrained_cfg_overlay=overlay, **options)


def _from_torchvision(backbone: Backbone, state: State | None) -> nn.Module:
    model = torchvision.models.get_model(backbone.name.partition(".")[0], **backbone.options)
    if state is None:
        return model
    name = weights.output_layer(backbone)
    last = state.get(f"{name}.weight")
    model.set_submodule(name, nn.Identity() if last is None else nn.Linear(last.shape[1], len(last)))
    with weights.fitting(backbone):
        model.load_state_dict({name: value for name, value in state.items() if not name.startswith("aux")})
    return model


def _small(backbone: Backbone, state: State | None) -> nn.Module:
    if state is None:
        return small.create(backbone)
    model = small.create(backbone, len(state.get(f"{small.OUTPUT_LAYER}.weight", ())))
    with weights.fitting(backbone):
        model.load_state_dict(state)
    return model


_LIBRARIES = {"timm": _from_timm, "torchvision": _from_torchvision, "tlrun": _small}
