"""The whole of the operator's judgement, as one pure function.

`plan` looks only at the present, never at what changed, so a missed event or a restart costs
nothing. Its status must be saved before its children are applied. That order is what records an
attempt before its Job exists, and a run's totals before its store goes down.
"""

from dataclasses import dataclass, field

from kubernetes.utils.quantity import parse_quantity

from lz_api.schema import Json, gibibytes
from lz_api.spec import MAIN_POOL
from lz_api.status import Phase, Status
from lz_operator.children import children
from lz_operator.children.job import probe_job, training_job
from lz_operator.children.statefulset import shard_template
from lz_operator.observed import Key, Observed, claimed_size, has_finished, key_of
from lz_operator.policies import attempts, halting, health, spares
from lz_operator.reasons import ALARM_REASONS, Notice, Reason
from lz_operator.run import POOL_LABEL, TEMPLATE_ANNOTATION, Run, job_name
from lz_operator.status import announcing, is_news, store_is_current, with_progress


@dataclass(frozen=True)
class Plan:
    status: Status
    events: list[Notice] = field(default_factory=list)
    children: list[Json] = field(default_factory=list)
    unwanted: list[Key] = field(default_factory=list)
    claim_patches: dict[str, Json] = field(default_factory=dict)  # by name
    is_at_rest: bool = False  # nothing will happen until something changes


def plan(run: Run, seen: Observed) -> Plan:
    def conclude(status: Status, phase: Phase, notice: Notice) -> tuple[Status, list[Notice]]:
        status = status.model_copy(update=_facts(run, seen))
        status = announcing(status, phase, notice, run.generation, seen.now)
        return status, [notice] if is_news(notice, run.status) else []

    if run.is_new and seen.secret is None:
        notice = Notice(Reason.CHILD_REFUSED, seen.refusal or "the run has no Secret")
        status = announcing(run.status, "Pending", notice, run.generation, seen.now)
        return Plan(status, [notice] if is_news(notice, run.status) else [])
    if run.is_new:
        # Children are built from the defaults as the API server keeps them, or 4.0 turning into 4
        # would restart the store.
        return Plan(*conclude(run.status, "Pending", health.STORE_IS_STARTING))
    if (facts := _facts(run, seen))["secret_id"] != run.status.secret_id:
        return Plan(run.status.model_copy(update=facts))  # pods are built from that too
    if obstacle := halting.foreign_volume(run, seen):
        return Plan(*conclude(run.status, "Pending", obstacle), is_at_rest=True)

    is_awake = halting.is_wanted_awake(run, seen.now)
    if _has_settled(run):
        status = run.status.model_copy(update=_facts(run, seen))
        return _with_children(run, seen, status, [], storing=is_awake, playing=False)

    status = with_progress(run, seen)
    attempt, events = attempts.review(run, seen, status.attempts)
    placement, move = spares.review(run, seen, attempt)
    if move:
        attempt, events = attempts.forgiven(attempts.closed(attempt)), [*events, move]
    idle_since = health.idle_since(run, seen)
    status = status.model_copy(
        update={"attempts": attempt, "placement": placement, "idle_since": idle_since}
    )
    alarms = status.alarms_since(run.status)
    events += [Notice(ALARM_REASONS[field], message) for field, message in alarms.items()]
    was_running = run.status.phase == "Running"

    if halt := halting.reason_to_halt(run, seen, status):
        status = status.model_copy(update={"attempts": attempts.closed(attempt)})
        at_rest = halting.has_come_to_rest(run, seen, halt)
        if at_rest:
            status, news = conclude(status.model_copy(update=status.at_rest()), *halt)
        else:
            stopping = Notice(Reason.STOPPING, f"saving the run: {halt.notice.message}")
            status, news = conclude(status, "Running" if was_running else "Pending", stopping)
        storing = is_awake or not at_rest
        return _with_children(run, seen, status, events + news, storing=storing, playing=False)

    # Workers sit out a store's outage, but do not start before a store has said to go on.
    playing = was_running or store_is_current(run, seen)
    if store_is_current(run, seen) and attempts.next_is_due(run, seen, attempt):
        entry = spares.chosen(run, placement)
        attempt, started = attempts.begin_next(run, attempt, status.step, entry)
        status, events = status.model_copy(update={"attempts": attempt}), [*events, started]
    notice = health.describe(run, seen, status, has_started=playing)
    status, news = conclude(status, "Running" if playing else "Pending", notice)
    return _with_children(run, seen, status, events + news, storing=True, playing=playing)


def _facts(run: Run, seen: Observed) -> Json:
    pools = [pod["metadata"]["labels"].get(POOL_LABEL) for pod in seen.live_pods("selfplay")]
    return {
        "defaults": run.defaults,
        "secret_id": seen.secret["metadata"]["uid"] if seen.secret else run.status.secret_id,
        "self_play_replicas": pools.count(MAIN_POOL),
        "self_play_selector": ",".join(map("=".join, run.pool_labels(MAIN_POOL).items())),
        "first_volume_size": run.first_volume_size,
        "volume_size": claimed_size(seen.claims[0]) if seen.claims else run.first_volume_size,
    }


def _has_settled(run: Run) -> bool:
    """These phases hold for one generation of the spec."""
    is_final = run.status.phase in ("Succeeded", "Failed", "Suspended")
    return is_final and run.status.observed_generation == run.generation


def _with_children(
    run: Run, seen: Observed, status: Status, events: list[Notice], *, storing: bool, playing: bool
) -> Plan:
    is_storing = storing and not _shards_need_a_restart(run, seen)
    wanted = children(run, storing=is_storing, playing=playing, jobs=_jobs(run, seen, status))
    kept = set(map(key_of, wanted))
    last_job = ("Job", job_name(run.name, status.attempts.number))
    if has_finished(seen.children.get(last_job, {})):
        kept.add(last_job)  # for its log
    return Plan(
        status,
        events,
        wanted,
        unwanted=[key for key in seen.children if key not in kept],
        claim_patches={
            claim["metadata"]["name"]: patch
            for claim in seen.claims
            if storing and (patch := _claim_patch(run, claim))
        },
        is_at_rest=not storing,
    )


def _shards_need_a_restart(run: Run, seen: Observed) -> bool:
    """All at once. A rolling update reaches the first last, and never while another is down."""
    pod = seen.first_shard()
    if run.spec.replay.replicas == 1 or seen.refusal or not pod:
        return False
    has, wants = (each["metadata"].get("annotations", {}) for each in (pod, shard_template(run)))
    is_stale = has.get(TEMPLATE_ANNOTATION) != wants[TEMPLATE_ANNOTATION]
    return is_stale and not pod["metadata"].get("deletionTimestamp")


def _jobs(run: Run, seen: Observed, status: Status) -> list[Json]:
    if not status.attempts.open:
        return []
    return [
        training_job(run, status.attempts.number, spares.chosen(run, status.placement)),
        *(probe_job(run, entry) for entry in spares.to_probe(run, seen, status.placement)),
    ]


def _claim_patch(run: Run, claim: Json) -> Json:
    size, claimed = run.spec.replay.storage.size, float(parse_quantity(claimed_size(claim)))
    if not halting.claim_is_ours(run, claim):
        return {"metadata": {"labels": run.labels("replay")}}
    if claim["status"].get("phase") == "Bound" and round(gibibytes(size) - claimed / 2**30, 6) > 0:
        return {"spec": {"resources": {"requests": {"storage": size}}}}
    return {}
