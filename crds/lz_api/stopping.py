"""The stop rules. The store applies them, on a cluster and in `lz run` alike."""

from lz_api.protocol.replay_pb2 import Progress
from lz_api.schema import seconds
from lz_api.spec import StopWhen

SHORTEST_RESERVE, USUAL_RESERVE, LONGEST_RESERVE = 15, 45, 300  # seconds
HOUR = 3600


def reserve(budget: float, hourly: float) -> float:
    """The part of a budget that is kept for saving and stopping. A large one can spare more."""
    second = hourly / HOUR
    usual = min(USUAL_RESERVE * second, 0.075 * budget)
    return max(SHORTEST_RESERVE * second, usual, min(LONGEST_RESERVE * second, 0.01 * budget))


def share_spent(budget: float, cost: float, hourly: float) -> float:
    """1 is the time to stop."""
    usable = budget - reserve(budget, hourly)
    return cost / usable if usable > 0 else 1


def shares_done(rules: StopWhen, progress: Progress) -> dict[str, float]:
    """How far the run has come towards each rule that is set, where 1 meets it."""
    reached_and_limit = {
        "duration": (progress.running_seconds, rules.duration and seconds(rules.duration)),
        "steps": (progress.step, rules.steps),
        "games": (progress.games - progress.lost_games, rules.games),
    }
    shares = {rule: done / limit for rule, (done, limit) in reached_and_limit.items() if limit}
    if rules.cost:
        hourly = sum(progress.planned_rates.values())
        shares["cost"] = share_spent(rules.cost, progress.cost, hourly)
    return shares


def apply_stop_rules(rules: StopWhen, progress: Progress) -> None:
    shares = shares_done(rules, progress)
    progress.share_done = min(1.0, max(shares.values(), default=0.0))
    progress.stop_rule = next((rule for rule, share in shares.items() if share >= 1), "")
    # A rating can fall, so it is no measure of how far the run has come.
    if rules.elo is not None and progress.HasField("elo") and progress.elo >= rules.elo:
        progress.stop_rule = progress.stop_rule or "elo"
    progress.step_limit = rules.steps or 0
    progress.ClearField("budget_left")
    if rules.cost:
        progress.budget_left = rules.cost - progress.cost
