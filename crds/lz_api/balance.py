"""Whether play and training keep pace with each other."""

from typing import Literal

from lz_api.protocol.replay_pb2 import Progress

Bottleneck = Literal["selfplay", "training", "replay", "none"]
TOLERANCE = 1.25
SLOW_FETCHING_SHARE = 0.25


def is_supervised(progress: Progress) -> bool:
    """Imported games are being learnt from, or waited for, and self-play rests."""
    return progress.imported_samples < progress.imported_samples_due


def has_enough_games(progress: Progress, min_positions: int) -> bool:
    if is_supervised(progress):
        return progress.imported_positions > 0
    return progress.positions >= min_positions


def has_work(progress: Progress, min_positions: int, sample_reuse: float) -> bool:
    """Whether a trainer may take a step, without overfitting."""
    is_sated = progress.samples >= sample_reuse * progress.positions and not is_supervised(progress)
    return has_enough_games(progress, min_positions) and not is_sated


def trainer_load(progress: Progress) -> float | None:
    """The training that play calls for, over what the trainer can do. Below 1, it waits."""
    wanted = progress.positions_per_second * progress.target_reuse
    return wanted / progress.trainer_capacity if wanted and progress.trainer_capacity else None


def bottleneck(progress: Progress) -> tuple[Bottleneck | None, str | None]:
    """And what to change."""
    if (load := trainer_load(progress)) is None:
        return None, None
    if load < 1 / TOLERANCE:
        return "selfplay", (
            f"the trainer waits for games {1 - load:.0%} of the time: {1 / load:.1f} times the "
            "workers would keep it busy; or give it less hardware, or set training.bursts"
        )
    if load <= TOLERANCE:
        return "none", None
    if progress.fetching_share > SLOW_FETCHING_SHARE:
        return "replay", (
            f"the trainer waits for batches {progress.fetching_share:.0%} of the time: raise "
            "replay.resources or replay.replicas"
        )
    return "training", (
        f"new positions are trained on {progress.target_reuse / load:.1f} times, not "
        f"{progress.target_reuse:g}: give the trainer more hardware, or run fewer workers, as "
        "selfPlay.autoscale would"
    )
