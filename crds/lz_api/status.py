"""What a run reports: `.status` on a cluster, and `lz status` on one machine."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import Field

from lz_api import balance
from lz_api.pricing import itemised
from lz_api.protocol import replay_pb2
from lz_api.schema import Json, Record

Phase = Literal["Pending", "Running", "Suspended", "Succeeded", "Failed"]


class Progress(Record):
    games: int = 0
    """Games that the store has taken in."""
    positions: int = 0
    """Training positions in those games."""
    imported_games: int = 0
    """Of `games`, those that were imported."""
    imported_positions: int = 0
    """Training positions in the imported games."""
    import_failure: str | None = None
    """Why an entry that was added to `training.supervised.games` could not be read."""
    is_supervised: bool | None = None
    """True while the trainer learns from imported games or waits for some, and self-play rests."""
    move_accuracy: float | None = None
    """How often the network's first choice is the move played, in imported games held out."""
    evaluations: int = 0
    """Positions that went through the network to play those games."""
    step: int = 0
    """The training step of the latest checkpoint."""
    generation: int = 0
    """The latest network. Generation 0 is random, or what the run starts from."""
    board_size: int | None = None
    """As in the spec."""
    network: str | None = None
    """The latest network's blocks and filters, such as 6x64."""
    running_seconds: float = 0
    """Time for which a worker or the trainer has been at work."""
    evaluations_per_second: float = 0
    """Over all self-play workers."""
    samples_per_second: float = 0
    """Positions trained on."""
    positions_per_second: float = 0
    """Training positions that self-play makes."""
    evaluations_per_core: float | None = None
    """What one core of self-play has lately done in a second."""
    trainer_capacity: float | None = None
    """Samples a second that the trainer could take, if it never lacked games."""
    trainer_hardware: dict[str, int] | None = None
    """What that was measured on: devices by model, or else `cpu` cores."""
    trainer_load: float | None = None
    """The training that play calls for, over that capacity. Below 1, the trainer waits."""
    bottleneck: balance.Bottleneck | None = None
    """The role that holds the others back."""
    advice: str | None = None
    """What to change about that."""
    share_done: float | None = None
    """How far the run has come towards its nearest stop rule, from 0 to 1."""
    seconds_left: int | None = None
    """Until the nearest stop rule, at the pace of the last ten minutes."""
    losses: dict[str, float] = Field(default_factory=dict)
    """Recent training losses, by head."""
    held_out_losses: dict[str, float] = Field(default_factory=dict)
    """Recent losses on games that are never trained on, by head."""
    sample_reuse: float | None = None
    """Positions trained on for each position played."""
    game_length: float | None = None
    """Moves in a recent game, on average."""
    black_win_share: float | None = None
    """Black's share of the wins in recent games."""
    wrong_resignation_share: float | None = None
    """Of recent games that were played out, those whose winner would have resigned."""
    network_lag: int | None = None
    """How many generations the stalest worker's network is behind the latest."""
    rollbacks: int = 0
    """Times that training went back to a checkpoint, after a number that was not finite."""
    elo: int | None = None
    """The rating of the latest network to be rated."""
    elo_error: int | None = None
    """Half the width of that rating's 95% interval."""
    elo_gain: int | None = None
    """That rating, less generation 0's."""
    rated_generation: int | None = None
    """The network that has that rating."""
    promoted_generation: int | None = None
    """Under gating, the network that workers play with."""
    forced_promotions: int = 0
    """Networks that workers took up only because gating had run out of patience."""
    window_fill: float | None = None
    """The positions that are sampled from, as a share of `replay.window`."""
    window_seconds: int | None = None
    """The age of the oldest of them, in running time."""
    volume_fill: float | None = None
    """The share of its volume that the fullest shard takes up."""
    stored_games: int | None = None
    """Games that are on the volumes now."""
    stored_bytes: int | None = None
    """What the store takes up, over all shards."""
    refused_records: int = 0
    """Games that arrived damaged or illegal."""
    lost_games: int = 0
    """Of `games`, those that were damaged on disk, or lost with a shard's volume."""
    damaged_files: int = 0
    """Networks, checkpoints and files of imported games that were found damaged or missing."""
    shards_down: int = 0
    """Shards that the first does not hear from."""
    lack_of_room: str | None = None
    """Why a shard takes no games."""
    last_backup: str | None = None
    """The time up to which every shard is backed up."""
    backup_failure: str | None = None
    """Why the last backup failed."""
    restores: int = 0
    """Times that a shard has started from its backup."""
    restarts: dict[str, int] = Field(default_factory=dict)
    """Pods or processes that ended unasked, by role/cause."""
    cost: float | None = None
    """Spent so far, once anything is priced."""
    costs: dict[str, float] = Field(default_factory=dict)
    """The same, by role/resource."""
    cost_per_hour: float | None = None
    """The present rate of spending. For a run that has stopped, it is that of its volumes."""
    budget_left: float | None = None
    """Of `stopWhen.cost`."""
    unpriced: list[str] = Field(default_factory=list)
    """What the run has used that has no price, and is missing from `cost`."""
    stop_rule: str | None = None
    """The rule of `stopWhen` that has been met."""

    @classmethod
    def of(cls, message: replay_pb2.Progress) -> "Progress":
        priced, shards = message.HasField("cost"), message.shards
        backed_up_at = min((shard.backed_up_at for shard in shards), default=0)

        def given(field: Any, digits: int | None = None) -> Any:
            return round(getattr(message, field), digits) if message.HasField(field) else None

        def complaint(field: str) -> str | None:
            texts = ((s.number, getattr(s, field)) for s in shards if not s.is_down)
            return next((f"shard {n}: " * (len(shards) > 1) + t for n, t in texts if t), None)

        load, (bottleneck, advice) = balance.trainer_load(message), balance.bottleneck(message)
        return cls(
            games=message.games + message.imported_games,
            positions=message.positions + message.imported_positions,
            imported_games=message.imported_games,
            imported_positions=message.imported_positions,
            import_failure=message.import_failure or None,
            is_supervised=balance.is_supervised(message) or None,
            move_accuracy=given("move_accuracy", 3),
            evaluations=message.evaluations,
            step=message.step,
            generation=message.generation,
            board_size=message.board_size or None,
            network=f"{message.blocks}x{message.filters}" if message.blocks else None,
            running_seconds=round(message.running_seconds, 1),
            evaluations_per_second=round(message.evaluations_per_second),
            samples_per_second=round(message.samples_per_second),
            positions_per_second=round(message.positions_per_second, 1),
            evaluations_per_core=round(message.evaluations_per_thread, 1) or None,
            trainer_capacity=round(message.trainer_capacity, 1) or None,
            trainer_hardware=dict(message.trainer_hardware) or None,
            trainer_load=load and round(load, 3),
            bottleneck=bottleneck,
            advice=advice,
            share_done=round(message.share_done, 4) or None,
            seconds_left=given("seconds_left"),
            losses=_rounded(message.losses),
            held_out_losses=_rounded(message.held_out_losses),
            sample_reuse=round(message.samples / message.positions, 2) if message.samples else None,
            game_length=given("game_length", 1),
            black_win_share=given("black_win_share", 3),
            wrong_resignation_share=given("wrong_resignation_share", 3),
            network_lag=given("network_lag"),
            rollbacks=message.rollbacks,
            elo=given("elo"),
            elo_error=given("elo_error"),
            elo_gain=given("elo_gain"),
            rated_generation=max(message.rated_generations) if message.HasField("elo") else None,
            promoted_generation=given("promoted_generation"),
            forced_promotions=message.forced_promotions,
            window_fill=given("window_fill", 4),
            window_seconds=given("window_seconds"),
            volume_fill=given("volume_fill", 4),
            stored_games=sum(shard.stored_games for shard in shards) if shards else None,
            stored_bytes=sum(shard.stored_bytes for shard in shards) if shards else None,
            refused_records=message.refused_records,
            lost_games=message.lost_games,
            damaged_files=message.damaged_files,
            shards_down=sum(shard.is_down for shard in shards),
            lack_of_room=complaint("lack_of_room"),
            last_backup=timestamp(datetime.fromtimestamp(backed_up_at, UTC))
            if backed_up_at
            else None,
            backup_failure=complaint("backup_failure"),
            restores=message.restores,
            restarts=dict(sorted(message.restarts.items())),
            cost=given("cost", 6),
            costs=_rounded(itemised(message.costs, message.cost), 6),
            budget_left=given("budget_left", 6),
            cost_per_hour=round(message.cost_per_hour, 6) if priced else None,
            unpriced=list(message.unpriced) if priced else [],
            stop_rule=message.stop_rule or None,
        )

    @property
    def cost_per_million_positions(self) -> float | None:
        """All that has been spent, for each million positions played."""
        played = self.positions - self.imported_positions
        return 1e6 * self.cost / played if self.cost and played else None

    @property
    def cost_per_elo(self) -> float | None:
        """All that has been spent, for each point gained over generation 0."""
        gain = self.elo_gain or 0
        return self.cost / gain if self.cost and gain > 0 else None

    def ending(self) -> str:
        untrained = "" if self.step else " before the first training step, so it has learnt nothing"
        return f"met stopWhen.{self.stop_rule}{untrained}"

    def alarms_since(self, earlier: "Progress") -> dict[str, str]:
        """What has happened that users should hear of, by the field that counts it."""
        alarms = {
            "rollbacks": "training met a number that is not finite, and went back to its "
            "checkpoint; if this goes on, lower training.learningRate",
            "forced_promotions": "gating kept rejecting networks, so workers took up generation "
            f"{self.promoted_generation} without a win",
            "refused_records": "the store refused games; its log and the workers' say why",
            "lost_games": f"{self.lost_games} games in all have been damaged or lost; "
            "play replaces them",
            "damaged_files": "a file was damaged: the network or checkpoint before it stands in, "
            "and imported games have to be imported again",
            "restores": f"the store has started from its backup, and stands at {self.games} games "
            f"and step {self.step}",
        }
        return {k: text for k, text in alarms.items() if getattr(self, k) > getattr(earlier, k)}

    def at_rest(self) -> Json:
        """The changes that make these figures true of a run that has stopped."""
        spending = {} if self.cost is None else {"cost_per_hour": 0}
        return {
            "evaluations_per_second": 0,
            "samples_per_second": 0,
            "positions_per_second": 0,
            **dict.fromkeys(
                ["network_lag", "trainer_load", "bottleneck", "advice", "seconds_left"]
            ),
            "shards_down": 0,
            **spending,
        }


def timestamp(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def _rounded(figures: Mapping[str, float], digits: int = 4) -> dict[str, float]:
    return {name: round(figure, digits) for name, figure in sorted(figures.items())}


class Condition(Record):
    type: str
    status: Literal["True", "False"]
    reason: str
    message: str
    last_transition_time: str
    observed_generation: int


class Attempts(Record):
    number: int = 0
    """Counts the training Jobs, and ends the name of the present one."""
    open: bool = False
    """Whether that Job should exist."""
    template: str = ""
    """A digest of that Job's settings."""
    failures: int = 0
    """Crashes since the last new checkpoint."""
    last_failure: str | None = None
    """What the last crashed trainer said."""
    silent_since: str | None = None
    """Since when the trainer has had games to learn from, and has saved nothing."""
    resting: bool | None = None
    """Whether the trainer is between two bursts."""


class Placement(Record):
    entry: str | None = None
    """A digest of the entry in use, once the trainer has moved."""
    since: str | None = None
    """When it moved."""
    cause: str | None = None
    """Why it last moved to a spare."""
    returns: int = 0
    """Recent moves back, each of which doubles the wait before the next."""
    ruled_out: list[str] = Field(default_factory=list)
    """Digests of the entries on which it kept failing."""
    waiting_since: str | None = None
    """Since when its pods have been waiting to start."""


class Scaling(Record):
    replicas: int
    """The self-play pods that it asks for."""
    ready: int
    """Those that were up at that time."""
    since: str
    """Since when both have held steady."""


class Status(Progress):
    phase: Phase = "Pending"
    """Pending, Running, Suspended, Succeeded or Failed."""
    observed_generation: int = 0
    """The generation of the spec that this status answers."""
    conditions: list[Condition] = Field(default_factory=list)
    """Ready, Stalled, Succeeded and Failed."""
    attempts: Attempts = Attempts()
    """The training Jobs."""
    placement: Placement = Placement()
    """The trainer's place in `training.accelerators`."""
    scaling: Scaling | None = None
    """What `selfPlay.autoscale` has chosen."""
    spot_roles: list[str] | None = None
    """Those whose pods were all on spot nodes, when last seen."""
    billed_until: float | None = None
    """The time that `cost` runs up to, in seconds since 1970."""
    idle_since: str | None = None
    """Since when workers have been up, and the store has heard of no play."""
    volume_size: str | None = None
    """The size that the store's claim asks for."""
    first_volume_size: str | None = None
    """The size in the StatefulSet's template, which Kubernetes lets nobody change."""
    self_play_replicas: int = 0
    """Self-play pods that exist, not counting `selfPlay.pools`."""
    self_play_selector: str | None = None
    """Selects those pods."""
    store_id: str | None = None
    """Tells the run's store from an empty one in its place."""
    secret_id: str | None = None
    """The UID of the Secret that guards the store."""
    defaults: Json | None = None
    """The recipe, resources and image chosen when the run was created."""
