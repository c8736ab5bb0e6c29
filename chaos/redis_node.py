"""One Redis or Sentinel process on loopback, run from a configuration file that Sentinel may rewrite."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from haversack_tools.local import conda
from haversack_tools.local.ports import free_port
from haversack_tools.local.processes import Process, StartFailed
from haversack_tools.local.redis_server import PORT_ATTEMPTS, find_program

HOST = "127.0.0.1"
COMMAND_SECONDS = 20


def program_with_waitaof() -> Path:
    """The usual Redis or Valkey, unless it is older than 7.2."""
    program = find_program()
    banner = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
    return conda.program("redis-server") if re.search(r"\bv=7\.0\.", banner) else program


class Tls(NamedTuple):
    """Servers and clients alike show this certificate."""

    ca: Path
    cert: Path
    key: Path

    def config(self, port: int) -> list[str]:
        return [
            "port 0",
            f"tls-port {port}",
            f'tls-ca-cert-file "{self.ca}"',
            f'tls-cert-file "{self.cert}"',
            f'tls-key-file "{self.key}"',
            "tls-cluster yes",
            "tls-replication yes",
        ]

    def client_options(self) -> dict[str, Any]:
        return {"ssl_ca_certs": str(self.ca), "ssl_certfile": str(self.cert), "ssl_keyfile": str(self.key)}


class Node:
    process: Process

    def __init__(
        self,
        program: Path,
        folder: Path,
        config: Sequence[str],
        *,
        user: str | None,
        password: str,
        tls: Tls | None = None,
    ) -> None:
        folder.mkdir(parents=True)
        self._folder = folder
        self._command: list[str | Path] = [program, folder / "redis.conf"]
        if any(line.startswith("sentinel ") for line in config):
            self._command.append("--sentinel")
        # Redis cannot choose its own port, and another program may take ours before it binds.
        for attempts_left in reversed(range(PORT_ATTEMPTS)):
            self.port = free_port()
            listening = tls.config(self.port) if tls else [f"port {self.port}"]
            lines = [f"bind {HOST}", *listening, f'dir "{folder}"', *config]
            (folder / "redis.conf").write_text("\n".join(lines) + "\n")
            try:
                self.start()
                break
            except StartFailed as failure:
                if not attempts_left or "in use" not in str(failure):
                    raise
        self.client = redis.Redis(
            HOST,
            self.port,
            username=user,
            password=password,
            protocol=2,
            decode_responses=True,
            socket_timeout=COMMAND_SECONDS,
            # Sentinel closes every client of a server that it reconfigures.
            retry=Retry(NoBackoff(), 2),
            ssl=bool(tls),
            **(tls.client_options() if tls else {}),
        )

    @property
    def address(self) -> str:
        return f"{HOST}:{self.port}"

    def start(self) -> None:
        """Starts it, or starts it again with the port, data and role that it had."""
        self.process = Process("Redis", self._command, self._folder / "redis.log")
        self.process.wait_until(lambda: re.search("Ready to accept|Sentinel ID is", self.process.output()))

    def ask(self, *command: str | int) -> Any:
        return self.client.execute_command(*command)

    def info(self, section: str) -> dict[str, Any]:
        """Empty while it does not answer."""
        try:
            return dict(self.ask("INFO", section))
        except (redis.ConnectionError, redis.TimeoutError):
            return {}

    def close(self) -> None:
        self.client.close()
        self.process.kill()
