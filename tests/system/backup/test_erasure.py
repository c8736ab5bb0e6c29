"""`haversack erase`."""

import io
import sys

from tests.helpers import databases
from tests.helpers.proxy import Proxy
from tests.helpers.waiting import wait_until
from tests.ledger.game import QUICK
from tests.system.backup.states import imbalances, wait_until_trimmed
from tests.tools.support.game import Game, command, give, made


def wait_until_only_receipts_are_left(game, owner):
    def rest():
        left = game.deployment.keys_of(owner)
        return [key for key in left if f":owner:{{{owner}}}:receipt:" not in key or game.redis.ttl(key) > 300]

    wait_until(lambda: not rest())


def events_in(url, owner):
    return databases.execute(
        url, f"SELECT count(*) FROM inventory_rows WHERE outbox = '{owner}' AND kind > 0"
    )[0][0]


def test_erasure_needs_the_id_again_and_leaves_only_receipts(game, haversack, monkeypatch):
    give(game.ada, game.bob, made(game.ada.add("sword")))
    game.loot.grant("ada", table="wish", once_key="gift")
    for answer in ("", "y\n"):
        monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
        assert "nothing was erased" in haversack("erase", "ada", status=1)
    wait_until_trimmed(game.deployment)
    assert (game.count(game.ada, "arrow"), game.loot.get_pity("ada")) == (1, {"ring": 1})
    assert events_in(game.deployment.ledger_url(), "ada") == 3

    monkeypatch.setattr(sys, "stdin", io.StringIO("ada\n"))
    assert "Erased ada from both services" in haversack("erase", "ada")

    assert (list(game.inventory.history("ada")), list(game.loot.list_rolls("ada"))) == ([], [])
    wait_until_only_receipts_are_left(game, "ada")
    assert events_in(game.deployment.ledger_url(), "ada") == 0
    assert (game.count(game.bob, "sword"), imbalances(game.inventory)) == (1, [])
    assert "Neither service had anything" in haversack("erase", "ada", "--yes")


def test_a_deleted_player_whom_only_the_ledger_remembers_is_erased(game, haversack):
    game.ada.add("sword")
    game.inventory.delete("ada")
    wait_until_trimmed(game.deployment)
    assert "Erased ada" in haversack("erase", "ada", "--yes")
    wait_until(lambda: events_in(game.deployment.ledger_url(), "ada") == 0)


def test_damaged_data_does_not_stop_an_erasure(deployment, monkeypatch, capsys):
    game = Game(deployment, ledger_url="none").publish().start_over()
    roll = game.loot.grant("ada", table="wish", once_key="gift").roll
    game.redis.hset(game.key(f":roll:{roll.id}"), "roll", b"\xff")
    game.redis.set(game.key(":once:3:gift"), b"\xc1")
    game.redis.hset(game.key(":owner:{ada}"), "owner", b"\xc1")
    command(game, monkeypatch, capsys)("erase", "ada", "--yes")
    assert [key for key in deployment.keys_of("ada") if ":owner:{ada}:receipt:" not in key] == []


def test_a_damaged_owner_is_erased_from_the_ledger(game, haversack):
    game.ada.add("sword")
    game.redis.hset(game.key(":owner:{ada}"), "owner", b"\xc1")
    haversack("erase", "ada", "--yes")
    wait_until_only_receipts_are_left(game, "ada")
    assert events_in(game.deployment.ledger_url(), "ada") == 0


def test_an_erasure_is_accepted_while_the_database_is_down_and_carried_out_later(
    deployment, postgresql, tmp_path, monkeypatch, capsys
):
    url = postgresql.new_ledger(tmp_path, deployment.namespace.replace("-", "_"))
    address = url.partition("@")[2].partition("/")[0]
    wire = deployment.enter_context(Proxy(address))
    game = Game(deployment, **QUICK, ledger_url=url.replace(address, wire.address)).publish().start_over()
    haversack = command(game, monkeypatch, capsys)
    for player in ("ada", "bob"):
        game.loot.grant(player, table="wish")
    game.inventory.delete("bob")
    wait_until_trimmed(deployment)

    wire.edit_request = lambda chunk: None
    for player in ("ada", "bob"):
        assert f"Erased {player}" in haversack("erase", player, "--yes")
        assert list(game.inventory.history(player)) == []
        assert events_in(url, player) > 0

    del wire.edit_request
    for player in ("ada", "bob"):
        wait_until_only_receipts_are_left(game, player)
        assert (events_in(url, player), list(game.loot.list_rolls(player))) == (0, [])
