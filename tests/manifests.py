"""Manifests that `lz` and the API server must judge alike."""

import json

from tests.support import manifest


def _tpu(model, topology, **others):
    entry = {"type": "tpu", "model": model, "topology": topology, **others}
    return manifest(training={"accelerators": [entry]})


def _backup(**fields):
    return manifest(replay={"backup": fields})


_V5E = {"type": "tpu", "model": "v5e"}
_TERM = {"matchExpressions": [{"key": "zone", "operator": "In", "values": ["a"]}]}
EVERY_POD_SETTING = {
    "labels": {"team": "go", "example.com/empty": ""},
    "annotations": {"note": "any text: $(HOME)"},
    "nodeSelector": {"kubernetes.io/os": "linux"},
    "affinity": {
        "nodeAffinity": {
            "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [_TERM]}
        }
    },
    "tolerations": [{"key": "batch", "operator": "Exists"}],
    "priorityClassName": "low",
    "env": [
        {"name": "OMP_NUM_THREADS", "value": "7"},
        {"name": "TOKEN", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}},
    ],
    "imagePullSecrets": [{"name": "registry"}],
    "serviceAccountName": "trainer",
}

# Each with the field that its error must name.
REFUSED = [
    ("boardsize", manifest(game={"boardsize": 9})),
    ("selfplay", manifest(selfplay={"replicas": 1})),
    ("spec.game.boardSize", manifest(game={"boardSize": 21})),
    ("spec.game.boardSize", manifest(game={"boardSize": 4})),
    ("spec.game.boardSize", manifest(game={"boardSize": "9"})),
    ("spec.game.boardSize", manifest(game={"boardSize": 9.5})),
    ("spec.game.komi", manifest(game={"komi": 7.3})),
    ("spec.game.komi", manifest(game={"boardSize": 5, "komi": 25})),
    ("spec.training.batchSize", manifest(training={"batchSize": 0})),
    ("spec.training.batchSize", manifest(training={"batchSize": True})),
    ("spec.training.learningRate", manifest(training={"learningRate": 0})),
    ("spec.stopWhen.duration", manifest(stopWhen={"duration": "-5m"})),
    ("spec.stopWhen.duration", manifest(stopWhen={"duration": "0s"})),
    ("spec.stopWhen.duration", manifest(stopWhen={"duration": 600})),
    ("spec.stopWhen.duration", manifest(stopWhen={"duration": "5m\n"})),
    ("spec.stopWhen.steps", manifest(stopWhen={"steps": 0})),
    ("spec.stopWhen.cost", manifest(stopWhen={"cost": 0})),
    ("spec.replay.storage.size", manifest(replay={"storage": {"size": "5 gigs"}})),
    ("spec.replay.storage.size", manifest(replay={"storage": {"size": "5"}})),
    ("spec.replay.replicas", manifest(replay={"replicas": 33})),
    ("spec.replay.backup.url", _backup(url="/mnt/backups")),
    ("spec.replay.backup.url", _backup(url="s3://bucket/../other")),
    ("spec.replay.backup.url", _backup(url="gs://bucket/run", region="europe-west4")),
    ("spec.replay.backup.endpoint", _backup(url="s3://a/b", endpoint="https://me:secret@host")),
    ("spec.prices.cpu", manifest(prices={"cpu": -1})),
    ("spec.suspend", manifest(suspend="yes")),
    ("requests.cpu", manifest(selfPlay={"resources": {"requests": {"cpu": "lots"}}})),
    ("requests.cpu", manifest(selfPlay={"resources": {"requests": {"cpu": 0}}})),
    ("spec.training.accelerators[0].topology", _tpu("v5e", "3x3")),
    ("spec.training.accelerators[0].topology", _tpu("v5e", "2x2x2")),
    ("spec.training.accelerators[0].topology", _tpu("v4", "4x4")),
    ("spec.training.accelerators[0].topology", _tpu("v4", "4x4x6")),
    ("spec.training.accelerators[0].topology", _tpu("v4", "1x1x1")),
    ("spec.training.accelerators[0].topology", _tpu("v5p", "4x8x4")),
    ("spec.training.accelerators[0].topology", _tpu("v5e", "big")),
    ("spec.training.accelerators[0].topology", _tpu("v5e", None)),
    ("spec.training.accelerators[0].model", _tpu("v9", "4x4")),
    ("spec.training.accelerators[0].count", _tpu("v5e", "4x4", count=2)),
    ("spec.training.accelerators[0].type", _tpu(None, None, type="cpu", count=2)),
    ("spec.selfPlay.accelerator", manifest(selfPlay={"accelerator": {"type": "gpu", "count": 2}})),
    ("spec.training.accelerators[0].count", _tpu("v5e", "4x4", count=8)),
    ("spec.training.accelerators[0].topology", _tpu("v4", "16x16x20")),
    ("spec.selfPlay.accelerator", manifest(selfPlay={"accelerator": _V5E | {"topology": "2x2"}})),
    ("spec.selfPlay.pools", manifest(selfPlay={"pools": [{"name": "a"}, {"name": "a"}]})),
    ("spec.selfPlay.pools", manifest(selfPlay={"pools": [{"name": "default"}]})),
    ("spec.selfPlay.pools[0].name", manifest(selfPlay={"pools": [{"name": "Spot"}]})),
    ("spec.pod.labels", manifest(pod={"labels": {"lz-operator.dev/role": "replay"}})),
    ("spec.pod.labels", manifest(pod={"labels": {"team": "go players"}})),
    ("spec.pod.nodeSelector", manifest(pod={"nodeSelector": {"a/b/c": "d"}})),
    ("spec.replay.pod.env[0].name", manifest(replay={"pod": {"env": [{"name": "LZ_SETTINGS"}]}})),
    ("efect", manifest(pod={"tolerations": [{"key": "a", "efect": "NoSchedule"}]})),
    ("spec.training.queueName", manifest(training={"queueName": ""})),
    ("spec.evaluation.anchor", manifest(evaluation={"anchor": {}})),
    ("spec.evaluation.anchor", manifest(evaluation={"anchor": {"weights": "w", "command": ["c"]}})),
    ("spec.evaluation.share", manifest(evaluation={"share": 0, "gating": {}})),
    ("spec.evaluation.share", manifest(evaluation={"share": 0}, stopWhen={"elo": 1000})),
    ("spec.selfPlay.puct.noiseWeight", manifest(selfPlay={"puct": {"noiseWeight": 2}})),
    ("metadata.name", manifest(name="9x9")),
    ("metadata.name", manifest(name="x" * 41)),
]

ACCEPTED = [
    manifest(),
    manifest(name="x" * 40),
    manifest(game={"boardSize": 19, "komi": 7}, stopWhen={"duration": "1d12h", "games": 1e6}),
    manifest(game={"komi": -0.5}, selfPlay=None),
    manifest(
        training={"learningRate": 1, "sampleReuse": 8}, stopWhen={"cost": 5}, prices={"cpu": 0}
    ),
    manifest(selfPlay={"resources": {"requests": {"cpu": "1.5"}, "limits": {"cpu": 2}}}),
    manifest(training={"accelerators": [{"type": "gpu", "model": "nvidia-l4", "count": 4}]}),
    manifest(selfPlay={"puct": {}, "resignation": {}}, evaluation={"share": 1, "gating": {}}),
    manifest(evaluation={"anchor": {"command": ["gnugo"], "elo": 1800}}, stopWhen={"elo": 0}),
    manifest(evaluation={"share": 0}),
    manifest(pod=EVERY_POD_SETTING, training={"pod": EVERY_POD_SETTING, "queueName": "gpus"}),
    manifest(selfPlay={"pools": [{"name": "a", "accelerator": {"type": "cpu", "spot": True}}]}),
    _backup(url="gs://bucket"),
    _backup(url="s3://a.b/runs/nine/", endpoint="http://store.local:9000", secretName="s3"),
    _tpu("v5e", "4x4"),
    _tpu("v4", "4x8x4"),
    _tpu("v5p", "4x4x16"),
    _tpu("v7", "1x1x1"),
    _tpu("v6e", "2x4", count=8),
    manifest(selfPlay={"accelerator": _V5E | {"topology": "1x1"}}),
]

CLEAN = """\
apiVersion: lz-operator.dev/v1alpha1
kind: GoTrainingRun
metadata:
  name: test
spec:
  game: {boardSize: 13}
  stopWhen:
    games: 1000000
    duration: 1h30m
"""
_AS_JSON = manifest(game={"boardSize": 13}, stopWhen={"games": 1000000, "duration": "1h30m"})

# The same run, as people and their editors save it.
SPELLINGS = {
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "stray separators": f"---\n---\n{CLEAN}---\n# the end\n".encode(),
    "exponent": CLEAN.replace("1000000", "1e6").encode(),
    "underscores": CLEAN.replace("1000000", "1_000_000").encode(),
    "empty section": f"{CLEAN}  training:\n".encode(),
    "json": json.dumps(_AS_JSON).encode(),
    "json with tabs": json.dumps(_AS_JSON, indent="\t").encode(),
}
