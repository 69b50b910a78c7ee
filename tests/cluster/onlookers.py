"""Two onlookers at a cluster that share no code with the operator: a Prometheus, and a clerk."""

import json
import subprocess
import threading
import time
from contextlib import contextmanager

from kubernetes.utils.quantity import parse_quantity

from tests.cluster.harness import ENVIRONMENT
from tests.support import free_port


@contextmanager
def in_the_background(cluster, *command, **options):
    with subprocess.Popen([*cluster.prefix, *command], env=ENVIRONMENT, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def prometheus(cluster, folder):
    """Yields a function that gives the series of a query."""
    proxy, address = free_port(), f"127.0.0.1:{free_port()}"
    job = {
        "job_name": "operator",
        "honor_labels": True,
        "metrics_path": "/api/v1/namespaces/default/services/lz-operator:metrics/proxy/metrics",
        "static_configs": [{"targets": [f"127.0.0.1:{proxy}"], "labels": {"namespace": "default"}}],
    }
    settings = {"global": {"scrape_interval": "3s"}, "scrape_configs": [job]}
    (folder / "prometheus.yaml").write_text(json.dumps(settings))
    flags = [
        f"--config.file={folder}/prometheus.yaml",
        f"--storage.tsdb.path={folder}/data",
        f"--web.listen-address={address}",
        "--log.level=error",
    ]

    def ask(query):
        command = "promtool", "query", "instant", "--format=json", f"http://{address}", query
        return json.loads(cluster.run(*command).stdout)

    with (
        in_the_background(cluster, "kubectl", "proxy", f"--port={proxy}"),
        in_the_background(cluster, "prometheus", *flags),
    ):
        yield ask


class Clerk:
    """Times a run's pods by its own watch, from when each has a node until it ends or goes."""

    def __init__(self):
        self.pods = {}

    @contextmanager
    def watching(self, cluster, run):
        path = f"/api/v1/namespaces/default/pods?watch=1&labelSelector=lz-operator.dev/run={run}"
        command = "kubectl", "get", "--raw", path
        with in_the_background(cluster, *command, stdout=subprocess.PIPE) as watch:
            (reader := threading.Thread(target=self._read, args=(watch.stdout,))).start()
            try:
                yield self
            finally:
                watch.kill()
                reader.join()

    def gibibyte_seconds(self, until):
        return sum(
            pod["memory"] * max(0, min(until, pod.get("end", until)) - pod["start"])
            for pod in list(self.pods.values())
        )

    def _read(self, lines):
        for event in map(json.loads, lines):
            pod, now = event["object"], time.time()
            if "nodeName" in pod["spec"]:
                memory = parse_quantity(
                    pod["spec"]["containers"][0]["resources"]["requests"]["memory"]
                )
                first = {"start": now, "memory": float(memory) / 2**30}
                entry = self.pods.setdefault(pod["metadata"]["uid"], first)
                if event["type"] == "DELETED" or pod["status"]["phase"] in ("Succeeded", "Failed"):
                    entry.setdefault("end", now)
