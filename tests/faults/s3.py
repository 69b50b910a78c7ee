"""A real S3 server of the tests' own: SeaweedFS, from conda-forge."""

import json
import socket
import subprocess
from contextlib import ExitStack, contextmanager

from tests.support import ROOT, eventually

WEED = ROOT / ".venv-s3/bin/weed"
BUCKET = "backups"
CREDENTIALS = {"AWS_ACCESS_KEY_ID": "tester", "AWS_SECRET_ACCESS_KEY": "not-a-real-secret"}


@contextmanager
def s3_server(folder, host="127.0.0.1", prefix=()):
    """Yields its address. `prefix` runs a command in the network that it is to serve."""
    key, secret = CREDENTIALS.values()
    user = {"name": key, "credentials": [{"accessKey": key, "secretKey": secret}]}
    (folder / "s3.json").write_text(json.dumps({"identities": [user | {"actions": ["Admin"]}]}))
    names = [
        f"{part}.port{g}" for part in ("master", "volume", "filer", "s3") for g in ("", ".grpc")
    ]
    with ExitStack() as spare:
        sockets = (spare.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in names)
        ports = {name: each.getsockname()[1] for name, each in zip(names, sockets, strict=True)}
    options = ports | {
        "dir": folder,
        "ip": host,
        "ip.bind": host,
        "s3": "true",
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 256,
    }
    command = [*prefix, WEED, "server", *(f"-{name}={value}" for name, value in options.items())]
    address = f"http://{host}:{ports['s3.port']}"
    signed = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", f"{key}:{secret}"]
    signed += ["--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]

    def put(path, *body):
        curl = ["curl", "--silent", "--fail", "--noproxy", "*", "--max-time", "20", "-XPUT"]
        call = [*prefix, *curl, *signed, *body, f"{address}/{path}"]
        return subprocess.run(call, capture_output=True).returncode == 0

    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log, cwd=folder) as server,
    ):
        try:
            explain = (folder / "log").read_text
            eventually(lambda: put(BUCKET), pause=0.3, explain=explain)
            eventually(lambda: put(f"{BUCKET}/ready", "--data", "x" * 4096), explain=explain)
            yield address
        finally:
            server.kill()
