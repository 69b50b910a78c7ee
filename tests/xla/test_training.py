import threading

import pytest
import safetensors.torch
import torch
from lightning_fabric import Fabric
from torch_xla.debug import metrics

from lz_api import UserError
from lz_api.pricing import Usage
from lz_api.settings import TrainingSettings
from lz_api.spec import Stage
from lz_workloads.network.weights import Weights, initial_weights
from lz_workloads.training import checkpoint
from lz_workloads.training.device import Device
from lz_workloads.training.growth import grown_if_due
from lz_workloads.training.launch import launch
from lz_workloads.training.learner import Learner
from lz_workloads.training.trainer import Action, Trainer
from tests.support import eventually
from tests.workloads.training import same_steps


def compilations():
    return metrics.metric_data("CompileTime")[0]


def settings_of(rig, **usage):
    settings = TrainingSettings.of(rig.spec, rig.address, Usage(cpu=1))
    return settings.model_copy(update={"usage": Usage(cpu=1, **usage)})


def test_the_trainer_compiles_nothing_once_it_has_published(rig, records):
    rig.configure(training={"batchSize": 30, "sampleReuse": 100}, stopWhen={"steps": 60})
    with rig.serving() as store:
        store.add_records(records)
        device = launch(settings_of(rig))
        trainer = Trainer(settings_of(rig), device, threading.Event())
        while store.progress().step < 10 or not store.progress().held_out_losses:
            assert trainer.take_a_turn() < Action.FINISH
        before, compiled = store.progress(), compilations()
        assert trainer.run()
        eventually(lambda: store.progress().losses["policy"] < before.losses["policy"])
        after = store.progress()
        assert Weights.from_bytes(store.newest_network()[1]).is_finite()
    assert device.in_bf16 and compilations() == compiled
    assert after.step == 60 and after.generation > before.generation
    assert not [
        name for name in metrics.counter_names() if name.startswith("aten::")
    ]  # on the host


def test_four_chips_take_the_steps_of_one_cpu_and_checkpoints_pass_both_ways(rig):
    rig.configure(training={"precision": "fp32"})
    chips, cpu = launch(settings_of(rig)), Device(Fabric(accelerator="cpu"))
    saved = checkpoint.save(same_steps.outcome(cpu)[0])
    for _ in range(2):
        (learner, actual), (_, expected) = (
            same_steps.outcome(each, saved) for each in (chips, cpu)
        )
        torch.testing.assert_close(actual, expected, atol=2e-3, rtol=1e-3)
        saved = checkpoint.save(learner)
    assert chips.share_of(30) == 32


def test_growing_on_the_chips_gives_the_network_that_it_gives_on_a_cpu(rig):
    rig.configure(training={"precision": "fp32"})
    chips, cpu = launch(settings_of(rig)), Device(Fabric(accelerator="cpu"))
    saved = checkpoint.save(same_steps.outcome(cpu)[0])

    def grown(device):
        learner = checkpoint.restored(Learner(device, initial_weights(5, 1, 8, 0), 0.1, 0), saved)
        larger = grown_if_due(learner, [Stage(samples=1, blocks=2, filters=16)])
        device.flush()
        return safetensors.torch.load(checkpoint.save(larger))

    torch.testing.assert_close(grown(chips), grown(cpu))


def test_a_trainer_that_asked_for_tpus_never_makes_do_with_the_cpu(rig):
    with pytest.raises(UserError, match="asked for 4 TPU chips, and can use 0"):
        launch(settings_of(rig, accelerators={"v5e": 4}))
