import pytest
import torch
from lightning_fabric import Fabric

from lz_api.spec import Stage
from lz_workloads.network.weights import initial_weights
from lz_workloads.training import checkpoint
from lz_workloads.training.device import Device
from lz_workloads.training.growth import grown_if_due
from lz_workloads.training.learner import Learner
from tests.workloads.networks import positions

STAGES = [Stage(samples=640, blocks=2, filters=8), Stage(samples=1280, blocks=1, filters=16)]


@pytest.fixture
def small(learn):
    torch.set_num_threads(1)
    learner = Learner(Device(Fabric(accelerator="cpu")), initial_weights(5, 1, 8, 0), 0.01, 0)
    learn(learner, 20)
    return learner


@pytest.mark.parametrize(
    ("samples", "share_done", "size"),
    [(639, 0, (1, 8)), (640, 0.4, (2, 8)), (1280, 0, (2, 16)), (1280, 0.5, (1, 8))],
)
def test_a_network_grows_when_due_never_shrinks_and_not_late(small, samples, share_done, size):
    small.samples, small.share_done = samples, share_done
    weights = grown_if_due(small, STAGES).average.to_weights()
    assert (weights.blocks, weights.filters) == size


def test_growing_changes_no_answer(small):
    large, planes = grown_if_due(small, STAGES), torch.from_numpy(positions(16, 5))
    for old, new in [
        (small.average, large.average),
        (small.objective.network, large.objective.network),
    ]:
        torch.testing.assert_close(new(planes)[:4], old(planes)[:4], atol=1e-4, rtol=0)
    assert (large.step, large.samples) == (20, 1280)


def test_every_new_weight_comes_into_use(small, learn):
    large = grown_if_due(small, STAGES)
    learn(large, 5)
    network = large.objective.network
    for layer in [*network.tower, network.policy_conv, network.value_conv]:
        assert layer.convolution.weight.all() and layer.norm.weight.all()


def test_a_checkpoint_brings_its_own_size(small, learn):
    before, large = checkpoint.save(small), grown_if_due(small, STAGES)
    learn(large, 3)
    resumed = checkpoint.restored(small, checkpoint.save(large))
    for learner in (large, resumed):
        learn(learner, 3)
    assert checkpoint.save(resumed) == checkpoint.save(large)
    assert checkpoint.save(checkpoint.restored(large, before)) == before
