"""The stop rules. The store applies them, on a cluster and in `lz run` alike."""

from lz_api.protocol.replay_pb2 import Progress
from lz_api.schema import seconds
from lz_api.spec import StopWhen


def shares_done(rules: StopWhen, progress: Progress) -> dict[str, float]:
    """How far the run has come towards each rule that is set, where 1 meets it."""
    reached_and_limit = {
        "duration": (progress.running_seconds, rules.duration and seconds(rules.duration)),
        "steps": (progress.step, rules.steps),
        "games": (progress.games - progress.lost_games, rules.games),
        "cost": (progress.cost, rules.cost),
    }
    return {rule: reached / limit for rule, (reached, limit) in reached_and_limit.items() if limit}


def apply_stop_rules(rules: StopWhen, progress: Progress) -> None:
    shares = shares_done(rules, progress)
    progress.share_done = min(1.0, max(shares.values(), default=0.0))
    progress.stop_rule = next((rule for rule, share in shares.items() if share >= 1), "")
    # A rating can fall, so it is no measure of how far the run has come.
    if rules.elo is not None and progress.HasField("elo") and progress.elo >= rules.elo:
        progress.stop_rule = progress.stop_rule or "elo"
    progress.step_limit = rules.steps or 0
