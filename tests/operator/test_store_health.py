"""What the operator makes of shards, backups and a full volume."""

import pytest

from lz_api.protocol.replay_pb2 import Shard
from lz_operator.policies.attempts import HUNG_AFTER_SECONDS
from tests.operator.world import World

BACKUP = {"backup": {"url": "s3://bucket/run", "secretName": "s3"}}
AT_WORK = {"roles_at_work": ["selfplay", "training"]}


@pytest.mark.parametrize(
    ("replay", "shards", "reason", "words"),
    [
        ({"replicas": 2}, [Shard(), Shard(number=1)], "Training", "playing"),
        ({"replicas": 2}, [Shard(), Shard(number=1, is_down=True)], "ShardDown", "without 1 of 2"),
        ({"replicas": 3}, [Shard()], "ShardDown", "without 2 of 3"),
        ({"replicas": 2}, [Shard(), Shard(number=1, lack_of_room="x")], "VolumeFull", "shard 1: x"),
        (BACKUP, [Shard(backup_failure="no bucket")], "BackupFailing", "no bucket"),
        (BACKUP, [], "ImageTooOld", "spec.image"),
    ],
)
def test_trouble_in_the_store_is_named_and_stops_no_pod(replay, shards, reason, words):
    world = World(replay=replay).train(shards=shards)
    assert (world.reason, world.replicas()) == (reason, (replay.get("replicas", 1), 2))
    assert words in world.message and world.jobs == ["test-train-1"]


@pytest.mark.parametrize(
    ("store", "attempt", "failures"),
    [
        ({"shards": [Shard()], **AT_WORK}, 2, 1),
        ({"shards": [Shard(lack_of_room="full")], **AT_WORK}, 1, 0),
        ({"shards": [Shard()], "roles_at_work": ["selfplay"]}, 2, 0),
    ],
    ids=["hung", "a full volume", "cut off"],
)
def test_a_trainer_that_cannot_save_uses_up_no_attempt(store, attempt, failures):
    world = World().train(**store).wait(seconds=2 * HUNG_AFTER_SECONDS).train(**store)
    assert (world.status.attempts.number, world.status.attempts.failures) == (attempt, failures)


@pytest.mark.parametrize("ending", [Shard(), Shard(backup_is_behind=True, backup_failure="no")])
def test_a_run_stops_only_once_its_backup_is_made_or_has_failed(ending):
    world = World(replay=BACKUP).train(shards=[Shard()], **AT_WORK).edit(suspend=True)
    for unfinished in (
        {"shards": [Shard()], **AT_WORK},
        {"shards": [Shard(backup_is_behind=True)]},
    ):
        assert world.store_says(["replay"], **unfinished).reason == "Stopping"
    assert world.store_says(["replay"], shards=[ending]).status.phase == "Suspended"


def test_damage_and_a_restore_are_each_announced_once():
    world = World().train(games=9)
    for _ in range(2):
        world.train(games=5, restores=1, lost_games=1, damaged_files=1, refused_records=1)
    reasons = ("Restored", "GamesLost", "FileDamaged", "GamesRefused")
    assert [world.events.count(reason) for reason in reasons] == [1] * 4


def test_shards_and_a_backup_restart_only_the_store_which_alone_gets_the_secret():
    world = World().train()
    workers = world.template("Deployment", "test-selfplay")
    world.edit(replay=BACKUP | {"replicas": 3})
    (store,) = world.template("StatefulSet", "test-replay")["spec"]["containers"]
    assert store["envFrom"] == [{"secretRef": {"name": "s3"}}]
    assert world.template("Deployment", "test-selfplay") == workers
    assert world.jobs == ["test-train-1"]


def test_an_edit_restarts_all_shards_at_once_so_that_none_can_hold_up_the_first():
    world = World(replay={"replicas": 3}).train(shards=[Shard()])
    assert world.edit(stopWhen={"steps": 5}).replicas() == (0, 2)
    world.seen.first_shard()["metadata"]["deletionTimestamp"] = "2030-01-01T00:00:30Z"
    assert world.reconcile().replicas() == world.train(shards=[Shard()]).replicas() == (3, 2)


def test_a_full_volume_does_not_keep_a_run_from_stopping():
    stuck = {"shards": [Shard(lack_of_room="full", backup_is_behind=True)], **AT_WORK}
    world = World(replay=BACKUP).train(**stuck).edit(suspend=True)
    assert world.store_says(["replay"], **stuck).status.phase == "Suspended"
