"""When a trainer that would mostly wait for games gives up its pods, and when it comes back."""

from lz_api.balance import is_supervised, trainer_load
from lz_api.schema import seconds
from lz_api.status import Attempts
from lz_operator.observed import Observed
from lz_operator.reasons import Notice, Reason
from lz_operator.run import Run

MOSTLY_WAITING = 0.5  # a load
LAST_STRETCH = 0.9  # of the run, in which the learning rate falls to its end
CAUGHT_UP_SECONDS = 3  # of play, as games and heartbeats come in bunches
WINDOW_SHARE = 0.5  # more untrained positions than this might leave the window unused


def review(run: Run, seen: Observed, attempts: Attempts) -> tuple[Attempts, list[Notice]]:
    bursts, store = run.spec.training.bursts, seen.store
    awake = attempts.model_copy(update={"resting": None})
    if not bursts or (store and is_supervised(store)):
        return awake, []
    if not store:
        return attempts, []
    reuse, pace = run.spec.training.sample_reuse, store.positions_per_second
    window = sum(shard.window_positions for shard in store.shards)
    a_burst = min(pace * seconds(bursts.longest_rest), WINDOW_SHARE * window)  # in positions
    owed, shortest = store.positions - store.samples / reuse, seconds(bursts.shortest_rest)
    needs = shortest + 2 * a_burst * reuse / max(1, store.trainer_capacity)  # seconds, to catch up
    is_ending = store.share_done >= LAST_STRETCH or 0 < store.seconds_left < needs
    if attempts.resting:
        return awake if owed >= a_burst > 0 or is_ending else attempts, []
    load, is_at_work = trainer_load(store), attempts.open and "training" in store.roles_at_work
    if is_ending or not (is_at_work and load and load < MOSTLY_WAITING):
        return attempts, []
    has_caught_up = owed < CAUGHT_UP_SECONDS * pace
    if not has_caught_up or (rest := (a_burst - owed) / pace) < shortest:
        return attempts, []
    message = f"the trainer waits {1 - load:.0%} of the time, so it rests for about {rest:.0f} s"
    update = {"open": False, "silent_since": None, "resting": True}
    return attempts.model_copy(update=update), [Notice(Reason.TRAINER_RELEASED, message)]
