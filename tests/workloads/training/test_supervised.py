"""Learning from imported games, and forks."""

import numpy as np
import pytest
import torch

from lz_api import UserError
from lz_api.balance import is_supervised
from lz_workloads.formats.records import parse
from lz_workloads.formats.sgf import game_as_sgf
from lz_workloads.local.folder import RunFolder
from lz_workloads.network.weights import Weights, initial_weights
from lz_workloads.replay.batch import from_message
from lz_workloads.training.objective import Objective, to_samples
from tests.support import eventually
from tests.workloads.replay.test_formats import everything_in
from tests.workloads.rig import Rig
from tests.workloads.training.test_starting import distance, some_samples, trained


def mirrored_games(path, count=400):
    """White answers each move at the point opposite, so half of all moves can be foreseen."""
    random = np.random.default_rng(0)
    blacks = (random.permutation(12)[:4].tolist() for _ in range(count))
    moves = ([move for black in each for move in (black, 24 - black)] for each in blacks)
    path.write_bytes(b"".join(game_as_sgf(5, 7.5, each, {"RE": "W+R"}) for each in moves))
    return str(path)


def test_listed_games_are_read_once_and_their_moves_are_learnt(rig, tmp_path):
    supervised = {"games": [mirrored_games(tmp_path / "games.sgf")], "only": True}
    rig.configure(
        network={"blocks": 2, "filters": 16},
        training={"supervised": supervised},
        stopWhen={"steps": 300},
    )
    with rig.serving():
        (tmp_path / "games.sgf").unlink()
    with rig.serving():
        trained(rig)
    status = RunFolder(rig.folder).status()
    assert status["moveAccuracy"] > 0.4  # guessing gets 0.05
    assert status["games"] == status["importedGames"] > 380 and status["isSupervised"]
    assert status["heldOutLosses"]["ownership"] == 0 < status["heldOutLosses"]["value"]


def test_self_play_follows_once_the_passes_are_done_even_across_a_restart(rig, tmp_path, records):
    supervised = {"games": [mirrored_games(tmp_path / "games.sgf", 10)], "passes": 4}
    for steps, imported, played in ((6, 6, 0), (15, 10, 5)):  # 4 passes are 10 batches
        rig.configure(training={"supervised": supervised}, stopWhen={"steps": steps})
        with rig.serving() as store:
            assert is_supervised(store.progress())
            store.add_records(records)
            trained(rig)
        done = RunFolder(rig.folder).progress()
        assert (done.imported_samples, done.samples) == (32 * imported, 32 * played)
    assert not is_supervised(done)


def test_a_result_that_is_not_to_be_learnt_pulls_on_nothing(rig, records):
    with rig.serving() as store:
        store.add_records(records)
        batch = from_message(store.sample(8, seed=0), 5)
    batch.values[:] = np.nan
    losses = Objective(initial_weights(5, 1, 8, 0))(to_samples(batch, torch.device("cpu")))
    assert losses["value"] == losses["win"] == 0 < losses["policy"]


@pytest.fixture
def parent(rig, records, tmp_path):
    supervised = {"games": [mirrored_games(tmp_path / "games.sgf", 10)]}
    rig.configure(training={"supervised": supervised}, stopWhen={"steps": 120})
    with rig.serving() as store:
        store.add_records(records[:300])
        trained(rig)
    return rig


def test_a_larger_fork_has_its_parents_answers_and_games_and_leaves_it_alone(
    parent, records, tmp_path
):
    before, theirs = everything_in(parent.folder), RunFolder(parent.folder)
    fork = Rig(tmp_path / "fork", parent.address)
    fork.configure(
        start={"run": str(parent.folder)},
        network={"blocks": 2, "filters": 12},
        training={"minPositions": 1},
        stopWhen={"steps": 2, "games": 50},
    )
    with fork.serving() as store:
        window = theirs.progress().shards[0].window_positions
        eventually(lambda: store.progress().shards[0].window_positions == window)
        inherited = list(map(parse, store.records()))
        assert inherited == records[300 - len(inherited) : 300]
        assert list(store.imported()) == list(theirs.imported())
        assert not is_supervised(store.progress())
        store.add_records(records[300:310])
        larger, planes = trained(fork), some_samples(store).planes
    status, smaller = (
        RunFolder(fork.folder).status(),
        Weights.from_bytes(theirs.newest_network()[1]),
    )
    assert (status["step"], status["games"], status["network"]) == (2, 10 + 10, "2x12")
    assert max(distance(smaller, larger, planes)) < 0.1
    assert distance(initial_weights(5, 1, 8, 0), larger, planes)[1] > 0.2
    assert everything_in(parent.folder) == before

    for spec, cause in [
        ({"game": {"komi": 6.5}}, "a komi of 7.5"),
        ({"network": {"filters": 4}}, "cannot shrink"),
        ({"start": {"run": str(tmp_path / "nothing")}}, "holds no run"),
    ]:
        other = Rig(tmp_path / cause, parent.address)
        other.configure(**{"start": {"run": str(parent.folder)}} | spec)
        with pytest.raises(UserError, match=cause), other.serving():
            pass
