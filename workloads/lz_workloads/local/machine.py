"""How the roles share one machine."""

from dataclasses import dataclass
from pathlib import Path

import joblib
import psutil

from lz_api.pricing import Holding, Usage
from lz_api.spec import Resources, Spec
from lz_workloads.network.accelerators import gpu_count

CONTAINER_MEMORY_LIMITS = [
    Path("/sys/fs/cgroup/memory.max"),
    Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"),
]
MOST_TRAINER_THREADS = 16  # more do not speed up the batches that a CPU run uses
MOST_CORES_FOR_A_GPU = 8  # in one worker, as separate processes would take turns on it


@dataclass(frozen=True)
class Machine:
    cores: int
    memory: float  # GiB
    gpus: int

    @classmethod
    def at_hand(cls) -> "Machine":
        # joblib counts only the cores that affinity and a container's quota allow.
        cores = joblib.cpu_count()
        limits = (path.read_text().strip() for path in CONTAINER_MEMORY_LIMITS if path.exists())
        memory = min([psutil.virtual_memory().available, *map(int, filter(str.isdigit, limits))])
        return cls(cores, memory / 2**30, gpu_count())


@dataclass(frozen=True)
class Shares:
    workers: int
    worker: Usage
    trainer: Usage
    store: Usage
    evaluator: Usage

    def holdings(self, spec: Spec, workers: int) -> list[Holding]:
        return [
            Holding(role="training", usage=self.trainer),
            Holding(role="selfplay", usage=self.worker, pods=workers),
            Holding(role="replay", usage=self.store, pods=spec.replay.replicas),
            Holding(role="evaluation", usage=self.evaluator, pods=int(spec.evaluation.share > 0)),
        ]


def share_out(machine: Machine, spec: Spec) -> Shares:
    """Half the cores train, unless a GPU does. The rest play, as far as memory goes."""
    plays = not spec.training.supervised.only
    threads = 1 if machine.gpus else min(MOST_TRAINER_THREADS, max(1, machine.cores // (1 + plays)))
    spare, gpus = max(1, machine.cores - threads), {"gpu": 1} if machine.gpus else {}

    def usage(resources: Resources, cores: int, **others: object) -> Usage:
        return Usage.requested(resources, cpu=cores, cpu_limit=0, **others)

    trainer = usage(spec.training.resources, threads, accelerators=gpus)
    worker = usage(spec.self_play.resources, min(spare, MOST_CORES_FOR_A_GPU) if gpus else 1)
    store, evaluator = usage(spec.replay.resources, 0), usage(spec.evaluation.resources, 0)
    others = trainer.memory + spec.replay.replicas * store.memory + evaluator.memory
    room = int((machine.memory - others) / worker.memory)
    workers = 1 if gpus else max(1, min(spare, room))
    return Shares(plays * workers, worker, trainer, store, evaluator)
