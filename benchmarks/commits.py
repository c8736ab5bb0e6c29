"""The services as they were at another commit, to measure today's against."""

import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from haversack_tools.local.processes import Process
from haversack_tools.local.service import LocalService

PACKAGE_FOLDERS = ("client", "service_kit", "inventory_service", "loot_service")


class NoSuchCommit(Exception):
    pass


@contextmanager
def sources_of(commit: str) -> Iterator[Path]:
    """Unpacks a commit's services into a temporary folder."""
    command = ["git", "archive", "--end-of-options", commit, *PACKAGE_FOLDERS]
    archive = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True)
    if archive.returncode:
        raise NoSuchCommit(f"git cannot give the services at {commit}: {archive.stderr.decode().strip()}")
    with TemporaryDirectory(prefix="haversack-sources-") as folder:
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        yield Path(folder)


def has_ledger(sources: Path | None) -> bool:
    return sources is None or (sources / "service_kit" / "haversack_kit" / "ledger").is_dir()


class ServiceFrom(LocalService):
    """A service that runs from these sources, or with None from today's. It uses today's libraries."""

    def __init__(
        self,
        sources: Path | None,
        name: Literal["inventory", "loot"],
        log: Path,
        settings: Mapping[str, object],
    ) -> None:
        self._env = (
            {"PYTHONPATH": ":".join(f"{sources}/{each}" for each in PACKAGE_FOLDERS)} if sources else {}
        )
        super().__init__(name, log, settings)

    def _spawn(self, title: str, module: str, env: Mapping[str, str]) -> Process:
        return super()._spawn(title, module, {**env, **self._env})
