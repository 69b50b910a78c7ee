"""Keeps the network that a run plays with at hand."""

import threading

from lz_api.protocol.replay_pb2 import Progress
from lz_workloads.network.weights import Weights
from lz_workloads.pacer import Pacer
from lz_workloads.replay.client import StoreClient
from lz_workloads.replay.heartbeat import Heartbeat

LOOK_SECONDS = 0.5
TAKE_UP_SHARE = 0.02  # of the time; networks that come faster than that allows are passed over
TAKE_UP_HEAD_START_SECONDS = 2  # for a run's first networks, each far better than the last


class Follower:
    def __init__(self, store: StoreClient) -> None:
        self._store, self.pacer = store, Pacer(TAKE_UP_SHARE, TAKE_UP_HEAD_START_SECONDS)
        self.newest = self._fetch(_due(store.progress()))

    def follow(self, heartbeat: Heartbeat, done: threading.Event) -> None:
        """In the background."""

        def keep_fetching() -> None:
            announced = self.newest[0]
            while not done.wait(LOOK_SECONDS):
                if (due := _due(heartbeat.progress)) != announced:
                    announced, self.newest = due, self._fetch(due)

        threading.Thread(target=keep_fetching, name="fetcher", daemon=True).start()

    def has_a_successor_to(self, generation: int) -> bool:
        return self.newest[0] != generation and self.pacer.has_time()

    def _fetch(self, due: int) -> tuple[int, Weights]:
        generation, content = self._store.newest_network(up_to=due)
        return generation, Weights.from_bytes(content)


def _due(progress: Progress) -> int:
    is_gated = progress.HasField("promoted_generation")
    return progress.promoted_generation if is_gated else progress.generation
