"""The `GoTrainingRun` that users write. The CRD and the field reference are generated from it."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from lz_api.accelerators import Accelerator
from lz_api.pods import LabelValue, ObjectName, Pod
from lz_api.schema import (
    Cores,
    Count,
    Duration,
    Model,
    Number,
    Rule,
    Size,
    Switch,
    from_recipe,
    immutable,
    matching,
)

Price = Annotated[Number, Field(ge=0)]
Precision = Literal["auto", "half", "fp32"]
LARGEST_COUNT = 10**15
MOST_BLOCKS, MOST_FILTERS = 80, 512
MAIN_POOL = "default"
AS_IT_STARTS = 1  # the default of `network` under `start`: no network is smaller

# Not `multipleOf: 0.5`, under which the API server refuses every whole number.
_IN_HALVES = Rule(
    "must be a whole or half number, such as 7 or 7.5",
    "self * 2.0 == double(int(self * 2.0))",
    lambda komi: komi % 0.5 == 0,
)
Image = Annotated[
    str,
    Field(max_length=512),
    matching("[A-Za-z0-9][-A-Za-z0-9_./:@]*", "must be the name of an image"),
]
Location = Annotated[str, Field(min_length=1, max_length=1024)]


class Game(Model):
    board_size: Count = Field(9, ge=5, le=19)
    """Lines on each side of the board."""
    komi: Annotated[Number, _IN_HALVES] = 7.5
    """Points added to White's area, in halves. A whole number allows draws."""

    rules = (
        Rule(
            "must be less than the number of points on the board",
            # The API server tries the rule on the bare default too, which has neither field.
            "!has(self.komi) || [double(self.boardSize * self.boardSize)]"
            ".all(points, -points < self.komi && self.komi < points)",
            lambda game: abs(game.komi) < game.board_size**2,
            blames="komi",
        ),
    )


class Network(Model):
    blocks: Count = from_recipe(4, ge=1, le=MOST_BLOCKS)
    """Residual blocks."""
    filters: Count = from_recipe(32, ge=1, le=MOST_FILTERS)
    """Channels in each convolution."""


class Start(Model):
    weights: Location | None = None
    """A Leela Zero weight file, plain or gzipped: a path, or an s3:// or gs:// address."""
    run: Location | None = None
    """Another run's folder or `replay.backup.url`, for its checkpoint and its games."""

    rules = (
        Rule(
            "must have weights or a run, and not both",
            "!(has(self.weights) && has(self.run))",
            lambda start: not (start.weights and start.run),
        ),
    )

    @property
    def is_given(self) -> bool:
        return bool(self.weights or self.run)


class Stage(Model):
    samples: Count = Field(ge=1, le=LARGEST_COUNT)
    """It begins once so many positions have been trained on."""
    blocks: Count = Field(ge=1, le=MOST_BLOCKS)
    """Residual blocks. A network never shrinks."""
    filters: Count = Field(ge=1, le=MOST_FILTERS)
    """Channels in each convolution."""


class Amounts(Model):
    cpu: Cores | None = None
    """Cores, such as 2 or 500m."""
    memory: Size | None = None
    """Memory, such as 2Gi."""


class Resources(Model):
    requests: Amounts = from_recipe(Amounts())
    """What each pod reserves, and is priced on."""
    limits: Amounts | None = None
    """What each pod may not exceed. A role runs a thread for each core here, or else requested."""


class Puct(Model):
    noise_weight: Number = Field(0.25, ge=0, le=1)
    """The share of Dirichlet noise in the root's priors."""
    noise_concentration: Number = Field(10.83, ge=0.1, le=1000)
    """Shared among the legal moves. The default is 0.03 for each point of 19x19."""
    sampled_moves: Count = Field(30, ge=0, le=1500)
    """Opening moves that are drawn in proportion to their visits: a temperature of 1."""


class Resignation(Model):
    played_out_share: Number = Field(0.1, gt=0, le=1)
    """Games in which nobody may resign. The threshold is tuned on them."""
    wrong_share: Number = Field(0.05, gt=0, le=0.5)
    """The share of those games whose winner would have resigned, to tune for."""


class Placed(Model):
    accelerator: Accelerator | None = None
    """One GPU or TPU chip for each pod, or spot nodes."""
    resources: Resources = Resources()
    """For each pod."""
    pod: Pod = Pod()
    """For each pod, on top of `spec.pod`."""

    rules: ClassVar[tuple[Rule, ...]] = (
        Rule(
            "must be cpu, one GPU, or a TPU slice of one chip: only the trainer uses more",
            "!has(self.accelerator)"
            " || (!has(self.accelerator.count) || self.accelerator.count == 1)"
            " && (!has(self.accelerator.topology)"
            " || self.accelerator.topology in ['1x1', '1x1x1'])",
            lambda pods: (
                not pods.accelerator or (pods.accelerator.chips or pods.accelerator.devices) < 2
            ),
            blames="accelerator",
        ),
    )


class Pool(Placed):
    name: Annotated[
        str,
        Field(max_length=12),
        matching("[a-z0-9]([-a-z0-9]*[a-z0-9])?", "must be lower-case letters, digits and hyphens"),
    ]
    """Ends the name of its Deployment."""
    replicas: Count = Field(1, ge=0, le=10_000)
    """Its pods."""
    serves: Switch = False
    """It plays no games, and evaluates positions for `kubectl lz gtp` and for workers on CPUs."""


class Openings(Model):
    imported_share: Number = Field(0, ge=0, le=1)
    """Games that begin from an imported position, on a board that is at most half full."""
    handicap_share: Number = Field(0, ge=0, le=1)
    """Of the other games, those in which Black begins with stones at random places."""
    most_handicap_stones: Count = Field(4, ge=2, le=9)
    """Their number is drawn from 2 to this."""


class Autoscale(Model):
    min_replicas: Count = Field(1, ge=1, le=10_000)
    """The fewest pods, unless `replicas` is lower."""
    interval: Duration = "5m"
    """How long their number stays the same, before it is judged."""


class SelfPlay(Placed):
    replicas: Count = Field(2, ge=0, le=10_000)
    """Self-play pods. `lz run` fills the machine instead."""
    autoscale: Autoscale | None = None
    """Run only as many of `replicas` as hold `training.sampleReuse`. `{}` turns it on."""
    simulations: Count = from_recipe(16, ge=2, le=10_000)
    """Simulations for each move."""
    puct: Puct | None = None
    """Search as AlphaGo Zero did, in place of Gumbel search. `{}` gives its settings."""
    resignation: Resignation | None = None
    """Resign lost games, in place of finishing them cheaply. `{}` gives AlphaGo Zero's settings."""
    openings: Openings | None = None
    """Begin some games from other positions than the empty board."""
    precision: Precision = "auto"
    """The lowest to use. `auto` allows int8, and `half` 16 bits, while the error stays small."""
    pools: list[Pool] = Field([], max_length=8)
    """Further workers, on hardware of their own. `lz run` leaves them out."""

    @property
    def has_servers(self) -> bool:
        return any(pool.serves and pool.replicas for pool in self.pools)

    rules = (
        *Placed.rules,
        Rule(
            f"must each have a name of its own, other than {MAIN_POOL}",
            f"!has(self.pools) || self.pools.all(pool, pool.name != '{MAIN_POOL}'"
            " && self.pools.exists_one(other, other.name == pool.name))",
            lambda play: len({MAIN_POOL, *(pool.name for pool in play.pools)}) > len(play.pools),
            blames="pools",
        ),
    )


class Storage(Model):
    size: Size = "5Gi"
    """Size of the volume. It can grow later, if its class allows that."""
    storage_class_name: ObjectName | None = None
    """The cluster's default class if left out."""


class Backup(Model):
    url: Annotated[
        str,
        Field(max_length=512),
        matching(
            "(s3|gs)://[a-z0-9][-a-z0-9_.]*(/[-A-Za-z0-9_][-A-Za-z0-9_.]*)*/?",
            "must be s3://BUCKET/FOLDER or gs://BUCKET/FOLDER",
        ),
    ]
    """A folder in a bucket, for this run alone."""
    endpoint: (
        Annotated[
            str,
            Field(max_length=512),
            matching(
                "https?://[-A-Za-z0-9_.]+(:[0-9]{1,5})?(/[-A-Za-z0-9_./]*)?",
                "must be an address such as https://storage.example.com",
            ),
        ]
        | None
    ) = None
    """An S3-compatible server, in place of Amazon's."""
    region: Annotated[LabelValue, Field(min_length=1)] | None = None
    """Of an S3 bucket. If left out, `AWS_REGION` or else us-east-1."""
    interval: Duration = "10m"
    """The time between backups. There is also one whenever the run stops."""
    secret_name: ObjectName | None = None
    """A Secret whose keys become the store's variables. `lz run` uses its own environment."""
    take_over: Switch = False
    """Start from the backup that another run or folder made. That one can then no longer write."""

    rules = (
        Rule(
            "must be s3://, to go with an endpoint or a region",
            "self.url.startsWith('s3:') || !(has(self.endpoint) || has(self.region))",
            lambda backup: backup.url.startswith("s3:") or not (backup.endpoint or backup.region),
            blames="url",
        ),
    )


class Replay(Model):
    replicas: Count = Field(1, ge=1, le=32)
    """Shards of the store, each with a pod and a volume. Their number can rise, but not fall."""
    window: Count = from_recipe(1_000_000, ge=2_000, le=500_000_000)
    """The most positions to sample from. The window grows towards this as games come in."""
    storage: Storage = immutable(Storage(), only="storageClassName")
    """Each shard's volume. It outlives the run. Old games are deleted once it is nearly full."""
    backup: Backup | None = None
    """Keep a copy in a bucket, and restore from it if a volume is lost."""
    input_claim_name: ObjectName | None = None
    """A claim that the store mounts read-only. Paths in `start` and `supervised` begin there."""
    keep_every_network: Switch = False
    """So that any generation can be exported. Otherwise older ones are thinned out."""
    reuse_volume: Switch = False
    """Carry on from the volume that a deleted run of the same name left behind."""
    resources: Resources = Resources()
    """For each replay pod."""
    pod: Pod = Pod()
    """For each replay pod, on top of `spec.pod`."""


class Bursts(Model):
    shortest_rest: Duration = "2m"
    """The least that is worth stopping for. It should be well above the time that a start takes."""
    longest_rest: Duration = "30m"
    """The most. A rest also ends once half of the window is new."""


class Supervised(Model):
    games: list[Location] = Field([], max_length=256)
    """SGF files, chunks, archives, folders and bucket addresses. Each is imported once."""
    passes: Number = Field(4, ge=0, le=1000)
    """Samples to train on for each imported position. Self-play waits until that is done."""
    only: Switch = False
    """Go on learning from them until a stop rule is met, with no self-play."""


class Training(Model):
    workers: Count = Field(1, ge=1, le=256)
    """Pods that take each step together. A TPU slice sets its own number, and `lz run` has one."""
    batch_size: Count = from_recipe(128, ge=1, le=65_536)
    """Positions in each step, over all devices."""
    learning_rate: Number = from_recipe(0.011, gt=0, le=1)
    """The highest rate, for up to 32 filters. It is less for more, and falls near a stop rule."""
    growth: list[Stage] = from_recipe([], max_length=8)
    """Sizes for the network to grow to in the run's first half. None with `network` or `start`."""
    sample_reuse: Number = from_recipe(4.0, gt=0, le=1000)
    """The most samples to train on for each position played. Past it, the trainer waits."""
    min_positions: Count = from_recipe(2000, ge=1, le=LARGEST_COUNT)
    """Positions to collect before the first step."""
    supervised: Supervised = Supervised()
    """How imported games are learnt from."""
    publish_interval: Duration = "45s"
    """The longest time between networks. A checkpoint is saved with each."""
    precision: Literal["auto", "fp32"] = "auto"
    """`auto` computes in bf16 on a device that has it. Weights are kept in fp32."""
    max_failures: Count = Field(5, ge=1, le=1000)
    """Crashes in a row, with no new checkpoint between them, that rule out an accelerator."""
    accelerators: list[Accelerator] = Field([], max_length=8)
    """In order of preference. None means CPU pods. `lz run` takes the best device at hand."""
    scheduling_timeout: Duration = "15m"
    """How long to wait for pods to start on an accelerator, before moving to the next."""
    bursts: Bursts | None = None
    """Give up the trainer's pods while it would mostly wait for games. `{}` turns it on."""
    queue_name: Annotated[LabelValue, Field(min_length=1)] | None = None
    """The Kueue LocalQueue that admits the training Job."""
    resources: Resources = Resources()
    """For each training pod."""
    pod: Pod = Pod()
    """For each training pod, on top of `spec.pod`."""

    def pods_on(self, entry: Accelerator) -> int:
        return entry.hosts or self.workers


class Anchor(Model):
    weights: Annotated[str, Field(min_length=1, max_length=4096)] | None = None
    """The path of a Leela Zero weight file. On a cluster it has to be in the image."""
    command: (
        Annotated[list[Annotated[str, Field(max_length=4096)]], Field(min_length=1, max_length=64)]
        | None
    ) = None
    """A GTP engine and its arguments. On a cluster it has to be in the image."""
    elo: Number = Field(0, ge=-100_000, le=100_000)
    """Its rating, which fixes the scale."""

    rules = (
        Rule(
            "must have either weights or a command",
            "has(self.weights) != has(self.command)",
            lambda anchor: (anchor.weights is None) != (anchor.command is None),
        ),
    )


class Gating(Model):
    games: Count = Field(400, ge=2, le=100_000)
    """Games between a new network and the one that workers play with."""
    win_share: Number = Field(0.55, ge=0, le=1)
    """The new one takes over if it scores more than this."""
    patience: Count = Field(5, ge=1, le=1_000_000)
    """Rejections in a row, after which the next one takes over all the same, with a warning."""
    share: Number = Field(0.25, gt=0, le=1)
    """Stands in for `evaluation.share`, as workers wait for these matches."""


class Evaluation(Placed):
    share: Number = Field(0.02, ge=0, le=1)
    """Its time at work, as a share of the time of self-play's cores. 0 runs no evaluator."""
    visits: Count = Field(8, ge=1, le=10_000)
    """For each move of a rated game."""
    anchor: Anchor | None = None
    """A fixed opponent. With none, generation 0 has a rating of 0."""
    gating: Gating | None = None
    """Workers take up only networks that win a match. `{}` gives AlphaGo Zero's settings."""

    @property
    def working_share(self) -> float:
        return self.gating.share if self.gating else self.share


class StopWhen(Model):
    duration: Duration | None = None
    """Running time, such as 1h30m. Time spent suspended or asleep does not count."""
    steps: Count | None = Field(None, ge=1, le=LARGEST_COUNT)
    """Training steps."""
    games: Count | None = Field(None, ge=1, le=LARGEST_COUNT)
    """Self-play games."""
    cost: Number | None = Field(None, gt=0)
    """A ceiling, in the currency of `prices`. The run stops early enough to end under it."""
    elo: Number | None = Field(None, ge=-100_000, le=100_000)
    """The rating of the latest network to be rated."""


class NodePrices(Model):
    cpu: Price | None = None
    """A core for an hour."""
    memory: Price | None = None
    """A GiB of memory for an hour."""
    accelerators: dict[str, Price] = Field({}, max_length=64)
    """One device for an hour, by model. `gpu` prices a GPU with no model."""


class Prices(NodePrices):
    storage: Price | None = None
    """A GiB of volume for an hour."""
    spot: NodePrices | None = None
    """On spot nodes. What is left out here costs as it does on demand."""


class Spec(Model):
    game: Game = immutable(Game())
    """The game to learn: area scoring, positional superko, no suicide."""
    network: Network = immutable(Network())
    """The size of Leela Zero's residual network, until `training.growth` adds to it."""
    start: Start = immutable(Start())
    """What to begin with, in place of random weights. It grows to `network`, if you set that."""
    self_play: SelfPlay = SelfPlay()
    """The workers that play games."""
    replay: Replay = Replay()
    """The store."""
    training: Training = Training()
    """The trainer."""
    evaluation: Evaluation = Evaluation()
    """The evaluator, which rates the networks."""
    stop_when: StopWhen = StopWhen()
    """The run succeeds at whichever comes first. With none, it goes on until suspended."""
    prices: Prices = Prices()
    """Overrides the chart's prices."""
    seed: Count = immutable(0, ge=0, le=2**31 - 1)
    """Seeds the first network and the order of samples."""
    image: Image | None = None
    """The image of the run's pods. If left out, the chart's at the time that the run is created."""
    tpu_image: Image | None = None
    """The same, for pods on TPUs."""
    pod: Pod = Pod()
    """For all of the run's pods."""
    suspend: Switch = False
    """Save everything and stop all pods, until this is false again."""

    @property
    def usable_accelerators(self) -> list[Accelerator]:
        """The trainer's entries, each once. A TPU needs its image."""
        entries = self.training.accelerators or [Accelerator(type="cpu")]
        distinct = [entry for at, entry in enumerate(entries) if entry not in entries[:at]]
        return [entry for entry in distinct if entry.type != "tpu" or self.tpu_image]

    @property
    def placed_roles(self) -> list[Placed]:
        return [self.self_play, *self.self_play.pools, self.evaluation]

    rules = (
        Rule(
            "must be above 0 for evaluation.gating and for stopWhen.elo",
            "!has(self.evaluation) || self.evaluation.share > 0.0"
            " || !(has(self.evaluation.gating) || has(self.stopWhen.elo))",
            lambda spec: (
                spec.evaluation.share > 0
                or (spec.evaluation.gating is None and spec.stop_when.elo is None)
            ),
            blames="evaluation.share",
        ),
        Rule(
            "can never be met with training.supervised.only, as no games are played",
            "!has(self.stopWhen) || !has(self.stopWhen.games) || !self.training.supervised.only",
            lambda spec: not (spec.stop_when.games and spec.training.supervised.only),
            blames="stopWhen.games",
        ),
    )


# A Service's name must start with a letter, and the longest child name adds 22 characters.
NAME_RULE = matching(
    "[a-z]([-a-z0-9]{0,38}[a-z0-9])?",
    "metadata.name must be at most 40 lower-case letters, digits and hyphens, "
    "start with a letter, and not end with a hyphen",
    subject="self.metadata.name",
)


class Metadata(Model):
    name: Annotated[str, NAME_RULE]
    namespace: str | None = None
    labels: dict[str, str] | None = None
    annotations: dict[str, str] | None = None


class Manifest(Model):
    api_version: Literal["lz-operator.dev/v1alpha1"]
    kind: Literal["GoTrainingRun"]
    metadata: Metadata
    spec: Spec = Spec()
