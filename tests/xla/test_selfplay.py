"""In a process of its own, as the trainer puts all of XLA into another mode."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

from lz_api.pricing import Usage
from lz_api.settings import SelfPlaySettings
from lz_workloads.network.choice import errors
from lz_workloads.network.weights import initial_weights
from lz_workloads.selfplay.player import Player
from tests.workloads.networks import exact_evaluator


def play_two_generations(settings):
    from torch_xla.debug import metrics

    player, games = Player(settings, initial_weights(5, 1, 8, seed=0), 0), []
    player.play(0.1, games.append)
    compiled, weights = metrics.metric_data("CompileTime")[0], initial_weights(5, 1, 8, seed=1)
    player.take_up(weights, 1)
    while not games:
        player.play(0.1, games.append)
    evaluators = player.evaluators[0], exact_evaluator(weights, player.batch_size)
    error = max(errors(*(evaluate(player.leaves) for evaluate in evaluators)))
    return player.precision, error, metrics.metric_data("CompileTime")[0] - compiled


def test_games_are_played_in_bf16_and_a_new_network_compiles_nothing(rig):
    settings = SelfPlaySettings.of(rig.spec, rig.address, Usage(cpu=1))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        precision, error, compilations = process.submit(play_two_generations, settings).result(240)
    assert (precision, compilations) == ("bf16", 0) and error < 0.02
