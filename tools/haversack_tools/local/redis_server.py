"""Finds a real Redis program and runs it on loopback."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from haversack_tools.local import conda
from haversack_tools.local.ports import free_port
from haversack_tools.local.processes import Process, StartFailed

OLDEST_MAJOR_VERSION = 7
PROGRAM_VARIABLE = "HAVERSACK_REDIS_PROGRAM"
PORT_ATTEMPTS = 3


def find_program() -> Path:
    """Finds a server: HAVERSACK_REDIS_PROGRAM, Redis or Valkey 7+ on PATH, or conda-forge's Redis."""
    if chosen := os.environ.get(PROGRAM_VARIABLE):
        if _major_version(chosen) < OLDEST_MAJOR_VERSION:
            raise StartFailed(f"{PROGRAM_VARIABLE} is not a Redis or Valkey server of version 7 or later")
        return Path(chosen)
    for name in ("redis-server", "valkey-server"):
        if (path := shutil.which(name)) and _major_version(path) >= OLDEST_MAJOR_VERSION:
            return Path(path)
    try:
        return conda.program("redis-server")
    except conda.FetchFailed as failure:
        raise StartFailed(f"{failure}\nInstall Redis 7+ or Valkey, or set HAVERSACK_REDIS_URL.") from None


def _major_version(path: str) -> int:
    try:
        banner = subprocess.run([path, "--version"], capture_output=True, text=True).stdout
    except OSError:
        return 0
    match = re.search(r"\bv=(\d+)\.", banner)
    return int(match[1]) if match else 0


class LocalRedis:
    """Redis as a child process. Only with `durable` does it store writes in `folder`, before answering."""

    process: Process

    def __init__(self, folder: Path, *, durable: bool) -> None:
        self._folder = folder.resolve()
        self._durable = durable
        self._program = find_program()
        # Redis cannot choose its own port, and another program may take ours before it binds.
        for attempts_left in reversed(range(PORT_ATTEMPTS)):
            self.port = free_port()
            try:
                self.start()
                return
            except StartFailed as failure:
                if not attempts_left or "in use" not in str(failure):
                    raise

    @property
    def url(self) -> str:
        return f"redis://127.0.0.1:{self.port}"

    def start(self) -> None:
        """Starts it, or starts it again on the same port."""
        options = {
            "bind": "127.0.0.1",
            "port": str(self.port),
            "dir": str(self._folder),
            "save": "",
            "appendonly": "yes" if self._durable else "no",
            "appendfsync": "always",
            "auto-aof-rewrite-min-size": "512mb",  # As in docker-compose.yml.
            "maxmemory-policy": "noeviction",
        }
        arguments = [part for name, value in options.items() for part in (f"--{name}", value)]
        self.process = Process("Redis", [self._program, *arguments], self._folder / "redis.log")
        self.process.wait_until(lambda: "Ready to accept connections" in self.process.output())

    def stop(self) -> None:
        self.process.stop()
