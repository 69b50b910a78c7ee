"""Muon (Jordan et al., 2024): momentum whose update is made orthogonal, for convolutions.

torch's own takes only matrices, one at a time and in bf16, which most CPUs can only emulate. This
one works on all kernels of a shape at once, in the type that it is given.
"""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor

from lz_workloads.network.module import as_row, shaped_as

MOMENTUM = 0.9
NEWTON_SCHULZ_STEPS = 3  # five are more exact, and learn no faster
NEWTON_SCHULZ_COEFFICIENTS = 3.4445, -4.7750, 2.0315


class Muon(torch.optim.Optimizer):
    def __init__(self, kernels: Iterable[Tensor], weight_decay: float, dtype: torch.dtype) -> None:
        self._dtype = dtype
        by_shape = defaultdict(list)
        for kernel in kernels:
            by_shape[kernel.shape].append(kernel)
        groups = [{"params": alike} for alike in by_shape.values()]
        super().__init__(groups, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            directions = torch.stack([self._direction(kernel) for kernel in group["params"]])
            # This size matches AdamW's, so that one learning rate serves both.
            size = 0.2 * max(directions.shape[1:]) ** 0.5
            updates = _orthogonalised(directions.to(self._dtype)).float()
            for kernel, update in zip(group["params"], updates, strict=True):
                kernel.mul_(1 - group["lr"] * group["weight_decay"])
                kernel.sub_(shaped_as(kernel, update), alpha=group["lr"] * size)

    def _direction(self, kernel: Tensor) -> Tensor:
        assert kernel.grad is not None
        if not self.state[kernel]:
            self.state[kernel]["momentum"] = torch.zeros_like(kernel)
        momentum = self.state[kernel]["momentum"].lerp_(kernel.grad, 1 - MOMENTUM)
        return as_row(kernel.grad.lerp(momentum, MOMENTUM)).view(len(kernel), -1)


def _orthogonalised(matrices: Tensor) -> Tensor:
    a, b, c = NEWTON_SCHULZ_COEFFICIENTS
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=a)
    return matrices
