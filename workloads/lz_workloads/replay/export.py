"""Takes weights and games out of a store, be it a folder or a server."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO, Protocol

from lz_api import UserError
from lz_api.protocol import replay_pb2 as pb
from lz_workloads.formats.leela_weights import write_weights
from lz_workloads.formats.records import BadRecord, parse, unseal
from lz_workloads.formats.sgf import to_sgf
from lz_workloads.network.weights import Weights
from lz_workloads.replay.disk import replacing


class Source(Protocol):
    def progress(self) -> pb.Progress: ...
    def newest_network(self) -> tuple[int, bytes]: ...
    def records(self) -> Iterator[bytes]: ...


def writing_for_the_user(path: Path) -> AbstractContextManager[BinaryIO]:
    if path.exists() and not path.is_file():
        raise UserError(f"{path} is not a plain file; name the file to write to")
    path.parent.mkdir(parents=True, exist_ok=True)
    return replacing(path.resolve())


def export_weights(source: Source, path: Path) -> int:
    """Gzipped if the name ends in .gz. Returns the generation."""
    generation, content = source.newest_network()
    with writing_for_the_user(path) as stream:
        write_weights(Weights.from_bytes(content), stream, gzipped=path.suffix == ".gz")
    return generation


def export_games(source: Source, folder: Path, on_game: Callable[[], None]) -> tuple[int, int]:
    """One SGF file for each game. Returns how many were written, and how many were damaged."""
    folder.mkdir(parents=True, exist_ok=True)
    written = damaged = 0
    for number, content in enumerate(source.records(), start=1):
        try:
            record = parse(content)
            # The id keeps two runs that are exported to one folder from overwriting each other.
            path = folder / f"{number:08d}-{record.id[:4].hex()}.sgf"
            path.write_bytes(to_sgf(unseal(record)))
            written += 1
        except BadRecord:
            damaged += 1
        on_game()
    return written, damaged
