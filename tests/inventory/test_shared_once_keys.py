"""A shared once key lets one call's transactions commit, and refuses every other call's."""

import json

import pytest

from haversack import errors, ops, transaction
from haversack.v1.inventory_pb2 import SharedOnceKey


def add_gold(owner, call_id, key="boss", scope="drop", once_key="", item="gold", **lifetimes):
    prepared = transaction(owner.id, ops.add(item), once_key=once_key)
    prepared.shared_once_key.CopyFrom(SharedOnceKey(scope=scope, key=key, call_id=call_id, **lifetimes))
    return owner.inventory.submit(prepared)


def expiries(owner):
    return list(json.loads(owner.inventory.export_owner(owner.id))["once_keys"].values())


def test_it_passes_its_own_call_and_refuses_another(ada):
    add_gold(ada, "first")
    add_gold(ada, "first")
    with pytest.raises(errors.OnceKeyTaken, match="'boss'"):
        add_gold(ada, "second")
    assert (ada.stacks(), expiries(ada)) == ([("gold", 2)], [None])


def test_other_keys_and_scopes_and_plain_keys_are_unrelated(ada):
    add_gold(ada, "first")
    for number, other in enumerate([{"key": "bos"}, {"key": "boss2"}, {"key": "bö"}, {"scope": "grant"}]):
        add_gold(ada, f"call-{number}", **other)
    ada.using(once_key="boss").add("gold")
    assert ada.stacks() == [("gold", 6)]


def test_the_plain_key_is_checked_first_and_a_refusal_uses_neither(ada):
    with pytest.raises(errors.ContentNotFound):
        add_gold(ada, "refused", once_key="roll", item="no such item")
    add_gold(ada, "first", once_key="roll")
    with pytest.raises(errors.AlreadyApplied):
        add_gold(ada, "second", once_key="roll")


def test_once_it_has_expired_another_call_takes_it(ada, shared):
    add_gold(ada, "first", seconds=0.001)
    shared.wait_for_clock(*expiries(ada))
    add_gold(ada, "second")
    with pytest.raises(errors.OnceKeyTaken):
        add_gold(ada, "first")
    assert expiries(ada) == [None]


def test_only_an_owner_with_no_lifetime_takes_the_time_that_is_given_for_one(new):
    lasting, mortal = new("player"), new("player", lifetime_seconds=3600)
    for owner in (lasting, mortal):
        add_gold(owner, "first", seconds_without_lifetime=60)
    assert [[expiry is None for expiry in expiries(owner)] for owner in (lasting, mortal)] == [
        [False],
        [True],
    ]


@pytest.mark.parametrize("field", ["scope", "key", "call_id"])
@pytest.mark.parametrize("value", ["", "a{b}"])
def test_a_part_that_is_no_id_is_refused_by_name(ada, field, value):
    with pytest.raises(errors.InvalidRequest, match=f"shared_once_key.{field}"):
        add_gold(ada, **{"call_id": "first", field: value})
