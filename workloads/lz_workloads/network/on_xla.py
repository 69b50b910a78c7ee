"""Inference through XLA, for TPUs.

XLA compiles a program for each shape of batch and network. Weights are its inputs, so a new
generation needs no new program.
"""

import threading
from collections.abc import Callable

import torch
import torch_xla
import torch_xla.backends
from torch import Tensor

from lz_workloads.network.module import Network
from lz_workloads.network.on_torch import TorchBackend, forward

torch_xla.backends.set_mat_mul_precision("highest")  # or fp32 would multiply in bf16

# Pending operations are kept for the whole process, and a sync takes all of them.
_tracing = threading.Lock()


class XlaBackend(TorchBackend):
    half = "bf16"

    def _network(self, precision: str) -> Network:
        with _tracing:
            network = super()._network(precision)
            torch_xla.sync()
        return network

    def _runner(self, network: Network, planes: Tensor, answers: Tensor) -> Callable[[], object]:
        def run() -> None:
            with _tracing:
                result = forward(network, planes.to(torch.device("xla")))
                torch_xla.sync()
            answers.copy_(result.cpu())

        return run
