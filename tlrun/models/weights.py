"""Finds a backbone's weights: in the user's file, in an earlier run, or under its tag."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import huggingface_hub
import timm
import torch
import torchvision
from torch import Tensor

from tlrun.config.manifest import ModelFolder, source_of
from tlrun.config.schema import RANDOM_WEIGHTS, Backbone
from tlrun.errors import InputError, suggestion
from tlrun.hashing import file_digest
from tlrun.models import small, sources
from tlrun.models.stored import prefixed


def identity(backbone: Backbone) -> str:
    """What stands for the weights in a run's key: a file counts by its content, not by its path."""
    if backbone.weights in (None, RANDOM_WEIGHTS):
        return backbone.weights or backbone.name
    source = source_of(backbone)
    return sources.identity(source) if source else file_digest(_file(backbone))


def read(backbone: Backbone) -> dict[str, Tensor]:
    if source := source_of(backbone):
        return _of_source(source)
    if backbone.weights is not None:
        path = _file(backbone)
        try:
            return timm.models.load_state_dict(str(path), weights_only=True)
        except Exception as error:  # each format's reader has errors of its own
            raise InputError(f"backbone.weights={path} is not a .safetensors or .pth file of weights.") from error
    if backbone.library == "tlrun":
        raise InputError(f"{backbone.name} has no pretrained weights. Set backbone.weights=RUN, or =random.")
    try:
        return _fetch(backbone)
    except Exception as error:  # and so has each way for a download to fail
        raise InputError(
            f"The weights of {backbone.name} could not be fetched ({type(error).__name__}). Give a local "
            "file with backbone.weights=FILE, or run without pretraining with backbone.weights=random."
        ) from error


def output_layer(backbone: Backbone) -> str:
    """Its name among the weights, whether or not they have one."""
    if backbone.library == "tlrun":
        return small.OUTPUT_LAYER
    if backbone.library == "timm":
        return str(timm_description(backbone.name).classifier)
    with torch.device("meta"):
        model = torchvision.models.get_model(backbone.name.partition(".")[0], **backbone.options)
    return [name for name, layer in model.named_modules() if isinstance(layer, torch.nn.Linear)][-1]


def timm_description(name: str) -> timm.models.PretrainedCfg:
    try:
        description = timm.models.get_pretrained_cfg(name, allow_unregistered=False)
    except RuntimeError as error:
        known = [*timm.list_models(), *timm.list_pretrained()]
        raise InputError(f"timm has no model {name}. {suggestion(name, known)}") from error
    assert description is not None
    return description


@contextmanager
def fitting(backbone: Backbone) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, KeyError) as error:
        detail = " ".join(str(error).split())[:200]
        raise InputError(f"backbone.weights={backbone.weights} does not fit {backbone.name}: {detail}") from error


def _of_source(source: ModelFolder) -> dict[str, Tensor]:
    """The first output layer no longer fits the tuned layers. The run's head takes its place, or nothing does."""
    backbone, layers, head = sources.trained(source)
    output = f"{output_layer(backbone)}."
    frozen = {name: value for name, value in read(backbone).items() if not name.startswith(output)}
    return frozen | layers | prefixed(output, head)


def _file(backbone: Backbone) -> Path:
    path = Path(str(backbone.weights)).expanduser()
    if not path.is_file():
        raise InputError(f"backbone.weights={path} does not exist. Give a file of weights, a run's folder, or random.")
    return path


def _fetch(backbone: Backbone) -> dict[str, Tensor]:
    if backbone.library == "torchvision":
        model, _, tag = backbone.name.partition(".")
        return torchvision.models.get_model_weights(model)[tag].get_state_dict(progress=False, check_hash=True)
    described = timm_description(backbone.name)
    if not described.hf_hub_id:
        return torch.hub.load_state_dict_from_url(str(described.url), map_location="cpu", weights_only=True)
    # A tag's weights never change, so a copy on disk needs no request.
    place = (described.hf_hub_id, "model.safetensors")
    held = huggingface_hub.try_to_load_from_cache(*place)
    return timm.models.load_state_dict(held if isinstance(held, str) else huggingface_hub.hf_hub_download(*place))
