"""Runs the web console as a child process on loopback."""

import re
import sys
from collections.abc import Mapping
from pathlib import Path

from haversack_tools.local.processes import Process


class LocalConsole:
    """The web console as a child process. Port 0 takes any free one."""

    def __init__(
        self,
        log: Path,
        inventory: str,
        loot: str,
        *,
        port: int = 0,
        icons: Path | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        command = [sys.executable, "-m", "haversack_tools", "console", "--port", str(port)]
        command += ["--inventory", inventory, "--loot", loot, *(["--icons", str(icons)] if icons else [])]
        self.process = Process("The console", command, log, env)
        announced = re.compile(r"is at (http://\S+:(\d+))\s")
        match = self.process.wait_until(lambda: announced.search(self.process.output()))
        self.url, self.port = match[1], int(match[2])

    def stop(self) -> None:
        self.process.stop()
