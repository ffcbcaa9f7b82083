"""Two small networks with no pretrained weights. They describe themselves as timm's models do."""

import itertools
from typing import Annotated, Literal

import msgspec
from msgspec import Meta
from torch import Tensor, nn

from tlrun.config.schema import Backbone
from tlrun.config.types import Settings
from tlrun.errors import InputError, suggestion

OUTPUT_LAYER = "output"
_UNTRAINED_OUTPUTS = 10
_USUAL_SIZE = 32


class Options(Settings, frozen=True, kw_only=True):
    depth: Annotated[int, Meta(ge=1, le=8)] = 3
    width: Annotated[int, Meta(ge=1, le=4096)] = 100
    channels: Literal[1, 3] = 1


class Small(nn.Module):
    """Pixels from 0 to 1, a stack of layers, what lies between them and the output layer, and that layer."""

    def __init__(
        self, pixels: nn.Module, name: str, stack: list[nn.Module], neck: nn.Module, output: nn.Module
    ) -> None:
        super().__init__()
        self.pixels, self.neck, self.output, self.stack_name = pixels, neck, output, name
        self.add_module(name, nn.Sequential(*stack))
        self.feature_info = [{"module": f"{name}.{number}"} for number in range(len(stack))]
        self.pretrained_cfg = {"input_size": (3, _USUAL_SIZE, _USUAL_SIZE), "mean": (0.0,) * 3, "std": (1.0,) * 3}

    def forward_features(self, x: Tensor) -> Tensor:
        return self.get_submodule(self.stack_name)(self.pixels(x))

    def get_classifier(self) -> nn.Module:
        return self.output

    def forward(self, x: Tensor) -> Tensor:
        return self.output(self.neck(self.forward_features(x)))


class _Pixels(nn.Module):
    def __init__(self, grey: bool, flat: bool) -> None:
        super().__init__()
        self.grey, self.flat = grey, flat

    def forward(self, x: Tensor) -> Tensor:
        if self.grey:  # several times quicker than a mean over the innermost axis
            x = (x[:, :1] + x[:, 1:2] + x[:, 2:]) / 3
        return x.flatten(1) if self.flat else x


def create(backbone: Backbone, outputs: int = _UNTRAINED_OUTPUTS) -> Small:
    if backbone.name not in _BUILDERS:
        raise InputError(f"tlrun has no small network {backbone.name}. {suggestion(backbone.name, _BUILDERS)}")
    try:
        options = msgspec.convert(backbone.options, Options)
    except msgspec.ValidationError as error:
        raise InputError(f"{backbone.name} takes backbone.options.depth, .width and .channels: {error}.") from error
    output = nn.Linear(options.width, outputs) if outputs else nn.Identity()
    return _BUILDERS[backbone.name](options, backbone.size or _USUAL_SIZE, output)


def encoders(places: dict[str, int]) -> list[tuple[str, str]]:
    """Where each layer of a stacked autoencoder starts and ends. Other networks have none."""
    ends = itertools.takewhile(places.__contains__, (f"encoders.{number}" for number in itertools.count()))
    return list(itertools.pairwise(["pixels", *ends]))


def _autoencoder(options: Options, size: int, output: nn.Module) -> Small:
    stack: list[nn.Module] = []
    for inputs in [options.channels * size**2, *[options.width] * (options.depth - 1)]:
        dense = nn.Linear(inputs, options.width)
        nn.init.xavier_uniform_(dense.weight, gain=4)  # Glorot's range for sigmoids
        stack.append(nn.Sequential(dense, nn.Sigmoid()))
    return Small(_Pixels(options.channels == 1, flat=True), "encoders", stack, nn.Identity(), output)


def _convolutional(options: Options, size: int, output: nn.Module) -> Small:
    if not (side := size >> options.depth):
        raise InputError(f"backbone.options.depth={options.depth} halves backbone.size={size} too often.")
    channels = [options.channels, *(16 << number for number in range(options.depth))]
    stack: list[nn.Module] = [
        nn.Sequential(nn.Conv2d(inputs, outputs, 5, padding=2), nn.MaxPool2d(2), nn.ReLU())
        for inputs, outputs in itertools.pairwise(channels)
    ]
    neck = nn.Sequential(nn.Flatten(), nn.Linear(channels[-1] * side**2, options.width), nn.ReLU())
    return Small(_Pixels(options.channels == 1, flat=False), "convolutions", stack, neck, output)


_BUILDERS = {"sda": _autoencoder, "cnn": _convolutional}
