"""What the two command lines share: options, errors, and the end of an export."""

import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lz_api import UserError

if TYPE_CHECKING:
    from lz_workloads.replay.export import Source

WORKLOAD_MODULES = {"torch", "numba", "openvino", "lightning_fabric", "joblib", "psutil", "obstore"}

Files = Annotated[
    list[Path],
    typer.Argument(metavar="FILE...", help="Manifests. Later ones override earlier ones."),
]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="PATH=VALUE", help="Override a field: training.batchSize=512."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Watch = Annotated[bool, typer.Option("--watch", "-w", help="Go on showing it until the run stops.")]
ReportTarget = Annotated[
    Path, typer.Option("--output", "-o", metavar="FILE", help="Where to write the page.")
]
WeightsTarget = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Write the latest network here; gzipped if it ends in .gz."),
]
SgfTarget = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Write every game into this folder.")
]


def new_app(description: str) -> typer.Typer:
    return typer.Typer(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def run_app(app: typer.Typer, name: str) -> None:
    try:
        app(prog_name=name)
    except (UserError, FloatingPointError) as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(
            f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}"
        )
    except sqlite3.DatabaseError as error:
        sys.exit(f"error: cannot read the run's database: {error}")
    except ModuleNotFoundError as error:
        if error.name not in WORKLOAD_MODULES:
            raise
        sys.exit("error: this command needs the workloads extra: pip install '.[workloads]'")


def print_yaml(*documents: Any) -> None:
    import json

    import yaml

    unshared = json.loads(json.dumps(documents))  # or shared parts are printed as aliases
    print(yaml.safe_dump_all(unshared, sort_keys=False, width=100), end="")


@contextmanager
def progress_bar(label: str, total: int, done: int = 0) -> Iterator[Callable[[], None]]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console, columns = Console(stderr=True), [*Progress.get_default_columns(), MofNCompleteColumn()]
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(label, total=total, completed=done)
        yield lambda: bar.advance(task)


def show_status(read: Callable[[], dict[str, Any]], as_json: bool, watch: bool) -> None:
    from lz_cli.display import print_status, watch_status

    if watch:
        watch_status(read, as_json)
    else:
        print_status(read(), as_json)


def require_a_target(weights: Path | None, sgf: Path | None) -> None:
    if not weights and not sgf:
        raise UserError("say what to export: --weights FILE, --sgf DIR, or both")


def export(source: "Source", weights: Path | None, sgf: Path | None) -> None:
    from lz_workloads.replay.export import export_games, export_weights

    if weights:
        generation = export_weights(source, weights)
        print(f"Wrote generation {generation}{'' if generation else ' (untrained)'} to {weights}")
    if sgf:
        progress = source.progress()
        stored = sum(shard.stored_games for shard in progress.shards) or progress.games
        with progress_bar("Games", stored) as advance:
            written, damaged = export_games(source, sgf, advance)
        print(f"Wrote {written:,} games to {sgf}")
        if damaged:
            raise UserError(f"{damaged:,} damaged games were left out")
