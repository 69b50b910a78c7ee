"""Prometheus metrics. They are read from each run's status, so they go when the run does."""

from collections.abc import Callable, Iterator, Mapping
from typing import get_args

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from lz_api.status import Phase, Status

LABELS = ["namespace", "run"]

# The metric, and the field of the status that gives its value and its help.
COUNTERS = {
    "lz_games": "games",
    "lz_positions": "positions",
    "lz_evaluations": "evaluations",
    "lz_training_steps": "step",
    "lz_running_seconds": "running_seconds",
    "lz_cost": "cost",
    "lz_rollbacks": "rollbacks",
    "lz_forced_promotions": "forced_promotions",
    "lz_refused_records": "refused_records",
    "lz_lost_games": "lost_games",
    "lz_damaged_files": "damaged_files",
    "lz_restores": "restores",
}
GAUGES = {
    "lz_generation": "generation",
    "lz_evaluations_per_second": "evaluations_per_second",
    "lz_samples_per_second": "samples_per_second",
    "lz_hourly_cost": "cost_per_hour",
    "lz_elo": "elo",
    "lz_elo_error": "elo_error",
    "lz_promoted_generation": "promoted_generation",
    "lz_sample_reuse_ratio": "sample_reuse",
    "lz_game_length_moves": "game_length",
    "lz_black_win_ratio": "black_win_share",
    "lz_wrong_resignation_ratio": "wrong_resignation_share",
    "lz_network_lag_generations": "network_lag",
    "lz_stored_games": "stored_games",
    "lz_stored_bytes": "stored_bytes",
    "lz_shards_down": "shards_down",
}
BY_HEAD = {"lz_loss": "losses", "lz_held_out_loss": "held_out_losses"}


class RunMetrics(Collector):
    def __init__(self, statuses: Callable[[], Mapping[tuple[str, str], Status]]) -> None:
        self._statuses = statuses

    def collect(self) -> Iterator[Metric]:
        runs = self._statuses()
        for kind, table in ((CounterMetricFamily, COUNTERS), (GaugeMetricFamily, GAUGES)):
            for name, field in table.items():
                family = kind(name, _help(field), labels=LABELS)
                for run, status in runs.items():
                    if (value := getattr(status, field)) is not None:
                        family.add_metric(run, value)
                yield family
        for name, field in BY_HEAD.items():
            losses = GaugeMetricFamily(name, _help(field), labels=[*LABELS, "head"])
            for run, status in runs.items():
                for head, loss in getattr(status, field).items():
                    losses.add_metric([*run, head], loss)
            yield losses
        phases = GaugeMetricFamily("lz_phase", "1 for the run's phase.", labels=[*LABELS, "phase"])
        for run, status in runs.items():
            for phase in get_args(Phase):
                phases.add_metric([*run, phase], status.phase == phase)
        yield phases


def _help(field: str) -> str:
    return Status.model_fields[field].description or ""
