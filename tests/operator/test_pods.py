"""Where pods go, and what users add to them."""

from dataclasses import replace

import pytest

from lz_api.schema import merged
from lz_operator.children import children
from lz_operator.children.job import probe_job, training_job
from tests.manifests import EVERY_POD_SETTING
from tests.operator.world import GPU, TPU, World, pod

L4 = {"type": "gpu", "model": "l4"}
SPOT_L4 = L4 | {"spot": True}
KARPENTER_L4 = {"karpenter.k8s.aws/instance-gpu-name": "l4"}


def fits(spec, labels):
    nodes = spec.get("affinity", {}).get("nodeAffinity", {})
    required = nodes.get("requiredDuringSchedulingIgnoredDuringExecution", {})
    return spec.get("nodeSelector", {}).items() <= labels.items() and any(
        all(labels.get(m["key"]) in m["values"] for m in term.get("matchExpressions", []))
        for term in required.get("nodeSelectorTerms", [{}])
    )


@pytest.mark.parametrize(
    ("entry", "labels", "expected"),
    [
        ({"type": "gpu"}, {}, True),
        (L4, {"nvidia.com/gpu.product": "l4"}, True),
        (L4, {"nvidia.com/gpu.product": "t4"}, False),
        (SPOT_L4, KARPENTER_L4 | {"karpenter.sh/capacity-type": "spot"}, True),
        (SPOT_L4, KARPENTER_L4 | {"karpenter.sh/capacity-type": "on-demand"}, False),
        (SPOT_L4, {"cloud.google.com/gke-spot": "true"}, False),
        ({"type": "cpu", "spot": True}, {"cloud.google.com/gke-spot": "true"}, True),
        (SPOT_L4 | {"nodeSelector": {"agentpool": "gpu"}}, {"agentpool": "gpu"}, True),
        (L4 | {"nodeSelector": {"agentpool": "gpu"}}, KARPENTER_L4, False),
    ],
)
def test_each_role_goes_only_to_its_accelerators_nodes(entry, labels, expected):
    alone = {"accelerator": entry}
    world = World(training={"accelerators": [entry]}, selfPlay=alone, evaluation=alone).train()
    for key in [
        ("Job", "test-train-1"),
        ("Deployment", "test-selfplay"),
        ("Deployment", "test-evaluation"),
    ]:
        assert fits(world.template(*key)["spec"], labels) == expected


def test_a_users_affinity_and_tolerations_hold_beside_the_accelerators():
    world = World(selfPlay={"accelerator": L4, "pod": EVERY_POD_SETTING})
    spec, linux = (
        world.template("Deployment", "test-selfplay")["spec"],
        {"kubernetes.io/os": "linux"},
    )
    nodes = [KARPENTER_L4 | {"zone": "a"}, KARPENTER_L4, {"zone": "a"}]
    assert [fits(spec, labels | linux) for labels in nodes] == [True, False, False]
    assert [toleration["key"] for toleration in spec["tolerations"]] == ["batch", "nvidia.com/gpu"]


def test_a_roles_settings_add_to_those_for_all_pods():
    own = {
        "labels": {"team": "store"},
        "env": [{"name": "TOKEN", "value": "mine"}],
        "imagePullSecrets": [{"name": "registry"}, {"name": "other"}],
    }
    template = World(pod=EVERY_POD_SETTING, replay={"pod": own}).template(
        "StatefulSet", "test-replay"
    )
    labels, spec = template["metadata"]["labels"], template["spec"]
    assert (labels["team"], labels["example.com/empty"]) == ("store", "")
    assert [secret["name"] for secret in spec["imagePullSecrets"]] == ["registry", "other"]
    assert (spec["serviceAccountName"], spec["automountServiceAccountToken"]) == ("trainer", False)
    variables = [tuple(variable.values()) for variable in spec["containers"][0]["env"]]
    assert len(variables) == len(dict(variables))
    assert {("TOKEN", "mine"), ("OMP_NUM_THREADS", "7")} <= set(variables)


def test_pools_have_their_own_pods_and_resources_and_go_when_they_are_removed():
    pools = [{"name": "gpu", "accelerator": L4}, {"name": "cheap", "replicas": 9}]
    world = World(selfPlay={"pools": pools}).train()
    names = ["test-selfplay", "test-selfplay-gpu", "test-selfplay-cheap"]
    specs = [world.seen.children["Deployment", name]["spec"] for name in names]
    resources = [spec["template"]["spec"]["containers"][0]["resources"] for spec in specs]
    assert [spec["replicas"] for spec in specs] == [2, 1, 9]
    assert [each["requests"]["cpu"] for each in resources] == [1, 3, 1]
    assert ["limits" in each for each in resources] == [False, True, False]

    workers = [
        merged(pod("selfplay"), {"metadata": spec["template"]["metadata"]}) for spec in specs
    ]
    assert world.reconcile(pods=workers).status.self_play_replicas == 1
    world.edit(selfPlay={"pools": pools[:1]})
    assert [("Deployment", name) in world.seen.children for name in names] == [True, True, False]


def test_a_queue_gets_the_job_suspended_and_a_new_queue_gets_a_new_job():
    world = World(training={"queueName": "a"}).store_says(["replay", "selfplay"])
    assert world.reason == "Queued"
    world.edit(training={"queueName": "b"})
    job = world.seen.children["Job", "test-train-2"]
    assert job["metadata"]["labels"]["kueue.x-k8s.io/queue-name"] == "b" and job["spec"]["suspend"]


@pytest.mark.parametrize(
    ("entry", "hosts", "chips", "label"),
    [
        ({"model": "v5e", "topology": "1x1"}, 1, 1, "tpu-v5-lite-podslice"),
        ({"model": "v5e", "topology": "4x4"}, 4, 4, "tpu-v5-lite-podslice"),
        ({"model": "v6e", "topology": "2x4"}, 2, 4, "tpu-v6e-slice"),
        ({"model": "v6e", "topology": "2x4", "count": 8}, 1, 8, "tpu-v6e-slice"),
        ({"model": "v4", "topology": "2x2x1"}, 1, 4, "tpu-v4-podslice"),
        ({"model": "v5p", "topology": "4x4x4"}, 16, 4, "tpu-v5p-slice"),
        ({"model": "v7", "topology": "2x2x2"}, 2, 4, "tpu7x"),
    ],
)
def test_a_topology_gives_the_job_its_hosts_chips_and_nodes(entry, hosts, chips, label):
    world = World(training={"workers": 3, "accelerators": [{"type": "tpu", **entry}]}).train()
    job = world.seen.children["Job", "test-train-1"]["spec"]
    spec = job["template"]["spec"]
    (main,) = spec["containers"]
    variables = {variable["name"]: variable.get("value") for variable in main["env"]}
    assert (job["completions"], job["parallelism"]) == (hosts, hosts)
    assert (main["image"], main["resources"]["limits"]) == ("tpu:1", {"google.com/tpu": chips})
    assert list(spec["nodeSelector"].values()) == [label, entry["topology"]]
    assert len(variables["TPU_WORKER_HOSTNAMES"].split(",")) == hosts
    assert variables["PJRT_DEVICE"] == "TPU" and {"TPU_WORKER_ID", "LZ_XLA"} <= set(variables)
    assert '"device": "cpu", "devices": 1' in variables["LZ_SETTINGS"]
    assert f'"nodes": {hosts}' in variables["LZ_SETTINGS"]
    assert (("Service", "test-ranks") in world.seen.children) == (hosts > 1)


def test_a_pool_plays_on_a_tpu_chip_with_the_tpu_image():
    pools = [{"name": "tpu", "accelerator": TPU | {"topology": "1x1"}}]
    (main,) = World(selfPlay={"pools": pools}).template("Deployment", "test-selfplay-tpu")["spec"][
        "containers"
    ]
    assert (main["image"], main["resources"]["limits"]) == ("tpu:1", {"google.com/tpu": 1})


def test_ranks_find_each_other_before_they_are_ready_and_gpus_get_shared_memory():
    world = World(training={"workers": 2, "accelerators": [GPU]}).train()
    spec = world.template("Job", "test-train-1")["spec"]
    assert world.seen.children["Service", spec["subdomain"]]["spec"]["publishNotReadyAddresses"]
    mounts = {each["mountPath"]: each["name"] for each in spec["containers"][0]["volumeMounts"]}
    assert {"name": mounts["/dev/shm"], "emptyDir": {"medium": "Memory"}} in spec["volumes"]


def test_the_longest_name_leaves_room_for_what_kubernetes_adds():
    largest = {"type": "tpu", "model": "v5p", "topology": "16x16x16"}
    world = World(selfPlay={"pools": [{"name": "p" * 12}]}, training={"accelerators": [largest]})
    run = replace(world.run, name="x" * 40)
    (entry,) = run.spec.usable_accelerators
    jobs = [training_job(run, 999_999, entry), probe_job(run, entry)]
    added = {"Job": "-1023", "StatefulSet": "-0123456789"}  # to a host name, and to a label
    for child in children(run, storing=True, playing=True, jobs=jobs):
        assert len(child["metadata"]["name"] + added.get(child["kind"], "")) <= 63


def test_every_pod_gets_the_keys_and_is_restarted_by_new_ones():
    def templates():
        specs = [child["spec"] for child in world.seen.children.values()]
        return [spec["template"] for spec in specs if "template" in spec]

    world = World().train()
    before = templates()
    assert len(before) == 4
    for template in before:
        assert {"name": "keys", "secret": {"secretName": "test-keys"}} in template["spec"][
            "volumes"
        ]
    world.reconcile(secret={"metadata": {"uid": "new"}}).store_says(["replay"])
    assert len(templates()) == 4 and not any(each in before for each in templates())
