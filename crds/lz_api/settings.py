"""What each role is told when it starts.

A role gets only the part of the spec that it uses, so an edit restarts only the roles it touches.
"""

import hashlib
import json
from typing import Literal

from lz_api.pricing import Holding, Usage
from lz_api.schema import Json, Record, seconds
from lz_api.spec import (
    Anchor,
    Backup,
    Game,
    Gating,
    Network,
    Openings,
    Precision,
    Prices,
    Puct,
    Resignation,
    Spec,
    Stage,
    Start,
    StopWhen,
    Supervised,
)

SETTINGS_VARIABLE = "LZ_SETTINGS"
XLA_VARIABLE = "LZ_XLA"  # set where a role is to compute through XLA
SHARD_VARIABLE = "LZ_SHARD"  # the number of a store that has shards
STORE_PORT, INFERENCE_PORT = 7070, 7071
EXIT_INTERRUPTED = 143
"""How a trainer exits when it was asked to stop before the run's end. This is not a failure."""


def digest(document: Json) -> str:
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()[:16]


def anchor_name(anchor: Anchor) -> str:
    """Results against an anchor hold whatever rating it is given."""
    return digest({"weights": anchor.weights, "command": anchor.command})


def role_environment(settings: Record, threads: int) -> dict[str, str]:
    as_json = json.dumps(settings.to_json(), sort_keys=True)
    return {SETTINGS_VARIABLE: as_json, **library_environment(threads)}


def library_environment(threads: int) -> dict[str, str]:
    return {
        # Left alone, these libraries start a thread for each core of the node.
        "OMP_NUM_THREADS": str(threads),
        "OPENBLAS_NUM_THREADS": "1",
        # glibc would hand each freed tensor back to the kernel, and fault it in again next step.
        "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
        "MALLOC_TRIM_THRESHOLD_": str(256 * 2**20),
    }


class Identity(Record):
    """Which run a store belongs to."""

    name: str
    uid: str
    game: Game
    network: Network
    seed: int
    start: Start | None = None
    defaults: Json

    @classmethod
    def of(cls, name: str, uid: str, spec: Spec, defaults: Json) -> "Identity":
        return cls(
            name=name,
            uid=uid,
            game=spec.game,
            network=spec.network,
            seed=spec.seed,
            start=spec.start if spec.start.is_given else None,
            defaults=defaults,
        )


class Shards(Record):
    count: int
    first: str  # its address
    others: str  # theirs, with {} for the number


class ReplaySettings(Record):
    identity: Identity
    folder: str
    listen: str
    reuse_volume: bool
    window: int
    keep_every_network: bool | None = None
    supervised: Supervised | None = None  # unless it is the default
    inputs: str | None = None  # the folder that paths begin in
    shards: Shards | None = None  # if there are several
    backup: Backup | None = None
    wrong_resignation_share: float | None = None
    anchor: Anchor | None = None
    gating: Gating | None = None
    stop_when: StopWhen
    prices: Prices
    usage: Usage
    holdings: list[Holding] | None = None  # of the whole run, if no operator keeps its bill

    @classmethod
    def of(
        cls,
        spec: Spec,
        identity: Identity,
        folder: str,
        listen: str,
        usage: Usage,
        shards: Shards | None = None,
        holdings: list[Holding] | None = None,
    ) -> "ReplaySettings":
        resignation, supervised = spec.self_play.resignation, spec.training.supervised
        return cls(
            identity=identity,
            folder=folder,
            listen=listen,
            reuse_volume=spec.replay.reuse_volume,
            window=spec.replay.window,
            keep_every_network=spec.replay.keep_every_network or None,
            supervised=None if supervised.to_json() == Supervised().to_json() else supervised,
            shards=shards if spec.replay.replicas > 1 else None,
            backup=spec.replay.backup,
            wrong_resignation_share=resignation.wrong_share if resignation else None,
            anchor=spec.evaluation.anchor,
            gating=spec.evaluation.gating,
            stop_when=spec.stop_when,
            prices=spec.prices.model_copy(update={"spot": None}),
            usage=usage,
            holdings=holdings,
        )


class SelfPlaySettings(Record):
    store: str
    game: Game
    simulations: int
    puct: Puct | None = None
    resignation: Resignation | None = None
    openings: Openings | None = None
    servers: str | None = None  # the address of those that evaluate for it
    precision: Precision
    usage: Usage

    @classmethod
    def of(cls, spec: Spec, store: str, usage: Usage) -> "SelfPlaySettings":
        return cls(
            store=store,
            game=spec.game,
            simulations=spec.self_play.simulations,
            puct=spec.self_play.puct,
            resignation=spec.self_play.resignation,
            openings=spec.self_play.openings,
            precision=spec.self_play.precision,
            usage=usage,
        )


class ServingSettings(Record):
    store: str
    listen: str
    game: Game
    precision: Precision
    usage: Usage

    @classmethod
    def of(cls, spec: Spec, store: str, usage: Usage, listen: str) -> "ServingSettings":
        precision = spec.self_play.precision
        return cls(store=store, listen=listen, game=spec.game, precision=precision, usage=usage)


class TrainingSettings(Record):
    store: str
    seed: int
    batch_size: int
    learning_rate: float
    growth: list[Stage]
    first_network: Network | None = None  # if the run starts from one that may be smaller
    sample_reuse: float
    min_positions: int
    publish_seconds: float
    precision: Literal["auto", "fp32"]
    device: Literal["cpu", "cuda"]
    devices: int
    nodes: int
    usage: Usage

    @classmethod
    def of(cls, spec: Spec, store: str, usage: Usage, nodes: int = 1) -> "TrainingSettings":
        gpus = sum(usage.accelerators.values())
        return cls(
            store=store,
            seed=spec.seed,
            batch_size=spec.training.batch_size,
            learning_rate=spec.training.learning_rate,
            growth=spec.training.growth,
            first_network=spec.network if spec.start.is_given else None,
            sample_reuse=spec.training.sample_reuse,
            min_positions=spec.training.min_positions,
            publish_seconds=seconds(spec.training.publish_interval),
            precision=spec.training.precision,
            device="cuda" if gpus else "cpu",
            devices=max(1, gpus),
            nodes=nodes,
            usage=usage,
        )


class EvaluationSettings(Record):
    store: str
    game: Game
    share: float
    visits: int
    anchor: Anchor | None = None
    gating: Gating | None = None
    usage: Usage

    @classmethod
    def of(cls, spec: Spec, store: str, usage: Usage) -> "EvaluationSettings":
        return cls(
            store=store,
            game=spec.game,
            share=spec.evaluation.working_share,
            visits=spec.evaluation.visits,
            anchor=spec.evaluation.anchor,
            gating=spec.evaluation.gating,
            usage=usage,
        )
