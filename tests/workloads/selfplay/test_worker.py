import threading
from contextlib import contextmanager

import pytest

from lz_api.pricing import Usage
from lz_api.protocol import replay_pb2 as pb
from lz_api.settings import SelfPlaySettings
from lz_workloads.formats.records import parse, unseal
from lz_workloads.network.weights import initial_weights
from lz_workloads.selfplay import worker as worker_module
from lz_workloads.selfplay.player import lane_layout
from lz_workloads.selfplay.worker import Worker
from lz_workloads.serving import follower
from tests.support import eventually


@contextmanager
def playing(worker):
    stop = threading.Event()
    thread = threading.Thread(target=worker.run, args=(stop,), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(60)


def new_worker(rig):
    return Worker(SelfPlaySettings.of(rig.spec, rig.address, Usage(cpu=2)))


def test_a_worker_takes_up_a_new_network_as_it_plays(rig):
    with rig.serving() as store, playing(new_worker(rig)):
        eventually(lambda: store.progress().games)
        store.put_file(
            pb.NETWORK, store.begin_training(), 1, initial_weights(5, 1, 8, 1).to_bytes()
        )
        eventually(lambda: unseal(parse(list(store.records())[-1])).generation == 1)
        assert unseal(parse(next(store.records()))).generation == 0


def test_networks_that_come_too_fast_are_passed_over(rig, monkeypatch):
    monkeypatch.setattr(follower, "TAKE_UP_SHARE", 1e-6)
    monkeypatch.setattr(follower, "TAKE_UP_HEAD_START_SECONDS", 0)
    with rig.serving() as store, playing(worker := new_worker(rig)):
        epoch = store.begin_training()
        store.put_file(pb.NETWORK, epoch, 1, initial_weights(5, 1, 8, 1).to_bytes())
        eventually(lambda: worker.player.generation == 1)
        store.put_file(pb.NETWORK, epoch, 2, initial_weights(5, 1, 8, 2).to_bytes())
        clock = store.progress().running_seconds
        eventually(lambda: store.progress().running_seconds > clock + 2.5)
        assert worker.player.generation == 1


@pytest.mark.parametrize(
    ("resources", "on_gpu", "lanes"),
    [
        ({"requests": {"cpu": "500m"}}, False, 1),
        ({"requests": {"cpu": 3}}, False, 3),
        ({"limits": {"cpu": "4500m"}}, False, 4),
        ({"limits": {"cpu": 4}}, True, 8),
    ],
)
def test_lanes_follow_the_containers_cores(rig, resources, on_gpu, lanes):
    rig.configure(selfPlay={"resources": resources})
    settings = SelfPlaySettings.of(rig.spec, "", Usage.requested(rig.spec.self_play.resources))
    assert lane_layout(settings, on_gpu)[0] == lanes


def test_every_game_finished_during_an_outage_or_before_a_stop_arrives_once(rig, monkeypatch):
    sealed, seal = [], worker_module.seal
    monkeypatch.setattr(worker_module, "seal", lambda game: sealed.append(game) or seal(game))
    with rig.serving():
        worker = new_worker(rig)
    play = playing(worker)
    play.__enter__()
    eventually(lambda: len(sealed) > 50)
    with rig.serving() as store:
        eventually(lambda: store.progress().games > 100)
        play.__exit__(None, None, None)
        assert store.progress().games == len(sealed)
        assert store.progress().evaluations == sum(game.evaluations for game in sealed)
