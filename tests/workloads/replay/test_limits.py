"""What is large streams through, and what is too large is refused."""

import hashlib
import tracemalloc
from contextlib import closing

import grpc
import pytest

from lz_api.protocol import MAX_FILE_BYTES, MAX_UPLOAD_BYTES, MAX_UPLOAD_RECORDS, PIECE_BYTES
from lz_api.protocol import replay_pb2 as pb
from lz_api.protocol.replay_pb2_grpc import ReplayStub
from lz_api.protocol.wire import THREADS
from lz_workloads.network.weights import initial_weights
from lz_workloads.retrying import CallFailed


@pytest.fixture
def stub(rig):
    with closing(grpc.insecure_channel(rig.address)) as channel:
        yield ReplayStub(channel)


def test_an_upload_past_a_limit_is_refused(rig, stub):
    def refusal(size, piece):
        header = pb.FileHeader(kind=pb.CHECKPOINT, size=size)
        with pytest.raises(grpc.RpcError) as raised:
            stub.PutFile(iter([pb.FilePart(header=header), pb.FilePart(piece=piece)]))
        return raised.value.details()

    with rig.serving() as store:
        with pytest.raises(CallFailed, match="larger than max"):
            store.add_records([pb.Record(game=bytes(MAX_UPLOAD_BYTES))])
        with pytest.raises(CallFailed, match="at most 4096 games"):
            store.add_records([pb.Record()] * (MAX_UPLOAD_RECORDS + 1))
        assert "16 GiB" in refusal(MAX_FILE_BYTES + 1, b"x")
        assert "longer than its header" in refusal(1, b"xx")


def test_a_40x256_network_goes_in_and_out_in_little_memory(rig, stub):
    content = initial_weights(5, 40, 256, 0).to_bytes()
    header = pb.FileHeader(kind=pb.NETWORK, size=len(content))
    header.sha256, received = hashlib.sha256(content).hexdigest(), hashlib.sha256()

    def parts():
        yield pb.FilePart(header=header)
        for start in range(0, len(content), PIECE_BYTES):
            yield pb.FilePart(piece=content[start : start + PIECE_BYTES])

    with rig.serving():
        tracemalloc.start()
        try:
            stub.PutFile(parts())
            for part in stub.GetFile(pb.FileRequest(kind=pb.NETWORK, verify=True)):
                received.update(part.piece)
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert received.hexdigest() == header.sha256 and peak < len(content) / 10


def test_downloads_that_have_stalled_hold_up_nothing_else(rig, stub, records):
    with rig.serving() as store:
        epoch = store.begin_training()
        store.put_file(pb.NETWORK, epoch, 1, initial_weights(5, 8, 256, 0).to_bytes())
        unread = [stub.GetFile(pb.FileRequest(kind=pb.NETWORK)) for _ in range(200)]
        assert len(unread) > THREADS and store.add_records(records).added == len(records)
        store.put_file(pb.CHECKPOINT, epoch, 1, b"saved")
        assert (len(store.sample(8, 0).movers), store.newest_checkpoint()) == (8, b"saved")
        for download in unread:
            download.cancel()
        assert store.newest_network()[0] == 1
