"""Another Go program, as a child process that speaks GTP."""

import os
import re
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

MAX_REPLY_BYTES = 2**20
REPLY = re.compile(rb"^([=?])(.*?)\n\n", re.MULTILINE | re.DOTALL)  # banners come before it


class EngineFault(Exception):
    """Its message says what the engine did, as in "crashed on genmove b"."""


class Client:
    def __init__(self, command: Sequence[str], patience_seconds: float) -> None:
        self._patience_seconds, self._unread = patience_seconds, b""
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - `close` does it
        try:
            self._process = subprocess.Popen(
                command,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                start_new_session=True,  # so that a script's children can be ended with it
            )
        except OSError as error:
            self._errors.close()
            raise EngineFault(f"cannot be started: {command[0]}: {error.strerror}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __call__(self, command: str) -> str:
        assert self._process.stdin and self._process.stdout
        with suppress(BrokenPipeError):  # reading will show it
            self._process.stdin.write(f"{command}\n".encode())
        give_up_at, output = time.monotonic() + self._patience_seconds, self._process.stdout
        while not (reply := REPLY.search(self._unread)):
            if not select.select([output], [], [], max(0, give_up_at - time.monotonic()))[0]:
                raise EngineFault(f"hung on {command}, for over {self._patience_seconds:g} s")
            if not (more := output.read(MAX_REPLY_BYTES)):
                last_words = self.errors().strip().rpartition("\n")[2][:200]
                raise EngineFault(f"crashed on {command}: {last_words}".removesuffix(": "))
            self._unread += more.replace(b"\r", b"")
            if len(self._unread) > MAX_REPLY_BYTES:
                raise EngineFault(f"wrote over 1 MiB on {command}, and no reply")
        self._unread, text = self._unread[reply.end() :], reply[2].decode(errors="replace").strip()
        if reply[1] == b"?":
            raise EngineFault(f"refused {command}: {text[:200]}")
        return text

    def errors(self) -> str:
        """What it has written to standard error since the last call."""
        self._errors.seek(0)
        text = self._errors.read().decode(errors="replace")
        self._errors.seek(0)  # the engine writes from the same place
        self._errors.truncate()
        return text

    def kill(self) -> None:
        """Any thread may call this, to break off a command."""
        if self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def close(self) -> None:
        with self._process, self._errors:
            self.kill()
