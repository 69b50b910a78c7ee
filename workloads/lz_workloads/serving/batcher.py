"""Puts many clients' positions into full batches.

It never waits for a batch to fill. Whatever comes while the lanes are busy goes into the next.
"""

import threading
from collections import deque
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from lz_workloads.go.planes import empty_planes
from lz_workloads.jit import Array
from lz_workloads.network.evaluator import Answers, Evaluator


class _Piece(NamedTuple):
    planes: Array
    answers: Future[Answers]


class Batcher:
    def __init__(self, evaluators: list[Evaluator], batch_size: int, size: int) -> None:
        self.evaluators, self._batch_size = evaluators, batch_size  # others may take their place
        self._waiting, self._arrival = deque[_Piece](), threading.Condition()
        for lane in range(len(evaluators)):
            arguments = lane, empty_planes(batch_size, size)
            threading.Thread(target=self._work, args=arguments, name="lane", daemon=True).start()

    def __call__(self, planes: Array) -> Answers:
        starts = range(0, len(planes), self._batch_size)
        pieces = [_Piece(planes[at : at + self._batch_size], Future()) for at in starts]
        with self._arrival:
            self._waiting += pieces
            self._arrival.notify(len(pieces))
        logits, values = zip(*(piece.answers.result() for piece in pieces), strict=True)
        return np.concatenate(logits), np.concatenate(values)

    def _work(self, lane: int, planes: Array) -> None:
        while True:
            taken, end = list[tuple[_Piece, slice]](), 0
            with self._arrival:
                self._arrival.wait_for(lambda: self._waiting)
                while self._waiting and end + len(self._waiting[0].planes) <= len(planes):
                    piece = self._waiting.popleft()
                    taken.append((piece, slice(end, end := end + len(piece.planes))))
            for piece, rows in taken:
                planes[rows] = piece.planes
            evaluator = self.evaluators[lane]  # held, as its answers go with it
            logits, values = evaluator(planes)
            for piece, rows in taken:
                piece.answers.set_result((logits[rows].copy(), values[rows].copy()))
            del evaluator
