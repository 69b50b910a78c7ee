"""A role's line to the store: it says that it is at work, and learns how the run stands."""

import threading
import time
import uuid
from collections import deque
from typing import Any

from lz_api import Role
from lz_api.pricing import Usage
from lz_api.protocol import replay_pb2 as pb
from lz_workloads.replay.client import StoreClient

BEAT_SECONDS = 0.5
RATE_SECONDS = 10


def new_facts(role: Role, usage: Usage, **facts: Any) -> pb.Heartbeat:
    held = pb.Usage(
        cpu=usage.cpu, memory=usage.memory, storage=usage.storage, accelerators=usage.accelerators
    )
    sender = str(uuid.uuid4())
    return pb.Heartbeat(sender=sender, role=role, threads=usage.threads, usage=held, **facts)


class Heartbeat:
    """Beats in the background. The role adds to the counters and `facts`, and reads `progress`."""

    def __init__(self, store: StoreClient, role: Role, usage: Usage, **facts: Any) -> None:
        self.evaluations = self.samples = 0
        self.facts, self._store = new_facts(role, usage, **facts), store
        self._counts: deque[tuple[float, int, int]] = deque(maxlen=int(RATE_SECONDS / BEAT_SECONDS))
        self._stopped = threading.Event()
        self.progress = self._beat()
        threading.Thread(target=self._keep_beating, name="heartbeat", daemon=True).start()

    def close(self) -> None:
        self._stopped.set()

    def _keep_beating(self) -> None:
        while not self._stopped.wait(BEAT_SECONDS):
            self.progress = self._beat()

    def _beat(self) -> pb.Progress:
        self._counts.append((time.monotonic(), self.evaluations, self.samples))
        first, last = self._counts[0], self._counts[-1]
        seconds, evaluations, samples = (new - old for old, new in zip(first, last, strict=True))
        self.facts.evaluations_per_second = evaluations / max(seconds, BEAT_SECONDS)
        self.facts.samples_per_second = samples / max(seconds, BEAT_SECONDS)
        return self._store.report(self.facts)
