"""Networks whose every parameter matters."""

import torch

from lz_workloads.go.planes import random_positions
from lz_workloads.jit import seed_compiled_code
from lz_workloads.network.module import Network
from lz_workloads.network.on_cpu import CpuBackend
from lz_workloads.network.weights import initial_weights


def positions(count, size):
    seed_compiled_code(0)
    return random_positions(count, size)


def exact_evaluator(weights, batch_size):
    return CpuBackend(weights, positions(1, weights.size)).evaluators("fp32", batch_size, 1)[0]


@torch.no_grad()
def lively_network(size, blocks=2, filters=8):
    """Batch norm has real statistics, scales and shifts, and one channel has almost no variance."""
    torch.manual_seed(0)
    network = Network(initial_weights(size, blocks, filters, seed=0))
    for parameter in network.parameters():
        parameter += torch.randn_like(parameter) * (0.2 if parameter.ndim == 1 else 0.01)
    network.tower[0].convolution.weight[0] *= 1e-3
    network.value_linear.bias[:] = 0
    planes = torch.from_numpy(positions(64, size))
    torch.optim.swa_utils.update_bn([planes], network)
    return network.eval()


def tiny_network(seed, filters=8):
    return initial_weights(5, 1, filters, seed).to_bytes()
