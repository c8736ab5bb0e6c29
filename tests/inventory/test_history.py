"""Where every item came from and where it went."""

import grpc
import pytest

from haversack import Credentials, Inventory, attributes_of, errors, ops, transaction
from haversack.ops import of
from haversack.v1.history_pb2 import HistoryKind
from haversack.v1.inventory_pb2 import ListHistoryRequest
from haversack.v1.inventory_pb2_grpc import InventoryServiceStub
from haversack.v1.ledger_pb2 import GAP_CAUSE_NOT_KEPT, Gap
from tests.helpers.holder import Holder
from tests.helpers.waiting import wait_until
from tests.helpers.world import CATALOG

HERE = ops.point("ground", 0, 0)
CHANGED = HistoryKind.HISTORY_KIND_CHANGED
BINDS_ON_EQUIP = next(name for name, item in CATALOG["items"].items() if item.get("binds") == "equip")


def entries(holder, **filters):
    """Oldest first."""
    return list(holder.inventory.history(holder.id, **filters))[::-1]


def story(holder, **filters):
    return [
        (
            HistoryKind.Name(entry.kind).removeprefix("HISTORY_KIND_").lower(),
            entry.item.definition,
            entry.item.count,
            entry.operation,
        )
        for entry in entries(holder, **filters)
    ]


def test_an_entry_holds_the_whole_item_and_who_did_what_when(ada, bo, inventory, shared):
    sword = ada.give("sword", level=7, attributes={"serial": 2**62})
    secret = "a-secret-of-sixteen"
    service = shared.start("inventory", game_tokens=f"eu-west:{secret}")
    with Inventory(service.address, credentials=Credentials(secret)) as server:
        options = {"request_id": "r-9", "note": "stolen goods", "roll_id": "roll-1", "counterparty": bo.id}
        server.apply(ada.id, ops.exchange(give=sword, authority="server"), **options)
    given, (received,) = entries(ada)[-1], entries(bo)
    assert (given.item, given.counterparty, received.counterparty) == (sword, bo.id, ada.id)
    assert (received.item.id, received.item.level, attributes_of(received.item)) == (
        sword.id,
        7,
        {"serial": 2**62},
    )
    for entry in (given, received):
        assert (entry.request_id, entry.note, entry.roll_id, entry.caller, entry.server_act) == (
            "r-9",
            "stolen goods",
            "roll-1",
            "eu-west",
            True,
        )
        assert (
            ada.view.info.created_at_ms
            <= entry.time_ms
            == given.time_ms
            < ada.view.info.created_at_ms + 600_000
        )


def test_moves_refusals_dry_runs_and_replays_add_nothing(ada):
    prepared = transaction(
        ada.id, ops.add("sword"), ops.place(ops.made_by(0), "stash"), ops.equip(ops.made_by(0))
    )
    ada.inventory.submit(prepared)
    ada.inventory.submit(prepared)
    ada.using(dry_run=True).add("gold")
    ada.refuses(errors.NotEnough, ops.add("gold"), ops.remove(of("gem", 1)))
    assert story(ada) == [("created", "sword", 1, "add")]


def test_splits_merges_and_receipts_name_the_other_stack(ada, bo):
    pile, theirs = ada.give("arrow", 10), bo.give("arrow", 1)
    part = ada.split(pile, 4).results[0].landed[0].item_id
    ada.merge(part, pile, at_most=1)
    ada.facing(bo).exchange(give=part, authority="agreed")
    assert story(ada, item_id=part) == [
        ("split", "arrow", 4, "split"),
        ("merged", "arrow", 1, "merge"),
        ("given", "arrow", 3, "exchange"),
    ]
    assert [(entry.item.id, entry.related_item_id) for entry in entries(ada, item_id=part)[:2]] == [
        (part, pile.id)
    ] * 2
    assert [(entry.item.id, entry.item.count) for entry in entries(bo, item_id=part)] == [(theirs.id, 3)]


def test_buying_selling_and_crafting_are_told_apart(ada, new):
    smith = new("smith")
    ada.apply(ops.add("gold", 60), ops.add("log"))
    ada.facing(smith).apply(ops.buy(of("sword")), ops.craft("arrows"))
    smith.add("r1x1", 12, on_no_room="partial")
    ada.facing(smith).sell(of("sword"))
    assert story(ada)[2:] == [
        ("destroyed", "gold", 50, "buy"),
        ("received", "sword", 1, "buy"),
        ("destroyed", "log", 1, "craft"),
        ("created", "arrow", 30, "craft"),
        ("given", "sword", 1, "sell"),
        ("created", "gold", 20, "sell"),
    ]
    assert [(kind, operation) for kind, *_, operation in story(smith, definition="sword")] == [
        ("created", "create"),
        ("given", "buy"),
        ("received", "sell"),
        ("destroyed", "sell"),
    ]


def test_a_bags_contents_are_recorded_with_it(ada, zone, shared):
    ada.add("gold", 5, to=ada.give("pouch").contents)
    dropped = ada.facing(zone).exchange(
        give=ada["pouch"], give_to=HERE, drop=ops.drop_terms(lifetime_seconds=0.05)
    )
    shared.wait_for_clock(dropped.counterparty_delta.added[0].despawns_at_ms)
    assert story(ada, definition="gold") == [("created", "gold", 5, "add"), ("given", "gold", 5, "exchange")]
    assert story(zone, definition="gold") == [
        ("received", "gold", 5, "exchange"),
        ("expired", "gold", 5, "expiry"),
    ]


def test_history_outlives_an_owner_that_expires_untouched_or_is_deleted_but_not_erased(
    ada, new, inventory, shared
):
    corpse = new("corpse")
    corpse.add("sword")
    end = corpse.set_lifetime(0.05).delta.info.expires_at_ms
    shared.wait_for_clock(end + 20)
    assert (story(corpse)[-1], entries(corpse)[-1].time_ms) == (("expired", "sword", 1, "expiry"), end)
    ada.add("gold", 9)
    inventory.delete(ada.id)
    assert story(ada) == [("created", "gold", 9, "add"), ("destroyed", "gold", 9, "delete")]
    inventory.create(ada.id, "recruit")
    inventory.erase_owner(ada.id)
    assert story(ada) == []


def test_with_no_ledger_an_erasure_leaves_only_receipts(without_ledger):
    ada = Holder(without_ledger, "recruit")
    without_ledger.erase_owner(ada.id)
    assert [key for key in without_ledger.deployment.keys_of(ada.id) if ":receipt:" not in key] == []


def test_an_update_is_recorded_with_before_and_after(ada):
    sword = ada.give("sword", level=2, attributes={"damage": 5})
    ada.using(once_key="upgrade").update(sword, level=3, set={"damage": 9})
    ada.update(sword, level=3)  # It changes nothing.
    _, change = entries(ada)
    assert (change.kind, change.operation, change.amount, change.once_key) == (
        CHANGED,
        "update",
        0,
        "upgrade",
    )
    assert [(item.level, attributes_of(item)) for item in (change.before, change.item)] == [
        (2, {"damage": 5}),
        (3, {"damage": 9}),
    ]


def test_a_definition_can_leave_attributes_out(deployment):
    with Inventory(deployment.start("inventory").address) as client:
        axe = {"axe": {"unrecorded_attributes": ["durability"]}}
        client.publish_catalog(CATALOG | {"items": CATALOG["items"] | axe})
        ada = Holder(client, "player")
        axe = ada.give("axe")
        ada.update(axe, set={"durability": 9})
        ada.update(axe, unset=["durability"])
        ada.update(axe, set={"durability": 8, "edge": 1})
        assert [attributes_of(entry.item) for entry in entries(ada, kinds=[CHANGED])] == [
            {"durability": 8, "edge": 1}
        ]


def test_binding_by_equipping_is_a_change_unless_the_item_arrives_worn(ada, bo):
    blade = ada.give(BINDS_ON_EQUIP)
    worn = ada.equip(blade).delta.changed[0]
    bo.add(BINDS_ON_EQUIP, to=worn.position)
    assert [(entry.kind, entry.before.bound, entry.item.bound) for entry in entries(ada)][1:] == [
        (CHANGED, False, True)
    ]
    assert [(entry.kind, entry.item.bound) for entry in entries(bo)] == [
        (HistoryKind.HISTORY_KIND_CREATED, True)
    ]


def test_resizing_is_recorded_for_a_container_and_for_a_bag(ada):
    pouch, width = ada.give("pouch"), ada.view.containers["bag"].spec.width
    ada.apply(ops.resize("bag", width=width + 1), ops.resize(pouch.contents, max_weight=7))
    ada.apply(ops.resize("bag", width=width + 1))  # It changes nothing.
    _, container, bag = entries(ada)
    change = container.resizing
    assert (change.container, change.before.width, change.after.width) == ("bag", width, width + 1)
    assert (container.HasField("item"), bag.item.id, bag.resizing.after.max_weight) == (False, pouch.id, 7)


def test_time_filters_include_the_start_and_not_the_end(ada, shared):
    for count in (1, 2, 3):
        ada.add("gold", count)
        shared.wait_for_clock(entries(ada)[-1].time_ms)
    _, second, third = entries(ada)
    assert entries(ada, since_ms=second.time_ms, until_ms=third.time_ms) == [second]


@pytest.mark.parametrize("page_size", [1, 7, 20, 1000])
def test_pages_hold_each_entry_once_while_more_are_written(zone, service, page_size):
    for level in range(1, 46):
        zone.add("r1x1", level % 4 + 1, level=level, to=HERE)
    expected = entries(zone)[::-1]
    request, seen = ListHistoryRequest(owner=zone.id, page_size=page_size), []
    with grpc.insecure_channel(service.address) as channel:
        while not seen or request.page_token:
            page = InventoryServiceStub(channel).ListHistory(request)
            assert len(page.entries) <= page_size
            seen += page.entries
            request.page_token = page.next_page_token
            zone.add("ring", to=HERE)
    assert seen == expected
    assert len({entry.id for entry in seen}) == sum(level % 4 + 1 for level in range(1, 46))


def test_with_no_ledger_it_is_bounded_by_length_and_by_age_and_says_where_it_begins(deployment):
    with Inventory(deployment.start("inventory", history_length=1100, ledger_url="none").address) as client:
        client.publish_catalog(CATALOG)
        ada = Holder(client, "player")
        for definition in ("sword", "ring"):
            ada.add(definition)
        gaps = []
        assert (len(entries(ada, on_gap=gaps.append)), gaps) == (2, [])
        for _ in range(3):
            client.batch_apply(transaction(ada.id, ops.add("dust")) for _ in range(366))
        ada.add("dust")
        assert (story(ada, definition="sword"), len(story(ada, definition="ring"))) == ([], 1)
        (ring,) = entries(ada, definition="ring", on_gap=gaps.append)
        assert gaps == [Gap(until_ms=ring.time_ms, cause=GAP_CAUSE_NOT_KEPT)]
        with pytest.raises(errors.NoLedger, match="HAVERSACK_LEDGER_URL"):
            client.economy()
    with Inventory(deployment.start("inventory", history_seconds=0.05, ledger_url="none").address) as client:
        deployment.wait_for_clock(deployment.now_ms() + 50)
        client.apply(ada.id, ops.add("gem"))
        assert {entry.item.definition for entry in client.history(ada.id)} <= {"gem"}
        wait_until(lambda: not list(client.history(ada.id)))


def test_a_range_finds_an_entry_that_redis_stamped_a_millisecond_before_its_time(deployment):
    with Inventory(deployment.start("inventory", ledger_url="none").address) as client:
        client.publish_catalog(CATALOG)
        ada = Holder(client, "player")
        ada.add("ring")
        (ring,) = entries(ada, definition="ring")
        stream = f"{deployment.owner_key(ada.id)}:history"
        ((_, commit),) = deployment.redis.xrevrange(stream, count=1)
        deployment.redis.delete(stream)
        deployment.redis.xadd(stream, commit, id=f"{ring.time_ms - 1}-0")
        assert [entry.item for entry in entries(ada, since_ms=ring.time_ms)] == [ring.item]
