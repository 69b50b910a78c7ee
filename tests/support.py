"""Helpers for every tier of tests."""

import socket
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = Path(sys.executable).parent


def manifest(name="test", **spec):
    return {
        "apiVersion": "lz-operator.dev/v1alpha1",
        "kind": "GoTrainingRun",
        "metadata": {"name": name},
        "spec": spec,
    }


def tiny_spec():
    """Plays and trains within seconds."""
    return {
        "game": {"boardSize": 5, "komi": 7.5},
        "network": {"blocks": 1, "filters": 8},
        "selfPlay": {"simulations": 4},
        "training": {"batchSize": 32, "minPositions": 200, "publishInterval": "1s"},
    }


def eventually(condition, seconds=90, pause=0.1, explain=lambda: ""):
    give_up_at = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < give_up_at, f"gave up after {seconds} s\n{explain()}"
        time.sleep(pause)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return spare.getsockname()[1]


def command(program, *arguments, check=True, **options):
    done = subprocess.run(
        [PROGRAMS / program, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=300,
        **options,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert not (check and done.returncode), done.stderr
    return done


def lz(*arguments, **options):
    return command("lz", *arguments, **options)
