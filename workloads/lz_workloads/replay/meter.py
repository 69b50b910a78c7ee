"""The run's clock, bill and speeds, kept from the roles' heartbeats.

The clock runs only while a worker or the trainer is heard from. So it stands still while the run is
suspended, waits for nodes, or is awake just for an export. It also does while no shard has room.
"""

import threading

from lz_api.pricing import Usage, hourly_cost, unpriced
from lz_api.protocol.replay_pb2 import Heartbeat, Progress
from lz_api.spec import Prices

PRESENT_SECONDS = 3.0
LONGEST_TICK_SECONDS = 5.0  # a longer gap means that the machine or the process slept


class Meter:
    def __init__(self, own_usage: Usage, prices: Prices, now: float) -> None:
        self._own_usage, self._prices, self._last_tick = own_usage, prices, now
        self._heard: dict[str, tuple[float, Heartbeat, Usage]] = {}
        self._lock = threading.Lock()

    def present(self, now: float) -> list[Heartbeat]:
        return [heartbeat for _, heartbeat, _ in self._still_heard(now)]

    def hear(self, heartbeat: Heartbeat, now: float) -> None:
        held = heartbeat.usage
        amounts = {"cpu": held.cpu, "memory": held.memory, "storage": held.storage}
        usage = Usage.model_validate(amounts | {"accelerators": dict(held.accelerators)})
        with self._lock:
            if earlier := self._heard.get(heartbeat.sender):  # two can overtake each other
                heartbeat.rollbacks = max(heartbeat.rollbacks, earlier[1].rollbacks)
            self._heard[heartbeat.sender] = now, heartbeat, usage

    def tick(self, progress: Progress, now: float) -> None:
        elapsed, self._last_tick = min(now - self._last_tick, LONGEST_TICK_SECONDS), now
        heard = self._still_heard(now)
        heartbeats = [heartbeat for _, heartbeat, _ in heard]
        roles = {heartbeat.role for heartbeat in heartbeats} - {"replay"}
        progress.roles_at_work[:] = sorted(roles)
        is_paused = progress.shards and all(s.lack_of_room or s.is_down for s in progress.shards)
        if roles - {"evaluation"} and not (progress.stop_rule or is_paused):
            progress.running_seconds += elapsed
        progress.evaluations_per_second = sum(beat.evaluations_per_second for beat in heartbeats)
        progress.samples_per_second = sum(beat.samples_per_second for beat in heartbeats)
        for heartbeat in heartbeats:
            progress.losses.update(heartbeat.losses)
            progress.held_out_losses.update(heartbeat.held_out_losses)
            progress.samples = max(progress.samples, heartbeat.samples)
            progress.rollbacks = max(progress.rollbacks, heartbeat.rollbacks)
        workers = [beat for beat in heartbeats if beat.role == "selfplay"]
        progress.playing_threads = sum(beat.threads for beat in workers)
        progress.ClearField("network_lag")
        if workers:
            progress.network_lag = max(0, progress.generation - min(b.generation for b in workers))

        usages = [self._own_usage, *(usage for _, _, usage in heard)]
        progress.cost_per_hour = sum(hourly_cost(usage, self._prices) for usage in usages)
        if self._prices != Prices():
            progress.cost += progress.cost_per_hour * elapsed / 3600
            missing = {name for usage in usages for name in unpriced(usage, self._prices)}
            progress.unpriced[:] = sorted(missing | set(progress.unpriced))

    def _still_heard(self, now: float) -> list[tuple[float, Heartbeat, Usage]]:
        with self._lock:
            self._heard = {
                sender: heard
                for sender, heard in self._heard.items()
                if now - heard[0] < PRESENT_SECONDS
            }
            return list(self._heard.values())
