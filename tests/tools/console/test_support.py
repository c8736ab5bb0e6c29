"""The search, the timeline and support's acts, over HTTP."""

import json

import pytest

from haversack import attributes_of, ops
from haversack_tools.console.owners import OWNERS_SHOWN
from haversack_tools.console.timeline import PAGE_LENGTH
from tests.helpers.waiting import wait_until
from tests.tools.console.running import put


def effects(answer):
    return [(each["sign"], each["item"]["definition"], each["item"]["count"]) for each in answer["effects"]]


def test_a_search_ignores_case_admits_to_being_cut_short_and_finds_an_item(game):
    for number in range(OWNERS_SHOWN + 1):
        game.inventory.create(f"Crowd-{number:02}", "chest")
    (ring,) = game.inventory.apply("Crowd-07", ops.add("jade_ring")).delta.added
    wait_until(lambda: game.get("owners", text=ring.id)["first_owner_of_item"] == "Crowd-07")
    assert [each["id"] for each in game.get("owners", text="ROWD-0")["owners"]] == [
        f"Crowd-0{n}" for n in range(10)
    ]
    crowd = game.get("owners", text="crowd")
    assert (len(crowd["owners"]), crowd["complete"]) == (OWNERS_SHOWN, False)


def test_the_timeline_has_each_entry_roll_and_change_once_in_order_while_it_grows(game):
    ada = game.new("player", ops.add("jade_ring", PAGE_LENGTH + 10))
    rolls = [game.loot.grant(ada, table="gems").roll.id for _ in range(PAGE_LENGTH)]
    game.act("counter", ada, counter="rare", count=4)
    entries = [entry.id for entry in game.inventory.history(ada)]

    pages = [game.get("timeline", owner=ada)]
    while pages[-1]["next"]:
        game.loot.grant(ada, table="gems")
        pages.append(game.get("timeline", owner=ada, after=json.dumps(pages[-1]["next"])))

    rows = [row for page in pages for row in page["rows"]]
    assert [row["id"] for row in rows if row["type"] == "entry"] == entries
    assert [row["id"] for row in rows if row["type"] == "roll"] == rolls[::-1]
    assert [row["counters"] for row in rows if row["type"] == "pity"] == [[["rare", 0, 4]]]
    assert rows == sorted(rows, key=lambda row: -row["time_ms"])


def test_the_timeline_is_filtered_by_kind_by_several_ids_and_by_time(game):
    ada = game.new("chest", ops.add("jade"), ops.add("garnet"), ops.add("torch"))
    game.deployment.wait_for_clock(game.timeline(ada)[0]["time_ms"])
    game.inventory.apply(ada, ops.remove(ops.of("jade")), ops.freeze("why"))

    def shown(**filters):
        return [(row["kind"], row["item"]["definition"]) for row in game.timeline(ada, **filters)]

    assert shown(show="losses") == [("destroyed", "jade")]
    assert shown(show="changes") == [("frozen", "")]
    assert shown(show="gains", definitions='["jade", "torch"]') == [("created", "torch"), ("created", "jade")]
    assert shown(since_ms=game.timeline(ada)[0]["time_ms"]) == [("frozen", ""), ("destroyed", "jade")]


def test_the_history_stays_in_reach_while_loot_is_away(game):
    ada = game.new("chest", ops.add("jade"))
    game.loot_service.process.kill()
    try:
        page = game.get("timeline", owner=ada)
    finally:
        game.loot_service.start()
    assert (len(page["rows"]), "loot service cannot list them" in page["notes"][0]) == (1, True)


@pytest.mark.parametrize("reason", ["", "  "])
def test_an_act_needs_a_reason(game, reason):
    ada = game.new("player")
    assert "give a reason" in game.act("freeze", ada, frozen=True, reason=reason)["message"]
    assert not game.view(ada).info.frozen.reason


def test_a_gift_is_previewed_given_once_and_recorded_under_the_staff_members_name(game):
    ada = game.new("player")
    sword = {
        "definition": "iron_sword",
        "level": 7,
        "bound": True,
        "attributes": "durability=40\n\nmaker=Ulf",
    }
    gift = {"items": [sword, {"definition": "gold", "count": 5}], "container": "mail", "attempt": "one"}
    assert effects(game.act("give", ada, **gift, preview=True)) == [("+", "iron_sword", 1), ("+", "gold", 5)]
    assert game.view(ada).items("mail") == []

    game.act("give", ada, **gift)
    assert "given this already" in game.act("give", ada, **gift)["message"]
    given, _ = game.view(ada).items("mail")
    assert (given.level, given.bound, attributes_of(given)) == (7, True, {"durability": 40, "maker": "Ulf"})
    assert [game.timeline(ada)[0][key] for key in ("caller", "note")] == ["maria", "ticket 1"]

    keyed = {"items": [{"definition": "jade"}], "once_key": "ticket-1"}
    assert ["effects" in game.act("give", ada, **keyed) for _ in range(2)] == [True, False]
    assert "NAME=VALUE" in game.act("give", ada, items=[sword | {"attributes": "sharp"}])["message"]


def test_a_bag_is_previewed_with_its_contents_and_restored_once_whoever_receives_it(game):
    packed = ops.add("backpack", contents=[ops.new_item("garnet", 2)])
    ada, bob = game.new("player", packed), game.new("player")
    game.inventory.apply(ada, ops.remove(ops.of("backpack"), with_contents=True))

    def loss():
        return game.timeline(ada, definitions='["backpack"]', show="losses")[-1]

    plan = game.act("restore", ada, entry=loss()["id"], to=bob, preview=True)
    assert (effects(plan), plan["warning"]) == ([("+", "backpack", 1), ("+", "garnet", 2)], "")
    assert not loss()["restored"]
    game.act("restore", ada, entry=loss()["id"], to=bob)
    assert loss()["restored"]
    assert "restored already" in game.act("restore", ada, entry=loss()["id"])["message"]
    assert [game.view(each).count("garnet") for each in (ada, bob)] == [0, 2]


def test_a_sale_shows_its_proceeds_and_a_refund_says_that_it_is_one(game):
    ada, smith = game.new("player", put("iron_sword", 0, 0)), game.new("blacksmith")
    game.inventory.apply(ada, ops.sell(ops.of("iron_sword")), counterparty=smith)
    (sale,) = [row["id"] for row in game.timeline(ada) if row["sold"]]
    refund = game.act("restore", ada, entry=sale, preview=True)
    assert (effects(refund)[1], "a refund" in refund["warning"]) == (("=", "gold", 25), True)
    plan = game.act("restore", ada, entry=sale, undo_sale=True, preview=True)
    assert effects(plan) == [("+", "iron_sword", 1), ("-", "gold", 25)]
    assert game.act("restore", ada, entry=sale, undo_sale=True) == plan
    assert [game.view(ada).count(each) for each in ("iron_sword", "gold")] == [1, 100]


def test_one_dialog_sets_each_counter_once(game):
    ada = game.new("player")
    for counter in ("rare", "legendary", "rare"):
        assert "effects" in game.act("counter", ada, attempt="open", counter=counter, count=4)
    assert game.loot.get_pity(ada) == {"rare": 4, "legendary": 4}
    assert len(list(game.loot.pity_changes(ada))) == 2


def test_a_roll_in_doubt_shows_its_price_and_is_settled_once(game):
    ada, roll = game.player_in_doubt()
    deliver = {"roll": roll.id, "action": "deliver"}
    assert effects(game.act("settle", ada, **deliver, preview=True)) == [
        ("-", "gold", 30),
        ("+", "wisp_jar", 1),
    ]
    assert game.view(ada).count("wisp_jar") == 0
    game.act("settle", ada, **deliver)
    assert "it was delivered" in game.act("settle", ada, roll=roll.id, action="dismiss")["message"]
    assert [game.view(ada).count(each) for each in ("wisp_jar", "gold")] == [1, 70]
    assert game.timeline(ada, show="rolls")[0]["settlement"] == {"caller": "maria", "note": "ticket 1"}
