"""Spares, queues, pools, quotas and a growing volume, as the stages of one tiny run."""

from contextlib import contextmanager

import pytest

from lz_api.schema import merged
from tests.cluster.harness import RunOnCluster, idle_spec
from tests.support import manifest

SMALL = {"resources": {"requests": {"cpu": "100m", "memory": "512Mi"}}}
SPARES = {
    "accelerators": [
        {"type": "tpu", "model": "v5e", "topology": "2x4"},
        {"type": "gpu", "model": "l4", "spot": True},
        {"type": "cpu"},
    ],
    "schedulingTimeout": "20s",
    "maxFailures": 1,
}
SPEC = merged(
    idle_spec(),
    {
        "selfPlay": {"replicas": 1, **SMALL},
        "training": SPARES | SMALL,
        "evaluation": {"share": 0},
        "pod": {"labels": {"team": "go"}},
    },
)


@pytest.fixture(scope="module")
def run(cluster):
    cluster.apply(manifest("placed", **SPEC))
    run = RunOnCluster(cluster, "placed")
    yield run
    run.delete()


@contextmanager
def a_spot_gpu_in_name_only(cluster):
    node = cluster.kubectl("get", "nodes", "-oname").stdout.strip()

    def offer(count, model, spot):
        labels = {"nvidia.com/gpu.product": model, "karpenter.sh/capacity-type": spot}
        cluster.patch(node, {"metadata": {"labels": labels}})
        capacity = {"status": {"capacity": {"nvidia.com/gpu": count}}}
        cluster.patch(node, capacity, "--subresource=status")

    offer("1", "l4", "spot")
    try:
        yield
    finally:
        offer("0", None, None)


def test_an_absent_tpu_and_gpu_give_way_to_a_spare_that_trains(cluster, run):
    run.wait(lambda: "no trainer started on TPU v5e 2x4" in cluster.kubectl("get", "events").stdout)
    run.wait(lambda: "on the spare CPUs, as no trainer started on 1 x l4 (spot)" in run.message)
    run.wait_to_rise("step")
    assert run.status["attempts"]["failures"] == 0
    logs = cluster.kubectl("lz", "logs", "placed", "--role", "training").stdout
    assert "published step" in logs and "placed-selfplay" not in logs


def test_the_run_goes_back_to_the_gpu_and_never_trains_on_the_cpu_in_its_name(cluster, run):
    run.wait(lambda: run.pods("probe"))
    with a_spot_gpu_in_name_only(cluster):
        run.wait_for_events("AcceleratorBack")
        run.wait(lambda: "asked for 1 GPUs" in run.status["placement"]["cause"])
    run.wait_to_rise("step")


def test_a_pod_that_the_api_server_refuses_is_named(run):
    run.edit(training={"accelerators": None, "maxFailures": 5, "pod": {"priorityClassName": "no"}})
    run.wait(lambda: run.reason == "PodRefused" and "no PriorityClass with name no" in run.message)


def test_a_queue_admits_the_job_and_its_edits_stand(cluster, run):
    run.edit(training={"pod": None, "queueName": "shared"})
    run.wait(lambda: run.reason == "Queued")
    job = f"job/placed-train-{run.status['attempts']['number']}"
    run.wait(lambda: cluster.get(job))
    flavour = {"spec": {"nodeSelector": {"kubernetes.io/os": "linux"}}}
    cluster.patch(job, {"spec": {"suspend": False, "template": flavour}})  # as Kueue does
    run.wait_to_rise("step")
    assert cluster.get(job)["spec"]["template"]["spec"]["nodeSelector"]


def test_a_pool_takes_over_once_the_quota_allows_it(cluster, run):
    cluster.kubectl("create", "quota", "full", "--hard=pods=1")
    try:
        run.wait(lambda: cluster.get("quota/full").get("status", {}).get("used"))
        run.edit(selfPlay={"replicas": 0, "pools": [{"name": "more", **SMALL}]})
        run.wait(lambda: run.reason == "QuotaExceeded" and "placed-selfplay-more" in run.message)
    finally:
        cluster.kubectl("delete", "quota", "full")
    run.wait(lambda: [name[:20] for name in run.pods("selfplay")] == ["placed-selfplay-more"])
    run.wait(lambda: run.status["selfPlayReplicas"] == 0)
    run.wait_to_rise("games")
    assert len(cluster.get("pods", "-l", "team=go")["items"]) >= 3


def test_a_volume_grows_if_its_class_allows_and_never_shrinks(cluster, run):
    def resize(size):
        return run.edit(replay={"storage": {"size": size}}, check=False).stderr

    assert not resize("7Gi")
    run.wait(lambda: run.reason == "ChildRefused" and "resize" in run.message)
    assert not resize("6Gi")
    run.wait_for_phase("Running")  # so that no request for the larger size is still on its way
    cluster.patch("storageclass/standard", {"allowVolumeExpansion": True})
    run.wait(lambda: run.status["volumeSize"] == "6Gi" and run.reason == "Training")
    assert "a volume only grows" in resize("5Gi")


def test_an_edit_that_is_refused_does_not_keep_the_run_from_stopping(run):
    run.edit(pod={"affinity": {"podAffinity": {"misspelt": []}}})
    run.wait(lambda: run.reason == "ChildRefused" and "misspelt" in run.message)
    run.edit(suspend=True)
    run.wait_for_phase("Suspended")
    run.wait(lambda: not run.pods())
