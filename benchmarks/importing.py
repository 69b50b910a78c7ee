"""`lz import` against leelaz's `dump_supervised`, in turns on one core, each as a new process."""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks import engines, timing
from lz_workloads.formats.leela_weights import write_weights
from lz_workloads.formats.sgf import game_as_sgf
from lz_workloads.go.board import new_board, play, random_move
from lz_workloads.jit import seed_compiled_code
from lz_workloads.network.weights import initial_weights

COUNTS = 100, 1000


def random_games(count):
    seed_compiled_code(0)
    for length in np.random.default_rng(0).integers(120, 300, count):
        board, moves = new_board(19), []
        for _ in range(length):
            moves.append(random_move(board))
            play(board, moves[-1])
        yield game_as_sgf(19, 7.5, moves, {"RE": "B+R"})


def seconds_for(*command, **options):
    started = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, text=True, **options)
    return time.perf_counter() - started


def main(scratch):
    with (scratch / "weights").open("wb") as stream:
        write_weights(initial_weights(19, 1, 8, seed=0), stream)
    sets = "--set=game.boardSize=19", "--set=stopWhen.duration=1s"
    seconds_for(timing.LZ, "run", timing.ROOT / "run.yaml", *sets, "--dir", scratch / "empty")
    leelaz = engines.program("leelaz"), "-g", "--cpu-only", "-t1", "-w", scratch / "weights"
    print("| Games | lz import | leelaz | Ratio |\n|---|---|---|---|")
    for count in COUNTS:
        (games := scratch / "games.sgf").write_bytes(b"".join(random_games(count)))
        shutil.copytree(scratch / "empty", run := scratch / str(count))
        with timing.on_cores(1):
            ours = seconds_for(timing.LZ, "import", run, games)
            theirs = seconds_for(*leelaz, input=f"dump_supervised {games} {scratch}/out\nquit\n")
        print(f"| {count:,} | {ours:.1f} s | {theirs:.1f} s | {theirs / ours:.1f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
