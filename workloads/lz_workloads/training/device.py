"""Where a learner computes, and how it is joined to the other ranks."""

import math
from typing import cast

import torch
from lightning_fabric import Fabric
from torch import nn

from lz_workloads.training.objective import Objective, Samples
from lz_workloads.training.shared_norm import share_norms


class Device:
    """A CPU or a GPU, as one rank."""

    can_fuse = True  # torch has fused optimisers for it

    def __init__(self, fabric: Fabric, in_bf16: bool = False) -> None:
        """Weights and optimisers are always in fp32."""
        self.fabric, self.in_bf16, self.place = fabric, in_bf16, fabric.device

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.place.type, torch.bfloat16, enabled=self.in_bf16)

    def joined(self, objective: Objective) -> nn.Module:
        """Its passes give the gradients of all ranks' samples, as of one batch."""
        if self.fabric.world_size > 1:
            share_norms(objective)
        joined = self.fabric.strategy.setup_module(objective)
        if self.place.type == "cuda":
            # DDP hands out rank 0's weights on a side stream, and would undo a later loading.
            torch.cuda.synchronize(self.place)
        return joined

    def share_of(self, positions: int) -> int:
        return math.ceil(positions / self.fabric.world_size)

    def sum_over_ranks(self, *numbers: float) -> list[float]:
        if self.fabric.world_size == 1:
            return list(numbers)
        own = torch.tensor(numbers, dtype=torch.float32)
        return cast(torch.Tensor, self.fabric.all_reduce(own, reduce_op="sum")).tolist()

    def put(self, samples: Samples) -> Samples:
        """From `fabric.device`, where they were fetched to."""
        return samples

    def flush(self) -> None:
        """Starts any work that has only been noted down. Results must not be read before this."""
