"""The self-play role. One thread plays, while others deliver games and fetch networks."""

import logging
import random
import threading
from contextlib import closing
from math import inf

from lz_api import spec
from lz_api.balance import is_supervised
from lz_api.settings import SelfPlaySettings
from lz_workloads.formats.records import seal
from lz_workloads.network.accelerators import require_accelerators
from lz_workloads.replay.batch import from_message
from lz_workloads.replay.client import StoreClient
from lz_workloads.replay.heartbeat import Heartbeat
from lz_workloads.replay.shards import Shards
from lz_workloads.retrying import CallFailed
from lz_workloads.selfplay.courier import Courier
from lz_workloads.selfplay.openings import Openings
from lz_workloads.selfplay.player import Player
from lz_workloads.serving.client import Servers
from lz_workloads.serving.follower import Follower

ROUND_SECONDS = 0.25
WAIT_SECONDS = 0.5
OPENINGS_SECONDS, OPENINGS_AT_ONCE = 5, 512

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, settings: SelfPlaySettings) -> None:
        require_accelerators(settings.usage)
        self._settings, self._store = settings, StoreClient(settings.store)
        self._openings = Openings(settings.openings or spec.Openings(), settings.game.board_size)
        self._source: Servers | Follower
        if settings.servers:
            self._source = Servers([settings.servers], values_the_margin=True)
            self.player = Player(settings, self._source, 0, self._openings)
        else:
            self._source = Follower(self._store)
            generation, weights = self._source.newest
            self.player = Player(settings, weights, generation, self._openings)
        self.heartbeat = Heartbeat(
            self._store, "selfplay", settings.usage, generation=self.player.generation
        )
        self._courier = Courier(Shards(self._store, lambda: self.heartbeat.progress, True))
        self._done_playing = threading.Event()

    def run(self, stop: threading.Event) -> None:
        """Plays until `stop`, and returns once every finished game is in the store."""
        log.info("playing with generation %d", self.player.generation)
        courier = threading.Thread(
            target=self._courier.deliver_until, args=(self._done_playing,), daemon=True
        )
        courier.start()
        if isinstance(self._source, Follower):
            self._source.follow(self.heartbeat, self._done_playing)
        else:
            self._source.stop = stop
        if self._settings.openings and self._settings.openings.imported_share:
            threading.Thread(target=self._fetch_openings, name="openings", daemon=True).start()
        with closing(self.heartbeat):
            while not stop.is_set():
                self._take_up_a_newer_network()
                # A Deployment would restart a worker that left, so a finished run's worker idles.
                progress = self.heartbeat.progress
                if progress.stop_rule or is_supervised(progress) or self._courier.is_full:
                    stop.wait(WAIT_SECONDS)
                else:
                    self._play(stop)
            self._done_playing.set()
            courier.join()

    def _take_up_a_newer_network(self) -> None:
        source, player = self._source, self.player
        if isinstance(source, Servers) and source.generation != player.generation:
            player.take_up(source, source.generation)
        elif isinstance(source, Follower) and source.has_a_successor_to(player.generation):
            generation, weights = source.newest
            with source.pacer.timing():
                player.take_up(weights, generation)
            log.info(
                "playing with generation %d in %s, taken up in %.3f s",
                *(generation, player.precision, source.pacer.last_seconds),
            )
        self.heartbeat.facts.generation = player.generation

    def _play(self, stop: threading.Event) -> None:
        progress = self.heartbeat.progress
        self.player.let_resign(progress.resign_below if progress.HasField("resign_below") else -inf)
        try:
            self.heartbeat.evaluations += self.player.play(
                ROUND_SECONDS, lambda game: self._courier.outbox.append(seal(game))
            )
        except CallFailed:
            if not stop.is_set():  # servers stop when the run does
                raise

    def _fetch_openings(self) -> None:
        while True:
            if self.heartbeat.progress.imported_positions:
                batch = self._store.sample(OPENINGS_AT_ONCE, random.getrandbits(63), imported=True)
                self._openings.take_in(from_message(batch, self._settings.game.board_size))
            if self._done_playing.wait(OPENINGS_SECONDS):
                return
