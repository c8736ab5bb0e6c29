"""The compose stack, in a copy of the checkout with a project name, ports and secrets of its own."""

import secrets
import shutil
import subprocess
from contextlib import ExitStack, suppress

import httpx
from docker.errors import ImageNotFound
from dotenv import dotenv_values
from testcontainers.compose import DockerCompose

from haversack import Credentials, Inventory, Loot
from haversack_tools.local.ports import free_port
from tests.helpers.paths import ROOT
from tests.helpers.waiting import wait_until

COMPOSE = str(ROOT / "scripts" / "compose")
SERVERS = ("redis", "postgres", "inventory", "loot", "console")
PORTS = (
    "CONSOLE_PORT",
    *(f"{name}{kind}_PORT" for name in ("INVENTORY", "LOOT") for kind in ("", "_HTTP", "_METRICS")),
)
PATIENCE_SECONDS = 90


def copy_checkout(folder):
    """Without ignored files, so that the developer's own .env and overrides play no part."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(command, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)


class Stack(DockerCompose):
    def __init__(self, folder, engine, images):
        super().__init__(folder, wait=False)  # `--wait` takes the publish job's exit for a failure.
        self.compose_command_property = [COMPOSE]
        self.folder = folder
        self.engine = engine
        self.project = f"haversack-test-{secrets.token_hex(4)}"
        self.env_path = folder / ".env"
        copy_checkout(folder)
        ports = set()
        while len(ports) < len(PORTS):
            ports.add(free_port())
        self.configure(
            COMPOSE_PROJECT_NAME=self.project,
            **{f"HAVERSACK_{name}": port for name, port in zip(PORTS, ports, strict=True)},
            HAVERSACK_LEDGER_PAUSE_SECONDS=1,
            **images,
        )

    def configure(self, **variables):
        with self.env_path.open("a") as file:
            file.writelines(f"{name}={value}\n" for name, value in variables.items())

    def setting(self, name):
        return dotenv_values(self.env_path)[f"HAVERSACK_{name}"]

    def forget(self, *names):
        """Deletes these settings' lines."""
        starts = tuple(f"HAVERSACK_{name}=" for name in names)
        lines = self.env_path.read_text().splitlines(keepends=True)
        self.env_path.write_text("".join(line for line in lines if not line.startswith(starts)))

    def run(self, *command):
        result = subprocess.run(
            command, cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout + result.stderr

    def compose(self, *arguments):
        return self.run(COMPOSE, *arguments)

    def make(self, target):
        return self.run("make", target, f"COMPOSE={COMPOSE}")

    def start(self):
        super().start()
        publish = self.container("publish")
        assert publish.wait(timeout=PATIENCE_SECONDS)["StatusCode"] == 0, self.compose("logs")
        self.wait_until_healthy()

    def remove_image(self):
        with suppress(ImageNotFound):  # The build failed.
            self.engine.images.remove(f"{self.project}-app")

    def containers(self, *labels):
        labels = [f"com.docker.compose.{label}" for label in (f"project={self.project}", *labels)]
        return self.engine.containers.list(all=True, filters={"label": labels})

    def container(self, service):
        (found,) = self.containers(f"service={service}")
        return found

    def wait_until_healthy(self, *services):
        for container in map(self.container, services or SERVERS):
            wait_until(lambda it=container: it.reload() or it.health == "healthy", PATIENCE_SECONDS)

    def wait_until_trimmed(self, owner):
        """From then on only PostgreSQL has the owner's history."""
        scan = ["redis-cli", "--scan", "--pattern", f"*{{{owner}}}:history"]
        wait_until(lambda: tuple(self.container("redis").exec_run(scan)) == (0, b""), PATIENCE_SECONDS)

    def clients(self, cleanup: ExitStack, role="GAME", **tls):
        credentials = Credentials(self.setting(f"{role}_TOKENS") if role else "", **tls)
        return [
            cleanup.enter_context(kind(self.address(name), credentials=credentials, timeout=PATIENCE_SECONDS))
            for kind, name in ((Inventory, "INVENTORY"), (Loot, "LOOT"))
        ]

    def ask_console(self, path, role=None):
        headers = {"authorization": f"Bearer {self.setting(f'{role}_TOKENS')}"} if role else {}
        url = f"http://{self.address('CONSOLE')}/{path}"
        return httpx.get(url, headers=headers, timeout=PATIENCE_SECONDS, trust_env=False)

    def address(self, name):
        return f"127.0.0.1:{self.setting(f'{name}_PORT')}"
