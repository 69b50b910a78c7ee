"""Self-play without the store: lanes of games, and the network that they are played with.

A lane is one batch of games, on one thread. Search and inference both release the GIL, so lanes run
side by side. They stop together after each round, which is when the network can change.
"""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from lz_api.protocol import replay_pb2 as pb
from lz_api.settings import SelfPlaySettings
from lz_workloads.jit import Array
from lz_workloads.network.accelerators import gpu_count, uses_xla
from lz_workloads.network.choice import best_evaluators, random_samples
from lz_workloads.network.evaluator import CPU_BATCH_POINTS, GPU_BATCH_POINTS, Evaluator
from lz_workloads.network.weights import Weights
from lz_workloads.search.cache import forget
from lz_workloads.search.forest import evaluate_leaves
from lz_workloads.selfplay.games import (
    Games,
    advance_games,
    collect_finished,
    new_games,
    set_resigning,
)
from lz_workloads.selfplay.openings import NO_OPENING, Opener

LANES_PER_CORE_ON_A_GPU = 2  # one searches while the other waits for its batch
MOST_GPU_LANES = 16
MOST_EDGES = 20_000_000  # 240 MB of trees for each core


def lane_layout(settings: SelfPlaySettings, on_gpu: bool) -> tuple[int, int]:
    """The number of lanes, and the games in each. A TPU is fed as a GPU is."""
    cores, points = settings.usage.threads, settings.game.board_size**2
    lanes = min(MOST_GPU_LANES, LANES_PER_CORE_ON_A_GPU * cores) if on_gpu else cores
    wanted = (GPU_BATCH_POINTS if on_gpu else CPU_BATCH_POINTS) // points
    room = MOST_EDGES * cores // (lanes * settings.simulations * points)
    return lanes, max(1, min(wanted, room))


class Player:
    def __init__(
        self,
        settings: SelfPlaySettings,
        network: Weights | Evaluator,
        generation: int,
        opener: Opener = lambda: NO_OPENING,
    ) -> None:
        """An evaluator is one on other machines, which all lanes may call at once."""
        self._settings, self._rounds, self._opener = settings, 0, opener
        on_gpu = not isinstance(network, Weights) or uses_xla() or gpu_count() > 0
        lanes, self.batch_size = lane_layout(settings, on_gpu)
        self._lanes = [
            new_games(
                self.batch_size,
                settings.game,
                settings.simulations,
                settings.puct,
                settings.resignation,
                opener,
            )
            for _ in range(lanes)
        ]
        self._threads = ThreadPoolExecutor(lanes, "lane")
        # Low precision is calibrated on these. Positions from play replace the first half, while
        # the rest stands in for stages that the games have not reached.
        self._samples = random_samples(settings.game.board_size)
        self.take_up(network, generation)

    @property
    def cache_hits(self) -> int:
        return sum(int(tree.cache_hits) for lane in self._lanes for tree in lane.forest.searches)

    @property
    def leaves(self) -> Array:
        """The planes of a recent batch."""
        return self._lanes[0].forest.planes

    def take_up(self, network: Weights | Evaluator, generation: int) -> None:
        self.evaluators: list[Evaluator] = []  # frees the old ones' CUDA streams for the new
        if isinstance(network, Weights):
            self.precision, self.evaluators = best_evaluators(
                network.valuing_the_margin(),
                self._samples,
                self._settings.precision,
                self.batch_size,
                len(self._lanes),
            )
        else:
            self.precision, self.evaluators = "the servers' precision", [network] * len(self._lanes)
        self.generation = generation
        for lane in self._lanes:
            forget(lane.forest.cache)

    def let_resign(self, below: float) -> None:
        for lane in self._lanes:
            set_resigning(lane.games, below)

    def play(self, seconds: float, on_game: Callable[[pb.Game], None]) -> int:
        """One round. Returns how many positions went through the network."""
        until = time.monotonic() + seconds

        def play_lane(games: Games, evaluator: Evaluator) -> int:
            evaluations = 0
            while not evaluations or time.monotonic() < until:
                waiting = advance_games(games)
                evaluate_leaves(games.forest, evaluator)
                evaluations += waiting
                if waiting < self.batch_size:
                    for game in collect_finished(games, self.generation, self._opener):
                        on_game(game)
            return evaluations

        evaluations = sum(self._threads.map(play_lane, self._lanes, self.evaluators))
        self._rounds += 1
        slot = self._rounds % (len(self._samples) // 2)
        self._samples[slot] = self.leaves[self._rounds % self.batch_size]
        return evaluations
