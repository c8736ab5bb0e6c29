"""Each way to install, into a clean environment outside the checkout. `make test-install` runs these."""

import os
import subprocess
import sys
import venv
import zipfile

import pytest

from haversack_tools.console.app import STATIC
from tests.helpers.paths import ROOT, lua_and_sql
from tests.helpers.services import Services

pytestmark = [pytest.mark.install, pytest.mark.timeout(600)]


PLAY = """
from haversack import Inventory, Loot, Mirror

with Inventory() as inventory, Loot() as loot, Mirror(inventory, ["ada"]) as mirror:
    (drop,) = loot.drop("cave", (0, 0), table="armoury").drops
    mirror.wait_for(loot.pickup("ada", "cave", drop).outcome)
    print(mirror["ada"].revision)
"""


class Environment:
    """A virtual environment that starts with nothing in it, not even pip."""

    def __init__(self, folder):
        self.folder = folder
        self.bin = folder / "venv" / "bin"
        venv.create(folder / "venv", symlinks=True)

    def run(self, *command, **variables):
        env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | variables
        result = subprocess.run(
            command, cwd=self.folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def pip(self, *arguments):
        return self.run(sys.executable, "-m", "pip", "--python", self.bin / "python", *arguments)

    def install(self, requirement):
        self.pip("install", "--no-compile", "--constraint", ROOT / "constraints.txt", requirement)

    def packages(self):
        return {line.partition("==")[0] for line in self.pip("list", "--format=freeze").splitlines()}


@pytest.fixture
def clean(tmp_path):
    return Environment(tmp_path)


def test_a_wheel_runs_the_demo_and_starts_a_pack(clean):
    clean.pip("wheel", "--no-deps", "--wheel-dir", "dist", ROOT)
    (wheel,) = clean.folder.glob("dist/*.whl")
    page = {path.relative_to(ROOT / "tools").as_posix() for path in STATIC.rglob("*.*")}
    assert page and (page | lua_and_sql()) - set(zipfile.ZipFile(wheel).namelist()) == set()
    clean.install(wheel)
    assert "No item was duplicated or lost." in clean.run(clean.bin / "haversack", "demo")
    clean.run(clean.bin / "haversack", "init", "my_game")
    clean.run(clean.bin / "haversack", "check", "my_game")


def test_an_install_from_git_runs_the_demo(clean):
    """This installs the last commit, so it also finds a file that was never added."""
    clean.install(f"git+{ROOT.as_uri()}")
    assert "No item was duplicated or lost." in clean.run(clean.bin / "haversack", "demo")


def test_the_client_installs_alone_and_plays_against_running_services(clean, deployment):
    clean.install(ROOT / "client")
    needed_by_grpcio = {"typing_extensions"}
    assert clean.packages() - needed_by_grpcio == {"haversack-client", "grpcio", "protobuf"}

    services = Services(deployment).publish()
    before = services.inventory.get("ada").revision
    printed = clean.run(
        *(clean.bin / "python", "-c", PLAY),
        HAVERSACK_INVENTORY_ADDRESS=services.inventory_service.address,
        HAVERSACK_LOOT_ADDRESS=services.loot_service.address,
    )
    assert int(printed) == services.inventory.get("ada").revision == before + 1
