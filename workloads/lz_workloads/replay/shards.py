"""All of a store's shards as a client sees them. The first tells where the others are."""

import logging
import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from lz_api.protocol import replay_pb2 as pb
from lz_workloads.replay.batch import Batch, from_message
from lz_workloads.replay.client import StoreClient
from lz_workloads.retrying import CallFailed

SAMPLE_SECONDS = 5  # how long a shard other than the first can hold up training
SHUN_SECONDS = 5  # by then the first knows that it is down

log = logging.getLogger(__name__)


class Shards:
    def __init__(
        self, first: StoreClient, progress: Callable[[], pb.Progress], is_patient: bool
    ) -> None:
        self._first, self._progress, self._is_patient = first, progress, is_patient
        self._others: dict[str, StoreClient] = {}

    def up(self) -> list[pb.Shard]:
        return [shard for shard in self._progress().shards if not shard.is_down] or [pb.Shard()]

    def client(self, shard: pb.Shard) -> StoreClient:
        if not shard.number:
            return self._first
        if shard.address not in self._others:
            hurry = {} if self._is_patient else {"call_seconds": SAMPLE_SECONDS}
            self._others[shard.address] = StoreClient(
                shard.address, math.inf if self._is_patient else 0, None, shard.number, **hurry
            )
        return self._others[shard.address]


class Sampler:
    """Draws from each shard in proportion to its part of the window, so all positions are alike."""

    def __init__(self, first: StoreClient, progress: Callable[[], pb.Progress], size: int) -> None:
        self._shards, self._size = Shards(first, progress, is_patient=False), size
        self._threads = ThreadPoolExecutor(32, "sampler")
        self._shunned_until: dict[int, float] = {}

    def sample(self, count: int, seed: int) -> Batch:
        if len(shards := self._usable()) == 1 and not shards[0].number:
            return from_message(self._shards.client(shards[0]).sample(count, seed), self._size)
        random, parts = np.random.default_rng(seed), list[Batch]()
        while missing := count - sum(len(part.movers) for part in parts):
            weights = np.array([max(1, shard.window_positions) for shard in shards])
            counts = random.multinomial(missing, weights / weights.sum()).tolist()
            seeds = random.integers(2**63, size=len(shards)).tolist()
            parts += filter(None, self._threads.map(self._ask, shards, counts, seeds))
            shards = self._usable()
        order = random.permutation(count)  # as a fetch is cut into several batches
        return Batch(*(np.concatenate(arrays)[order] for arrays in zip(*parts, strict=True)))

    def _usable(self) -> list[pb.Shard]:
        now, up = time.monotonic(), self._shards.up()
        willing = (shard for shard in up if self._shunned_until.get(shard.number, 0) <= now)
        return [shard for shard in willing if shard.window_positions] or up[:1]

    def _ask(self, shard: pb.Shard, count: int, seed: int) -> Batch | None:
        try:
            message = count and self._shards.client(shard).sample(count, seed)
        except CallFailed as error:
            if not shard.number:
                raise
            log.warning("training without shard %d: %s", shard.number, error)
            self._shunned_until[shard.number] = time.monotonic() + SHUN_SECONDS
            return None
        return from_message(message, self._size) if message else None
