"""A pod of a pool that serves: the run's latest network, behind gRPC."""

import logging
import threading
from contextlib import closing
from functools import partial

import grpc
import numpy as np

from lz_api.protocol.inference_pb2 import Answer, Question
from lz_api.protocol.inference_pb2_grpc import InferenceServicer, add_InferenceServicer_to_server
from lz_api.protocol.wire import listening
from lz_api.settings import ServingSettings
from lz_workloads.go.planes import PLANES
from lz_workloads.network.accelerators import gpu_count, require_accelerators, uses_xla
from lz_workloads.network.choice import best_evaluators, random_samples
from lz_workloads.network.evaluator import CPU_BATCH_POINTS, GPU_BATCH_POINTS, Evaluator
from lz_workloads.network.weights import Weights
from lz_workloads.replay.client import StoreClient
from lz_workloads.replay.heartbeat import Heartbeat
from lz_workloads.serving.batcher import Batcher
from lz_workloads.serving.follower import LOOK_SECONDS, Follower

LANES_ON_A_GPU = 3
THREADS = 256  # each holds a question while it waits
MOST_POSITIONS = 4096  # in a question
# Clients look the servers up again only when a connection ends, and would miss new ones.
RECONNECTING = ("grpc.max_connection_age_ms", 60_000)

log = logging.getLogger(__name__)


def serve(settings: ServingSettings, stop: threading.Event) -> None:
    require_accelerators(settings.usage)
    store = StoreClient(settings.store)
    follower = Follower(store)
    service = Service(settings, *follower.newest)
    heartbeat = Heartbeat(store, "selfplay", settings.usage, generation=service.generation)
    heartbeat.facts.threads = 0  # none of them plays
    follower.follow(heartbeat, stop)
    add_service = partial(add_InferenceServicer_to_server, service)
    with closing(heartbeat), listening(add_service, settings.listen, RECONNECTING, threads=THREADS):
        log.info("serving generation %d on %s", service.generation, settings.listen)
        while not stop.wait(LOOK_SECONDS):
            if follower.has_a_successor_to(service.generation):
                with follower.pacer.timing():
                    service.take_up(*follower.newest)
                heartbeat.facts.generation = service.generation


class Service(InferenceServicer):
    def __init__(self, settings: ServingSettings, generation: int, weights: Weights) -> None:
        self._settings, self._size = settings, weights.size
        is_accelerated = uses_xla() or gpu_count() > 0
        self._lanes = LANES_ON_A_GPU if is_accelerated else settings.usage.threads
        points = GPU_BATCH_POINTS if is_accelerated else CPU_BATCH_POINTS
        self._batch_size, self._samples = points // self._size**2, random_samples(self._size)
        self._batchers: dict[bool, Batcher] = {}  # by whether they value the margin
        self._lock = threading.Lock()
        self.generation, self._weights = generation, weights
        self._batcher(values_the_margin=True)

    def take_up(self, generation: int, weights: Weights) -> None:
        with self._lock:
            self._weights = weights
            for values_the_margin, batcher in self._batchers.items():
                batcher.evaluators = self._evaluators(values_the_margin)
            self.generation = generation

    def Evaluate(self, request: Question, context: grpc.ServicerContext) -> Answer:
        size, count, komi = self._size, request.positions, self._settings.game.komi
        bits, answer = count * size**2 * PLANES, Answer(generation=self.generation)
        if count > MOST_POSITIONS or len(request.planes) != (bits + 7) // 8:
            reason = f"a question has up to {MOST_POSITIONS} positions, of a board of {size}"
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, reason)
        answer.board_size, answer.komi = size, komi
        if count:
            planes = np.unpackbits(np.frombuffer(request.planes, np.uint8), count=bits)
            answers = self._batcher(request.values_the_margin)(planes.reshape(count, -1, PLANES))
            answer.logits, answer.values = (part.astype("<f4").tobytes() for part in answers)
        return answer

    def _batcher(self, values_the_margin: bool) -> Batcher:
        if values_the_margin not in self._batchers:
            with self._lock:
                if values_the_margin not in self._batchers:
                    evaluators = self._evaluators(values_the_margin)
                    batcher = Batcher(evaluators, self._batch_size, self._size)
                    self._batchers[values_the_margin] = batcher
        return self._batchers[values_the_margin]

    def _evaluators(self, values_the_margin: bool) -> list[Evaluator]:
        weights = self._weights.valuing_the_margin() if values_the_margin else self._weights
        precision = self._settings.precision
        return best_evaluators(weights, self._samples, precision, self._batch_size, self._lanes)[1]
