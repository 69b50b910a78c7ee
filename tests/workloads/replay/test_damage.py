"""Damage on disk costs only what it touches, and is never silent."""

import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from lz_api import UserError
from lz_api.protocol import replay_pb2 as pb
from lz_api.status import Progress
from lz_workloads.formats.records import with_new_id
from lz_workloads.replay.client import StoreError
from lz_workloads.replay.export import export_games
from tests.workloads.networks import tiny_network

PAGE = 4096


def change(rig, statement):
    with closing(sqlite3.connect(rig.folder / "store.sqlite")) as database, database:
        database.execute(statement)


def test_a_damaged_game_is_set_aside_and_counted_once_and_play_replaces_it(rig, records):
    rig.configure(stopWhen={"games": 20})
    with rig.serving() as store:
        store.add_records(records[:20])
    change(rig, "UPDATE records SET record = 'noise' WHERE sequence = 3")
    for _ in range(2):
        with rig.serving() as store:
            progress = store.progress()
            assert (progress.games, progress.lost_games, progress.stop_rule) == (20, 1, "")
            assert len(list(store.records())) == 19
    assert [path.read_bytes() for path in rig.folder.glob("damaged/*")] == [b"noise"]


def test_an_export_leaves_out_a_damaged_game(rig, records, tmp_path):
    with rig.serving() as store:
        store.add_records(records[:20])
        change(rig, "UPDATE records SET record = x'ffff' WHERE sequence = 3")
        assert export_games(store, tmp_path / "games", lambda: None) == (19, 1)


def test_a_damaged_checkpoint_gives_way_to_the_one_before_and_never_to_none(rig):
    with rig.serving() as store:
        epoch = store.begin_training()
        for step in range(5):
            store.put_file(pb.CHECKPOINT, epoch, step, f"step {step}".encode())
        *older, newest = sorted(rig.folder.glob("checkpoints/*"))
        newest.write_bytes(b"step 5")
        assert (len(older), store.newest_checkpoint()) == (2, b"step 3")
        assert list(Progress.of(store.progress()).alarms_since(Progress())) == ["damaged_files"]
        for path in older:
            path.unlink()
        for _ in range(2):
            with pytest.raises(StoreError, match="damaged or missing"):
                store.newest_checkpoint()


def test_a_damaged_network_gives_way_and_its_number_is_not_used_again(rig):
    with rig.serving() as store:
        epoch = store.begin_training()
        store.put_file(pb.NETWORK, epoch, 1, tiny_network(1))
        (rig.folder / "networks/000001.safetensors").write_bytes(b"")
        assert store.newest_network()[0] == 0
        store.put_file(pb.NETWORK, epoch, 2, tiny_network(2))
        assert store.newest_network() == (2, tiny_network(2))


def test_the_counters_have_a_second_copy(rig, records):
    with rig.serving() as store:
        store.add_records(records)
    change(rig, "UPDATE counters SET content = x'1801' WHERE copy = 0")
    with rig.serving() as store:
        assert store.progress().games == len(records)
    change(rig, "UPDATE counters SET content = x'1801'")
    with pytest.raises(UserError, match="counters fail their checksum"), rig.serving():
        pass


def test_noise_over_any_page_of_the_database_is_survived_or_named(rig, records, tmp_path):
    with rig.serving() as store:
        store.add_records(records[:60])
        store.put_file(pb.CHECKPOINT, store.begin_training(), 1, b"saved")
    shutil.copytree(rig.folder, whole := tmp_path / "whole")
    pages, survived = (whole / "store.sqlite").stat().st_size // PAGE, 0
    for page in range(pages):
        shutil.rmtree(rig.folder)
        shutil.copytree(whole, rig.folder)
        with (rig.folder / "store.sqlite").open("r+b") as file:
            file.seek(page * PAGE)
            file.write(random.Random(page).randbytes(PAGE))
        try:
            with rig.serving() as store:
                store.add_records([with_new_id(records[0].game)])
                progress = store.progress()
                assert (progress.games, store.newest_checkpoint()) == (61, b"saved")
                assert len(list(store.records())) + progress.lost_games == 61
                survived += progress.lost_games < 20
        except UserError as error:
            assert "cannot be rebuilt" in str(error)
    assert survived >= pages - 6  # the schema, the games' root, and the small tables
