"""Child processes that log to a file and never outlive this one."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

START_SECONDS = 60
STOP_SECONDS = 15
LOG_LINES_SHOWN = 8


class StartFailed(Exception):
    pass


class Process:
    def __init__(
        self, name: str, command: Sequence[str | Path], log: Path, env: Mapping[str, str] | None = None
    ) -> None:
        self.name = name
        self.log = log
        with log.open("ab") as output:
            self._log_offset = output.tell()
            # A session of its own keeps Ctrl-C from stopping Redis ahead of the services.
            self._guard = subprocess.Popen(
                [sys.executable, "-IS", Path(__file__).with_name("guard.py"), *command],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=output,
                env=os.environ | dict(env or {}),
                start_new_session=True,
            )
        assert self._guard.stdout
        with self._guard.stdout as announcement:
            self.pid = int(announcement.readline() or 0)

    @property
    def running(self) -> bool:
        return self._guard.poll() is None

    def output(self) -> str:
        """Returns what the process has logged since it started."""
        return self.log.read_bytes()[self._log_offset :].decode(errors="replace")

    def last_lines(self) -> str:
        return "\n".join(self.output().splitlines()[-LOG_LINES_SHOWN:])

    def wait_until(self, ready: Callable[[], T | None]) -> T:
        """Polls `ready` until it gives a value. If the process dies first, the error quotes its log."""
        deadline = time.monotonic() + START_SECONDS
        while self.running and time.monotonic() < deadline:
            if result := ready():
                return result
            time.sleep(0.02)
        self.stop()
        raise StartFailed(f"{self.name} did not start:\n{self.last_lines()}")

    def send_signal(self, number: int) -> None:
        if self.pid and self.running:
            os.kill(self.pid, number)

    def stop(self) -> None:
        assert self._guard.stdin
        self._guard.stdin.close()
        try:
            self._guard.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.kill()

    def kill(self) -> None:
        """Ends it without warning, as a crash would."""
        self.send_signal(signal.SIGKILL)
        self.stop()
