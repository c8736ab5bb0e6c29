"""Where parts, limits, vendors, recipes and freezes meet. Each test publishes the content that it needs."""

import pytest

from haversack import errors, ops
from haversack.ops import inside, new_item, of
from tests.helpers.holder import Holder
from tests.helpers.world import CATALOG


@pytest.fixture
def gunsmith(client, publish):
    """Returns a gunsmith who has these offers in place of the usual ones for those items."""

    def offering(**offers):
        usual = CATALOG["vendors"]["gunsmith"]
        publish(vendors=CATALOG["vendors"] | {"gunsmith": usual | {"offers": usual["offers"] | offers}})
        return Holder(client, "gunsmith")

    return offering


def test_a_gun_that_is_taken_after_its_blocking_part_has_its_slots_free(ada, client, publish):
    publish({"scope": {"blocks": ["magazine"]}})
    chest = Holder(client, "chest")
    gun = chest.give("gun", contents=[new_item("scope")])
    ada.facing(chest).exchange(take=[chest.view.first("scope"), gun])
    ada.add("magazine", to=inside(gun, "mods"))
    assert not client.audit_owner(ada.id).damage


def test_stock_that_lands_in_a_sealed_container_is_topped_up_and_no_more(changing, client, publish):
    shelf = {"kind": "list", "sealed": True, "auto_place": True}
    offer = {"buy_price": 1, "restock": {"count": 10, "per_seconds": 1}}
    publish(
        templates=CATALOG["templates"] | {"depot": {"vendor": "depot", "containers": {"shelf": shelf}}},
        vendors=CATALOG["vendors"] | {"depot": {"currency": "gold", "offers": {"arrow": offer}}},
    )
    depot = Holder(client, "depot")
    depot.remove(of("arrow", 3, within="shelf"))
    changing.wait_for_clock(changing.now_ms() + 1000)
    assert depot.stacks("shelf") == [("arrow", 10)]


def test_a_frozen_owner_cannot_lose_items_through_its_own_ground(client, publish):
    publish(containers={"yard": {"kind": "ground", "rejects": ["Currency"]}})
    home, yard = Holder(client, "player"), ops.point("yard", 0, 0)
    sword, arrows, gold = home.give("sword"), home.give("arrow", 5), home.give("gold")
    pouch, lying = (home.give(name, to=yard) for name in ("pouch", "arrow"))
    home.freeze("a dispute")
    for operation in (
        ops.place(sword, yard),
        ops.place(arrows, pouch.contents),
        ops.merge(arrows, lying),
        ops.transfer(gold.id, yard, on_no_room="overflow"),
        ops.update(arrows, lifetime_seconds=1, move_to=pouch.contents),
        ops.update(lying, drop=ops.drop_terms(lifetime_seconds=1)),
    ):
        home.refuses(errors.OwnerFrozen, operation)
    home.place(lying, "mail")
    home.using(server_act=True).place(sword, yard)


def test_a_loaded_gun_that_is_sold_and_bought_back_in_pieces_costs_what_each_piece_does(ada, gunsmith):
    vendor = gunsmith(magazine={"buy_price": 5, "sell_price": 3}, arrow={"buy_price": 4, "sell_price": 2})
    ada.add("gold", 1000)
    gun = ada.give("gun", contents=[new_item("magazine", contents=[new_item("arrow", 30)])])
    magazine = ada.view.first("magazine")
    assert ada.facing(vendor).sell(gun.id).results[0].price == 100 + 3 + 30 * 2
    bought = ada.facing(vendor).apply(ops.buy(magazine.id), ops.buy(gun.id))
    assert [each.price for each in bought.results] == [5 + 30 * 4, 200]


def test_a_part_that_is_bought_on_a_gun_keeps_its_barter_price_and_its_limit(ada, gunsmith):
    vendor = gunsmith(scope={"price": [{"item": "ore", "count": 2}], "limit": {"count": 1}})
    vendor.add("gun", 2, contents=[new_item("scope")])
    ada.add("gold", 1000)
    ada.refuses(errors.NotEnough, ops.buy(of("gun", 1)), facing=vendor)
    ada.add("ore", 5)
    ada.facing(vendor).buy(of("gun", 1))
    ada.refuses(errors.LimitReached, ops.buy(of("gun", 1)), facing=vendor)
    assert (ada.view.count("ore"), ada.view.count("scope")) == (3, 1)


def test_an_endless_part_that_has_left_with_its_gun_is_not_found(ada, gunsmith):
    vendor = gunsmith(scope={"buy_price": 40, "endless": True})
    gun = vendor.give("gun", contents=[new_item("scope")])
    ada.add("gold", 1000)
    ada.refuses(errors.ItemNotFound, ops.buy(gun.id), ops.buy(vendor.view.first("scope").id), facing=vendor)


def test_a_bag_in_overflow_is_no_storage_past_the_limits(client):
    raider = Holder(client, "raider")
    raider.add("key", 3)
    raider.add("case", contents=[new_item("key")], on_no_room="overflow")
    (case,) = raider.view.items("overflow")
    for operation in (ops.add("key", to=inside(case)), ops.place(raider.give("ore"), inside(case))):
        raider.refuses(errors.NotAccepted, operation)
    raider.sort(inside(case))


def test_a_sealed_input_does_not_use_up_a_tool_of_its_kind(client, publish):
    melt = {"inputs": [{"item": "hammer"}], "tools": [{"tag": "Tool"}], "outputs": [{"item": "log"}]}
    publish(recipes={"melt": melt})
    raider = Holder(client, "raider")
    tool, stored = raider.give("hammer"), raider.give("hammer", to="stash")
    raider.refuses(errors.NotEnough, ops.craft("melt"))
    raider.craft("melt", inputs=[stored.id])
    assert (raider.view.count("hammer"), raider.view.first("hammer").id) == (1, tool.id)


def test_a_bound_input_binds_the_contents_of_an_output_too(ada, publish):
    publish({"scope": {"binds": "equip"}})
    ada.add_items([new_item("lens", bound=True), new_item("fine_lens")])
    ada.craft("telescope")
    assert {item.definition: item.bound for item in ada.view.items()} == {"gun": False, "scope": True}


def test_a_bag_that_a_transfer_puts_on_is_no_target_of_that_transfer(client, publish):
    gear = {"kind": "equipment", "slots": {"body": ["Item.Armour"]}, "auto_place": True}
    containers = {"gear": gear, "bag": {"size": [4, 4], "auto_place": True}, "stash": {"kind": "list"}}
    publish(
        {"rig": {"containers": {"left": {"size": [2, 2], "auto_place": True}}}},
        templates=CATALOG["templates"] | {"dresser": {"containers": containers}},
    )
    dresser = Holder(client, "dresser")
    rig = dresser.give("rig", to="stash")
    dresser.add("ore", 10, to=inside(rig, "left"))
    dresser.transfer([rig.id, of("ore", 4)])
    assert (dresser.stacks(inside(rig, "left")), dresser.stacks("bag")) == ([("ore", 6)], [("ore", 4)])
    assert not client.audit_owner(dresser.id).damage
