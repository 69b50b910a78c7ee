"""Training Jobs of several pods, as `kubectl lz render` gives them."""

import json
from pathlib import Path

import torch
import yaml
from lightning_fabric import Fabric

from lz_workloads.training.device import Device
from tests.support import eventually, manifest
from tests.workloads.training import same_steps

POOL = "cloud.google.com/gke-nodepool"


def rendered(cluster, tmp_path, name, **training):
    (tmp_path / "run.yaml").write_text(json.dumps(manifest(name, training=training)))
    children = yaml.safe_load_all(cluster.kubectl("lz", "render", tmp_path / "run.yaml").stdout)
    return {child["metadata"]["name"].removeprefix(f"{name}-"): child for child in children}


def tpu_host(pool, index, topology):
    labels = {
        POOL: pool,
        "cloud.google.com/gke-tpu-accelerator": "tpu-v5-lite-podslice",
        "cloud.google.com/gke-tpu-topology": topology,
        "fake": "true",
    }
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": f"{pool}-{index}", "labels": labels},
        "spec": {"taints": [{"key": "google.com/tpu", "value": "present", "effect": "NoSchedule"}]},
        "status": {
            "capacity": {"pods": 9, "cpu": 100, "memory": "100Gi", "google.com/tpu": 4},
            "conditions": [{"type": "Ready", "status": "True"}],
        },
    }


def test_each_job_gets_a_whole_tpu_slice_of_its_shape(cluster, tmp_path):
    def slices():
        pods = cluster.get("pods", "-l", "lz-operator.dev/run in (one,two)")["items"]
        placed = [pod for pod in pods if "nodeName" in pod["spec"]]
        runs = [pod["metadata"]["labels"]["lz-operator.dev/run"] for pod in placed]
        pools = [pod["spec"]["nodeName"][0] for pod in placed]
        return len(placed) == 4 and sorted(pool for _, pool in set(zip(runs, pools, strict=True)))

    tpu = {"type": "tpu", "model": "v5e", "topology": "2x4"}
    shapes = {"a": "2x4", "b": "2x4", "c": "4x4"}
    hosts = [tpu_host(pool, index, shape) for pool, shape in shapes.items() for index in (0, 1)]
    jobs = [
        rendered(cluster, tmp_path, run, accelerators=[tpu])["train-1"] for run in ("one", "two")
    ]
    try:
        cluster.apply({"apiVersion": "v1", "kind": "List", "items": hosts + jobs})
        assert eventually(slices, pause=1, explain=cluster.describe) == ["a", "b"]
    finally:
        cluster.kubectl("delete", "jobs,pods", "-l", "lz-operator.dev/run in (one,two)", "--force")
        cluster.kubectl("delete", "nodes", "-l", "fake")


def test_two_pods_take_the_same_steps_as_one(cluster, tmp_path):
    small = {"requests": {"cpu": "100m"}}
    children = rendered(cluster, tmp_path, "pair", workers=2, precision="fp32", resources=small)
    pod = children["train-1"]["spec"]["template"]["spec"]
    program = Path(same_steps.__file__).read_text()
    pod["containers"][0] |= {"command": ["python", "-c", program], "args": []}
    cluster.kubectl("create", "secret", "generic", "pair-keys")
    try:
        for name in ("ranks", "train-1"):
            cluster.apply(children[name])
        _, alone = same_steps.outcome(Device(Fabric(accelerator="cpu")))
        eventually(
            lambda: cluster.get("job/pair-train-1")["status"].get("succeeded") == 2,
            seconds=240,
            pause=1,
            explain=cluster.describe,
        )
        lines = cluster.kubectl("logs", "-l", "lz-operator.dev/run=pair").stdout.splitlines()
    finally:
        cluster.kubectl("delete", "jobs,services", "-l", "lz-operator.dev/run=pair")
    outcomes = [
        json.loads(line) for line in lines if line.startswith("{") and '"level"' not in line
    ]
    torch.testing.assert_close(outcomes, [alone, alone], atol=2e-3, rtol=1e-3)
