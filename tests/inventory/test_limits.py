"""The limits that content sets: on counts, on what an owner has or wears, on its weight, and on searches."""

import pytest

from haversack import errors, ops
from haversack.ops import inside, new_item, of

HERE = ops.point("ground", 0, 0)


@pytest.fixture
def raider(new):
    return new("raider")


def test_nothing_is_spent_from_a_sealed_container_unless_it_is_named(raider, new):
    raider.add("gold", 50, to="mail")
    raider.add("log", to="stash")
    raider.add("letter", contents=[new_item("gold", 50)])
    raider.refuses(errors.NotEnough, ops.remove(of("gold", 1)))
    raider.refuses(errors.NotEnough, ops.craft("arrows"))
    raider.refuses(errors.NotEnough, ops.buy(of("potion")), facing=new("smith"))
    assert [each.definition for each in raider.view.available()] == ["letter"]
    raider.facing(new("smith")).buy(of("potion"), pay_from="mail")
    assert raider.stacks("mail") == [("gold", 40)]


def test_a_container_holds_so_many_units(ada):
    rounds = inside(ada.give("magazine"))
    ada.refuses(errors.NoRoom, ops.add("arrow", 31, to=rounds))
    ada.add("arrow", 20, to=rounds)
    ada.transfer(ada.give("shell", 25), rounds, on_no_room="partial")
    assert (ada.stacks(rounds), ada.stacks("bag")[-1]) == ([("arrow", 20), ("shell", 10)], ("shell", 15))


def test_a_slot_holds_so_many_units_and_the_rest_stay_where_they_were(raider):
    raider.equip(caps := raider.give("cap", 4))
    assert (raider.stacks("gear"), raider.stacks("bag")) == ([("cap", 1)], [("cap", 3)])
    raider.refuses(errors.Refused, ops.merge(caps, ops.in_slot("gear", "head")))


def test_max_owned_holds_for_every_way_in(raider, new, zone):
    raider.add_items([new_item("key", 2), new_item("gold", 9)])
    raider.add("letter", contents=[new_item("key")], to="mail")
    zone.add_items([new_item("key"), new_item("case", contents=[new_item("key")])], to=HERE)
    raider.refuses(errors.LimitReached, ops.add("key"))
    raider.refuses(errors.LimitReached, ops.add("case", contents=[new_item("key")]))
    raider.refuses(errors.LimitReached, ops.buy(of("key")), facing=new("gunsmith"))
    for name in ("key", "case"):
        raider.refuses(errors.LimitReached, ops.exchange(take=of(name, 1)), facing=zone)
    zone.refuses(errors.LimitReached, ops.exchange(give=of("key", 1), give_to="mail"), facing=raider)
    raider.transfer(of("key"), "mail")


def test_a_part_counts_as_owned(raider):
    raider.add("gun", contents=[new_item("night_scope")])
    assert "at most 1 of 'night_scope'" in raider.refuses(errors.LimitReached, ops.add("night_scope")).message


def test_loot_past_max_owned_waits_in_overflow_and_can_only_be_claimed_or_destroyed(raider, zone):
    waiting = raider.give("key", 5, on_no_room="overflow")
    assert (raider.counts("bag"), raider.counts("overflow")) == ([3], [2])
    raider.refuses(errors.LimitReached, ops.place(waiting, "bag"))
    raider.refuses(errors.LimitReached, ops.exchange(give=waiting, give_to=HERE), facing=zone)
    raider.refuses(errors.Refused, ops.remove(of("key", 4)))
    raider.remove(of("key", 1))
    raider.transfer(waiting, "bag", on_no_room="partial")
    assert (raider.counts("bag"), raider.counts("overflow")) == ([3], [1])
    raider.remove(waiting)


def test_max_worn_counts_every_slot_and_allows_an_exchange(ada):
    ada.equip(ada.give("signet", name="first"))
    second = ada.give("signet")
    ada.refuses(errors.LimitReached, ops.equip(second, "ring_right"))
    ada.refuses(errors.LimitReached, ops.place(second, ops.slot("gear", "ring_right")))
    ada.equip(second, "ring_left")
    ada.place(second, ops.slot("gear", "ring_right"))
    assert ada.worn() == {"ring_right": "signet"}


def test_an_owners_weight_includes_worn_bags_and_not_what_is_sealed(raider):
    raider.add("ore", 20, to="stash")
    pouch = raider.give("pouch", to="gear", contents=[new_item("ore", 10)])
    raider.add("sword", to="gear")
    raider.refuses(errors.TooHeavy, ops.add("ore", 2))
    raider.refuses(errors.TooHeavy, ops.transfer(of("ore", 2, within="stash"), inside(pouch)))
    raider.add("ore", 3, on_no_room="overflow")
    assert (raider.view.carried_weight(), raider.counts("overflow")) == (20, [2])
    raider.transfer(of("ore", 10, within=inside(pouch)), "bag")


def test_rejects_looks_inside_bags_whichever_arrives_last(raider):
    sack = raider.give("sack", contents=[new_item("case", contents=[new_item("key")])])
    raider.refuses(errors.NotAccepted, ops.place(sack, "stash"))
    raider.remove(of("key"))
    raider.place(sack, "stash")
    raider.refuses(errors.NotAccepted, ops.add("key", to=inside(raider.view.first("case"))))


def test_what_is_evicted_still_counts_as_owned(raider):
    mods = inside(raider.give("gun", contents=[new_item("night_scope")]), "mods")
    waiting = raider.give("night_scope", on_no_room="overflow")
    raider.refuses(errors.LimitReached, ops.equip(waiting, container=mods))
