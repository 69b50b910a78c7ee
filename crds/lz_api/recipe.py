"""The defaults that depend on the run.

They are worked out once and recorded with the run, so a later release with another recipe leaves
a live run as it was. What the user writes always wins over them.
"""

import math

from lz_api.schema import Json, cores, gibibytes, merged
from lz_api.spec import AS_IT_STARTS, Network, NodePrices, Placed, Resources, Spec, Stage

MIB = 2**20

# Samples, blocks and filters. So a longer run or a faster machine ends with a larger network.
STAGES = [(250_000, 4, 48), (1_200_000, 6, 64), (8_000_000, 8, 96)]
ACCELERATOR_STAGES = [(40_000_000, 10, 128), (200_000_000, 15, 192)]

FALL_BEGINS = 0.5  # the share of a run after which the rate falls, and the network grows no more

# These serve a TPU too. They are not recorded, as one can be added to a live run, so a change to
# them restarts such pods.
CORES_FOR_A_GPU = {"selfPlay": 3, "evaluation": 1}  # the smallest GPU nodes have four
MEMORY_FOR_A_GPU = 4096 * MIB


def defaults_for(spec: Spec) -> Json:
    points = spec.game.board_size**2
    on_accelerator = any(entry.type != "cpu" for entry in spec.training.accelerators)
    first = _first_network(spec.game.board_size, on_accelerator)
    growth = [] if spec.network.model_fields_set else _growth(first, on_accelerator)
    if spec.start.is_given:
        first, growth = {"blocks": AS_IT_STARTS, "filters": AS_IT_STARTS}, []
    choices: Json = {
        "network": first,
        "selfPlay": {"simulations": 16},
        "replay": {"window": 1_000_000},
        "training": {
            "batchSize": 512 if on_accelerator else 128,
            "learningRate": 0.011,
            "growth": growth,
            "sampleReuse": 4.0,
            "minPositions": 2000,
        },
    }
    # The rest is sized for what will really run, so the user's own choices count.
    run = Spec.model_validate(merged(choices, spec.to_json(only_given=True)))
    sizes: list[Network | Stage] = [run.network, *run.training.growth]
    blocks, filters = max(size.blocks for size in sizes), max(size.filters for size in sizes)
    if spec.start.is_given and AS_IT_STARTS in (blocks, filters):  # the operator cannot see it
        blocks, filters = max(blocks, STAGES[-1][1]), max(filters, STAGES[-1][2])
    weight_bytes = 4 * 18 * blocks * filters**2
    batch_bytes = 4 * 8 * blocks * filters * points * run.training.batch_size / run.training.workers
    held = window_of_a_shard(run.replay.window, run.replay.replicas)
    evaluating = min(
        1000, max(50, round(1000 * run.evaluation.working_share * run.self_play.replicas))
    )
    return merged(
        choices,
        {
            "selfPlay": _requests(1, 640 * MIB + 8 * weight_bytes),
            "evaluation": _requests(f"{evaluating}m", 512 * MIB + 16 * weight_bytes),
            "replay": _requests("100m", 350 * MIB + 3 * weight_bytes + held * (1.2 * points + 60)),
            "training": _requests(
                2 if on_accelerator else 1,
                12 * weight_bytes + (4096 * MIB if on_accelerator else 1024 * MIB + batch_bytes),
            ),
        },
    )


def window_of_a_shard(window: int, shards: int) -> int:
    """Twice an even share, as a shard takes more games while others are new or down."""
    return min(window, 2 * window // shards)


def resolve(spec: Spec, defaults: Json, for_one_machine: bool = False) -> Spec:
    """The spec with every field that the user left out filled in."""
    defaults = merged(defaults_for(spec), defaults)  # an earlier release recorded fewer

    def requests(pods: Placed, role: str) -> Json:
        has_one = not for_one_machine and pods.accelerator and pods.accelerator.devices
        default = _requests(CORES_FOR_A_GPU[role], MEMORY_FOR_A_GPU) if has_one else defaults[role]
        return _within_limits(pods.resources, default)

    given = spec.to_json(only_given=True)
    if pools := spec.self_play.pools:
        given["selfPlay"]["pools"] = [
            merged(requests(pool, "selfPlay"), pool.to_json(only_given=True)) for pool in pools
        ]
    if "spot" in defaults.get("prices", {}):  # a run's own price wins over both of the chart's
        own = {k: v for k, v in given.get("prices", {}).items() if k in NodePrices.model_fields}
        defaults = merged(defaults, {"prices": {"spot": own}})
    defaults = merged(
        defaults,
        {
            "selfPlay": requests(spec.self_play, "selfPlay"),
            "replay": _within_limits(spec.replay.resources, defaults["replay"]),
            "training": _within_limits(spec.training.resources, defaults["training"]),
            "evaluation": requests(spec.evaluation, "evaluation"),
        },
    )
    return Spec.model_validate(merged(defaults, given))


def _first_network(board_size: int, on_accelerator: bool) -> Json:
    # A stone's influence has to cross the board: each block adds two points of reach. On CPUs,
    # a large board's first games matter more than that.
    if board_size <= 9 or not on_accelerator:
        return {"blocks": 4, "filters": 32}
    if board_size <= 13:
        return {"blocks": 5, "filters": 48}
    return {"blocks": 6, "filters": 64}


def _growth(first: Json, on_accelerator: bool) -> list[Json]:
    return [
        {"samples": samples, "blocks": blocks, "filters": filters}
        for samples, blocks, filters in STAGES + (ACCELERATOR_STAGES if on_accelerator else [])
        if filters > first["filters"]
    ]


def _requests(cpu: int | str, memory_bytes: float) -> Json:
    memory = f"{math.ceil(memory_bytes / (64 * MIB)) * 64}Mi"
    return {"resources": {"requests": {"cpu": cpu, "memory": memory}}}


def _within_limits(given: Resources, role_defaults: Json) -> Json:
    """Kubernetes refuses a request above its limit, so a default request gives way."""
    requests = dict(role_defaults["resources"]["requests"])
    if given.limits and given.limits.cpu:
        requests["cpu"] = min(requests["cpu"], given.limits.cpu, key=cores)
    if given.limits and given.limits.memory:
        requests["memory"] = min(requests["memory"], given.limits.memory, key=gibibytes)
    return {"resources": {"requests": requests}}
