"""The one interface that search knows a network by, and what a device does to provide it."""

from typing import Protocol

import numpy as np

from lz_workloads.go.planes import WHITE_MOVES
from lz_workloads.jit import Array

Answers = tuple[Array, Array]  # logits [n, move], and the mover's values [n]
NOT_FINITE = "the network gives answers that are not finite"

# A CPU is at full speed on batches this small, and few games in flight finish soon.
CPU_BATCH_POINTS = 3900
GPU_BATCH_POINTS = 20_800


class Evaluator(Protocol):
    def __call__(self, planes: Array) -> Answers:
        """Takes planes `[batch, point, plane]`. The answers are good until the next call."""


class Backend(Protocol):
    """One network on one device."""

    precisions: list[str]  # the fastest first, and fp32 last

    def exact_answers(self) -> Answers:
        """For the sample positions that it was made with, in fp32."""

    def evaluators(self, precision: str, batch_size: int, count: int) -> list[Evaluator]:
        """Each may be called by a thread of its own, at the same time."""


def for_the_mover(values: Array, planes: Array, value_is_for_black: bool) -> Array:
    return np.where(planes[:, 0, WHITE_MOVES], -values, values) if value_is_for_black else values
