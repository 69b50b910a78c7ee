import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from lz_api import UserError
from lz_api.pricing import Usage
from lz_api.protocol import replay_pb2 as pb
from lz_api.spec import Network, Prices
from lz_workloads.formats.records import seal
from lz_workloads.network.weights import initial_weights
from lz_workloads.replay.client import StoreError
from lz_workloads.replay.export import export_games
from lz_workloads.replay.files import is_kept
from lz_workloads.replay.meter import Meter
from lz_workloads.replay.store import Store
from tests.workloads.boards import played_games


@pytest.fixture(scope="module")
def records():
    return [seal(game) for game in played_games(20)]


def network(seed, filters=8):
    return initial_weights(5, 1, filters, seed).to_bytes()


def test_a_game_sent_twice_counts_once_even_across_a_restart(rig, records):
    with rig.serving() as store:
        assert store.add_records(records[:10] + records[:1]).added == 10
        batch = store.sample(64, seed=1)
    with rig.serving() as store:
        assert store.sample(64, seed=1) == batch != store.sample(64, seed=2)
        assert store.add_records(records).added == 10
        assert store.progress().games == len(list(store.records())) == 20


def test_a_bad_record_does_not_keep_out_the_rest(rig, records):
    with rig.serving() as store:
        receipt = store.add_records([pb.Record(id=bytes(16), game=b"noise"), *records])
        assert (receipt.added, receipt.refusals[0].reason) == (20, "its checksum does not match")
        assert store.progress().refused_records == 1


def test_a_game_damaged_on_disk_is_left_out_and_the_rest_are_served(rig, records, tmp_path):
    with rig.serving() as store:
        store.add_records(records)
    with closing(sqlite3.connect(rig.folder / "store.sqlite")) as database, database:
        database.execute("UPDATE records SET record = x'ffff' WHERE sequence = 3")
    with rig.serving() as store:
        assert len(store.sample(8, seed=0).movers) == 8
        assert export_games(store, tmp_path / "games", lambda: None) == (19, 1)


def test_an_old_trainer_is_fenced_off_even_across_a_restart(rig):
    with rig.serving() as store:
        old, new = store.begin_training(), store.begin_training()
        store.put_file(pb.CHECKPOINT, new, 5, b"the successor's")
    with rig.serving() as store:
        for kind, content in ((pb.CHECKPOINT, b"stale"), (pb.NETWORK, network(1))):
            with pytest.raises(StoreError, match="epoch 1 has been followed by 2"):
                store.put_file(kind, old, 9, content)
        assert (store.newest_checkpoint(), store.progress().step) == (b"the successor's", 5)


def test_a_network_sent_twice_is_one_generation(rig):
    with rig.serving() as store:
        epoch = store.begin_training()
        for _ in range(2):
            store.put_file(pb.NETWORK, epoch, 5, network(1))
        assert store.newest_network() == (1, network(1))


def test_a_file_larger_than_a_message_goes_through_in_pieces(rig):
    content = np.random.default_rng(0).bytes(40 * 2**20)
    with rig.serving() as store:
        store.put_file(pb.CHECKPOINT, store.begin_training(), 1, content)
        assert store.newest_checkpoint() == content


def test_a_wrong_network_is_never_published(rig):
    broken = initial_weights(5, 1, 8, 0)
    broken.value_linear.bias[0] = np.nan
    refused = {"not finite": broken.to_bytes(), "shape": network(0, 4), "not a network": b"noise"}
    with rig.serving() as store:
        epoch = store.begin_training()
        for reason, content in refused.items():
            with pytest.raises(StoreError, match=reason):
                store.put_file(pb.NETWORK, epoch, 1, content)
        assert store.progress().generation == 0


def test_a_damaged_checkpoint_gives_way_to_the_one_before_and_never_to_none(rig):
    with rig.serving() as store:
        epoch = store.begin_training()
        for step in range(5):
            store.put_file(pb.CHECKPOINT, epoch, step, f"step {step}".encode())
        *older, newest = sorted(rig.folder.glob("checkpoints/*"))
        newest.write_bytes(b"step 5")
        assert (len(older), store.newest_checkpoint()) == (2, b"step 3")
        for path in older:
            path.unlink()
        with pytest.raises(StoreError, match="damaged or missing"):
            store.newest_checkpoint()


def test_old_networks_thin_out_but_span_the_run():
    kept = []
    for newest in range(1000):
        kept = [
            n for n in [*kept, newest] if is_kept(pb.FileHeader(kind=pb.NETWORK, number=n), newest)
        ]
    assert kept[0] == 0 and kept[-16:] == list(range(984, 1000))
    assert len(kept) < 70 and max(np.diff(kept)) <= 64


def test_a_stop_rule_holds_until_its_limit_is_raised(rig, records):
    rig.configure(stopWhen={"games": 20, "steps": 1000})
    with rig.serving() as store:
        store.add_records(records[:10])
        assert (store.progress().share_done, store.progress().stop_rule) == (0.5, "")
        store.add_records(records)
        assert store.progress().stop_rule == "games"
    rig.configure(stopWhen={"games": 80})
    with rig.serving() as store:
        assert (store.progress().share_done, store.progress().stop_rule) == (0.25, "")


def test_another_run_gets_the_store_only_by_asking_and_only_in_the_same_shape(rig):
    Store(rig.settings).close()

    def open_as(reuse, **identity):
        other = rig.settings.identity.model_copy(update={"uid": "other", **identity})
        Store(rig.settings.model_copy(update={"identity": other, "reuse_volume": reuse})).close()

    with pytest.raises(UserError, match="reuseVolume"):
        open_as(reuse=False)
    with pytest.raises(UserError, match="seed is 0, not 4"):
        open_as(reuse=True, seed=4)
    open_as(reuse=True)
    open_as(reuse=False)


def test_a_run_that_leaves_the_network_to_the_recipe_takes_over_from_an_older_recipe(rig):
    def open_as(uid, filters, default_filters):
        defaults = {"network": {"blocks": 1, "filters": default_filters}}
        changes = {"uid": uid, "network": Network(blocks=1, filters=filters), "defaults": defaults}
        identity = rig.settings.identity.model_copy(update=changes)
        Store(rig.settings.model_copy(update={"identity": identity, "reuse_volume": True})).close()

    open_as("old", 16, 16)
    with pytest.raises(UserError, match="filters is 16, not 4"):
        open_as("new", 4, 8)
    with pytest.raises(UserError, match="filters is 16, not 32"):
        open_as("new", 32, 32)
    open_as("new", 8, 8)


def test_a_store_from_a_newer_release_is_refused(rig):
    Store(rig.settings).close()
    identity = rig.folder / "run.json"
    identity.write_text(json.dumps(json.loads(identity.read_text()) | {"format": 2}))
    with pytest.raises(UserError, match="store format 2"):
        Store(rig.settings)


def test_a_store_that_lost_its_database_does_not_start_again_from_zero(rig):
    Store(rig.settings).close()
    (rig.folder / "store.sqlite").unlink()
    with pytest.raises(UserError, match=r"lost store\.sqlite"):
        Store(rig.settings)


def test_the_clock_runs_only_while_a_role_is_heard_and_the_machine_is_awake():
    meter, progress = Meter(Usage(), Prices(), now=0), pb.Progress()
    for now, is_heard in [(1, False), (2, True), (3, True), (9000, True), (9010, False)]:
        if is_heard:
            meter.hear(pb.Heartbeat(sender="a"), now)
        meter.tick(progress, now)
    assert progress.running_seconds == 2 + 5 and not progress.HasField("cost")


def test_a_late_heartbeat_does_not_hide_a_rollback():
    meter, progress = Meter(Usage(), Prices(), now=0), pb.Progress()
    for rollbacks in (1, 0):
        meter.hear(pb.Heartbeat(sender="a", rollbacks=rollbacks), now=1)
    meter.tick(progress, now=1)
    assert progress.rollbacks == 1


def test_each_role_is_charged_for_what_it_holds_and_the_unpriced_is_named():
    prices = Prices.model_validate({"cpu": 3600, "storage": 360})
    meter, progress = Meter(Usage(storage=10), prices, now=0), pb.Progress()
    meter.hear(pb.Heartbeat(sender="a", usage=pb.Usage(cpu=2)), now=1)
    meter.hear(pb.Heartbeat(sender="b", usage=pb.Usage(cpu=1, accelerators={"l4": 1})), now=1)
    meter.tick(progress, now=2)
    assert (progress.cost, progress.cost_per_hour, progress.unpriced) == (8, 4 * 3600, ["l4"])
