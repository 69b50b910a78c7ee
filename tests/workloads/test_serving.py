"""Real servers, as processes, with real clients."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest

from lz_api import UserError
from lz_api.pricing import Usage
from lz_api.protocol import replay_pb2 as pb
from lz_api.settings import SelfPlaySettings, ServingSettings
from lz_workloads.gtp.client import Client
from lz_workloads.local.process import RoleProcess
from lz_workloads.network.weights import Layer
from lz_workloads.selfplay.worker import Worker
from lz_workloads.serving.batcher import Batcher
from lz_workloads.serving.client import Servers
from tests.support import PROGRAMS, eventually, free_port
from tests.workloads.networks import exact_evaluator, lively_network, positions


def test_questions_that_come_while_a_lane_is_busy_share_a_batch():
    def evaluator(planes):
        batches.append(len(planes))
        may_go_on.wait()
        return planes[:, :, 0], planes.sum(axis=(1, 2))

    batches, may_go_on, planes = [], threading.Event(), positions(40, 5)
    batcher = Batcher([evaluator], batch_size=16, size=5)
    with ThreadPoolExecutor(9) as threads:
        asked = [threads.submit(batcher, planes[:8])]
        eventually(lambda: batches)
        asked += [threads.submit(batcher, part) for part in np.split(planes[8:], 8)]
        eventually(lambda: len(batcher._waiting) == 8)
        may_go_on.set()
    assert len(batches) == 3
    values = np.concatenate([each.result()[1] for each in asked])
    assert list(values) == list(batcher(planes)[1]) == list(planes.sum(axis=(1, 2)))


def test_clients_get_the_latest_network_and_carry_on_when_a_server_dies(rig, tmp_path):
    rig.configure(selfPlay={"precision": "fp32"}, network={"blocks": 2})
    addresses, planes = [f"127.0.0.1:{free_port()}" for _ in range(2)], positions(200, 5)
    weights = lively_network(5).to_weights()
    weights = replace(weights, utility_linear=Layer(*(-part for part in weights.value_linear)))
    with rig.serving() as store, ExitStack() as running:
        processes = []
        for address in addresses:
            settings = ServingSettings.of(rig.spec, rig.address, Usage(), address)
            processes.append(RoleProcess("selfplay", settings, 1, tmp_path / "log"))
            running.callback(processes[-1].kill)
            processes[-1].start()
        store.put_file(pb.NETWORK, store.begin_training(), 1, weights.to_bytes())
        for address, margin in zip(addresses, (False, True), strict=True):
            servers = Servers([address], margin, patience_seconds=90)
            eventually(lambda s=servers: s(planes) and s.generation == 1)
            logits, values = exact_evaluator(weights, 200)(planes)
            np.testing.assert_allclose(servers(planes)[0], logits, atol=1e-4)
            np.testing.assert_allclose(servers(planes)[1], values * (1 - 2 * margin), atol=1e-4)
        with pytest.raises(UserError, match="of a board of 5"):
            servers(positions(2, 7))

        flags = [f"--server={address}" for address in addresses]
        engine = running.enter_context(Client([PROGRAMS / "lz", "gtp", "-v50", *flags], 200))
        both = f"ipv4:{','.join(addresses)}"  # as a name with two addresses
        playing = SelfPlaySettings.of(rig.spec, rig.address, Usage())
        worker, stop = Worker(playing.model_copy(update={"servers": both})), threading.Event()
        (thread := threading.Thread(target=worker.run, args=(stop,))).start()
        running.callback(thread.join)
        running.callback(stop.set)
        for process in processes:
            games = store.progress().games
            eventually(lambda games=games: store.progress().games > games + 1000)
            assert engine("genmove b")[0] in "ABCDE"
            process.kill()
        assert worker.player.generation == 1 and not store.progress().refused_records
