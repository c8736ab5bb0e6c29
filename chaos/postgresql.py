"""A real PostgreSQL as a child process on loopback, for the tests, the fault runs and the benchmarks."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import psycopg

from chaos.waiting import block_until
from haversack_tools.local import conda
from haversack_tools.local.ports import free_port
from haversack_tools.local.processes import Process

# PostgreSQL refuses to run as root, and no other user can reach the programs in root's own cache.
NOBODY = 65534
SHARED_CACHE = "/var/cache/haversack"
DEBIAN = Path("/usr/lib/postgresql")
OLDEST_VERSION = 14


def programs() -> Path:
    """Returns the folder of the server's programs: Debian's if they are installed, or else conda-forge's."""
    installed = {float(path.parents[1].name): path.parent for path in DEBIAN.glob("[0-9]*/bin/initdb")}
    if (newest := max(installed, default=0)) >= OLDEST_VERSION:
        return installed[newest]
    if os.geteuid() != 0:
        return conda.program("postgresql").parent
    command = [sys.executable, "-m", conda.__name__, "--path", "postgresql"]
    env = os.environ | {"HAVERSACK_CACHE_DIR": SHARED_CACHE}
    return Path(subprocess.check_output(command, env=env, umask=0o022, text=True).strip()).parent


class LocalPostgresql:
    """A server with a folder of its own, which `close` removes. `standby_of` makes it a streaming copy."""

    process: Process

    def __init__(self, *options: str, standby_of: Self | None = None) -> None:
        self.port = free_port()
        self._options = options
        self._programs = programs()
        # Not under TMPDIR when run by root, since that may be closed to other users.
        parent = "/tmp" if os.geteuid() == 0 else None
        self._folder = Path(tempfile.mkdtemp(prefix="haversack-postgresql-", dir=parent))
        self.data = self._folder / "data"
        self._as_user: list[str] = []
        if os.geteuid() == 0:
            os.chown(self._folder, NOBODY, NOBODY)
            self._as_user = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        try:
            if standby_of:
                following = "--dbname", standby_of.url(), "--write-recovery-conf", "--checkpoint=fast"
                self.run("pg_basebackup", "-D", self.data, "--no-sync", *following)
            else:
                choices = "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C"
                self.run("initdb", "-D", self.data, "--no-sync", *choices)
            self.start()
        except BaseException:
            shutil.rmtree(self._folder)
            raise

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def run(self, program: str, *arguments: str | Path) -> None:
        command = [*self._as_user, self._programs / program, *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, cwd=self._folder)

    def execute(self, statement: str) -> list[tuple[Any, ...]]:
        with psycopg.connect(self.url(), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def catch_up_with(self, primary: Self) -> None:
        """Waits until this standby has received all that was committed before the call."""
        ((written,),) = primary.execute("SELECT pg_current_wal_flush_lsn()")
        is_level = f"SELECT 1 WHERE pg_last_wal_receive_lsn() >= '{written}'"
        block_until(lambda: self.execute(is_level), "the standby to catch up")

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Freezes the server and all of its sessions. Their connections stay open."""
        frozen = [self.process.pid]
        try:
            with psycopg.connect(self.url(), autocommit=True) as connection:
                _signal(frozen, signal.SIGSTOP)  # First, so that the list misses no new session.
                others = "SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()"
                frozen += [pid for (pid,) in connection.execute(others)]
            _signal(frozen, signal.SIGSTOP)
            yield
        finally:
            _signal(frozen, signal.SIGCONT)

    def start(self) -> None:
        """Starts it, or starts it again on the same port."""
        options = [
            f"port={self.port}",
            "listen_addresses=127.0.0.1",
            "unix_socket_directories=",
            *self._options,
        ]
        command: list[str | Path] = [*self._as_user, self._programs / "postgres", "-D", self.data]
        command += [part for option in options for part in ("-c", option)]
        self.process = Process("PostgreSQL", command, self._folder / "postgresql.log")
        self.process.wait_until(lambda: "ready to accept" in self.process.output())

    def stop(self) -> None:
        """Stops it at once, as a crash would."""
        if self.process.running:
            self.run("pg_ctl", "-D", self.data, "stop", "--mode=immediate")
        self.process.stop()

    def close(self) -> None:
        self.stop()
        shutil.rmtree(self._folder)


def _signal(pids: list[int], number: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)
