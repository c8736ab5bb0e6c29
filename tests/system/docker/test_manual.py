"""docs/deploy.md from nothing to a secured stack, in a checkout of its own, by the page's own commands."""

import json
import re
import subprocess

import pytest

from haversack_tools.pack import SAMPLE
from tests.docs import pages
from tests.system.docker.stack import COMPOSE, Stack

pytestmark = [pytest.mark.docker, pytest.mark.timeout(900)]

PAGE = "docs/deploy.md"


def commands(title):
    return [step.command for step in pages.steps(pages.section(PAGE, title))]


def quoted(start):
    """A command in the page's running text."""
    return re.search(rf"`({re.escape(start)}[^`]*)`", pages.read(PAGE))[1]


class Shell:
    def __init__(self, stack):
        self.stack = stack
        addresses = {f"HAVERSACK_{name}_ADDRESS": stack.address(name) for name in ("INVENTORY", "LOOT")}
        self._env = pages.shell_environment(addresses | {"COMPOSE": COMPOSE})

    def __call__(self, *lines):
        script = "\n".join(lines).replace("docker compose", COMPOSE)
        where = {"cwd": self.stack.folder, "env": self._env, "stdin": subprocess.DEVNULL}
        done = subprocess.run(["sh", "-e", "-c", script], capture_output=True, text=True, **where)
        assert done.returncode == 0, f"{script}\n{done.stdout}{done.stderr}"
        return done.stdout


@pytest.fixture
def shell(engine, images, clean_environment, tmp_path, cleanup):
    """Its .env names only ports, images and a project."""
    stack = Stack(tmp_path, engine, images)
    cleanup.callback(stack.remove_image)
    cleanup.callback(stack.compose, "down", "--volumes")
    return Shell(stack)


def test_the_page_leads_from_nothing_to_a_secured_stack(shell):
    stack = shell.stack
    up, down = commands("Start the stack")
    export_token, trade = commands("Call it")
    traded = "Bo has 0 iron_sword, 1 backpack, 2 garnet"

    assert "catalog version 1 (new)" in shell(up)
    assert traded in shell(export_token, trade)
    assert (
        shell(quoted("python -m haversack_kit.probe").replace("HOST:PORT", stack.address("LOOT")))
        == "SERVING\n"
    )
    assert '"event": "listening"' in shell(quoted("docker compose logs"))

    prices = stack.folder / SAMPLE.relative_to(pages.ROOT) / "prices.csv"
    prices.write_text(prices.read_text().replace("health_potion,10,", "health_potion,12,"))
    assert "catalog version 2 (new)" in shell(quoted("docker compose run"))

    prices.write_text(prices.read_text().replace("health_potion,12,", "health_potion,13,"))
    as_admin = export_token.replace("GAME", "ADMIN")
    assert "catalog version 3 (new)" in shell(as_admin, f"haversack publish {prices.parent}")
    prices.write_text(prices.read_text().replace("health_potion,13,", "health_potion,14,"))
    assert "Kept the live content: version 3 of the catalog" in shell(up)
    assert "catalog version 4 (new)" in shell(quoted("make publish"))

    shell(down)
    assert stack.containers() == []
    shell("docker compose up --wait inventory loot")
    assert "catalog version 4" in shell(export_token, "haversack status")

    *turn_on, trust = commands("Turn TLS on")
    assert traded in shell(*turn_on, trust, export_token, trade)
    assert "refused" in shell(export_token, "haversack status --timeout 1 >/dev/null || echo refused")
    names = shell("openssl x509 -in tls/loot.pem -noout -ext subjectAltName")
    assert "DNS:haversack.internal, IP Address:10.0.0.5" in names

    certificate = stack.folder / "tls/loot.pem"
    before = certificate.read_text()
    certificate.unlink()
    assert traded in shell("make certificates", quoted("make down up"), trust, export_token, trade)
    assert certificate.read_text() != before

    # Only read: this machine does not have the page's private address.
    (override,) = pages.blocks(pages.section(PAGE, "Turn TLS on"), "yaml")
    (stack.folder / "docker-compose.override.yml").write_text(override)
    files = "COMPOSE_FILE=docker-compose.yml:docker-compose.tls.yml" + quoted(":docker-compose")
    services = json.loads(shell(f"{files} docker compose config --format json"))["services"]
    for name in ("inventory", "loot"):
        assert {port["host_ip"] for port in services[name]["ports"]} == {"127.0.0.1", "10.0.0.5"}

    shell(quoted("docker compose down --volumes"))
    assert stack.engine.volumes.list(filters={"name": stack.project}) == []
