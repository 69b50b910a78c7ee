"""The self-play role. One thread plays, while others deliver games and fetch networks."""

import logging
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from math import inf

from lz_api.protocol import MAX_UPLOAD_BYTES
from lz_api.protocol.replay_pb2 import Progress, Record
from lz_api.settings import SelfPlaySettings
from lz_workloads.formats.records import seal
from lz_workloads.network.accelerators import require_accelerators
from lz_workloads.network.weights import Weights
from lz_workloads.pacer import Pacer
from lz_workloads.replay.client import StoreClient
from lz_workloads.replay.heartbeat import Heartbeat
from lz_workloads.selfplay.player import Player

ROUND_SECONDS = 0.25
COURIER_SECONDS = 0.5
TAKE_UP_SHARE = 0.02  # of the time; networks that come faster than that allows are passed over
TAKE_UP_HEAD_START_SECONDS = 2  # for a run's first networks, each far better than the last
MOST_UNDELIVERED_GAMES = 2000  # past this, play waits for the store

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, settings: SelfPlaySettings) -> None:
        require_accelerators(settings.usage)
        self._store = StoreClient(settings.store)
        self._newest = generation, weights = self._fetch(_due(self._store.progress()))
        self.player = Player(settings, weights, generation)
        self.heartbeat = Heartbeat(self._store, "selfplay", settings.usage, generation=generation)
        self._pacer = Pacer(TAKE_UP_SHARE, TAKE_UP_HEAD_START_SECONDS)
        self._outbox: deque[Record] = deque()
        self._done_playing = threading.Event()

    def run(self, stop: threading.Event) -> None:
        """Plays until `stop`, and returns once every finished game is in the store."""
        log.info("playing with generation %d", self.player.generation)
        courier = threading.Thread(target=self._deliver, name="courier", daemon=True)
        courier.start()
        threading.Thread(target=self._fetch_networks, name="fetcher", daemon=True).start()
        with closing(self.heartbeat):
            while not stop.is_set():
                # A Deployment would restart a worker that left, so a finished run's worker idles.
                if self.heartbeat.progress.stop_rule or len(self._outbox) >= MOST_UNDELIVERED_GAMES:
                    stop.wait(COURIER_SECONDS)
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
            ROUND_SECONDS, lambda game: self._outbox.append(seal(game))
        )

    def _deliver(self) -> None:
        is_last_round = False
        while not is_last_round:
            is_last_round = self._done_playing.wait(COURIER_SECONDS)
            for parcel in _parcels(self._outbox):
                for refusal in self._store.add_records(parcel).refusals:
                    log.error("the store refused a game: %s", refusal.reason)

    def _fetch_networks(self) -> None:
        announced = self.player.generation
        while not self._done_playing.wait(COURIER_SECONDS):
            if (due := _due(self.heartbeat.progress)) != announced:
                announced, self._newest = due, self._fetch(due)

    def _fetch(self, due: int) -> tuple[int, Weights]:
        generation, content = self._store.newest_network(up_to=due)
        return generation, Weights.from_bytes(content)


def _due(progress: Progress) -> int:
    is_gated = progress.HasField("promoted_generation")
    return progress.promoted_generation if is_gated else progress.generation


def _parcels(outbox: deque[Record]) -> Iterator[list[Record]]:
    """Empties the outbox into lists that each fit one message."""
    while outbox:
        parcel, size = [], 0
        while outbox and size < MAX_UPLOAD_BYTES // 4:
            parcel.append(outbox.popleft())
            size += parcel[-1].ByteSize()
        yield parcel
