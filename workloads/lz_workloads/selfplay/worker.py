"""The self-play role. One thread plays, while others deliver games and fetch networks."""

import logging
import threading
from contextlib import closing
from math import inf

from lz_api.protocol.replay_pb2 import Progress
from lz_api.settings import SelfPlaySettings
from lz_workloads.formats.records import seal
from lz_workloads.network.accelerators import require_accelerators
from lz_workloads.network.weights import Weights
from lz_workloads.pacer import Pacer
from lz_workloads.replay.client import StoreClient
from lz_workloads.replay.heartbeat import Heartbeat
from lz_workloads.replay.shards import Shards
from lz_workloads.selfplay.courier import Courier
from lz_workloads.selfplay.player import Player

ROUND_SECONDS = 0.25
WAIT_SECONDS = 0.5
TAKE_UP_SHARE = 0.02  # of the time; networks that come faster than that allows are passed over
TAKE_UP_HEAD_START_SECONDS = 2  # for a run's first networks, each far better than the last

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, settings: SelfPlaySettings) -> None:
        require_accelerators(settings.usage)
        self._store = StoreClient(settings.store)
        self._newest = generation, weights = self._fetch(_due(self._store.progress()))
        self.player = Player(settings, weights, generation)
        self.heartbeat = Heartbeat(self._store, "selfplay", settings.usage, generation=generation)
        self._pacer = Pacer(TAKE_UP_SHARE, TAKE_UP_HEAD_START_SECONDS)
        self._courier = Courier(Shards(self._store, lambda: self.heartbeat.progress, True))
        self._done_playing = threading.Event()

    def run(self, stop: threading.Event) -> None:
        """Plays until `stop`, and returns once every finished game is in the store."""
        log.info("playing with generation %d", self.player.generation)
        courier = threading.Thread(
            target=self._courier.deliver_until, args=(self._done_playing,), daemon=True
        )
        courier.start()
        threading.Thread(target=self._fetch_networks, name="fetcher", daemon=True).start()
        with closing(self.heartbeat):
            while not stop.is_set():
                # A Deployment would restart a worker that left, so a finished run's worker idles.
                if self.heartbeat.progress.stop_rule or self._courier.is_full:
                    stop.wait(WAIT_SECONDS)
                else:
                    self._play()
            self._done_playing.set()
            courier.join()

    def _play(self) -> None:
        generation, weights = self._newest
        if generation != self.player.generation and self._pacer.has_time():
            with self._pacer.timing():
                self.player.take_up(weights, generation)
            self.heartbeat.facts.generation = generation
            log.info(
                "playing with generation %d in %s, taken up in %.3f s",
                *(generation, self.player.precision, self._pacer.last_seconds),
            )
        progress = self.heartbeat.progress
        self.player.let_resign(progress.resign_below if progress.HasField("resign_below") else -inf)
        self.heartbeat.evaluations += self.player.play(
            ROUND_SECONDS, lambda game: self._courier.outbox.append(seal(game))
        )

    def _fetch_networks(self) -> None:
        announced = self.player.generation
        while not self._done_playing.wait(WAIT_SECONDS):
            if (due := _due(self.heartbeat.progress)) != announced:
                announced, self._newest = due, self._fetch(due)

    def _fetch(self, due: int) -> tuple[int, Weights]:
        generation, content = self._store.newest_network(up_to=due)
        return generation, Weights.from_bytes(content)


def _due(progress: Progress) -> int:
    is_gated = progress.HasField("promoted_generation")
    return progress.promoted_generation if is_gated else progress.generation
