"""Runs one of examples/games on real services, as its README says."""

import os
import shutil
import subprocess
import sys

import pytest

from haversack import InventoryView
from tests.helpers.paths import ROOT
from tests.helpers.services import Services


class Game(Services):
    def __init__(self, deployment, name, folder):
        super().__init__(deployment)
        self.deployment = deployment
        self._pack = folder / "pack.yaml"
        shutil.copy(ROOT / f"examples/games/{name}.yaml", self._pack)
        addresses = {"INVENTORY": self.inventory_service.address, "LOOT": self.loot_service.address}
        self._env = os.environ | {f"HAVERSACK_{name}_ADDRESS": value for name, value in addresses.items()}
        self.haversack("check", "--strict", self._pack)
        self.haversack("publish", self._pack)
        command, pipe = [sys.executable, f"examples/games/{name}.py"], subprocess.PIPE
        self._server = subprocess.Popen(command, cwd=ROOT, env=self._env, stdin=pipe, stdout=pipe, text=True)
        deployment.enter_context(self._server)
        deployment.callback(self._server.kill)

    def __call__(self, line, *, through_a_crash=False):
        """Types a line, and returns the answer. In a crash, both services die as it is being played."""
        print(line, file=self._server.stdin, flush=True)
        if through_a_crash:
            for service in (self.inventory_service, self.loot_service):
                service.process.kill()
            self.inventory_service.start()
            self.loot_service.start()
        return self._server.stdout.readline().strip()

    def refusal(self, line):
        return self(line).removeprefix("no: ").partition(":")[0]

    def haversack(self, *arguments):
        command = [sys.executable, "-m", "haversack_tools", *map(str, arguments)]
        result = subprocess.run(command, env=self._env, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def change_content(self, *replacements):
        text = self._pack.read_text("utf-8")
        for old, new in replacements:
            assert old in text
            text = text.replace(old, new)
        self._pack.write_text(text, "utf-8")
        self.haversack("publish", self._pack)

    def view(self, owner):
        return InventoryView.from_snapshot(self.inventory.get(owner))


@pytest.fixture
def game(request, deployment, tmp_path):
    """The game that the test's file is named for. Its books must balance, and its rolls replay."""
    started = Game(deployment, request.path.stem.removeprefix("test_"), tmp_path)
    yield started
    started.haversack("audit")
    started.haversack("replay", "ada")
    assert "Traceback" not in started.output()
