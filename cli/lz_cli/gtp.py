"""`lz gtp`. Its flags are those of leelaz, where that has one for the same thing."""

import logging
import os
import sys
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, cast

from typer import Option

from lz_api import UserError
lazy from lz_api import spec
lazy from lz_api.protocol.keys import Keys
lazy from lz_workloads.formats.leela_weights import read_weights
lazy from lz_workloads.gtp.engine import Engine, Options, Source
lazy from lz_workloads.gtp.protocol import Session
lazy from lz_workloads.jit import seed_compiled_code
lazy from lz_workloads.local.folder import RunFolder
lazy from lz_workloads.network.weights import Weights
lazy from lz_workloads.serving.client import Servers

LONGEST_LINE = 2**16
SERVER_PATIENCE_SECONDS = 30
MOST = 10**9


class Precision(StrEnum):
    AUTO = "auto"
    HALF = "half"
    FP32 = "fp32"
    SINGLE = "single"


def gtp(
    weights: Annotated[
        Path | None, Option("--weights", "-w", metavar="FILE", help="A Leela Zero weight file.")
    ] = None,
    folder: Annotated[
        Path | None, Option("--run", metavar="DIR", help="A run, for its latest network.")
    ] = None,
    servers: Annotated[
        list[str] | None,
        Option("--server", metavar="HOST:PORT", help="A pod of a pool that serves. Repeat it."),
    ] = None,
    keys: Annotated[
        Path | None, Option(metavar="DIR", help="With the tls.key and tls.crt of their run.")
    ] = None,
    visits: Annotated[
        int, Option("--visits", "-v", min=0, max=MOST, help="For each move [400 with no clock].")
    ] = 0,
    playouts: Annotated[
        int, Option("--playouts", "-p", min=0, max=MOST, help="New visits for each move.")
    ] = 0,
    precision: Annotated[Precision, Option(help="As selfPlay.precision.")] = Precision.AUTO,
    threads: Annotated[int, Option("--threads", "-t", min=0, max=256, help="Cores to use.")] = 1,
    batch_size: Annotated[
        int, Option("--batchsize", min=0, max=1024, help="Positions at once, on each thread.")
    ] = 0,
    memory: Annotated[int, Option(min=1, max=2**16, help="MiB for the search tree.")] = 1024,
    resign_percent: Annotated[
        int, Option("--resignpct", "-r", min=-1, max=100, help="Resign below this win rate.")
    ] = 5,
    lag: Annotated[
        int,
        Option("--lagbuffer", "-b", min=0, max=MOST, help="Centiseconds that a move's way takes."),
    ] = 10,
    no_pondering: Annotated[
        bool, Option("--noponder", help="Rest in the opponent's time.")
    ] = False,
    cpu_only: Annotated[bool, Option("--cpu-only", help="Use no GPU.")] = False,
    gpu: Annotated[int | None, Option(min=0, help="The number of the GPU to use.")] = None,
    log: Annotated[
        Path | None, Option("--logfile", "-l", metavar="FILE", help="Add what it is told to this.")
    ] = None,
    seed: Annotated[
        int | None, Option("--seed", "-s", min=0, help="For a game that repeats.")
    ] = None,
    _flags: Annotated[bool, Option("--gtp", "-g", "--quiet", "-q", hidden=True)] = False,
    _timing: Annotated[str, Option("--timemanage", hidden=True)] = "",
) -> None:
    """Play and analyse as a GTP engine on standard input and output.

    Example: lz gtp --run runs/nine --visits 400
    """
    if cpu_only or gpu is not None:
        os.environ["CUDA_VISIBLE_DEVICES"] = "" if cpu_only else str(gpu)

    if sum(map(bool, (weights, folder, servers))) != 1:
        raise UserError("give either --weights FILE, --run DIR or --server HOST:PORT")
    if log:
        logging.basicConfig(filename=log, level=logging.INFO, format="%(asctime)s %(message)s")

    if seed is not None:
        seed_compiled_code(seed % 2**32)
    options = Options(
        visits=visits or None,
        playouts=playouts or None,
        precision=cast(spec.Precision, precision.value.replace("single", "fp32")),
        threads=max(1, threads, len(servers or [])),
        batch_size=batch_size or None,
        memory=memory * 2**20,
        ponders=not no_pondering,
        resign_below=Options.resign_below if resign_percent < 0 else resign_percent / 100,
        lag_seconds=lag / 100,
    )
    source, komi = _remote(servers, keys, options) if servers else _local(weights, folder, options)
    # Unbuffered, as Python cannot exit while a thread waits on a buffered input.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as raw:
        lines = iter(partial(raw.readline, LONGEST_LINE), b"")
        session = Session(Engine(source, komi, options), sys.stdout)
        session.serve(line.decode("utf-8-sig", errors="replace") for line in lines)


def _local(weights: Path | None, folder: Path | None, options: Options) -> tuple[Source, float]:
    if weights:
        return Source.here(read_weights(weights), options), spec.Game().komi
    stored = RunFolder(folder or Path())
    network = Weights.from_bytes(stored.newest_network()[1])
    return Source.here(network, options), stored.identity.game.komi


def _remote(addresses: list[str], keys: Path | None, options: Options) -> tuple[Source, float]:
    own = Keys.in_folder(keys) if keys else None
    servers = Servers(addresses, False, own, SERVER_PATIENCE_SECONDS)
    size, komi = servers.board_size_and_komi()
    return Source.elsewhere(servers, size, options), komi
