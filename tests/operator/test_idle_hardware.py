"""The autoscaler and bursts, for a trainer that can take 4,000 samples a second."""

import random

import pytest

from lz_api.protocol import replay_pb2 as pb
from tests.operator.world import World

TRAINER = {"trainer_capacity": 4000, "target_reuse": 4, "roles_at_work": ["training"]}


def counts_over_time(world, speed, rounds=12, others=0, most_nodes=100, noise=0.04):
    dice, counts = random.Random(0), []
    for _ in range(rounds):
        up = min(world.replicas()[1], most_nodes)
        pace = (others + up * speed) * dice.uniform(1 - noise, 1 + noise)
        roles = ["replay", "training", *["selfplay"] * up]
        world.store_says(roles, positions_per_second=pace, samples=10**9, **TRAINER).wait(minutes=5)
        counts.append(world.replicas()[1])
    return counts


def autoscaled(replicas=40, **autoscale):
    return World(selfPlay={"replicas": replicas, "autoscale": autoscale}).train()


@pytest.mark.parametrize("speed", [30, 95, 101, 333, 499, 505, 5000])
def test_self_play_settles_at_the_size_that_holds_the_sample_reuse(speed):
    counts = counts_over_time(autoscaled(), speed)
    assert len(set(counts[3:])) == 1 and counts == sorted(counts, reverse=True)
    assert counts[-1] * speed >= 1000 / 1.15 and (counts[-1] - 1) * speed <= 1000 * 1.15


def test_it_follows_a_slower_network_up_and_keeps_within_its_bounds():
    world = autoscaled(minReplicas=3)
    sizes = [counts_over_time(world, speed, noise=0)[-1] for speed in (5000, 50, 1)]
    assert sizes == [3, 20, 40]


def test_it_allows_for_other_pools_and_for_pods_that_find_no_node():
    assert counts_over_time(autoscaled(), 100, others=600, noise=0)[-1] == 6  # a fifth over
    assert counts_over_time(autoscaled(), 100, most_nodes=5, noise=0) == [10] * 12


def test_a_worker_that_comes_and_goes_does_not_hold_it_up():
    world = autoscaled()
    for up in (40, 39, 40, 39):
        roles = ["replay", "training", *["selfplay"] * up]
        world.store_says(roles, positions_per_second=100 * up, **TRAINER).wait(minutes=2)
    assert world.replicas()[1] == 10


def test_scaling_by_hand_is_obeyed_at_once_and_the_spec_is_never_written():
    world = autoscaled()
    assert counts_over_time(world, 100, noise=0)[-1] == 10
    assert world.body["spec"]["selfPlay"]["replicas"] == 40 and "Scaled" in world.events
    assert counts_over_time(world.edit(selfPlay={"replicas": 2}), 100) == [2] * 12
    assert world.edit(selfPlay={"replicas": 7, "autoscale": None}).replicas()[1] == 7


def says(world, new_positions=0, pace=100, window=10**6, **others):
    facts = TRAINER | {"positions": 10**6 + new_positions, "samples": 4 * 10**6} | others
    roles = ["replay", "selfplay", *["training"] * bool(world.jobs and not new_positions)]
    shards = [pb.Shard(window_positions=window)]
    return world.store_says(roles, positions_per_second=pace, shards=shards, **facts)


@pytest.mark.parametrize(
    "later",
    [
        {"new_positions": 180_000},
        {"new_positions": 50_000, "window": 100_000},
        {"new_positions": 10, "share_done": 0.9},
        {"new_positions": 10, "seconds_left": 400},
    ],
)
def test_a_trainer_that_mostly_waits_rests_until_there_is_work_or_the_end_is_near(later):
    world = says(World(training={"bursts": {}}).train())
    assert (world.jobs, world.reason, world.status.attempts.failures) == ([], "Resting", 0)
    assert says(world, 40_000).jobs == [] and world.status.conditions[0].status == "True"
    assert says(world, **later).jobs == ["test-train-2"]


@pytest.mark.parametrize(
    "facts", [{"pace": 600}, {"window": 20_000}, {"samples": 10**6}, {"roles_at_work": []}]
)
def test_one_that_is_busy_or_behind_or_starting_or_would_soon_be_back_stays(facts):
    assert says(World(training={"bursts": {}}).train(), **facts).jobs == ["test-train-1"]


def test_no_worker_runs_while_imported_games_are_learnt_and_no_trainer_until_there_are_some():
    world, only = World(), {"imported_samples_due": float("inf")}
    world.store_says(["replay"], positions=0, **only)
    assert (world.replicas(), world.jobs, world.reason) == ((1, 0), [], "WaitingForGames")
    world.store_says(["replay"], positions=0, imported_positions=9, **only)
    assert (world.replicas(), world.jobs) == ((1, 0), ["test-train-1"])
    done = {"imported_samples_due": 36, "imported_samples": 40, "imported_positions": 9}
    assert world.store_says(["replay", "training"], **done).replicas() == (1, 2)
