"""The replay role: the store behind gRPC."""

import logging
import sqlite3
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import islice

import grpc
from pydantic import ValidationError

from lz_api import UserError
from lz_api.protocol import PIECE_BYTES, SERVER_OPTIONS
from lz_api.protocol import replay_pb2 as pb
from lz_api.protocol.keys import Keys
from lz_api.protocol.replay_pb2_grpc import ReplayServicer, add_ReplayServicer_to_server
from lz_api.settings import ReplaySettings
from lz_workloads.replay.batch import to_message
from lz_workloads.replay.database import PAGE_OF_RECORDS, Database
from lz_workloads.replay.pool import NothingToSample
from lz_workloads.replay.store import Fenced, Store

TICK_SECONDS = 0.5
THREADS = 64

log = logging.getLogger(__name__)
Context = grpc.ServicerContext


@contextmanager
def _errors_as_statuses(context: Context) -> Iterator[None]:
    try:
        yield
    except Fenced as error:
        context.abort(grpc.StatusCode.FAILED_PRECONDITION, str(error))
    except (UserError, ValidationError) as error:
        context.abort(grpc.StatusCode.INVALID_ARGUMENT, str(error))
    except (NothingToSample, OSError, sqlite3.OperationalError) as error:
        log.warning("asking a client to try again: %s", error)
        context.abort(grpc.StatusCode.UNAVAILABLE, str(error))


class Service(ReplayServicer):
    def __init__(self, store: Store) -> None:
        self._store = store

    def Report(self, request: pb.Heartbeat, context: Context) -> pb.Progress:
        with _errors_as_statuses(context):
            self._store.hear(request)
        return self._store.progress

    def GetProgress(self, request: pb.Empty, context: Context) -> pb.Progress:
        return self._store.progress

    def AddRecords(self, request: pb.Records, context: Context) -> pb.Receipt:
        with _errors_as_statuses(context):
            return self._store.add_records(request.records)

    def ListRecords(self, request: pb.Empty, context: Context) -> Iterator[pb.StoredRecords]:
        with _errors_as_statuses(context), closing(Database(self._store.folder)) as reader:
            records = reader.records()
            while page := list(islice(records, PAGE_OF_RECORDS)):
                yield pb.StoredRecords(records=page)

    def Sample(self, request: pb.SampleRequest, context: Context) -> pb.Batch:
        with _errors_as_statuses(context):
            return to_message(self._store.sample(request.count, request.seed, request.held_out))

    def AddResult(self, request: pb.Result, context: Context) -> pb.Progress:
        with _errors_as_statuses(context):
            self._store.add_result(request)
        return self._store.progress

    def BeginTraining(self, request: pb.Empty, context: Context) -> pb.Epoch:
        with _errors_as_statuses(context):
            return pb.Epoch(number=self._store.begin_training())

    def PutFile(self, request_iterator: Iterator[pb.FilePart], context: Context) -> pb.Empty:
        with _errors_as_statuses(context):
            header = next(request_iterator, pb.FilePart()).header
            self._store.put_file(header, (part.piece for part in request_iterator))
        return pb.Empty()

    def GetFile(self, request: pb.FileRequest, context: Context) -> Iterator[pb.FilePart]:
        with _errors_as_statuses(context):
            if newest := self._store.open_newest(request):
                header, stream = newest
                with stream:
                    yield pb.FilePart(header=header)
                    while piece := stream.read(PIECE_BYTES):
                        yield pb.FilePart(piece=piece)


def serve(settings: ReplaySettings, stop: threading.Event) -> None:
    with closing(Store(settings)) as store, ThreadPoolExecutor(THREADS) as pool:
        server = grpc.server(pool, options=SERVER_OPTIONS)
        add_ReplayServicer_to_server(Service(store), server)
        if keys := Keys.of_this_pod():
            server.add_secure_port(settings.listen, keys.for_the_store())
        else:
            server.add_insecure_port(settings.listen)
        server.start()
        log.info("serving %d games on %s", store.progress.games, settings.listen)
        try:
            while not stop.wait(TICK_SECONDS):
                try:
                    store.tick()
                except sqlite3.OperationalError as error:
                    log.warning("cannot save the run's clock: %s", error)
        finally:
            server.stop(grace=5).wait()
