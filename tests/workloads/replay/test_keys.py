"""A store that has keys answers only those who hold them."""

import socket

import grpc
import pytest

from lz_api.protocol.keys import KEY_FILES, KEYS_VARIABLE, TLS_OPTIONS
from lz_api.protocol.replay_pb2 import Empty
from lz_api.protocol.replay_pb2_grpc import ReplayStub
from lz_operator.children.secret import new_keys

OWN, OTHER = new_keys(), new_keys()


@pytest.fixture
def address(rig, tmp_path, monkeypatch):
    for name, content in zip(KEY_FILES, OWN, strict=True):
        (tmp_path / name).write_bytes(content)
    monkeypatch.setenv(KEYS_VARIABLE, str(tmp_path))
    with socket.create_server(("127.0.0.1", 0)) as spare:
        rig.address = f"127.0.0.1:{spare.getsockname()[1]}"
    rig.configure()
    with rig.serving():
        yield rig.address


def is_answered(channel):
    with channel:
        try:
            return bool(ReplayStub(channel).GetProgress(Empty(), timeout=30).store_id)
        except grpc.RpcError as error:
            assert error.code() == grpc.StatusCode.UNAVAILABLE
            return False


def test_only_the_runs_own_keys_will_do(address):
    def with_keys(*keys):
        credentials = grpc.ssl_channel_credentials(OWN.certificate, *keys)
        return is_answered(grpc.secure_channel(address, credentials, TLS_OPTIONS))

    assert [with_keys(*OWN), with_keys(*OTHER), with_keys()] == [True, False, False]
    assert not is_answered(grpc.insecure_channel(address, TLS_OPTIONS))
