"""A real PostgreSQL as a child process on loopback, for the tests, the fault runs and the benchmarks."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Self

import psycopg

from haversack_tools.local import conda
from haversack_tools.local.processes import Process
from haversack_tools.local.redis_server import free_port

# PostgreSQL refuses to run as root.
NOBODY = 65534


def programs() -> Path:
    """Returns the folder of the server's programs: Debian's if they are installed, or else conda-forge's."""
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return installed[-1].parent if installed else conda.program("postgresql").parent


class LocalPostgresql:
    """A server with a folder of its own, which `close` removes. `standby_of` makes it a streaming copy."""

    process: Process

    def __init__(self, *options: str, standby_of: Self | None = None) -> None:
        self.port = free_port()
        self._options = options
        self._programs = programs()
        self._folder = Path(tempfile.mkdtemp(prefix="haversack-postgresql-"))
        self.data = self._folder / "data"
        self._as_user: list[str] = []
        if os.geteuid() == 0:
            os.chown(self._folder, NOBODY, NOBODY)
            # It keeps the right to read any file, since conda-forge's programs lie in root's cache.
            reading = "--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"
            has_to_read = not self._programs.is_relative_to("/usr")
            self._as_user = [
                "setpriv",
                f"--reuid={NOBODY}",
                f"--regid={NOBODY}",
                "--clear-groups",
                *(reading if has_to_read else ()),
            ]
        if standby_of:
            self.run(
                "pg_basebackup",
                "-D",
                self.data,
                "-d",
                standby_of.url(),
                "--write-recovery-conf",
                "--checkpoint=fast",
            )
        else:
            self.run(
                "initdb",
                "-D",
                self.data,
                "-U",
                "postgres",
                "--auth=trust",
                "--no-sync",
                "-E",
                "UTF8",
                "--locale=C",
            )
        self.start()

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def run(self, program: str, *arguments: str | Path) -> None:
        command = [*self._as_user, self._programs / program, *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, cwd=self._folder)

    def execute(self, statement: str) -> None:
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(statement)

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
