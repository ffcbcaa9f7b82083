"""Turns a model into a graph, and notes where each of its modules' outputs lies in it."""

from collections.abc import Callable
from typing import Any

import timm
from torch import Tensor, fx, nn


def trace(model: nn.Module, *, has_timm_interface: bool) -> tuple[fx.GraphModule, dict[str, int]]:
    """The graph, and the position in it of every module's output and of the cuts that all models have."""
    tracer = _Tracer(autowrap_functions=tuple(timm.models.get_notrace_functions()))
    wrapper = _Marked(model, tracer.mark) if has_timm_interface else _Plain(model)
    graph = tracer.trace(wrapper.eval())
    positions = {node: position for position, node in enumerate(graph.nodes)}
    (logits,) = graph.output_node().all_input_nodes
    places = {name: positions[node] for name, node in tracer.outputs.items()}
    return fx.GraphModule(wrapper, graph), places | {"input": 0, "logits": positions[logits]}


class _Tracer(fx.Tracer):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.outputs: dict[str, fx.Node] = {}

    def mark(self, name: str, value: object) -> None:
        if isinstance(value, fx.Proxy):
            self.outputs[name] = value.node

    def call_module(self, m: nn.Module, forward: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        output = super().call_module(m, forward, args, kwargs)
        self.mark(self.path_of_module(m).removeprefix("model."), output)
        if isinstance(m, nn.Linear | nn.Identity | nn.Conv2d) and m is getattr(self.root, "classifier", None):
            self.mark("pool", args[0])
        return output

    def is_leaf_module(self, m: nn.Module, module_qualified_name: str) -> bool:
        # Tracing into a BatchNorm would bake its mode in; hiding one in a leaf would stop its folding.
        hides_norm = any(isinstance(child, nn.BatchNorm2d) for child in m.modules() if child is not m)
        return (
            super().is_leaf_module(m, module_qualified_name)
            or type(m) in timm.models.get_notrace_modules()
            or (
                type(m).__module__.startswith("timm.layers")
                and not hides_norm
                and not type(m).__name__.endswith("Head")
            )
        )


class _Plain(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, x: Tensor) -> Tensor:
        return self.model(x)


class _Marked(_Plain):
    def __init__(self, model: Any, mark: Callable[[str, object], None]) -> None:
        super().__init__(model)
        self.mark = mark
        self.classifier = model.get_classifier()

    def forward(self, x: Tensor) -> Tensor:
        features = self.model.forward_features(x)
        self.mark("features", features)
        return self.model.forward_head(features)
