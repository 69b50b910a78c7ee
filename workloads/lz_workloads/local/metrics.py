"""A local run's metrics: those that the operator serves, under the namespace `local`."""

import sqlite3
from contextlib import suppress
from pathlib import Path

from prometheus_client import CollectorRegistry, start_http_server

from lz_api import UserError
from lz_api.metrics import RunMetrics
from lz_api.status import Status
from lz_workloads.local.folder import RunFolder


def serve_metrics(folders: list[Path], host: str, port: int) -> None:
    def statuses() -> dict[tuple[str, str], Status]:
        found = {}
        for folder in folders:
            with suppress(UserError, sqlite3.DatabaseError):  # it has yet to begin, or is damaged
                status = RunFolder(folder).status()
                found["local", status["name"]] = Status.model_validate(status)
        return found

    registry = CollectorRegistry()
    registry.register(RunMetrics(statuses))
    try:
        start_http_server(port, host, registry)
    except (OSError, UnicodeError) as error:
        raise UserError(f"cannot serve metrics on {host}, port {port}: {error}") from None
