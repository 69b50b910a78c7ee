"""Takes a worker's finished games to the shards in turn.

A parcel stays with the shard that it was first sent to, which may have stored it without saying so.
The games after it go to the others.
"""

import logging
import random
import threading
import time
from collections import deque

from lz_api.protocol import MAX_UPLOAD_BYTES, MAX_UPLOAD_RECORDS
from lz_api.protocol.replay_pb2 import Record
from lz_workloads.replay.client import StoreClient
from lz_workloads.replay.shards import Shards

ROUND_SECONDS = 0.5
MOST_WAITING_GAMES = 2000  # past this, play waits for the store

log = logging.getLogger(__name__)


class Courier:
    def __init__(self, shards: Shards) -> None:
        self.outbox: deque[Record] = deque()
        self._shards, self._turn = shards, random.randrange(2**16)
        self._on_their_way: dict[int, threading.Thread] = {}

    @property
    def is_full(self) -> bool:
        return len(self.outbox) >= MOST_WAITING_GAMES

    def deliver_until(self, done: threading.Event) -> None:
        """Returns once `done` is set and every game is in the store."""
        while not done.wait(ROUND_SECONDS):
            self._send_off()
        while self._send_off() or self.outbox:
            time.sleep(ROUND_SECONDS / 10)

    def _send_off(self) -> bool:
        """True while anything is on its way."""
        busy = self._on_their_way = {n: t for n, t in self._on_their_way.items() if t.is_alive()}
        free = [s for s in self._shards.up() if s.number not in busy and not s.lack_of_room]
        while self.outbox and free:
            self._turn += 1
            shard = free.pop(self._turn % len(free))
            arguments = self._shards.client(shard), self._parcel()
            busy[shard.number] = threading.Thread(target=_deliver, args=arguments, daemon=True)
            busy[shard.number].start()
        return bool(busy)

    def _parcel(self) -> list[Record]:
        parcel, size = list[Record](), 0
        for _ in range(min(len(self.outbox), MAX_UPLOAD_RECORDS)):
            parcel.append(self.outbox.popleft())
            if (size := size + parcel[-1].ByteSize()) >= MAX_UPLOAD_BYTES // 4:
                break
        return parcel


def _deliver(shard: StoreClient, parcel: list[Record]) -> None:
    for refusal in shard.add_records(parcel).refusals:
        log.error("the store refused a game: %s", refusal.reason)
