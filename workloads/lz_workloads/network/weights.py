"""A network's weights, with batch norm folded in: all that inference and export need.

They travel and rest as safetensors, with the format's version as one of the tensors.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from lz_api import UserError

FORMAT_VERSION = 1
INPUT_PLANES = 18
VALUE_HIDDEN = 256
HEAD_LAYERS = ("policy_conv", "policy_linear", "value_conv", "value_hidden", "value_linear")

Floats = NDArray[np.float32]


class Layer(NamedTuple):
    weight: Floats  # [out, in] or [out, in, height, width]
    bias: Floats  # [out]


@dataclass(frozen=True)
class Weights:
    tower: tuple[Layer, ...]  # the input convolution, then two for each block
    policy_conv: Layer
    policy_linear: Layer
    value_conv: Layer
    value_hidden: Layer
    value_linear: Layer
    value_is_for_black: bool = False  # as in networks converted from ELF and Minigo
    # `value_linear` gives the win rate. This stands in for it in self-play, and is not exported.
    utility_linear: Layer | None = None

    @classmethod
    def of(cls, layers: list[Layer], value_is_for_black: bool = False) -> "Weights":
        *tower, policy_conv, policy_linear, value_conv, value_hidden, value_linear = layers
        heads = (policy_conv, policy_linear, value_conv, value_hidden, value_linear)
        return cls(tuple(tower), *heads, value_is_for_black)

    @property
    def layers(self) -> list[Layer]:
        """In the order of Leela Zero's file."""
        return [*self.tower, *(getattr(self, name) for name in HEAD_LAYERS)]

    @property
    def size(self) -> int:
        return math.isqrt(len(self.policy_linear.bias) - 1)

    @property
    def blocks(self) -> int:
        return len(self.tower) // 2

    @property
    def filters(self) -> int:
        return len(self.tower[0].bias)

    def valuing_the_margin(self) -> "Weights":
        return replace(self, value_linear=self.utility_linear or self.value_linear)

    def is_finite(self) -> bool:
        tensors = chain(*self.layers, self.utility_linear or ())
        return all(np.isfinite(tensor).all() for tensor in tensors)

    def to_bytes(self) -> bytes:
        tensors = {
            f"{name}.{part}": np.ascontiguousarray(tensor)
            for name, layer in [*enumerate(self.layers), ("utility", self.utility_linear)]
            if layer
            for part, tensor in layer._asdict().items()
        }
        facts = {"format": FORMAT_VERSION, "value_is_for_black": self.value_is_for_black}
        return safetensors.numpy.save(tensors | {k: np.array(v) for k, v in facts.items()})

    @classmethod
    def from_bytes(cls, content: bytes) -> "Weights":
        return cls._read(lambda: safetensors.numpy.load(content))

    @classmethod
    def outline_of(cls, path: Path) -> "Weights":
        """In little memory: each array keeps only its shape, and whether it is finite."""

        def outlines() -> dict[str, NDArray[Any]]:
            with safetensors.safe_open(path, "numpy") as file:
                names = file.keys()
                tensors = zip(names, map(file.get_tensor, names), strict=True)
                return {n: np.broadcast_to(abs(t).max(initial=0), t.shape) for n, t in tensors}

        return cls._read(outlines)

    @classmethod
    def _read(cls, load: Callable[[], dict[str, NDArray[Any]]]) -> "Weights":
        try:
            tensors = load()
            if (version := int(tensors.pop("format"))) > FORMAT_VERSION:
                raise UserError(f"the network has format {version}; upgrade lz-operator to read it")
            value_is_for_black = bool(tensors.pop("value_is_for_black"))
            utility = None
            if "utility.weight" in tensors:
                utility = Layer(tensors.pop("utility.weight"), tensors.pop("utility.bias"))
            count = len(tensors) // 2
            layers = [Layer(tensors[f"{i}.weight"], tensors[f"{i}.bias"]) for i in range(count)]
            return replace(cls.of(layers, value_is_for_black), utility_linear=utility)
        except (safetensors.SafetensorError, KeyError, ValueError) as error:
            raise UserError(f"not a network: {error}") from None


def layer_shapes(size: int, blocks: int, filters: int) -> list[tuple[int, ...]]:
    points = size * size
    return [
        (filters, INPUT_PLANES, 3, 3),
        *[(filters, filters, 3, 3)] * (2 * blocks),
        (2, filters, 1, 1),
        (points + 1, 2 * points),
        (1, filters, 1, 1),
        (VALUE_HIDDEN, points),
        (1, VALUE_HIDDEN),
    ]


def initial_weights(size: int, blocks: int, filters: int, seed: int) -> Weights:
    """Random weights, shaped so that what is learnt at one point holds at every other."""
    random = np.random.default_rng(seed)

    def layer(shape: tuple[int, ...]) -> Layer:
        weight = random.standard_normal(shape, np.float32) / math.sqrt(math.prod(shape[1:]))
        return Layer(weight, np.zeros(shape[0], np.float32))

    weights = Weights.of([layer(shape) for shape in layer_shapes(size, blocks, filters)])
    points = size * size
    # The stones on the board matter far more than where they were, so history starts faint.
    weights.tower[0].weight[:, [*range(1, 8), *range(9, 16)]] *= 0.1
    # Blocks start close to the identity, which keeps a deep tower's output in range.
    for second_of_block in weights.tower[2::2]:
        second_of_block.weight[:] /= math.sqrt(2 * blocks)
    # A point's logit starts as the difference of the two policy channels at that point.
    weights.policy_linear.weight[:] = 0
    weights.policy_linear.weight[:points] = np.hstack([np.eye(points), -np.eye(points)])
    # Each hidden unit starts as a sum over the board, as a count of territory is.
    weights.value_hidden.weight[:] *= 0.1
    weights.value_hidden.weight[:] += random.standard_normal((VALUE_HIDDEN, 1)) * 3 / points
    weights.value_conv.bias[:] = 1
    weights.value_hidden.bias[:] = -weights.value_hidden.weight.sum(axis=1)
    weights.value_linear.weight[:] *= 0.1
    return weights
