"""A run's key and certificate. Both ends of a connection to its store have to hold them."""

import base64
import os
from pathlib import Path
from typing import NamedTuple, Self

import grpc

from lz_api.protocol import CHANNEL_OPTIONS
from lz_api.schema import Json

KEYS_VARIABLE = "LZ_KEYS"  # names the folder of a pod's
KEY_FILES = "tls.key", "tls.crt"
CERTIFIED_NAME = "store"  # whatever address it is reached by
TLS_OPTIONS = [*CHANNEL_OPTIONS, ("grpc.ssl_target_name_override", CERTIFIED_NAME)]


class Keys(NamedTuple):
    key: bytes
    certificate: bytes  # signed with that key

    @classmethod
    def of_this_pod(cls) -> Self | None:
        """None under `lz run`, whose socket is private."""
        folder = os.environ.get(KEYS_VARIABLE)
        return cls.in_folder(Path(folder)) if folder else None

    @classmethod
    def in_folder(cls, folder: Path) -> Self:
        return cls(*((folder / name).read_bytes() for name in KEY_FILES))

    @classmethod
    def in_secret(cls, secret: Json) -> Self:
        return cls(*(base64.b64decode(secret["data"][name]) for name in KEY_FILES))

    def for_a_client(self) -> grpc.ChannelCredentials:
        return grpc.ssl_channel_credentials(self.certificate, self.key, self.certificate)

    def for_the_store(self) -> grpc.ServerCredentials:
        return grpc.ssl_server_credentials([self], self.certificate, require_client_auth=True)
