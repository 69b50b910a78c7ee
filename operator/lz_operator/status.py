"""How what was observed becomes `.status`."""

from collections import Counter
from dataclasses import replace
from datetime import datetime

from lz_api.protocol.replay_pb2 import Inquiry
from lz_api.settings import digest
from lz_api.status import Condition, Phase, Progress, Status, timestamp
from lz_operator.children.statefulset import replay_settings
from lz_operator.observed import Observed
from lz_operator.policies import billing, budget
from lz_operator.policies.attempts import forgiven
from lz_operator.policies.halting import store_was_replaced
from lz_operator.reasons import Notice, Reason
from lz_operator.run import Run

# As Flux reads them: Ready is doing what the spec asks, and Stalled is needing a person.
READY_REASONS = (
    Reason.WAITING_FOR_GAMES,
    Reason.TRAINING,
    Reason.RESTING,
    Reason.SUSPENDED,
    Reason.STOP_RULE_MET,
)
STALLED_REASONS = (
    Reason.INVALID_SPEC,
    Reason.VOLUME_OF_ANOTHER_RUN,
    Reason.NO_SUPPORTED_ACCELERATOR,
    Reason.UNPRICED,
    Reason.STORE_LOST,
    Reason.IMAGE_TOO_OLD,
    Reason.TOO_MANY_FAILURES,
)


def store_is_current(run: Run, seen: Observed) -> bool:
    """Just after an edit, the old store pod still answers, by the old stop rules."""
    wanted = digest(replay_settings(run).to_json())
    return seen.store is not None and seen.store.settings_digest == wanted


def with_progress(run: Run, seen: Observed) -> Status:
    status = run.status
    if status.observed_generation != run.generation:
        status = status.model_copy(
            update={"stop_rule": None, "attempts": forgiven(status.attempts)}
        )
    restarts = Counter(status.restarts) + Counter(seen.restarts)
    update = billing.billed(run, seen)
    if seen.store and not store_was_replaced(run, seen):
        told = {k: v for k, v in Progress.of(seen.store) if k not in billing.FIELDS}
        # The store only guesses at the bill, and the budget is judged below.
        if not store_is_current(run, seen) or "cost" in (told["stop_rule"], status.stop_rule):
            del told["stop_rule"]
        update |= told | {"store_id": seen.store.store_id}
        restarts |= Counter(seen.store.restarts)  # a volume or a backup brings its past with it
        if seen.store.step > status.step:
            update["attempts"] = forgiven(status.attempts)
    run = replace(run, status=status.model_copy(update=update | {"restarts": dict(restarts)}))
    stop_rule = run.status.stop_rule or ("cost" if budget.is_spent(run) else None)
    return run.status.model_copy(update={"budget_left": budget.left(run), "stop_rule": stop_rule})


def inquiry(run: Run, seen: Observed) -> Inquiry:
    """What to tell the store, when asking for its progress."""
    if billing.has_a_gap(run, seen) or not run.status.store_id or has_settled(run):
        return Inquiry(wants_stays=billing.has_a_gap(run, seen))
    status, bill = run.status.model_copy(update=billing.billed(run, seen)), None
    if status.billed_until:
        rates = budget.planned_rates(run)
        bill = Inquiry.Bill(costs=status.costs, planned_rates=rates, until=status.billed_until)
    return Inquiry(bill=bill, restarts=status.restarts)


def has_settled(run: Run) -> bool:
    """These phases hold for one generation of the spec."""
    is_final = run.status.phase in ("Succeeded", "Failed", "Suspended")
    return is_final and run.status.observed_generation == run.generation


def announcing(
    status: Status, phase: Phase, notice: Notice, generation: int, now: datetime
) -> Status:
    truths = {
        "Ready": notice.reason in READY_REASONS,
        "Stalled": notice.reason in STALLED_REASONS,
        "Succeeded": phase == "Succeeded",
        "Failed": phase == "Failed",
    }
    since = {
        (old.type, old.status == "True"): old.last_transition_time for old in status.conditions
    }
    conditions = [
        Condition(
            type=kind,
            status="True" if is_true else "False",
            reason=notice.reason if is_true or kind == "Ready" else phase,
            message=notice.message if is_true or kind == "Ready" else "",
            last_transition_time=since.get((kind, is_true), timestamp(now)),
            observed_generation=generation,
        )
        for kind, is_true in truths.items()
    ]
    update = {"phase": phase, "conditions": conditions, "observed_generation": generation}
    return status.model_copy(update=update)


def is_news(notice: Notice, status: Status) -> bool:
    return not any(old.type == "Ready" and old.reason == notice.reason for old in status.conditions)
