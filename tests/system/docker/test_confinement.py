"""What the running containers expose, and to whom."""

import json
import subprocess
import urllib.request

import pytest

from haversack import errors
from tests.helpers.waiting import wait_until
from tests.system.docker.stack import COMPOSE, SERVERS, copy_checkout

pytestmark = [pytest.mark.docker, pytest.mark.timeout(900)]

SECRETS = {
    "REDIS_PASSWORD",
    "POSTGRESQL_PASSWORD",
    "READER_TOKENS",
    "SUPPORT_TOKENS",
    "GAME_TOKENS",
    "ADMIN_TOKENS",
    "LOOT_TOKEN",
    "PUBLISH_TOKEN",
}


def secrets_in(stack, text):
    return {name for name in SECRETS if stack.setting(name) in text}


@pytest.mark.parametrize("service", SERVERS)
def test_no_server_is_root_or_can_write_to_its_image(stack, service):
    container = stack.container(service)
    status = container.exec_run(["cat", "/proc/1/status"]).output.decode()
    fields = dict(line.split(":", 1) for line in status.splitlines())
    assert "0" not in fields["Uid"].split()
    assert int(fields["CapEff"], 16) == 0
    assert b"Read-only file system" in container.exec_run(["touch", "/tmp/file"]).output


def test_ports_are_on_loopback_and_the_stores_have_none(stack):
    def hosts(service):
        return [each["HostIp"] for bound in stack.container(service).ports.values() for each in bound or ()]

    assert hosts("inventory") == hosts("loot") == ["127.0.0.1"] * 3
    assert hosts("console") == ["127.0.0.1"]
    assert hosts("redis") == hosts("postgres") == []


def test_redis_wants_its_password_and_keeps_every_answered_write(stack):
    redis = stack.container("redis")
    wanted = {"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction", "dir": "/data"}
    wanted |= {"save": "", "maxmemory": str(2 * 1024**3)}
    words = redis.exec_run(["redis-cli", "config", "get", *wanted]).output.decode().splitlines()
    assert dict(zip(words[::2], words[1::2], strict=True)) == wanted
    assert b"NOAUTH" in redis.exec_run(["env", "-u", "REDISCLI_AUTH", "redis-cli", "ping"]).output


def test_each_container_has_only_the_secrets_that_it_needs(stack):
    held = {
        service: secrets_in(stack, json.dumps(stack.container(service).attrs))
        for service in (*SERVERS, "publish")
    }
    assert held == {
        "redis": {"REDIS_PASSWORD"},
        "postgres": {"POSTGRESQL_PASSWORD"},
        "inventory": SECRETS,
        "loot": SECRETS,
        "console": set(),
        "publish": {"PUBLISH_TOKEN"},
    }


def test_no_secret_is_in_the_image_a_command_line_or_a_log(stack, game):
    game.play_the_loop()
    image = stack.container("inventory").image
    command_lines = [stack.container(service).attrs["Args"] for service in SERVERS]
    assert secrets_in(stack, json.dumps([image.attrs, image.history(), command_lines])) == set()
    assert secrets_in(stack, stack.compose("logs")) == set()
    patterns = [f"--regexp={stack.setting(name)}" for name in SECRETS]
    search = stack.container("inventory").exec_run(["grep", "-rlF", *patterns, "/opt"])
    assert (search.exit_code, search.output) == (1, b"")


def test_each_generated_token_has_its_role(stack, game, cleanup):
    roles = None, "READER", "SUPPORT", "ADMIN"
    stranger, reader, support, admin = (stack.clients(cleanup, role) for role in roles)
    for call in (
        stranger[0].get_catalog,
        stranger[1].get_tables,
        lambda: reader[0].create("intruder", "player"),
        lambda: game.loot.set_pity(game.player, {}),
        lambda: support[0].erase_owner(game.player),
    ):
        with pytest.raises(errors.NotAllowed):
            call()
    assert reader[0].get(game.player).revision == game.inventory.get(game.player).revision
    assert admin[1].set_pity(game.player, {}) == support[1].set_pity(game.player, {}) == {}


def test_the_console_serves_its_page_to_all_and_the_game_only_for_a_token(stack, game):
    files = ("", "js/main.js", "js/board/actions.js", "css/base.css", "logo.svg", "vendor/chart.min.js")
    assert {stack.ask_console(path).status_code for path in files} == {200}
    search = f"api/owners?text={game.player}"
    assert stack.ask_console(search).status_code == 401
    found = [{"id": game.player, "has_ended": False}]
    wait_until(lambda: stack.ask_console(search, "READER").json()["owners"] == found)
    roles = [stack.ask_console("api/visitor", role).json()["may_change"] for role in ("READER", "GAME")]
    assert roles == [False, True]


@pytest.mark.parametrize("service", ["INVENTORY", "LOOT"])
def test_metrics_reach_the_host(stack, service):
    with urllib.request.urlopen(f"http://{stack.address(f'{service}_METRICS')}/metrics") as page:
        assert b"haversack_redis_up 1.0" in page.read()


def test_compose_says_how_to_get_the_secrets_that_it_lacks(stack, tmp_path):
    copy_checkout(tmp_path)
    result = subprocess.run([COMPOSE, "config"], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode != 0
    assert "run `make up` or scripts/make-secrets to generate .env" in result.stderr
