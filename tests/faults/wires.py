"""What stands between a shard and its clients in a chaos run: a wire, and then a relay.

The wire carries TLS, and can be cut or flip a bit. The relay reads the calls for the ledger. It can
lose an answer, or flip a bit inside one, as bad memory would.
"""

import random
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import grpc

from lz_api.protocol import SERVER_OPTIONS
from lz_api.protocol import replay_pb2 as pb
from lz_api.protocol.keys import TLS_OPTIONS


def flipped(content, dice):
    at = dice.randrange(len(content))
    return content[:at] + bytes([content[at] ^ 1 << dice.randrange(8)]) + content[at + 1 :]


def in_the_background(work, *arguments):
    threading.Thread(target=work, args=arguments, daemon=True).start()


class Wire:
    def __init__(self, near, far, seed):
        self._far, self._dice = far, random.Random(seed)
        self._cut_until, self._cuts, self._flips_due, self.flips = 0, 0, 0, 0
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(near)
        self._listener.listen()
        in_the_background(self._accept)

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def cut(self, seconds):
        """Nothing gets through, and nobody is told until it is over."""
        self._cut_until, self._cuts = time.monotonic() + seconds, self._cuts + 1

    def flip_a_bit(self):
        self._flips_due += 1

    def _accept(self):
        with suppress(OSError):
            while True:
                near, far = self._listener.accept()[0], socket.socket(socket.AF_UNIX)
                far.connect(self._far)
                in_the_background(self._carry, near, far)
                in_the_background(self._carry, far, near)

    def _carry(self, source, sink):
        cuts = self._cuts
        with source, suppress(OSError):
            while chunk := source.recv(2**16):
                time.sleep(max(0, self._cut_until - time.monotonic()))
                if cuts != self._cuts:
                    break
                if self._flips_due > 0:
                    self._flips_due, self.flips = self._flips_due - 1, self.flips + 1
                    chunk = flipped(chunk, self._dice)
                sink.sendall(chunk)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


class Relay(grpc.GenericRpcHandler):
    def __init__(self, address, store, keys, ledger, seed):
        self.mishap_share, self.flips, self.lost_answers = 0, 0, 0
        self._ledger, self._dice = ledger, random.Random(seed)
        self._channel = grpc.secure_channel(store, keys.for_a_client(), TLS_OPTIONS)
        self._server = grpc.server(ThreadPoolExecutor(16), [self], options=SERVER_OPTIONS)
        self._server.add_secure_port(address, keys.for_the_store())
        self._server.start()

    def close(self):
        self._server.stop(0).wait()
        self._channel.close()

    def service(self, details):
        method = details.method

        def unary(request, context):
            call = self._channel.unary_unary(method)
            try:
                if method.endswith("AddRecords"):
                    return self._add_records(call, pb.Records.FromString(request), context)
                return call(request)
            except grpc.RpcError as error:
                context.abort(error.code(), error.details())

        def upload(parts, context):
            parts = [pb.FilePart.FromString(part) for part in parts]
            self._ledger.offer_file(parts[0].header)
            try:
                answer = self._channel.stream_unary(method)(map(self._with_mishaps, parts))
            except grpc.RpcError as error:
                context.abort(error.code(), error.details())
            self._ledger.acknowledge_file(parts[0].header)
            return self._unless_lost(answer, context)

        def download(request, context):
            try:
                for part in self._channel.unary_stream(method)(request):
                    yield self._with_mishaps(pb.FilePart.FromString(part))
            except grpc.RpcError as error:
                context.abort(error.code(), error.details())

        if method.endswith("PutFile"):
            return grpc.stream_unary_rpc_method_handler(upload)
        if method.endswith("GetFile"):
            return grpc.unary_stream_rpc_method_handler(download)
        return grpc.unary_unary_rpc_method_handler(unary)

    def _add_records(self, call, request, context):
        self._ledger.offer(request.records)
        if self._goes_wrong():
            self.flips += 1
            request.records[0].game = flipped(request.records[0].game, self._dice)
        answer = call(request.SerializeToString())
        self._ledger.acknowledge(request.records, pb.Receipt.FromString(answer))
        return self._unless_lost(answer, context)

    def _with_mishaps(self, part):
        if part.piece and self._goes_wrong():
            self.flips += 1
            part.piece = flipped(part.piece, self._dice)
        return part.SerializeToString()

    def _unless_lost(self, answer, context):
        if self._goes_wrong():
            self.lost_answers += 1
            context.abort(grpc.StatusCode.UNAVAILABLE, "the answer was lost")
        return answer

    def _goes_wrong(self):
        return self._dice.random() < self.mishap_share
