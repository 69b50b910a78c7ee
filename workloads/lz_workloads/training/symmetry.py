"""Ties the weights that the board's symmetries map onto each other.

Left free, a network has to learn each shape eight times over. Tied, it answers a turned position
with the turned policy by construction, and each sample teaches all eight. The result is still a
plain Leela Zero network, whose weights happen to repeat. The value's hidden layer is left free:
tied, it would see just a few sums over its one plane. A network from elsewhere is left free too.

Half of the tower's channels are unchanged by a symmetry, as a count of liberties is. The rest come
in fours, one for each side of a point or for each corner, and a symmetry shuffles each four. The
two kinds take turns, so a channel keeps its kind when the network grows wider.
"""

import numpy as np
import torch
from torch import Tensor

from lz_workloads.go.geometry import SYMMETRIES, symmetry_images
from lz_workloads.go.planes import PLANES
from lz_workloads.jit import Array
from lz_workloads.network.module import as_row, shaped_as
from lz_workloads.training.objective import Objective

SIDES, CORNERS = [1, 3, 5, 7], [0, 2, 6, 8]  # of a 3x3 kernel
CHANNELS_PER_FOUR = 8
CORNERS_EVERY = 4  # fours


class Ties:
    """Makes tied weights equal, and keeps them so by giving them equal gradients."""

    def __init__(self, objective: Objective, place: torch.device, is_tied: bool) -> None:
        """Takes an objective that is still on the CPU, and is bound for `place`."""
        images, leaders_of_all, start = _images_by_axis(objective) if is_tied else {}, [], 0
        for parameter in objective.parameters():
            leaders = places = shaped_as(parameter, torch.arange(parameter.numel()))
            if parameter in images:
                indices = torch.from_numpy(_leaders(images[parameter])).view(parameter.shape)
                parameter.data.copy_(parameter.data.take(indices))
                leaders = places.take(indices)
            leaders_of_all.append(start + as_row(leaders))
            start += parameter.numel()
        leaders = torch.cat(leaders_of_all)
        self._group_sizes = torch.bincount(leaders)[leaders].float().to(place)
        self._leaders = leaders.to(place)

    def averaged(self, gradients: Tensor) -> Tensor:
        """Takes all the objective's gradients, one after the other in one row."""
        totals = torch.zeros_like(gradients).index_add_(0, self._leaders, gradients)
        return totals.index_select(0, self._leaders).div_(self._group_sizes)


def _images_by_axis(objective: Objective) -> dict[Tensor, list[Array]]:
    """For each axis of each tied parameter, `[symmetry, index]`: where that index goes."""
    network = objective.network
    kernel, points = symmetry_images(3), symmetry_images(network.size)
    channels = _channel_images(objective.at_each_point.in_features)
    moves = np.hstack([points, _unchanged(1) + points.shape[1]])
    both_policy_planes = np.hstack([points, points + points.shape[1]])
    images = {
        network.policy_conv.convolution.weight: [_unchanged(2), channels],
        network.policy_linear.weight: [moves, both_policy_planes],
        network.policy_linear.bias: [moves],
        network.value_conv.convolution.weight: [_unchanged(1), channels],
        objective.at_each_point.weight: [
            _unchanged(objective.at_each_point.out_features),
            channels,
        ],
    }
    inputs = _unchanged(PLANES)
    for layer in network.tower:
        weight, scale, shift = layer.parameters()
        images |= {weight: [channels, inputs, kernel], scale: [channels], shift: [channels]}
        inputs = channels
    return images


def _channel_images(filters: int) -> Array:
    images, kernel = _unchanged(filters), symmetry_images(3)
    for four in range(filters // CHANNELS_PER_FOUR):
        cells = CORNERS if (four + 1) % CORNERS_EVERY == 0 else SIDES
        first = CHANNELS_PER_FOUR * (four + 1) - 4
        images[:, first : first + 4] = first + np.searchsorted(cells, kernel[:, cells])
    return images


def _unchanged(count: int) -> Array:
    return np.tile(np.arange(count), (SYMMETRIES, 1))


def _leaders(axes: list[Array]) -> Array:
    """For each weight, the lowest flat index among its eight images."""
    shape = [axis.shape[1] for axis in axes]
    images = [np.ravel_multi_index(np.ix_(*moved), shape) for moved in zip(*axes, strict=True)]
    leaders: Array = np.min(images, axis=0).ravel()
    return leaders
