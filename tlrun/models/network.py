"""A backbone as a graph that can be cut at named places."""

import copy
import dataclasses
import functools
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, fx, nn

from tlrun.errors import InputError, suggestion
from tlrun.hashing import digest
from tlrun.models.pooling import Layout, pool
from tlrun.models.stored import State, under

POOLED = "pooled depths"
"""Stands in the place of a layer's name for `Network.pooled`."""

_WRAPPER = "model."


class Normalise(nn.Module):
    """From 8-bit pixels to what the weights were trained on."""

    mean: Tensor
    std: Tensor

    def __init__(self, mean: tuple[float, ...], std: tuple[float, ...]) -> None:
        super().__init__()
        self.register_buffer("mean", 255 * torch.tensor(mean).view(-1, 1, 1))
        self.register_buffer("std", 255 * torch.tensor(std).view(-1, 1, 1))

    def forward(self, pixels: Tensor) -> Tensor:
        return (pixels - self.mean.to(pixels.device)) / self.std.to(pixels.device)


@dataclass(frozen=True, eq=False)
class Network:
    name: str
    graph: fx.GraphModule
    places: dict[str, int]
    """The position in the graph of each cut, and of each module's output."""
    depths: tuple[str, ...]
    size: int
    normalise: Normalise
    layout: Layout
    untrained: State
    """The whole model's weights as it was built, under its library's names."""
    checksum: str
    """Of the weights as they were read. Random ones have none."""
    tuned: bool = False
    """Whether some layers were trained on one fold, which makes their output not worth storing."""

    def position(self, layer: str) -> int:
        if layer not in self.places:
            raise InputError(f"The backbone has no layer {layer}. {suggestion(layer, self.places)}")
        return self.places[layer]

    def between(self, start: str, stop: str) -> fx.GraphModule:
        """The layers after `start`, up to and with `stop`. They are this network's own, not copies."""
        graph, copies = self._copy_span(start, stop)
        graph.output(copies[self.position(stop)])
        return fx.GraphModule(self.graph, graph)

    def up_to(self, layer: str) -> fx.GraphModule:
        return self.pooled() if layer == POOLED else self.between("input", layer)

    @property
    def deepest(self) -> str:
        return max(self.depths, key=self.position)

    def pooled(self, and_deepest: bool = False) -> fx.GraphModule:
        """From the input to every pooling of every depth, shaped samples x poolings x channels."""
        graph, copies = self._copy_span("input", self.deepest)
        pools = []
        for depth in self.depths:
            # At once, before a later layer can overwrite the activations in place.
            with graph.inserting_after(node := copies[self.position(depth)]):
                pools.append(graph.call_function(pool, (node, tuple(self.layout))))
        together = graph.call_function(torch.cat, (pools, 2))
        graph.output((together, copies[self.position(self.deepest)]) if and_deepest else together)
        return fx.GraphModule(self.graph, graph)

    @functools.cached_property
    def depth_of_channel(self) -> Tensor:
        """Which depth each channel of `pooled` comes from."""
        graph = self.pooled()
        graph.graph.output_node().args = (graph.graph.output_node().all_input_nodes[0].args[0],)
        with torch.no_grad():
            pools = fx.Interpreter(graph).run(torch.zeros(1, 3, self.size, self.size))
        return torch.repeat_interleave(torch.tensor([pooled.shape[2] for pooled in pools]))

    def for_tuning(self, start: str, stop: str) -> Network:
        """A network with its own copy of the layers between two cuts, and the others shared."""
        own = {id(tensor) for tensor in self.between(start, stop).state_dict(keep_vars=True).values()}
        if not own:
            return self
        tensors = self.graph.state_dict(keep_vars=True).values()
        shared = {id(tensor): tensor for tensor in tensors if id(tensor) not in own}
        return dataclasses.replace(self, graph=copy.deepcopy(self.graph, shared), tuned=True)

    def changes_from(self, original: Network) -> State:
        """The weights that tuning gave this network for its own."""
        shared = set(map(id, weights_of(original.graph).values()))
        return {name: value for name, value in weights_of(self.graph).items() if id(value) not in shared}

    def changed(self, changes: State) -> Network:
        """The reverse of `changes_from`."""
        if not changes:
            return self
        weights = weights_of(self.graph)
        shared = {id(value): value for name, value in weights.items() if name not in changes}
        graph = copy.deepcopy(self.graph, shared)
        own = weights_of(graph)
        for name, value in changes.items():
            own[name].data.copy_(value)
        return dataclasses.replace(self, graph=graph, tuned=True)

    def _copy_span(self, start: str, stop: str) -> tuple[fx.Graph, dict[int, fx.Node]]:
        first, last = self.position(start), self.position(stop)
        if last < first:
            raise InputError(f"The layer {stop} comes before {start}, so nothing lies between them.")
        nodes = list(self.graph.graph.nodes)
        graph = fx.Graph()
        copies = {nodes[first]: graph.placeholder("x")}

        def copy_of(node: fx.Node) -> fx.Node:
            if node not in copies and node.op != "get_attr":
                raise InputError(f"The backbone cannot be cut at {start}: a shortcut passes around it.")
            return copies.get(node) or graph.node_copy(node)

        for node in nodes[first + 1 : last + 1]:
            copies[node] = graph.node_copy(node, copy_of)
        return graph, {position: copies[nodes[position]] for position in range(first, last + 1)}


def suffix(network: Network, start: str, stop: str, prepare: Callable[[fx.GraphModule], nn.Module]) -> nn.Module:
    """The layers that run in float32 on a prefix's output, as `prepare` leaves them."""
    if start == stop or network.position(start) == network.position(stop):
        return nn.Identity()
    layers = prepare(network.between(start, stop))
    return nn.Sequential(_AsFloat(), network.normalise if start == "input" else nn.Identity(), layers)


class _AsFloat(nn.Module):
    def forward(self, activations: Tensor) -> Tensor:
        layout = torch.channels_last if activations.ndim == 4 else torch.contiguous_format
        return activations.to(torch.float32, memory_format=layout)


def weights_of(graph: fx.GraphModule) -> State:
    return under(_WRAPPER, graph.state_dict(keep_vars=True))


def fingerprint(graph: fx.GraphModule) -> str:
    """A digest of what a graph computes: its operations, weights and buffers."""
    tensors = [*graph.parameters(), *graph.buffers()]
    raw = (tensor.detach().cpu().contiguous().numpy() for tensor in tensors)
    return digest(graph.code, repr(graph), *raw)
