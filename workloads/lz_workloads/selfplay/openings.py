"""Where games begin, other than on the empty board.

An opening is moves, which are not trained on. A side passes while the other sets up its stones.
"""

import threading
from collections import deque
from collections.abc import Callable
from itertools import zip_longest

import numpy as np

from lz_api import spec
from lz_workloads.go.board import BLACK
from lz_workloads.jit import Array
from lz_workloads.replay.batch import Batch

NO_OPENING = np.zeros(0, np.int64)
KEPT = 4096


class Openings:
    def __init__(self, wanted: spec.Openings, size: int) -> None:
        self._wanted, self._size = wanted, size
        self._imported: deque[Array] = deque(maxlen=KEPT)
        self._random, self._lock = np.random.default_rng(), threading.Lock()

    def take_in(self, batch: Batch) -> None:
        for history, mover in zip(batch.histories, batch.movers, strict=True):
            own, other = (np.flatnonzero(side & 1).tolist() for side in history)
            if 0 < len(own) + len(other) <= self._size**2 // 2:
                self._imported.append(self._setting_up(own, other, mover))

    def __call__(self) -> Array:
        with self._lock:
            random, wanted, size = self._random, self._wanted, self._size
            if self._imported and random.random() < wanted.imported_share:
                return self._imported[random.integers(len(self._imported))]
            if random.random() >= wanted.handicap_share:
                return NO_OPENING
            edge = 2 if size >= 7 else 1
            inner = np.arange(size * size).reshape(size, size)[edge:-edge, edge:-edge].ravel()
            count = random.integers(2, wanted.most_handicap_stones + 1)
            return self._setting_up([], random.permutation(inner)[:count].tolist(), 1 - BLACK)

    def _setting_up(self, own: list[int], other: list[int], mover: int) -> Array:
        """Built from its end, so that the passes come first and the mover has the turn."""
        a_pass = self._size**2
        backwards = [move for pair in zip_longest(other, own, fillvalue=a_pass) for move in pair]
        if len(backwards) % 2 != mover:
            backwards = backwards[:-1] if backwards[-1] == a_pass else [*backwards, a_pass]
        return np.array(backwards[::-1], np.int64)


Opener = Callable[[], Array]
