"""A program that takes a few steps on fixed batches, as one rank of a trainer would.

It starts from the checkpoint that it is given, if any, and prints its last losses and one kernel.
It needs only the workloads' image.
"""

import json
import os
import sys
from pathlib import Path

import torch

from lz_api.settings import SETTINGS_VARIABLE, TrainingSettings
from lz_workloads.network.weights import initial_weights
from lz_workloads.training import checkpoint
from lz_workloads.training.launch import launch
from lz_workloads.training.learner import Learner
from lz_workloads.training.objective import Samples

SIZE, BATCH, STEPS = 5, 32, 6


def batch(step):
    random, points = torch.Generator().manual_seed(step), SIZE * SIZE

    def uniform(*shape):
        return torch.rand(BATCH, *shape, generator=random)

    # The halves differ, so that a rank's own batch norm would not do.
    density = torch.linspace(0.05, 0.6, BATCH).view(-1, 1, 1)
    planes = (uniform(points, 18) < density).to(torch.uint8)
    policies, replies = ((255 * uniform(points + 1)).to(torch.uint8) for _ in range(2))
    return Samples(
        planes, policies, replies, *(2 * uniform(*s) - 1 for s in [[points], [], [], []]), uniform()
    )


def take_steps(device, learner, steps):
    ranks, rank = device.fabric.world_size, device.fabric.global_rank
    for _ in range(steps):
        own = Samples(*(part.chunk(ranks)[rank] for part in batch(learner.step)))
        losses = learner.learn(own)
    return [total / ranks for total in device.sum_over_ranks(*losses.values())]


def outcome(device, saved=None):
    learner = Learner(device, initial_weights(SIZE, 1, 8, 0), 0.1, 0)
    if saved:
        learner = checkpoint.restored(learner, saved)
    losses = take_steps(device, learner, STEPS)
    kernel = learner.averaged_weights(batch(0)).tower[1].weight
    return learner, {"losses": losses, "kernel": kernel.ravel().tolist()}


if __name__ == "__main__":
    settings = TrainingSettings.model_validate_json(os.environ[SETTINGS_VARIABLE])
    saved = Path(sys.argv[1]).read_bytes() if sys.argv[1:] else None
    print(json.dumps(outcome(launch(settings), saved)[1]), flush=True)
    os._exit(0)
