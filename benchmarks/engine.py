"""`lz gtp` as a process: its speed and strength against leelaz, and 100 games on fast clocks."""

import argparse
import os
import random
import shlex
import subprocess
import tempfile
import time
from contextlib import ExitStack

from benchmarks import engines
from lz_workloads.formats.leela_weights import write_weights
from lz_workloads.gtp.client import Client
from lz_workloads.network.weights import initial_weights
from tests.support import PROGRAMS

OPENING = ["Q16", "D4", "Q3", "D16", "R5", "C14", "F3", "O17"]
CLOCKS = {  # main time, a period, and the stones in it
    "absolute 1": (1, 0, 1),
    "byoyomi 0 0.03 1": (0, 0.03, 1),
    "canadian 0.2 0.2 10": (0.2, 0.2, 10),
}


def commands(weights, visits):
    flags = [*shlex.split(f"-g -t 1 --noponder -r 0 --cpu-only -v {visits} -w"), weights]
    theirs = [engines.program("leelaz"), *flags, "--timemanage", "off"]
    return [str(PROGRAMS / "lz"), "gtp", *flags], theirs


def speed(weights, visits):
    """In turns, on the same positions, each from an empty tree."""
    with ExitStack() as running:
        players = [running.enter_context(Client(c, 600)) for c in commands(weights, visits)]
        seconds = [0, 0]
        for length in range(4, len(OPENING) + 1, 2):
            for at, player in enumerate(players):
                player("clear_board")
                for turn, vertex in enumerate(random.Random(length).sample(OPENING, length)):
                    player(f"play {'bw'[turn % 2]} {vertex}")
                started = time.perf_counter()
                player("genmove b")
                seconds[at] += time.perf_counter() - started
    return seconds


def games_lost_on_time(weights, games):
    lost = 0
    command = [PROGRAMS / "lz", "gtp", "-w", weights, "--noponder", "-r", "0", "-b", "1"]
    with Client(command, 600) as engine:
        for game in range(games):
            setting, (main, period, stones) = list(CLOCKS.items())[game % len(CLOCKS)]
            engine("clear_board"), engine(f"kgs-time_settings {setting}")
            clocks, passes, turn = [(main, period, stones)] * 2, 0, 0
            while passes < 2 and turn < 300:
                colour, (main, left, due) = "bw"[turn % 2], clocks[turn % 2]
                engine(f"time_left {colour} {main or left} {0 if main else due}")
                started = time.perf_counter()
                passes = passes + 1 if engine(f"genmove {colour}") == "pass" else 0
                if (main := main - (time.perf_counter() - started)) < 0:
                    left, due, main = left + main, due - 1, 0
                if left < 0:
                    lost += 1
                    break
                clocks[turn % 2], turn = (main, left, due) if due else (0, period, stones), turn + 1
    return lost


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["speed", "clocks", "strength"])
    parser.add_argument("--weights", help="9x9 for clocks, and 19x19 for strength")
    parser.add_argument("--games", type=int, default=100)
    arguments = parser.parse_args()
    if arguments.part == "clocks":
        print(games_lost_on_time(arguments.weights, arguments.games), "games were lost on time")
    elif arguments.part == "strength":
        ours, theirs = (f"gtp:{shlex.join(each)}" for each in commands(arguments.weights, 32))
        options = "--size=19", f"--games={arguments.games}"
        subprocess.run(
            [PROGRAMS / "lz", "match", f"ours={ours}", f"leelaz={theirs}", *options], check=True
        )
    else:
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        print("| Network | Visits | lz gtp | leelaz | Ratio |\n|---|---|---|---|---|")
        for blocks, filters, visits in ((4, 32, 1600), (6, 64, 800), (10, 128, 200)):
            with tempfile.NamedTemporaryFile() as file:
                write_weights(initial_weights(19, blocks, filters, seed=0), file)
                file.flush()
                ours, theirs = (total / 3 for total in speed(file.name, visits))
            times = f"{ours:.2f} s | {theirs:.2f} s | {theirs / ours:.1f}"
            print(f"| {blocks}x{filters} | {visits} | {times} |")


if __name__ == "__main__":
    main()
