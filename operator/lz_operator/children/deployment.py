"""The Deployments: one for each pool of self-play, and the evaluator."""

from lz_api import Role
from lz_api.pricing import Usage
from lz_api.schema import Json
from lz_api.settings import EvaluationSettings, SelfPlaySettings
from lz_api.spec import MAIN_POOL, Placed
from lz_operator.children.common import child, store_address
from lz_operator.children.pod import container, pod_template
from lz_operator.run import Run, pool_name


def selfplay_deployments(run: Run, playing: bool) -> list[Json]:
    def pool(label: str, pods: Placed, replicas: int) -> Json:
        name, labels = pool_name(run.name, label), run.pool_labels(label)
        return _deployment(run, name, "selfplay", labels, pods, replicas if playing else 0)

    self_play = run.spec.self_play
    return [
        pool(MAIN_POOL, self_play, run.workers),
        *(pool(further.name, further, further.replicas) for further in self_play.pools),
    ]


def evaluator_deployment(run: Run, replicas: int) -> Json:
    name, labels = f"{run.name}-evaluation", run.labels("evaluation")
    return _deployment(run, name, "evaluation", labels, run.spec.evaluation, replicas)


def _deployment(
    run: Run,
    name: str,
    role: Role,
    labels: dict[str, str],
    pods: Placed,
    replicas: int,
) -> Json:
    usage = Usage.on(pods.accelerator, pods.resources)
    kind = SelfPlaySettings if role == "selfplay" else EvaluationSettings
    main = container(run, role, kind.of(run.spec, store_address(run), usage), usage, pods.resources)
    spec = {
        "replicas": replicas,
        "selector": {"matchLabels": labels},
        # Spare pods would only wait for nodes, or make an autoscaler buy some.
        "strategy": {
            "type": "RollingUpdate",
            "rollingUpdate": {"maxSurge": 0, "maxUnavailable": "100%"},
        },
        "revisionHistoryLimit": 1,
        "template": pod_template(run, labels, main, pods.pod, pods.accelerator),
    }
    return child(run, "apps/v1", "Deployment", name, role, spec)
