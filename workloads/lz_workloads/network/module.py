"""Leela Zero's residual network in PyTorch, and its conversion from and to `Weights`."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from lz_workloads.network import one_core
from lz_workloads.network.weights import HEAD_LAYERS, Layer, Weights


class Outputs(NamedTuple):
    logits: Tensor  # [n, move]
    values: Tensor  # [n], from -1 to 1
    value_logits: Tensor  # [n]: the log odds of a win
    utilities: Tensor  # [n], from -1 to 1: the value that self-play searches with
    value_plane: Tensor  # [n, point], before its ReLU; this and the rest are for training
    value_hidden: Tensor  # [n, 256]
    further: list[Tensor]  # [n, channel, y, x] for each further head on the tower


class Convolution(nn.Module):
    """With its batch norm and ReLU."""

    def __init__(self, layer: Layer) -> None:
        """In evaluation mode, it computes just what `layer` does."""
        super().__init__()
        outputs, inputs, width, _ = layer.weight.shape
        self.convolution = nn.Conv2d(inputs, outputs, width, padding=width // 2, bias=False)
        self.convolution.weight.data = torch.tensor(layer.weight)
        norm = nn.BatchNorm2d(outputs)
        norm.bias.data = torch.tensor(layer.bias)
        norm.running_var = torch.full([outputs], 1 - norm.eps)
        self.norm: nn.BatchNorm2d | None = norm

    def forward(self, signal: Tensor, skip: Tensor | None = None) -> Tensor:
        if self.norm and one_core.is_stacked(signal):
            return one_core.layer(signal, self.convolution.weight, self.norm, skip)
        return self.activated(self.convolution(signal), skip)

    def fold(self) -> None:
        """Leaves the work of the norm to the convolution. Needs evaluation mode."""
        assert self.norm
        self.convolution, self.norm = nn.utils.fuse_conv_bn_eval(self.convolution, self.norm), None

    def activated(self, signal: Tensor, skip: Tensor | None = None) -> Tensor:
        signal = self.normed(signal)
        return functional.relu_(signal if skip is None else signal.add_(skip))

    def normed(self, signal: Tensor) -> Tensor:
        return self.norm(signal) if self.norm else signal


class Network(nn.Module):
    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.size, self.value_is_for_black = weights.size, weights.value_is_for_black
        self.tower = nn.ModuleList(Convolution(layer) for layer in weights.tower)
        self.policy_conv = Convolution(weights.policy_conv)
        self.policy_linear = _linear(weights.policy_linear)
        self.value_conv = Convolution(weights.value_conv)
        self.value_hidden = _linear(weights.value_hidden)
        self.value_linear = _linear(weights.value_linear)
        self.utility_linear = _linear(weights.valuing_the_margin().value_linear)
        self.to(memory_format=torch.channels_last)

    def forward(self, planes: Tensor, *further_heads: nn.Linear) -> Outputs:
        """`planes` is `[n, point, plane]`, which is channels-last as it stands."""
        grids = planes.unflatten(1, (self.size, self.size)).permute(0, 3, 1, 2)
        is_quick, layers = self.training and one_core.suits(planes), iter(self.tower)
        signal = one_core.stacked(grids) if is_quick else grids.to(self.value_linear.weight.dtype)
        tower = next(layers)(signal)
        for first, second in zip(layers, layers, strict=True):
            tower = second(first(tower), tower)
        heads = self.policy_conv.convolution, self.value_conv.convolution, *further_heads
        policy, value_plane, *further = _at_each_point(tower, heads)
        logits = self.policy_linear(self.policy_conv.activated(policy).flatten(1))
        plane = self.value_conv.normed(value_plane).flatten(1)
        hidden = functional.relu_(self.value_hidden(plane.relu()))
        value, utility = (
            head(hidden).float().squeeze(1) for head in (self.value_linear, self.utility_linear)
        )
        return Outputs(logits, value.tanh(), 2 * value, utility.tanh(), plane, hidden, further)

    def folded(self) -> "Network":
        """A copy for inference, on the CPU, with no batch norm left."""
        network = copy.deepcopy(self).cpu().eval().requires_grad_(False)
        for module in list(network.modules()):
            if isinstance(module, Convolution):
                module.fold()
        return network

    def to_weights(self) -> Weights:
        plain = self.folded()
        heads = (getattr(plain, name) for name in HEAD_LAYERS)
        *layers, utility = (
            Layer(*(tensor.numpy(force=True).copy() for tensor in module.parameters()))
            for module in (*plain.tower, *heads, plain.utility_linear)
        )
        return replace(Weights.of(layers, self.value_is_for_black), utility_linear=utility)


def as_row(parameter: Tensor) -> Tensor:
    """Flat, with a kernel's channels last, which is how CPUs and GPUs keep it."""
    return (parameter.movedim(1, -1) if parameter.ndim == 4 else parameter).flatten()


def shaped_as(parameter: Tensor, row: Tensor) -> Tensor:
    if parameter.ndim != 4:
        return row.view(parameter.shape)
    outputs, inputs, height, width = parameter.shape
    return row.view(outputs, height, width, inputs).movedim(-1, 1)


def _at_each_point(tower: Tensor, heads: Sequence[Any]) -> list[Tensor]:
    """As one product of matrices: a convolution with so few outputs costs as much as a wide one."""
    weights = [head.weight.flatten(1) for head in heads]
    product = functional.linear(tower.movedim(1, -1), torch.cat(weights)).movedim(-1, 1)
    parts = one_core.unstacked(product).split([len(weight) for weight in weights], dim=1)
    return [
        part.contiguous() if head.bias is None else part + head.bias.view(-1, 1, 1)
        for part, head in zip(parts, heads, strict=True)
    ]


def _linear(layer: Layer) -> nn.Linear:
    linear = nn.Linear(*reversed(layer.weight.shape))
    linear.weight.data, linear.bias.data = torch.tensor(layer.weight), torch.tensor(layer.bias)
    return linear
