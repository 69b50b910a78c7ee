from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from lz_api.protocol import replay_pb2 as pb
from lz_api.protocol.replay_pb2_grpc import ReplayServicer, add_ReplayServicer_to_server
from lz_workloads.replay.client import StoreClient
from lz_workloads.retrying import CallFailed


class Flaky(ReplayServicer):
    def __init__(self):
        self.mishaps = [grpc.StatusCode.UNKNOWN, grpc.StatusCode.INTERNAL]

    def GetProgress(self, request, context):
        if self.mishaps:
            context.abort(self.mishaps.pop(), "Stream removed (Unwrap failed)")
        return pb.Progress(games=1)

    def BeginTraining(self, request, context):
        raise KeyError("a bug")

    def GetHistory(self, request, context):
        context.abort(grpc.StatusCode.UNIMPLEMENTED, "")


def test_a_broken_connection_is_tried_again_and_a_crash_or_an_old_store_is_named(rig):
    server = grpc.server(ThreadPoolExecutor(1))
    add_ReplayServicer_to_server(Flaky(), server)
    server.add_insecure_port(rig.address)
    server.start()
    try:
        client = StoreClient(rig.address, 30)
        assert client.progress().games == 1
        for call, cause in ((client.begin_training, "a bug"), (client.history, "too old")):
            with pytest.raises(CallFailed, match=f"refused: .*{cause}"):
                call()
    finally:
        server.stop(0)
