"""A role's line to the store: it says that it is at work, and learns how the run stands."""

import os
import socket
import threading
import time
import uuid
from collections import deque
from pathlib import Path
from typing import Any

from lz_api import Role
from lz_api.pricing import Usage
from lz_api.protocol import replay_pb2 as pb
from lz_api.protocol.keys import KEYS_VARIABLE
from lz_workloads.replay.client import StoreClient

BEAT_SECONDS = 0.5
RATE_SECONDS = 10


def new_facts(role: Role, usage: Usage, **facts: Any) -> pb.Heartbeat:
    held = pb.Usage(
        cpu=usage.cpu, memory=usage.memory, storage=usage.storage, accelerators=usage.accelerators
    )
    # The kubelet writes a pod's keys as soon as it has the pod, before it pulls the image.
    keys = os.environ.get(KEYS_VARIABLE)
    arrived_at = Path(keys).stat().st_mtime if keys else time.time()
    facts |= {"sender": str(uuid.uuid4()), "host": socket.gethostname(), "arrived_at": arrived_at}
    return pb.Heartbeat(role=role, threads=usage.threads, usage=held, **facts)


class Heartbeat:
    """Beats in the background. The role adds to the counters and `facts`, and reads `progress`."""

    def __init__(self, store: StoreClient, role: Role, usage: Usage, **facts: Any) -> None:
        self.evaluations = self.samples = 0
        self.idle_seconds = self.fetching_seconds = 0.0
        self.facts, self._store = new_facts(role, usage, **facts), store
        self._counts: deque[tuple[float, ...]] = deque(maxlen=int(RATE_SECONDS / BEAT_SECONDS))
        self._stopped = threading.Event()
        self.progress = self._beat()
        threading.Thread(target=self._keep_beating, name="heartbeat", daemon=True).start()

    def close(self) -> None:
        self._stopped.set()

    def measure_afresh(self) -> None:
        self._counts = deque(maxlen=self._counts.maxlen)

    def _keep_beating(self) -> None:
        while not self._stopped.wait(BEAT_SECONDS):
            self.progress = self._beat()

    def _beat(self) -> pb.Progress:
        counts = self.evaluations, self.samples, self.idle_seconds, self.fetching_seconds
        (recent := self._counts).append((time.monotonic(), *counts))
        first, last, facts = recent[0], recent[-1], self.facts
        seconds, *rises = (new - old for old, new in zip(first, last, strict=True))
        rates = [rise / max(seconds, BEAT_SECONDS) for rise in rises]
        facts.evaluations_per_second, facts.samples_per_second = rates[:2]
        facts.idle_share, facts.fetching_share = rates[2:]
        return self._store.report(facts)
