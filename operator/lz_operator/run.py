"""A `GoTrainingRun` as the operator sees it, and the names of what belongs to it."""

import re
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from lz_api import API_VERSION, GROUP, KIND, Role, recipe
from lz_api.schema import Json
from lz_api.spec import MAIN_POOL, Spec
from lz_api.status import Status

RUN_LABEL = f"{GROUP}/run"
UID_LABEL = f"{GROUP}/run-uid"
ROLE_LABEL = f"{GROUP}/role"
POOL_LABEL = f"{GROUP}/pool"
SERVES_LABEL = f"{GROUP}/serves"
SECRET_ANNOTATION = f"{GROUP}/secret-id"
TEMPLATE_ANNOTATION = f"{GROUP}/template"
AWAKE_PREFIX = f"awake.{GROUP}/"
"""An annotation with this prefix holds a time until which a stopped run's store must be up."""

DATA_VOLUME = "data"
SHARD_LABEL = "apps.kubernetes.io/pod-index"

PodRole = Role | Literal["probe", "budget"]


class Chart(NamedTuple):
    defaults: Json  # for the spec of each new run
    namespace: str = "default"  # the operator's


@dataclass(frozen=True)
class Run:
    name: str
    namespace: str | None  # None only when rendering
    uid: str
    generation: int
    annotations: dict[str, str]
    spec: Spec  # with its defaults filled in
    defaults: Json
    status: Status
    chart: Chart

    @classmethod
    def of(cls, body: Json, chart: Chart, earlier: Run | None = None) -> Run:
        """An earlier reading saves working out the same spec again."""
        metadata, status = body["metadata"], Status.model_validate(body.get("status", {}))
        version = metadata.get("uid"), metadata.get("generation"), status.defaults
        if earlier and version == (earlier.uid, earlier.generation, earlier.status.defaults):
            return replace(earlier, annotations=metadata.get("annotations", {}), status=status)
        given = Spec.model_validate(body.get("spec", {}))
        defaults = status.defaults or recipe.defaults_for(given) | chart.defaults
        return cls(
            name=metadata["name"],
            namespace=metadata.get("namespace"),
            uid=metadata.get("uid", ""),
            generation=metadata.get("generation", 1),
            annotations=metadata.get("annotations", {}),
            spec=recipe.resolve(given, defaults),
            defaults=defaults,
            status=status,
            chart=chart,
        )

    @property
    def is_new(self) -> bool:
        return self.status.defaults is None

    @property
    def needs_a_secret(self) -> bool:
        """A run that began without one has an image that may not know how to use it."""
        return self.is_new or self.status.secret_id is not None

    @property
    def reference(self) -> Json:
        return {"apiVersion": API_VERSION, "kind": KIND, "name": self.name, "uid": self.uid}

    def labels(self, role: PodRole) -> dict[str, str]:
        """The UID keeps a run apart from what a deleted namesake left behind."""
        return {RUN_LABEL: self.name, UID_LABEL: self.uid, ROLE_LABEL: role}

    def pool_labels(self, pool: str) -> dict[str, str]:
        return self.labels("selfplay") | {POOL_LABEL: pool}

    @property
    def workers(self) -> int:
        """The main pool's pods, while the run plays."""
        play, scaling = self.spec.self_play, self.status.scaling
        if not (play.autoscale and scaling):
            return play.replicas
        return min(play.replicas, max(play.autoscale.min_replicas, scaling.replicas))

    @property
    def first_volume_size(self) -> str:
        return self.status.first_volume_size or self.spec.replay.storage.size


def replay_name(run: str) -> str:
    return f"{run}-replay"


def pool_name(run: str, pool: str = MAIN_POOL) -> str:
    return f"{run}-selfplay" if pool == MAIN_POOL else f"{run}-selfplay-{pool}"


def fuse_name(run: str) -> str:
    return f"{run}-budget"


def fuse_key(run: Run) -> tuple[str, str]:
    return "Job", fuse_name(run.name)


def shards_name(run: str) -> str:
    return f"{run}-shards"


def servers_name(run: str) -> str:
    return f"{run}-inference"


def ranks_name(run: str) -> str:
    return f"{run}-ranks"


def job_name(run: str, attempt: int) -> str:
    return f"{run}-train-{attempt}"


def probe_name(run: str, content_digest: str) -> str:
    return f"{run}-probe-{content_digest[:8]}"


def secret_name(run: str) -> str:
    return f"{run}-keys"


def run_name_of(child: str) -> str:
    """From the name of its StatefulSet or of a training Job."""
    return re.sub(r"-(replay|train-\d+)$", "", child)


def store_pod_name(run: str, shard: int = 0) -> str:
    return f"{replay_name(run)}-{shard}"


def claim_names(run: Run) -> list[str]:
    shards = range(run.spec.replay.replicas)
    return [f"{DATA_VOLUME}-{store_pod_name(run.name, shard)}" for shard in shards]
