"""A layer of the tower, made quick for training in bf16 on one core.

Boards are stacked along a third axis, `[1, channel, y, x, board]`, with channels last in memory. A
convolution then runs along the batch, and wastes no work on short rows or on the board's edge.

Batch norm, the skip connection and ReLU are one operation, where torch makes a pass over memory for
each. Its kernels see a tensor as `[line, column]`, where the columns repeat the channels often
enough to fill the CPU's vectors.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lz_workloads.jit import Array, compiled


def suits(planes: Tensor) -> bool:
    """The running statistics are left alone, so it serves only passes that will be learnt from."""
    is_one_core = planes.is_cpu and torch.get_num_threads() == 1
    return is_one_core and torch.is_autocast_enabled("cpu") and torch.is_grad_enabled()


def stacked(grids: Tensor) -> Tensor:
    """From `[board, channel, y, x]`."""
    stack = grids.movedim(0, -1).unsqueeze(0)
    return stack.contiguous(memory_format=torch.channels_last_3d).bfloat16()


def is_stacked(signal: Tensor) -> bool:
    return signal.ndim == 5


def unstacked(signal: Tensor) -> Tensor:
    return signal.squeeze(0).movedim(-1, 0) if is_stacked(signal) else signal


def layer(signal: Tensor, kernel: Tensor, norm: nn.BatchNorm2d, skip: Tensor | None) -> Tensor:
    product = functional.conv3d(signal, kernel.unsqueeze(-1), padding=(1, 1, 0))
    return norm_add_relu(product, norm, skip)


def norm_add_relu(signal: Tensor, norm: nn.BatchNorm2d, skip: Tensor | None) -> Tensor:
    """The backward pass overwrites `signal`."""
    signal = signal.contiguous(memory_format=torch.channels_last_3d)
    result: Tensor = _Fused.apply(signal, norm.weight, norm.bias, norm.eps, skip)
    return result


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, signal: Tensor, gain: Tensor, shift: Tensor, epsilon: float, skip: Tensor | None
    ) -> Tensor:
        lines, result = _lines(signal), torch.empty_like(signal)
        ctx.mean, square = _mean_over_ranks(*_moments(lines, len(gain)))
        ctx.spread = np.sqrt(np.maximum(square - ctx.mean * ctx.mean, 0) + epsilon)
        ctx.scale, ctx.has_skip = gain.numpy(force=True) / ctx.spread, skip is not None
        offset = shift.numpy(force=True) - ctx.mean * ctx.scale
        _activate(lines, ctx.scale, offset, None if skip is None else _lines(skip), _lines(result))
        ctx.save_for_backward(signal, result)
        return result

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        signal, result = ctx.saved_tensors
        lines, passed = _lines(signal), torch.empty_like(signal)
        to_shift, products = _pass_relu(
            _lines(upstream), _lines(result), lines, len(ctx.mean), _lines(passed)
        )
        to_gain = (products - ctx.mean * to_shift) / ctx.spread
        count = signal.numel() // len(ctx.mean)
        all_to_gain, all_to_shift = _mean_over_ranks(to_gain, to_shift)
        slope = -ctx.scale * all_to_gain / (ctx.spread * count)
        offset = -ctx.scale * all_to_shift / count - slope * ctx.mean
        # Nothing needs the signal again, and its memory is in the cache.
        _turn_into_gradient(lines, slope, offset, _lines(passed), ctx.scale)
        to_parameters = (torch.from_numpy(sums.astype(np.float32)) for sums in (to_gain, to_shift))
        return signal.detach(), *to_parameters, None, passed if ctx.has_skip else None


def _mean_over_ranks(*own: Array) -> Array:
    means = np.stack(own)
    if torch.distributed.is_initialized():
        means /= torch.distributed.get_world_size()
        torch.distributed.all_reduce(torch.from_numpy(means))
    return means


def _lines(tensor: Tensor) -> Array:
    """The bits of each value, as numpy has no bf16."""
    _, channels, height, _, _ = tensor.shape
    bits = tensor.detach().view(torch.int16).numpy().transpose(0, 2, 3, 4, 1)
    return np.ascontiguousarray(bits).reshape(-1, height * channels)


@compiled
def _moments(lines: Array, channels: int) -> tuple[Array, Array]:
    sums, squares = np.zeros(lines.shape[1], np.float32), np.zeros(lines.shape[1], np.float32)
    for line in range(len(lines)):
        for column in range(lines.shape[1]):
            value = _widened(lines[line, column])
            sums[column] += value
            squares[column] += value * value
    count = lines.size // channels
    return _by_channel(sums, channels) / count, _by_channel(squares, channels) / count


@compiled
def _activate(lines: Array, scale: Array, offset: Array, skip: Array | None, result: Array) -> None:
    scales, offsets = _by_column(scale, lines), _by_column(offset, lines)
    for line in range(len(lines)):
        for column in range(lines.shape[1]):
            value = _widened(lines[line, column]) * scales[column] + offsets[column]
            if skip is not None:
                value += _widened(skip[line, column])
            result[line, column] = 0 if value < 0 else _narrowed(value)  # a NaN has to get through


@compiled
def _pass_relu(
    upstream: Array, result: Array, lines: Array, channels: int, passed: Array
) -> tuple[Array, Array]:
    """Returns the sums of the gradient that passed, and of its products with the signal."""
    sums, products = np.zeros(lines.shape[1], np.float32), np.zeros(lines.shape[1], np.float32)
    for line in range(len(lines)):
        for column in range(lines.shape[1]):
            passed[line, column] = upstream[line, column] * (result[line, column] > 0)
        for column in range(lines.shape[1]):
            gradient = _widened(passed[line, column])
            sums[column] += gradient
            products[column] += gradient * _widened(lines[line, column])
    return _by_channel(sums, channels), _by_channel(products, channels)


@compiled
def _turn_into_gradient(
    lines: Array, slope: Array, offset: Array, passed: Array, scale: Array
) -> None:
    scales, slopes = _by_column(scale, lines), _by_column(slope, lines)
    offsets = _by_column(offset, lines)
    for line in range(len(lines)):
        for column in range(lines.shape[1]):
            direct = _widened(passed[line, column]) * scales[column]
            through_moments = _widened(lines[line, column]) * slopes[column] + offsets[column]
            lines[line, column] = _narrowed(direct + through_moments)


@compiled
def _by_channel(by_column: Array, channels: int) -> Array:
    totals = np.zeros(channels)
    for column in range(len(by_column)):
        totals[column % channels] += by_column[column]
    return totals


@compiled
def _by_column(by_channel: Array, lines: Array) -> Array:
    repeated = np.empty(lines.shape[1], np.float32)
    for column in range(len(repeated)):
        repeated[column] = by_channel[column % len(by_channel)]
    return repeated


@compiled
def _widened(bits: int) -> np.float32:
    return np.int32(bits << 16).view(np.float32)


@compiled
def _narrowed(value: np.float32) -> np.int16:
    return np.int16((np.float32(value).view(np.int32) + 0x8000) >> 16)
