"""Runs the inventory or the loot service as a child process on loopback."""

import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from haversack import credentials
from haversack_kit.settings import PREFIX
from haversack_tools.local.ports import free_port
from haversack_tools.local.processes import Process

_DEPLOYMENT_SETTINGS = re.compile(
    rf"{PREFIX}(\w+_TOKENS|TLS_\w+|HOST|CONSOLE_(ALLOW_)?HOST|WORKERS|METRICS_PORT|\w+_HTTP_PORT)"
)


def forget_deployment_settings() -> None:
    """Removes a real deployment's settings from the environment, as a local stack is open on loopback."""
    for name in list(os.environ):
        if name in (*credentials.VARIABLES.values(), "grpc_proxy") or _DEPLOYMENT_SETTINGS.fullmatch(name):
            del os.environ[name]


def ledger_in(folder: Path) -> str:
    """Returns the URL of a SQLite ledger in this folder."""
    return f"sqlite:///{folder.resolve() / 'ledger.sqlite'}"


class LocalService:
    """A service as a child process.

    `settings` are named as in the service's settings class. Port 0 takes any free one.
    """

    process: Process
    address: str
    http_address: str
    """Empty unless the settings open the HTTP door."""

    def __init__(
        self, name: Literal["inventory", "loot"], log: Path, settings: Mapping[str, object], *, port: int = 0
    ) -> None:
        self.name = name
        self._log = log
        self._settings = {"log_level": "info", **settings, "host": "127.0.0.1"}
        self._port = port or free_port()
        self.start()

    def start(self) -> None:
        """Starts it, or starts it again at the same address."""
        settings = {**self._settings, f"{self.name}_port": self._port}
        env = {f"{PREFIX}{name.upper()}": str(value) for name, value in settings.items()}
        self.process = self._spawn(f"The {self.name} service", f"haversack_{self.name}", env)
        listening = re.compile(r'"event": "listening".*"address": "(.+:\d+)"(?:.*"http_port": (\d+))?.*\n')
        self.address, http_port = self.process.wait_until(
            lambda: listening.search(self.process.output())
        ).groups()
        self.http_address = f"127.0.0.1:{http_port}" if http_port else ""

    def stop(self) -> None:
        self.process.stop()

    def _spawn(self, title: str, module: str, env: Mapping[str, str]) -> Process:
        return Process(title, [sys.executable, "-m", module], self._log, env)
