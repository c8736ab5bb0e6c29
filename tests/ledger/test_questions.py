"""Questions across owners, and the audit of the whole."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from haversack import ops
from haversack.v1 import economy_pb2 as pb
from haversack.v1.history_pb2 import DAMAGE_KIND_LEDGER
from haversack.v1.inventory_pb2 import FindItemResponse
from haversack_inventory.ledger.economy import DEFINITIONS_IN_PAGE
from haversack_kit.ledger import DAY_MS
from tests.helpers.waiting import wait_until
from tests.helpers.world import CATALOG


def test_the_economy_has_sources_sinks_and_supply_by_day_and_cause(game):
    ada, bo, smith = game.new(), game.new(), game.new("smith")
    game.inventory.economy()
    game.sql("INSERT INTO inventory_totals VALUES ('gold', 7, 1, 'add', 1000)")
    ada.add("gold", 60)
    ada.using(roll_id="roll-1").add("gold", 15)
    ada.facing(smith).buy(ops.of("sword"))
    ada.facing(bo).exchange(give=ops.of("gold", 5), authority="agreed")

    long_ago, *days = game.inventory.economy("gold").days

    assert long_ago == pb.EconomyDay(definition="gold", day_ms=7 * DAY_MS, sources={"add": 1000}, supply=1000)
    flows = (
        sum((Counter(day.sources) for day in days), Counter()),
        sum((Counter(day.sinks) for day in days), Counter()),
    )
    assert flows == ({"add": 60, "loot": 15}, {"buy": 50})
    assert (sum(day.traded for day in days), days[-1].supply) == (5, 1025)
    assert list(game.inventory.economy("gold", since_ms=8 * DAY_MS).days) == days
    assert list(game.inventory.economy(since_ms=8 * DAY_MS - 1, until_ms=9 * DAY_MS).days) == [long_ago]


def test_the_economy_and_the_audit_page_through_many_definitions(game):
    names = [f"coin-{number:03}" for number in range(DEFINITIONS_IN_PAGE + 1)]
    game.inventory.publish_catalog(CATALOG | {"items": CATALOG["items"] | {name: {} for name in names}})
    zone = game.new("zone")
    for name in names:
        zone.add(name, to=ops.point("ground", 0, 0))
    assert list(dict.fromkeys(day.definition for day in game.inventory.economy().days)) == names
    game.sql(f"UPDATE inventory_totals SET amount = 5 WHERE definition = '{names[-1]}'")
    assert list(game.inventory.audit_ledger()) == [
        pb.Imbalance(kind=pb.IMBALANCE_KIND_SUPPLY, definition=names[-1], amount=-4)
    ]


def test_the_busiest_definitions_of_a_period_come_first(game):
    ada = game.new()
    ada.add("gold", 2)
    ada.add("sword", 3)
    ada.remove(ops.of("gold"))
    game.inventory.economy()
    game.sql(
        "INSERT INTO inventory_totals VALUES ('relic', 7, 1, 'add', 1000), ('traded', 7, 3, 'exchange', 5000)"
    )

    def busiest(most, **period):
        return list(
            dict.fromkeys(day.definition for day in game.inventory.economy(busiest=most, **period).days)
        )

    assert busiest(2) == ["relic", "gold"]
    assert busiest(9, since_ms=8 * DAY_MS) == ["gold", "sword"]


def test_a_days_figure_leads_to_the_owners_and_entries_behind_it(game):
    ada, bo, smith = game.new(), game.new(), game.new("smith")
    for owner, count in ((ada, 40), (ada, 45), (bo, 60)):
        owner.add("gold", count)
    bo.using(roll_id="roll-1").add("gold", 15)
    ada.facing(smith).buy(ops.of("sword"))
    ada.facing(bo).exchange(give=ops.of("gold", 5), authority="agreed")
    days = [day.day_ms for day in game.inventory.economy("gold").days]

    def behind(**figure):
        found = [game.inventory.economy_events("gold", day + 1, **figure) for day in days]
        owners = [(each.owner, each.amount, each.entries) for day in found for each in day.owners]
        return owners, [entry for day in found for entry in day.entries]

    owners, entries = behind()
    assert (owners, [each.amount for each in entries]) == (
        [(ada.id, 85, 2), (bo.id, 75, 2)],
        [60, 45, 40, 15],
    )
    assert entries[0] in game.inventory.history(bo.id)
    assert behind(cause="loot")[0] == [(bo.id, 15, 1)]
    assert behind(sinks=True)[0] == [(ada.id, 50, 1)]
    assert behind(limit=1) == (owners[:1], entries[:1])
    assert not game.inventory.economy_events("gold", days[0] - 1).entries


def test_owners_are_found_by_any_part_of_their_ids_in_any_case(game):
    for owner in (
        "Ada-7731",
        "adam",
        "guild:ADA",
        "Große",
        "100%",
        "1000",
        "a_b",
        "axb",
        "ada-gone",
        "old-ada",
    ):
        game.new(owner=owner)
    game.inventory.delete("ada-gone")
    game.inventory.delete("old-ada")
    game.inventory.economy()

    def found(text, **options):
        answer = game.inventory.find_owners(text, **options)
        return [each.owner + "†" * each.has_ended for each in answer.owners] + ["…"] * answer.has_more

    assert found("aDa") == ["Ada-7731", "ada-gone†", "adam", "guild:ADA"]
    assert found("ada", limit=3) == ["Ada-7731", "ada-gone†", "adam", "…"]
    assert [found(text) for text in ("7731", "GROSS", "0%", "_b", "!")] == [
        ["Ada-7731"],
        ["Große"],
        ["100%"],
        ["a_b"],
        [],
    ]
    assert found("", limit=1) == ["100%", "…"]
    game.inventory.erase_owner("adam")
    wait_until(lambda: not found("adam"))


def test_owners_are_listed_by_template(game):
    ada, _, smith = game.new(), game.new("zone"), game.new("smith")
    listed = [list(game.inventory.list_owners(template=each)) for each in ("player", "smith", "none")]
    assert listed == [[ada.id], [smith.id], []]


def test_a_total_past_64_bits_does_not_stop_the_ledger(game):
    ada = game.new()
    ada.add("gold", 1)
    game.inventory.economy()
    game.sql(f"UPDATE inventory_totals SET amount = {2**63 - 1}")
    ada.add("gold", 1)
    ada.add("sword")
    assert [day.supply for day in game.inventory.economy().days][-2:] == [2**63 - 1, 1]


def test_the_largest_holders_come_first(game):
    ada, bo, cy = game.new(), game.new(), game.new()
    for owner, count in [(ada, 5), (bo, 70), (cy, 9)]:
        owner.add("gold", count)
    cy.remove(ops.of("gold", 9))
    ranks = [(each.owner, each.count) for each in game.inventory.holders("gold").holdings]
    assert ranks == [(bo.id, 70), (ada.id, 5)]
    assert len(game.inventory.holders("gold", limit=1).holdings) == 1
    counts = [game.inventory.holders(item, limit=1, count_all=True) for item in ("gold", "sword")]
    assert [(each.owners, each.total) for each in counts] == [(2, 75), (0, 0)]


def test_an_item_is_found_from_its_id_alone(game):
    ada, bo, cy = game.new(), game.new(), game.new()
    sword = ada.give("sword")
    for giver, receiver in [(ada, bo), (bo, cy)]:
        giver.facing(receiver).exchange(give=sword.id, authority="agreed")
    found = game.inventory.find_item(sword.id)
    assert (found.first_owner, found.holder, found.item) == (ada.id, cy.id, cy.view.items_by_id[sword.id])
    cy.remove(sword.id)
    assert game.inventory.find_item(sword.id) == FindItemResponse(first_owner=ada.id)
    assert game.inventory.find_item("nothing") == FindItemResponse()


def test_gold_that_appears_behind_the_ledgers_back_is_found(game):
    """The owner's own totals are restored with it, so only the ledger can tell."""
    ada, bo = game.new(), game.new()
    ada.add("gold", 1000)
    keys = game.deployment.owner_key(ada.id), f"{game.deployment.owner_key(ada.id)}:index"
    dumps = [game.redis.dump(key) for key in keys]
    ada.facing(bo).exchange(give=ops.of("gold", 1000), authority="agreed")
    for key, dump in zip(keys, dumps, strict=True):
        game.redis.restore(key, 0, dump, replace=True)
    (damage,) = game.inventory.audit_owner(ada.id).damage
    assert (damage.kind, damage.message) == (
        DAMAGE_KIND_LEDGER,
        "it holds 1,000 more of 'gold' than the ledger accounts for",
    )


def test_an_owner_that_vanishes_from_redis_is_found(game):
    ada = game.new()
    ada.add("gold", 7)
    game.wait_until_trimmed()
    game.redis.delete(game.deployment.owner_key(ada.id))
    missing = pb.Imbalance(kind=pb.IMBALANCE_KIND_OWNER_MISSING, owner=ada.id, definition="gold", amount=7)
    assert list(game.inventory.audit_ledger()) == [missing]


def test_an_owner_is_compared_rightly_while_it_plays(game):
    ada, is_done = game.new(), threading.Event()

    def play():
        while not is_done.is_set():
            ada.add("gold")

    with ThreadPoolExecutor(1) as pool:
        playing = pool.submit(play)
        try:
            wait_until(lambda: game.inventory.audit_owner(ada.id).is_compared_with_ledger)
            answers = [game.inventory.audit_owner(ada.id) for _ in range(100)]
        finally:
            is_done.set()
        playing.result()
    assert [damage for answer in answers for damage in answer.damage] == []
