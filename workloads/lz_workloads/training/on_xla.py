"""Training on a TPU slice, through XLA.

Each host is one rank, and the whole slice runs one program, on a batch that is split over its
chips. XLA adds the sums across chips, batch norm's too. So every rank has to ask for the same work
in the same order, and in the same few shapes, as each new one is compiled. Fabric stays on the
CPUs, for the ranks to agree on what comes next.
"""

import math

import torch_xla
import torch_xla.backends
from lightning_fabric import Fabric
from torch import nn
from torch_xla import runtime
from torch_xla.core.xla_model import send_cpu_data_to_device
from torch_xla.distributed import spmd

from lz_workloads.training.device import Device
from lz_workloads.training.objective import Objective, Samples

runtime.use_spmd()  # before anything touches a chip


class XlaDevice(Device):
    can_fuse = False

    def __init__(self, fabric: Fabric, in_bf16: bool = False) -> None:
        super().__init__(fabric, in_bf16)
        self.place, self._mesh = torch_xla.device(), spmd.get_1d_mesh("batch")
        if not in_bf16:
            torch_xla.backends.set_mat_mul_precision("highest")

    def joined(self, objective: Objective) -> nn.Module:
        return objective

    def share_of(self, positions: int) -> int:
        chips: int = runtime.addressable_runtime_device_count()
        return math.ceil(super().share_of(positions) / chips) * chips

    def put(self, samples: Samples) -> Samples:
        parts = []
        for part in samples:
            axes = ("batch", *[None] * (part.ndim - 1))
            split = spmd.ShardingSpec(self._mesh, axes, minibatch=self._mesh.size() > 1)
            parts += send_cpu_data_to_device(part, self.place, split)
        return Samples(*parts)

    def flush(self) -> None:
        torch_xla.sync()
