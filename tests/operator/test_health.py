"""What a run says of itself, and what GitOps tools make of that."""

import lupa
import pytest

from tests.operator.world import NO_TPU_IMAGE, TPU, World, pod
from tests.support import ROOT


def waiting(reason, /, **ending):
    state = {"waiting": {"reason": reason, "message": 'secret "s" not found'}}
    container = {"image": "nope:1", "state": state, "lastState": {"terminated": ending}}
    return {"pods": [pod("replay", containerStatuses=[container])]}


def unschedulable(message):
    condition = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
    return {"pods": [pod("replay", conditions=[condition | {"message": message}])]}


def refused(why):
    return {"pod_refusals": {"test-replay": f'pods "test-x7f2" is forbidden: {why}'}}


@pytest.mark.parametrize(
    ("seen", "reason", "words"),
    [
        (waiting("ImagePullBackOff"), "ImagePullFailed", "replay: cannot pull nope:1. Check"),
        (waiting("CreateContainerConfigError"), "ConfigMissing", '"s" not found. Create'),
        (waiting("CrashLoopBackOff", reason="OOMKilled"), "OutOfMemory", "raise the role's"),
        (waiting("CrashLoopBackOff", exitCode=1, message="a\nb\n"), "Crashing", "code 1: b. "),
        (unschedulable("1 Insufficient cpu."), "Unschedulable", "Insufficient cpu. Add"),
        (unschedulable("unbound PersistentVolumeClaims"), "UnboundClaim", "replay.storage"),
        (unschedulable("no persistent volumes to bind"), "UnboundClaim", "replay.storage"),
        (refused("exceeded quota: q"), "QuotaExceeded", "test-replay: exceeded quota: q. Raise"),
        (refused("no PriorityClass"), "PodRefused", "no PriorityClass. Change"),
    ],
)
def test_a_stuck_run_names_the_cause_and_the_cure(seen, reason, words):
    world = World().reconcile(**seen)
    assert world.reason == reason and words in world.message


def test_workers_that_are_up_and_unheard_are_no_progress():
    world = World().train(evaluations_per_second=0)
    assert [world.wait(minutes=3).reason for _ in range(2)] == ["Training", "NoProgress"]
    assert world.store_says().reason == "Training"


def argo_cd_health(body):
    script = (ROOT / "docs/gitops.md").read_text().split("```lua\n")[1].split("```")[0]
    lua = lupa.LuaRuntime()
    lua.globals().obj = lua.table_from(body, recursive=True)
    return lua.execute(script).status


@pytest.mark.parametrize(
    ("world", "true_conditions", "health"),
    [
        (World(), set(), "Progressing"),
        (World().train(), {"Ready"}, "Healthy"),
        (World(suspend=True), {"Ready"}, "Suspended"),
        (World().store_says(["replay"], stop_rule="games"), {"Ready", "Succeeded"}, "Healthy"),
        (World(NO_TPU_IMAGE, training={"accelerators": [TPU]}), {"Stalled"}, "Degraded"),
        (World().train().store_says(["replay"], store_id="new"), {"Stalled", "Failed"}, "Degraded"),
    ],
)
def test_conditions_give_flux_and_argo_cd_the_runs_health(world, true_conditions, health):
    assert {c.type for c in world.status.conditions if c.status == "True"} == true_conditions
    assert argo_cd_health(world.body) == health
    assert argo_cd_health(world.body | {"metadata": {"generation": 2}}) == "Progressing"
    assert argo_cd_health({"metadata": {"generation": 1}}) == "Progressing"
