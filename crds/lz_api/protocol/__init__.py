"""The gRPC protocols. `make generate` rewrites the modules from the .proto files."""

MAX_MESSAGE_BYTES = 256 * 2**20
MAX_UPLOAD_BYTES = 16 * 2**20
MAX_UPLOAD_RECORDS = 4096
MAX_FILE_BYTES = 16 * 2**30  # the largest network's checkpoint takes about a third of it
PIECE_BYTES = 2**20

CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.enable_http_proxy", 0),  # a proxy meant for the internet must not see a run's traffic
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 2000),
    ("grpc.dns_min_time_between_resolutions_ms", 2000),
    # A store whose node vanished closes no connection; only an unanswered ping shows it.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
]
SERVER_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_UPLOAD_BYTES),
    ("grpc.http2.min_ping_interval_without_data_ms", 5_000),
    ("grpc.so_reuseport", 0),
    # Or a client whose node vanished would keep its turn to download.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
]
