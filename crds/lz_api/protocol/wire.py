"""Both ends of a connection between roles. A run's keys encrypt it, and keep others out."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import grpc

from lz_api.protocol import CHANNEL_OPTIONS, SERVER_OPTIONS
from lz_api.protocol.keys import TLS_OPTIONS, Keys

THREADS = 64
Option = tuple[str, Any]


def channel_to(address: str, keys: Keys | None, *options: Option) -> grpc.Channel:
    if keys := keys or Keys.of_this_pod():
        return grpc.secure_channel(address, keys.for_a_client(), [*TLS_OPTIONS, *options])
    return grpc.insecure_channel(address, [*CHANNEL_OPTIONS, *options])


@contextmanager
def listening(
    add_service: Callable[[grpc.Server], None],
    address: str,
    *options: Option,
    threads: int = THREADS,
) -> Iterator[None]:
    with ThreadPoolExecutor(threads) as pool:
        server = grpc.server(pool, options=[*SERVER_OPTIONS, *options])
        add_service(server)
        if keys := Keys.of_this_pod():
            server.add_secure_port(address, keys.for_the_store())
        else:
            server.add_insecure_port(address)
        server.start()
        try:
            yield
        finally:
            server.stop(grace=5).wait()
