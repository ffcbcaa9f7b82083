"""Rewrites a frozen graph to run quickly, with the same result up to rounding."""

import copy
import operator
from collections import Counter
from collections.abc import Iterator

import torch
from timm.layers import BatchNormAct2d
from torch import Tensor, fx, nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

_ADDITIONS = (operator.add, operator.iadd, torch.add)
_RELUS = (torch.relu, nn.functional.relu)


def for_inference(graph: fx.GraphModule, dtype: torch.dtype, device: torch.device) -> nn.Module:
    """A copy of `graph` that takes no gradients."""
    # Sharing the tensors spares a copy of the weights: nothing below writes into one.
    shared = {id(weight): nn.Parameter(weight.data, requires_grad=False) for weight in graph.parameters()}
    fast = copy.deepcopy(graph, shared).eval()
    _fold_batch_norms(fast)
    # Where layers are normalised, the sums between them stay in float32: rounding would pile up there.
    mixed = dtype != torch.float32 and any(isinstance(layer, nn.LayerNorm) for layer in fast.modules())
    for part in [layer for layer in fast.modules() if isinstance(layer, nn.Conv2d | nn.Linear)] if mixed else [fast]:
        part.to(dtype)
    fast.to(device)
    if device.type == "cpu" and torch.backends.mkldnn.is_available():
        _fuse_convolutions(fast)
        _pack_dense_layers(fast)
    fast.delete_all_unused_submodules()
    fast.recompile()
    return _Autocast(fast, dtype) if mixed else fast


def for_training(graph: fx.GraphModule) -> nn.Module:
    """The same layers and weights, laid out to train quickly."""
    return graph.to(memory_format=torch.channels_last)


class _Autocast(nn.Module):
    def __init__(self, inner: nn.Module, dtype: torch.dtype) -> None:
        super().__init__()
        self.inner, self.dtype = inner, dtype

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, self.dtype):
            return self.inner(x)


class FusedConvolution(nn.Module):
    """A convolution, a residual sum and a ReLU in one pass over memory, by oneDNN."""

    def __init__(self, plain: nn.Conv2d, relu: bool) -> None:
        super().__init__()
        self.weight = plain.weight.data
        self.bias = None if plain.bias is None else plain.bias.data
        self.geometry = (plain.padding, plain.stride, plain.dilation, plain.groups)
        self.relu = relu

    def forward(self, x: Tensor, residual: Tensor | None = None) -> Tensor:
        onednn = torch.ops.mkldnn
        x = x.to(self.weight.dtype).contiguous(memory_format=torch.channels_last)
        if not (weight := self.weight).is_mkldnn:  # its best layout depends on the input's shape
            self.weight = weight = onednn._reorder_convolution_weight(weight, *self.geometry, x.shape)
        operands = (weight, self.bias, *self.geometry)
        if residual is None:
            return onednn._convolution_pointwise(x, *operands, "relu" if self.relu else "none", [], "")
        then = "relu" if self.relu else None
        return onednn._convolution_pointwise.binary(x, residual.to(x.dtype), *operands, "add", 1.0, then, [], "")


class PackedLinear(nn.Module):
    """A dense layer by oneDNN, which is twice as quick as the default library on some processors."""

    def __init__(self, plain: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = plain.weight, plain.bias  # some models read them directly
        self.packed = torch.ops.mkldnn._reorder_linear_weight(plain.weight.data)

    def forward(self, x: Tensor) -> Tensor:
        x = x.to(self.packed.dtype).contiguous()
        return torch.ops.mkldnn._linear_pointwise(x, self.packed, self.bias, "none", [], "")


def _pack_dense_layers(graph: fx.GraphModule) -> None:
    for name, layer in list(graph.named_modules()):
        if type(layer) is nn.Linear:
            graph.set_submodule(name, PackedLinear(layer))


def _fold_batch_norms(graph: fx.GraphModule) -> None:
    for node, convolution in _convolutions(graph):
        after = _only_user(node)
        norm = _module(graph, after)
        if not (after and isinstance(norm, nn.BatchNorm2d) and type(norm) in (nn.BatchNorm2d, BatchNormAct2d)):
            continue
        assert norm.running_mean is not None and norm.running_var is not None
        statistics = (norm.running_mean, norm.running_var, norm.eps, norm.weight, norm.bias)
        convolution.weight, convolution.bias = fuse_conv_bn_weights(convolution.weight, convolution.bias, *statistics)
        if isinstance(norm, BatchNormAct2d):
            after.target = f"{after.target}.act"
        else:
            _bypass(after, node)


def _fuse_convolutions(graph: fx.GraphModule) -> None:
    for node in list(graph.graph.nodes):
        if isinstance(_module(graph, node), nn.Identity):
            _bypass(node, node.all_input_nodes[0])
    for node, convolution in _convolutions(graph):
        after = _only_user(node)
        if after and after.target in _ADDITIONS and len(after.all_input_nodes) == 2:
            (residual,) = (other for other in after.all_input_nodes if other is not node)
            if residual < node and residual.op != "get_attr":
                node.args = (*node.args, residual)
                _bypass(after, node)
                after = _only_user(node)
        relu = after is not None and (after.target in _RELUS or type(_module(graph, after)) is nn.ReLU)
        if after and relu:
            _bypass(after, node)
        graph.set_submodule(str(node.target), FusedConvolution(convolution, relu))


def _convolutions(graph: fx.GraphModule) -> Iterator[tuple[fx.Node, nn.Conv2d]]:
    """The ordinary convolutions that are called from one place only, and so may be rewritten."""
    calls = Counter(node.target for node in graph.graph.nodes)
    for node in [node for node in graph.graph.nodes if type(_module(graph, node)) is nn.Conv2d]:
        layer = graph.get_submodule(str(node.target))
        assert isinstance(layer, nn.Conv2d)
        if calls[node.target] == 1 and layer.padding_mode == "zeros" and isinstance(layer.padding, tuple):
            yield node, layer


def _module(graph: fx.GraphModule, node: fx.Node | None) -> nn.Module | None:
    return graph.get_submodule(str(node.target)) if node and node.op == "call_module" else None


def _only_user(node: fx.Node) -> fx.Node | None:
    return next(iter(node.users)) if len(node.users) == 1 else None


def _bypass(node: fx.Node, source: fx.Node) -> None:
    node.replace_all_uses_with(source)
    node.graph.erase_node(node)
