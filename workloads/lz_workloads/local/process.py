"""One role as a child process that cannot outlive its parent."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from lz_api import Role
from lz_api.logs import last_message
from lz_api.schema import Record
from lz_api.settings import role_environment


class RoleProcess:
    def __init__(
        self, role: Role, settings: Record, threads: int, log: Path, shared: Sequence[int] = ()
    ) -> None:
        """The child keeps the `shared` descriptors open for as long as it lives."""
        self.role, self.log, self._shared = role, log, shared
        self.environment = os.environ | role_environment(settings, threads)
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        self.kill()
        self.log.parent.mkdir(exist_ok=True)
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "lz_workloads", self.role, "--until-input-closes"],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env=self.environment,
                pass_fds=self._shared,
                start_new_session=True,  # Ctrl-C goes to the parent, which stops roles in order
            )

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    @property
    def exit_code(self) -> int | None:
        return self._process.poll() if self._process else None

    @property
    def is_alive(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def last_words(self) -> str:
        if self.exit_code is not None and self.exit_code < 0:
            return f"killed by signal {-self.exit_code}"
        with self.log.open("rb") as log:
            log.seek(max(0, self.log.stat().st_size - 1000))
            return last_message(log.read().decode(errors="replace"))

    def ask_to_stop(self) -> None:
        if self._process:
            self._process.terminate()

    def kill(self) -> None:
        if self._process:
            with self._process:  # closes the pipe, and reaps the child
                self._process.kill()
