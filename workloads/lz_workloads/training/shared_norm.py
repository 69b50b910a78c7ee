"""Batch norm over all ranks' samples, so that the number of ranks does not change a step."""

import torch
from torch import Tensor, nn
from torch.distributed.nn.functional import all_reduce

from lz_workloads.training.objective import Objective


def share_norms(objective: Objective) -> None:
    if objective.at_each_point.weight.is_cuda:
        nn.SyncBatchNorm.convert_sync_batchnorm(objective)
        return
    for module in objective.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.__class__ = _SharedOnCpus


class _SharedOnCpus(nn.BatchNorm2d):
    """torch's own needs GPUs. This keeps no running statistics, as only the average's are used."""

    def forward(self, input: Tensor) -> Tensor:
        signal, axes = input.float(), (0, 2, 3)
        own = torch.stack([signal.mean(axes), signal.square().mean(axes)])
        mean, square = all_reduce(own / torch.distributed.get_world_size())
        scale = self.weight * ((square - mean * mean).clamp(min=0) + self.eps).rsqrt()
        shift = self.bias - mean * scale
        return torch.addcmul(shift.view(-1, 1, 1), signal, scale.view(-1, 1, 1)).to(input.dtype)
