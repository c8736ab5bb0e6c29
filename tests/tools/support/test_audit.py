"""`haversack audit` finds each kind of planted damage, and nothing in a healthy game under load."""

import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import msgpack
import pytest

from haversack import ops
from haversack_tools.support.audit import audit
from tests.tools.support.game import give, made

COUNT, SPOT = 1, 6  # Places in an item's stored record.


def findings(haversack, *options):
    report = json.loads(haversack("audit", "--json", *options, status=1))
    return {(finding["kind"], finding["owner"]) for finding in report["findings"]}


def edit(game, field, place, value):
    key = game.key(":owner:{ada}")
    record = msgpack.unpackb(game.redis.hget(key, field))
    record[place] = value
    game.redis.hset(key, field, msgpack.packb(record))


def spot_of(game, item):
    return msgpack.unpackb(game.redis.hget(game.key(":owner:{ada}"), f"i:{item.id}"))[SPOT]


PLANTS = {
    "balance": lambda game, gold, ring: edit(game, f"i:{gold.id}", COUNT, 11),
    "overlap": lambda game, gold, ring: edit(game, f"i:{gold.id}", SPOT, spot_of(game, ring)),
    "occupancy": lambda game, gold, ring: edit(game, "o:bag", 7, "#" * 14),
    "index": lambda game, gold, ring: game.redis.zpopmax(game.key(":owner:{ada}:index")),
    "record": lambda game, gold, ring: game.redis.hset(game.key(":owner:{ada}"), f"i:{ring.id}", b"\xc1"),
    "newer_format": lambda game, gold, ring: edit(game, "owner", "format", 3),
}


def test_a_healthy_game_passes(game, haversack):
    game.loot.grant("ada", table="wish")
    assert haversack("audit") == "OK: 4 owners, 1 item\n"
    assert json.loads(haversack("audit", "--json")) == {"owners": 4, "items": 1, "findings": []}


@pytest.mark.parametrize("kind", PLANTS)
def test_damage_inside_an_owner_is_found(game, haversack, kind):
    PLANTS[kind](game, made(game.ada.add("gold", 10)), made(game.ada.add("ring")))
    found = findings(haversack)
    assert (kind, "ada") in found
    assert {owner for _, owner in found} == {"ada"}


def duplicate_a_sword(game):
    sword = made(game.ada.add("sword"))
    backup = game.inventory.export_owner("ada")
    give(game.ada, game.bob, sword)
    game.inventory.import_owner(backup, overwrite=True, force=True)
    return sword


def test_an_id_in_two_owners_is_found(game, haversack):
    sword = duplicate_a_sword(game)
    by_id, by_amount, verdict = haversack("audit", status=1).splitlines()
    assert by_id == f"duplicate: ada: item {sword.id} is also held by 'bob'"
    assert re.fullmatch(
        r"duplicated: bob: it received 1 × sword at .+, which 'ada' has not given up", by_amount
    )
    assert verdict == "2 findings: 4 owners, 1 item"


def test_duplicated_gold_is_found_though_it_has_merged_and_lost_its_id(game, haversack):
    game.ada.add("gold", 1000)
    game.bob.add("gold", 5)
    backup = game.inventory.export_owner("ada")
    give(game.ada, game.bob, ops.of("gold"), 600)
    haversack("audit")
    game.inventory.import_owner(backup, overwrite=True, force=True)
    assert "duplicated: bob: it received 600 × gold" in haversack("audit", status=1)
    haversack("audit", "--trades-since", "2999-01-01")


def test_an_owner_that_redis_has_lost_is_found(game, haversack):
    game.ada.add("gold", 7)
    list(game.inventory.feed())
    game.redis.delete(game.deployment.owner_key("ada"))
    assert "missing: ada: Redis has lost this owner, with 7 × gold" in haversack("audit", status=1)


@pytest.mark.parametrize("game_settings", [{"ledger_url": "sqlite:////no/such/folder/ledger.sqlite"}])
def test_the_audit_does_not_pass_while_the_ledger_is_away(game, haversack):
    assert "unchecked: the books were not balanced" in haversack("audit", status=1)
    assert "unreachable" in haversack("ledger", status=1)


def test_a_stuck_roll_is_found_and_then_a_doubted_one(game, haversack):
    game.leave_pending(lambda loot: loot.grant("ada", table="wish"))
    haversack("audit", "--stuck-after", 3600)
    assert findings(haversack, "--stuck-after", 0.001) == {("stuck", "ada")}
    game.inventory.delete("ada")
    game.owner("ada")
    game.loot.get_pity("ada")
    assert findings(haversack) == {("in_doubt", "ada")}
    haversack("audit", "--doubts-since", "2999-01-01")


def before_each_reading(game, monkeypatch, act):
    """Runs `act(owner)` just before the audit reads that owner, one at a time. Returns those read."""
    read, turn, owners = game.inventory.audit_owner, threading.Lock(), []

    def audit_owner(owner):
        with turn:
            act(owner)
            owners.append(owner)
            return read(owner)

    monkeypatch.setattr(game.inventory, "audit_owner", audit_owner)
    return owners


def test_an_item_that_is_always_where_the_audit_looks_is_no_duplicate(game, monkeypatch):
    sword, holders = made(game.ada.add("sword")), ["ada"]

    def run_ahead(owner):
        if owner in ("ada", "bob") and owner != holders[-1]:
            give(game.inventory.owner(holders[-1]), game.inventory.owner(owner), sword)
            holders.append(owner)

    read = before_each_reading(game, monkeypatch, run_ahead)
    assert audit(game.inventory, game.loot).findings == []
    assert read.count("ada") > 2


def test_a_duplicate_that_one_holder_keeps_changing_is_still_found(game, monkeypatch):
    sword = duplicate_a_sword(game)
    before_each_reading(game, monkeypatch, lambda owner: game.ada.increment(sword, "hits", 1))
    assert [finding.kind for finding in audit(game.inventory, game.loot).findings] == [
        "duplicate",
        "duplicated",
    ]


@pytest.mark.parametrize("readings", [0, 1], ids=["listed", "suspected"])
def test_an_owner_may_vanish_meanwhile(game, monkeypatch, readings):
    duplicate_a_sword(game)

    def vanish(owner):
        if owner == "bob" and read.count("bob") == readings:
            game.inventory.delete("bob")

    read = before_each_reading(game, monkeypatch, vanish)
    assert [finding.kind for finding in audit(game.inventory, game.loot).findings] == ["duplicated"]


def test_there_is_no_false_alarm_while_bots_trade_and_draw(game):
    done, trades = threading.Event(), []

    def trade(first, second):
        ring = made(first.add("ring", to="mail"))
        while not done.is_set():
            give(first, second, ring, give_to="mail")
            game.loot.grant(first.id, table="wish", to="mail")
            first.remove(ops.of("arrow"))
            first, second = second, first
            trades.append(ring.id)

    with ThreadPoolExecutor(3) as pool:
        bots = [
            pool.submit(trade, *pair)
            for pair in [(game.ada, game.bob), (game.bob, game.cat), (game.cat, game.ada)]
        ]
        try:
            while len(trades) < 60 and not any(bot.done() for bot in bots):
                assert audit(game.inventory, game.loot, stuck_seconds=3600).findings == []
        finally:
            done.set()
    assert [bot.exception() for bot in bots] == [None] * 3
