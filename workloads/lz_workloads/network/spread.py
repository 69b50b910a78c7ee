"""One batch over several evaluators at once."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from lz_workloads.jit import Array
from lz_workloads.network.evaluator import Answers, Evaluator


class Spread:
    def __init__(self, evaluators: list[Evaluator]) -> None:
        self._evaluators, self._threads = evaluators, ThreadPoolExecutor(len(evaluators) - 1)

    @classmethod
    def over(cls, evaluators: list[Evaluator]) -> Evaluator:
        return cls(evaluators) if len(evaluators) > 1 else evaluators[0]

    def __call__(self, planes: Array) -> Answers:
        (own, own_part), *others = zip(
            self._evaluators, np.split(planes, len(self._evaluators)), strict=True
        )
        asked = [self._threads.submit(evaluator, part) for evaluator, part in others]
        logits, values = zip(own(own_part), *(each.result() for each in asked), strict=True)
        return np.concatenate(logits), np.concatenate(values)
