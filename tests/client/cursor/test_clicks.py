"""Holding an item and putting it down, inside the player's own inventory."""

from haversack import AsyncCursor, AsyncInventory, AsyncMirror, ops
from haversack.cursor import Action
from haversack.ops import cell, slot


def test_picking_up_rotating_and_cancelling_send_nothing(ada, cursor_of, inventory, monkeypatch):
    ada.fill("..AA", "..AA")
    cursor = cursor_of(ada)
    monkeypatch.delattr(type(inventory), "submit")

    assert cursor.click(cell("bag", 3, 1)).action is Action.PICK_UP
    assert cursor.is_holding and cursor.held_item == ada["A"]
    cursor.rotate()
    cursor.cancel()

    assert (cursor.is_holding, cursor.held_item, cursor.rotation) == (False, None, 0)
    assert ada.picture() == ["..AA", "..AA"]


def test_a_click_on_a_free_place_puts_the_item_there_and_empties_the_cursor(ada, cursor_of):
    ada.fill("AA..")
    cursor = cursor_of(ada)
    cursor.pick_up(ada["A"])

    assert cursor.preview(cell("bag", 1, 0)).action is Action.PLACE
    assert ada.picture() == ["AA.."]
    assert cursor.click(cell("bag", 1, 0)).action is Action.PLACE

    assert ada.picture() == [".AA."]
    assert cursor.mirror[ada.id].revision == ada.view.revision
    assert not cursor.is_holding


def test_putting_an_item_back_where_it_lies_ends_the_hold(ada, cursor_of):
    ada.fill("a.")
    cursor, revision = cursor_of(ada), ada.view.revision
    cursor.click(cell("bag", 0, 0))
    assert cursor.click(cell("bag", 0, 0)).action is Action.PLACE
    assert not cursor.is_holding and ada.view.revision == revision


def test_the_held_item_is_put_down_in_the_cursors_rotation(ada, cursor_of):
    ada.fill("L....", "L....", "LL...", L="ell")
    cursor = cursor_of(ada)
    cursor.pick_up(ada["L"])
    assert cursor.preview(cell("bag", 2, 1)).reason == "INVALID_POSITION"

    cursor.rotate()
    assert cursor.click(cell("bag", 2, 1))
    assert ada.picture() == [".....", "..LLL", "..L.."]

    cursor.pick_up(ada["L"])
    cursor.rotate(-2)
    assert cursor.rotation == 3


def test_chained_swaps_hand_each_displaced_item_to_the_cursor(ada, cursor_of):
    ada.fill("a..BB.c", "...BB..")
    cursor, heard = cursor_of(ada), []
    cursor.on_held_item_changed(lambda change: heard.append(change.item and change.item.id))

    cursor.click(cell("bag", 0, 0))
    assert cursor.click(cell("bag", 3, 0)).action is Action.DISPLACE
    assert ada.picture() == ["BB.a..c", "BB....."]
    assert cursor.held_item == ada["B"]
    assert cursor.click(cell("bag", 5, 0)).action is Action.DISPLACE
    assert cursor.click(cell("bag", 2, 1)).action is Action.PLACE

    assert ada.picture() == ["...a.BB", "..c..BB"]
    assert heard == [ada.ids["a"], ada.ids["B"], ada.ids["c"], None]


def test_a_click_displaces_where_a_drag_cannot_swap(ada, cursor_of):
    ada.fill("BB...a", "BB....")
    cursor = cursor_of(ada)
    assert cursor.drag(ada["a"], cell("bag", 0, 0)).reason == "INVALID_POSITION"
    cursor.pick_up(ada["a"])
    assert cursor.click(cell("bag", 0, 0)).action is Action.DISPLACE
    assert ada.picture() == ["aBB...", ".BB..."]


def test_a_drag_swaps_and_leaves_the_cursor_alone(ada, cursor_of):
    ada.fill("a.BBc")
    cursor = cursor_of(ada)
    cursor.pick_up(ada["c"])
    assert cursor.drag(ada["a"], cell("bag", 3, 0)).action is Action.SWAP
    assert ada.picture() == ["BBa.c"]
    assert cursor.held_item == ada["c"]


def test_a_merges_remainder_stays_held_until_it_is_all_poured(ada, cursor_of):
    ada.fill("abc", a=("potion", 4), b=("potion", 3), c=("potion", 1))
    cursor = cursor_of(ada)
    cursor.pick_up(ada["a"])

    assert cursor.click(cell("bag", 1, 0)).action is Action.MERGE
    assert (cursor.held_item.id, cursor.held_item.count) == (ada.ids["a"], 2)
    assert cursor.merge_into(ada["b"]).reason == "STACK_FULL"
    assert cursor.merge_into(ada["c"])

    assert not cursor.is_holding
    assert ada.counts("bag") == [5, 3]


def test_a_full_stack_is_displaced(ada, cursor_of):
    ada.fill("ab", a=("potion", 2), b=("potion", 5))
    cursor = cursor_of(ada)
    cursor.pick_up(ada["a"])
    assert cursor.click(cell("bag", 1, 0)).action is Action.DISPLACE
    assert cursor.held_item.count == 5


def test_a_click_on_a_list_joins_the_stack_that_is_there(ada, cursor_of):
    ada.give("gold", 10, to="wallet")
    coins = ada.give("gold", 5, to="bag")
    cursor = cursor_of(ada)
    cursor.pick_up(coins)
    assert cursor.click("wallet").action is Action.MERGE
    assert ada.stacks() == [("gold", 15)]


def test_a_rejection_says_why_and_keeps_the_hold(ada, cursor_of):
    ada.fill("AAbc", b="arrow", c="ring")
    cursor = cursor_of(ada)
    cursor.pick_up(ada["A"])

    rejected = cursor.click(cell("bag", 2, 0))

    assert not rejected and rejected.action is Action.REJECT
    assert (rejected.reason, rejected.message) == ("OCCUPIED", "Arrow and ring are in the way")
    assert cursor.held_item == ada["A"] and ada.picture() == ["AAbc"]


def test_a_two_hander_evicts_both_hands_to_the_bag_and_empties_the_cursor(ada, cursor_of):
    ada.give("sword", to=slot("gear", "main_hand"))
    ada.give("dagger", to=slot("gear", "off_hand"))
    ada.fill("GG", "GG", "GG", G="greatsword")
    cursor = cursor_of(ada)
    cursor.pick_up(ada["G"])

    assert cursor.click(slot("gear", "body")).reason == "NOT_ACCEPTED"
    assert cursor.click(slot("gear", "main_hand")).action is Action.EQUIP

    assert ada.worn() == {"main_hand": "greatsword"}
    assert ada.picture() == ["sd", "sd", "s."]
    assert not cursor.is_holding


def test_an_eviction_with_no_room_is_foreseen(ada, cursor_of):
    ada.give("sword", to=slot("gear", "main_hand"))
    ada.give("shield", to=slot("gear", "off_hand"))
    ada.fill("GG", "GG", "GG", G="greatsword")
    cursor = cursor_of(ada)
    cursor.pick_up(ada["G"])
    assert cursor.preview(slot("gear", "main_hand")).reason == "NO_ROOM"


def test_worn_and_hotbar_items_can_be_clicked_up_and_put_elsewhere(ada, cursor_of):
    ada.give("sword", to=slot("gear", "main_hand"))
    ada.give("hammer", to=slot("hotbar", 0))
    cursor = cursor_of(ada)

    cursor.click(slot("gear", "main_hand"))
    assert cursor.click(slot("hotbar", 0)).action is Action.DISPLACE
    assert cursor.click(slot("hotbar", 3)).action is Action.PLACE
    assert cursor.click(slot("hotbar", 0)).item == ada["sword"]

    assert ada.worn() == {} and ada["hammer"].position == slot("hotbar", 3)


def test_bags_refuse_themselves_too_much_weight_and_too_deep_a_nest(ada, cursor_of):
    sack, ore, inner = ada.give("sack"), ada.give("ore", 5), "bag"
    for _ in range(8):
        inner = ada.give("pouch", to=inner).contents
    cursor = cursor_of(ada)

    for item, to, reason in [
        (sack, sack.contents, "BAG_CYCLE"),
        (ore, sack.contents, "TOO_HEAVY"),
        (sack, inner, "LIMIT_EXCEEDED"),
    ]:
        rejected = cursor.preview_drag(item, to)
        assert rejected.reason == reason
        ada.refuses(type(rejected.refusal), rejected.operation)


def test_each_named_move_does_only_what_its_name_says(ada, cursor_of):
    ada.fill("ab.r", a=("potion", 1), b=("potion", 1), r="ring")
    cursor = cursor_of(ada)
    cursor.pick_up(ada["a"])

    assert cursor.place(cell("bag", 1, 0)).reason == "OCCUPIED"
    assert cursor.place_onto(ada["b"], cell("bag", 2, 0)).reason == "NOT_COVERING"
    assert cursor.place_onto(ada["b"]).action is Action.DISPLACE
    assert cursor.place(cell("bag", 2, 0))
    assert ada.picture() == [".abr"]

    cursor.pick_up(ada["r"])
    assert cursor.equip("ring_right")
    assert ada.worn() == {"ring_right": "ring"} and not cursor.is_holding


def test_moves_need_an_item(ada, cursor_of):
    cursor = cursor_of(ada.fill("a."))
    for rejected in (cursor.click(cell("bag", 1, 0)), cursor.place("bag"), cursor.drag("no-such-id", "bag")):
        assert rejected.reason == "ITEM_NOT_FOUND"
    cursor.pick_up(ada["a"])
    assert cursor.merge_into("no-such-id").reason == "ITEM_NOT_FOUND"


def test_listeners_hear_rotations_and_end_on_the_latest_state(ada, cursor_of):
    cursor, heard = cursor_of(ada.fill("a")), []
    cursor.on_held_item_changed(lambda change: 1 / 0)
    cursor.on_held_item_changed(lambda change: change.rotation == 2 and cursor.cancel())
    stop = cursor.on_held_item_changed(lambda change: heard.append((bool(change.item), change.rotation)))

    cursor.pick_up(ada["a"])
    cursor.rotate()
    cursor.rotate()
    stop()
    cursor.pick_up(ada["a"])

    assert heard == [(True, 0), (True, 1), (False, 0)]


async def test_the_async_cursor_chains_swaps_too(ada, service):
    ada.fill("a.b")
    async with AsyncInventory(service.address) as inventory, AsyncMirror(inventory, ada.id) as mirror:
        with AsyncCursor(mirror, ada.id) as cursor:
            actions = [(await cursor.click(ops.cell("bag", x, 0))).action for x in (0, 2, 1)]
    assert actions == [Action.PICK_UP, Action.DISPLACE, Action.PLACE]
    assert ada.picture() == [".ba"]


def test_a_part_of_a_stack_is_held_and_put_down_as_a_new_one(ada, cursor_of):
    cursor = cursor_of(ada.fill("a..", a=("arrow", 30)))
    cursor.pick_up(ada["a"], 10)
    assert (cursor.held_count, ada.counts()) == (10, [30])
    assert cursor.click(cell("bag", 2, 0)).action is Action.SPLIT
    assert (cursor.is_holding, ada.counts()) == (False, [20, 10])


def test_a_part_is_attached_by_a_click_on_its_item_and_detached(ada, cursor_of):
    cursor = cursor_of(ada.fill("GGs", G="gun", s="scope"))
    cursor.pick_up(ada["s"])
    assert cursor.click(cell("bag", 1, 0)).action is Action.ATTACH
    assert (ada.picture(), ada.view.parts(ada["G"])) == (["GG."], [ada["s"]])
    cursor.pick_up(ada["s"])
    assert cursor.detach().action is Action.DETACH
    assert ada.picture() == ["GGs"]


def test_the_games_guard_is_asked_in_previews_and_moves(ada, cursor_of):
    def needs_level(move):
        return "You need level 9" if move.action is Action.EQUIP and move.item.level > 5 else None

    sword = ada.give("sword", level=9)
    cursor = cursor_of(ada, guard=needs_level)
    cursor.pick_up(sword)
    hand = slot("gear", "main_hand")
    tries = cursor.preview(hand), cursor.click(hand), cursor.equip(), cursor.drag(sword, hand)
    assert ({each.message for each in tries}, ada.worn()) == ({"You need level 9"}, {})
    assert cursor.click(cell("bag", 3, 0))
