"""A run's Prometheus metrics. They are read from its status, so they go when the run does."""

from collections.abc import Callable, Iterator, Mapping
from typing import Literal, NamedTuple, get_args

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from lz_api.balance import Bottleneck
from lz_api.status import Phase, Status

RUN_LABELS = ("namespace", "run")
RESTART_CAUSES = ("crash", "out_of_memory", "disruption")
# At zero from the start, or Prometheus would miss each one's first rise.
NO_RESTARTS = {
    f"{role}/{cause}": 0
    for role in ("selfplay", "training", "evaluation", "replay")
    for cause in RESTART_CAUSES
}

Reading = float | Mapping[str, float] | None  # a mapping's keys are its labels, joined by "/"


class RunMetric(NamedTuple):
    name: str
    help: str
    read: Callable[[Status], Reading]
    labels: tuple[str, ...] = ()

    @property
    def kind(self) -> Literal["counter", "gauge"]:
        return "counter" if self.name.endswith("_total") else "gauge"


def _of(name: str, field: str, *labels: str, meaning: str | None = None) -> RunMetric:
    known = Status.model_fields.get(field)
    meaning = meaning or (known.description if known else getattr(Status, field).__doc__)
    return RunMetric(name, str(meaning), lambda status: getattr(status, field), labels)


def _one_of(choices: object, chosen: str | None) -> Reading:
    return {choice: choice == chosen for choice in get_args(choices)} if chosen else None


def _is_ready(status: Status) -> Reading:
    ready = (each.status == "True" for each in status.conditions if each.type == "Ready")
    return next(ready, status.phase == "Running")


RUN_METRICS = [
    RunMetric("lz_phase", "1 for the run's phase.", lambda s: _one_of(Phase, s.phase), ("phase",)),
    RunMetric("lz_ready", "1 while the run does what its spec asks.", _is_ready),
    _of("lz_running_seconds_total", "running_seconds"),
    _of("lz_done_ratio", "share_done"),
    _of("lz_time_left_seconds", "seconds_left"),
    _of("lz_games_total", "games"),
    _of("lz_positions_total", "positions", meaning="Training positions in all games."),
    _of("lz_evaluations_total", "evaluations", meaning="Positions that self-play has evaluated."),
    _of("lz_training_steps_total", "step"),
    _of("lz_generation", "generation"),
    _of("lz_evaluations_per_second", "evaluations_per_second"),
    _of("lz_positions_per_second", "positions_per_second"),
    _of("lz_samples_per_second", "samples_per_second"),
    _of(
        "lz_trainer_load_ratio",
        "trainer_load",
        meaning="The training that play calls for, over what the trainer can do.",
    ),
    RunMetric(
        "lz_bottleneck",
        "1 for the role that holds the others back.",
        lambda status: _one_of(Bottleneck, status.bottleneck),
        ("role",),
    ),
    RunMetric(
        "lz_selfplay_replicas",
        "Self-play pods that exist, not counting `selfPlay.pools`.",
        lambda status: status.self_play_replicas if status.self_play_selector else None,
    ),
    _of("lz_loss", "losses", "head"),
    _of("lz_held_out_loss", "held_out_losses", "head"),
    RunMetric("lz_supervised", "1 while imported games are due.", lambda s: bool(s.is_supervised)),
    _of("lz_move_accuracy_ratio", "move_accuracy"),
    _of("lz_elo", "elo"),
    _of("lz_elo_error", "elo_error", meaning="Half the width of the rating's 95% interval."),
    _of("lz_promoted_generation", "promoted_generation"),
    _of("lz_forced_promotions_total", "forced_promotions"),
    _of("lz_sample_reuse_ratio", "sample_reuse"),
    _of("lz_game_length_moves", "game_length"),
    _of("lz_black_win_ratio", "black_win_share"),
    _of("lz_wrong_resignation_ratio", "wrong_resignation_share"),
    _of("lz_network_lag_generations", "network_lag"),
    _of("lz_rollbacks_total", "rollbacks"),
    RunMetric(
        "lz_restarts_total",
        f"Pods or processes that ended unasked. The cause is one of {', '.join(RESTART_CAUSES)}.",
        lambda status: NO_RESTARTS | status.restarts,
        ("role", "cause"),
    ),
    _of("lz_window_fill_ratio", "window_fill"),
    _of(
        "lz_window_age_seconds",
        "window_seconds",
        meaning="The age of the oldest position that is sampled from, in running time.",
    ),
    _of("lz_volume_fill_ratio", "volume_fill"),
    RunMetric("lz_volume_full", "1 while a shard has no room.", lambda s: bool(s.lack_of_room)),
    RunMetric(
        "lz_backup_failing", "1 if the last backup failed.", lambda s: bool(s.backup_failure)
    ),
    _of("lz_stored_games", "stored_games"),
    _of("lz_stored_bytes", "stored_bytes"),
    _of("lz_shards_down", "shards_down"),
    _of("lz_refused_records_total", "refused_records"),
    _of("lz_lost_games_total", "lost_games"),
    _of("lz_damaged_files_total", "damaged_files"),
    _of("lz_restores_total", "restores"),
    _of("lz_cost_total", "cost"),
    _of("lz_itemised_cost_total", "costs", "role", "resource", meaning="Spent so far, in parts."),
    _of("lz_hourly_cost", "cost_per_hour"),
    _of("lz_cost_per_million_positions", "cost_per_million_positions"),
    _of("lz_cost_per_elo", "cost_per_elo"),
    _of("lz_budget_left", "budget_left", meaning="What is left of `stopWhen.cost`."),
    RunMetric(
        "lz_unpriced_resources",
        "How many things the run has used that have no price.",
        lambda status: len(status.unpriced),
    ),
]


class RunMetrics(Collector):
    def __init__(self, statuses: Callable[[], Mapping[tuple[str, str], Status]]) -> None:
        self._statuses = statuses

    def collect(self) -> Iterator[Metric]:
        runs = self._statuses()
        for metric in RUN_METRICS:
            kind = CounterMetricFamily if metric.kind == "counter" else GaugeMetricFamily
            family = kind(metric.name, metric.help, labels=[*RUN_LABELS, *metric.labels])
            for run, status in runs.items():
                reading = metric.read(status)
                if isinstance(reading, Mapping):
                    for key, value in reading.items():
                        family.add_metric([*run, *key.split("/", 1)], value)
                elif reading is not None:
                    family.add_metric(run, reading)
            yield family
