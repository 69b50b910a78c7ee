"""A local run's folder, as seen from outside the store: its lock, its status and its contents."""

import fcntl
import logging
import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from lz_api import UserError
from lz_api.protocol import replay_pb2 as pb
from lz_api.schema import Json
from lz_api.status import Phase, Progress
from lz_workloads.replay import database, files
from lz_workloads.replay.history import history_in
from lz_workloads.replay.identity import read_identity

FAILURE_FILE = "failure.txt"
LOG_FOLDER = "logs"

log = logging.getLogger(__name__)


def shard_folder(folder: Path, number: int) -> Path:
    return folder / "shards" / str(number) if number else folder


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def locked(folder: Path, command: str) -> Iterator[int]:
    """Locks the folder itself, which writes nothing. Yields the descriptor that holds the lock."""
    with _opened(folder) as descriptor:
        for _ in range(10):  # `lz status` holds it for an instant
            if _try_lock(descriptor, fcntl.LOCK_EX):
                yield descriptor
                return
            time.sleep(0.1)
    raise UserError(f"another {command} is using {folder}")


class RunFolder:
    """Reads a run, whether or not it is going on."""

    def __init__(self, path: Path) -> None:
        identity = read_identity(path)
        if identity is None:
            raise UserError(f"{path} holds no run")
        self.path, self.identity = path, identity

    def progress(self) -> pb.Progress:
        if not (self.path / database.FILE_NAME).exists():
            return pb.Progress()
        with closing(database.Database(self.path)) as reader:
            return reader.progress() or pb.Progress()

    def history(self) -> pb.History:
        if not self.progress().store_id:
            return pb.History()
        with closing(database.Database(self.path)) as reader:
            return history_in(reader)

    def newest_network(self, up_to: int | None = None) -> tuple[int, bytes]:
        headers = []
        if self.progress().store_id:
            with closing(database.Database(self.path)) as reader:
                headers = reader.files(pb.NETWORK, up_to)
        if not headers:
            raise UserError(f"{self.path} has no network yet")
        for header in headers:
            if stream := files.open_if_sound(self.path, header, verify=True):
                with stream:
                    return header.number, stream.read()
            log.warning("%s is damaged or missing", files.path_of(self.path, header))
        raise files.all_are_damaged(self.path, pb.NETWORK)

    def records(self) -> Iterator[bytes]:
        progress = self.progress()
        for number in sorted({0, *(s.number for s in progress.shards)}) if progress.games else []:
            with closing(database.Database(shard_folder(self.path, number))) as reader:
                yield from reader.records()

    def status(self) -> Json:
        with _opened(self.path) as descriptor:
            is_live = not _try_lock(descriptor, fcntl.LOCK_SH)
        progress, failure = Progress.of(self.progress()), self.path / FAILURE_FILE
        phase: Phase
        explanation = {}
        if is_live:
            phase = "Running" if progress.running_seconds else "Pending"
        elif failure.exists():
            phase, explanation = "Failed", {"message": failure.read_text()}
        elif progress.stop_rule:
            phase, explanation = "Succeeded", {"message": progress.ending()}
        else:
            phase = "Suspended"
        if not is_live:
            progress = progress.model_copy(update=progress.at_rest())
        return {"name": self.identity.name, "phase": phase, **progress.to_json(), **explanation}
