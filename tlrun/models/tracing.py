"""Turns a model into a graph, and notes where each of its modules' outputs lies in it."""

from collections.abc import Callable
from typing import Any

import timm
from torch import Tensor, fx, nn


def trace(model: Any) -> tuple[fx.GraphModule, dict[str, int]]:
    """The graph, and the position in it of every module's output and of the cuts that timm's models share."""
    from_timm = hasattr(model, "forward_features")
    tracer = _Tracer(classifier=model.get_classifier() if from_timm else None)
    wrapper = _Wrapper(model).eval()
    if from_timm:
        features = model.forward_features
        model.forward_features = lambda *inputs, **options: tracer.mark("features", features(*inputs, **options))
    try:
        graph = tracer.trace(wrapper)
    finally:
        vars(model).pop("forward_features", None)
    positions = {node: position for position, node in enumerate(graph.nodes)}
    (logits,) = graph.output_node().all_input_nodes
    places = {name: positions[node] for name, node in tracer.outputs.items()}
    return fx.GraphModule(wrapper, graph), places | {"input": 0, "logits": positions[logits]}


class _Tracer(fx.Tracer):
    def __init__(self, classifier: nn.Module | None = None) -> None:
        super().__init__(autowrap_functions=tuple(timm.models.get_notrace_functions()))
        self.classifier = classifier
        self.outputs: dict[str, fx.Node] = {}

    def mark[Value](self, name: str, value: Value) -> Value:
        if isinstance(value, fx.Proxy):
            self.outputs[name] = value.node
        return value

    def call_module(self, m: nn.Module, forward: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        if m is self.classifier:
            self.mark("pool", args[0])
        return self.mark(self.path_of_module(m).removeprefix("model."), super().call_module(m, forward, args, kwargs))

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


class _Wrapper(nn.Module):
    """Hides the optional arguments of a model's `forward`, which the tracer would take for inputs."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, x: Tensor) -> Tensor:
        return self.model(x)
