"""The stack's ledger: the game does not wait for it, and it keeps what it is given."""

from collections import Counter

import pytest
from dotenv import dotenv_values

from haversack.v1 import ledger_pb2
from tests.helpers.paths import lua_and_sql
from tests.helpers.waiting import wait_until
from tests.system.docker.game import Game
from tests.system.docker.stack import PATIENCE_SECONDS

pytestmark = [pytest.mark.docker, pytest.mark.timeout(900)]


def ask_postgres(stack, password):
    """By the stack's network, as a service does."""
    command = ["psql", "--host=postgres", "--username=haversack", "--no-password", "-Atc", "SELECT 1"]
    return stack.container("postgres").exec_run(command, environment={"PGPASSWORD": password}).output.decode()


def wait_until_ready(game):
    wait_until(lambda: game.inventory.get_ledger().state == ledger_pb2.LEDGER_STATE_READY, PATIENCE_SECONDS)


def test_the_services_start_and_play_without_it_and_it_catches_up(stack, cleanup):
    stack.compose("stop", "postgres")
    try:
        stack.compose("restart", "--no-deps", "inventory", "loot")
        stack.wait_until_healthy("inventory", "loot")
        game = Game(*stack.clients(cleanup), cleanup)
        game.win_a_key()
        game.win_a_key()
        status = game.inventory.get_ledger()
        assert (status.state, status.lag_seconds > 0) == (ledger_pb2.LEDGER_STATE_UNREACHABLE, True)
    finally:
        stack.container("postgres").start()

    stack.wait_until_trimmed(game.player)
    assert [entry.amount for entry in game.inventory.history(game.player, definition="crypt_key")] == [1, 1]
    held = Counter()
    for record in game.inventory.feed(owners=[game.player]):
        held[record.entry.item.definition] += record.entry.amount
    for item in game.inventory.get(game.player).items:
        held[item.definition] -= item.count
    assert set(held.values()) == {0}
    assert list(game.inventory.audit_ledger()) == []


def test_it_wants_its_password_which_can_be_replaced_with_the_history_kept(stack, game):
    game.play_the_loop()
    stack.wait_until_trimmed(game.player)
    old = stack.setting("POSTGRESQL_PASSWORD")
    assert ask_postgres(stack, old) == "1\n"

    stack.forget("POSTGRESQL_PASSWORD")
    stack.make("up")
    assert "password authentication failed" in ask_postgres(stack, old)
    game.check_that_nothing_was_lost()
    stack.start()  # `make up` keeps no publish container, and other tests look at one.


def test_a_stack_from_before_the_ledger_gains_one_and_keeps_its_secrets_and_its_game(stack, cleanup):
    """Such a stack has no database, its Redis knows of none, and its .env lacks two secrets."""
    game = Game(*stack.clients(cleanup), cleanup)
    game.win_a_key()
    stack.compose("rm", "--stop", "--force", "inventory", "loot", "postgres")
    stack.engine.volumes.get(f"{stack.project}_postgres-data").remove()
    pacts = "redis-cli --scan --pattern 'haversack:*ledger' | xargs redis-cli del"
    assert int(stack.container("redis").exec_run(["sh", "-c", pacts]).output) > 0
    stack.forget("POSTGRESQL_PASSWORD", "SUPPORT_TOKENS")
    before = dotenv_values(stack.env_path)

    stack.make("up")
    assert before.items() < dotenv_values(stack.env_path).items()
    wait_until_ready(game)
    assert (game.player, 1) in [
        (each.owner, each.count) for each in game.inventory.holders("crypt_key").holdings
    ]
    game.play_the_loop()
    assert list(game.inventory.audit_ledger()) == []
    stack.start()


def test_the_image_has_every_lua_and_sql_file(stack):
    listed = stack.container("inventory").exec_run(["find", "/opt/haversack", "-type", "f"]).output.decode()
    assert lua_and_sql() - {line.partition("/site-packages/")[2] for line in listed.splitlines()} == set()
