"""Makes a network from elsewhere fit to be trained, without changing its answers.

Its batch norm is folded into its kernels. In training, each layer is normalised by the statistics
of its batch, which would throw away the scale and the shift of every channel. So those are measured
on real positions, and moved into the norm's own parameters.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from lz_workloads.network.module import Convolution, Network
from lz_workloads.training.device import Device
from lz_workloads.training.learner import Learner

POINTS_MEASURED = 200_000
SMALLEST_NORM = 1e-6  # of a kernel that is not left as it is


@torch.no_grad()
def adopt(learner: Learner, batches: Sequence[Tensor], device: Device) -> None:
    """`batches` are this rank's planes, and are of one size."""
    network = Network(learner.objective.network.to_weights()).to(batches[0].device).eval()
    layers = [module for module in network.modules() if isinstance(module, Convolution)]
    own = _moments(network, [layer.get_submodule("norm") for layer in layers], batches)
    shared = torch.tensor(device.sum_over_ranks(*own.flatten().tolist())) / device.fabric.world_size
    moments = shared.view(2, -1).split([len(layer.convolution.weight) for layer in layers], dim=1)
    network.cpu()
    for layer, (mean, square) in zip(layers, moments, strict=True):
        _unfold(layer, mean, (square - mean**2).clamp(min=0))
    for first, second in zip(layers[1:-2:2], layers[2:-2:2], strict=True):
        _balance(first, second)
    for layer in layers:
        _rescale(layer)
    for target in (learner.objective.network, learner.average):
        target.load_state_dict(network.state_dict())
    # Its value plane has never meant ownership. Like the new heads, that loss begins with no pull.
    learner.objective.plane_scale_and_middle.zero_()


def _moments(network: Network, norms: list[nn.Module], batches: Sequence[Tensor]) -> Tensor:
    """`[2, channel of any layer]`: the mean of what each norm is given, and of its square."""
    seen: dict[nn.Module, list[Tensor]] = {norm: [] for norm in norms}

    def note(norm: nn.Module, inputs: tuple[Tensor]) -> None:
        seen[norm].append(torch.stack([(inputs[0] ** n).mean(dim=(0, 2, 3)) for n in (1, 2)]))

    for norm in norms:
        norm.register_forward_pre_hook(note)
    for planes in batches:
        network(planes)
    return torch.cat([torch.stack(each).mean(dim=0) for each in seen.values()], dim=1)


def _unfold(layer: Convolution, mean: Tensor, variance: Tensor) -> None:
    norm = layer.norm
    assert norm
    norm.running_mean, norm.running_var = mean, variance
    norm.weight.copy_((variance + norm.eps).sqrt())
    norm.bias.add_(mean)


def _balance(first: Convolution, second: Convolution) -> None:
    """Within a block, or a small step on a loud channel's weights would change everything."""
    assert first.norm
    sizes = torch.hypot(first.norm.weight, first.norm.bias)
    first.norm.weight.div_(sizes)
    first.norm.bias.div_(sizes)
    second.convolution.weight.mul_(sizes.view(1, -1, 1, 1))


def _rescale(layer: Convolution) -> None:
    """Kernels get the length that new ones have, as a step's size does not depend on theirs."""
    kernels, norm = layer.convolution.weight, layer.norm
    assert norm and norm.running_mean is not None and norm.running_var is not None
    lengths, spread = kernels.flatten(1).norm(dim=1), (norm.running_var + norm.eps).sqrt()
    lengths = lengths.where(lengths > SMALLEST_NORM, 1)
    kernels /= lengths.view(-1, 1, 1, 1)
    norm.running_mean, norm.running_var = norm.running_mean / lengths, norm.running_var / lengths**2
    norm.weight.mul_(lengths * (norm.running_var + norm.eps).sqrt() / spread)
