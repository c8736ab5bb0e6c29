"""An argument of the wrong type is named."""

import re

import pytest

from haversack import AsyncLoot, Loot, ops, scatter, transaction

MISTAKES = {
    "add(): `to` must be str or a list or Position or None, not ItemRef": lambda: ops.add(
        "a", to=ops.made_by(0)
    ),
    "update(): `item` must be str or Item or ItemRef, not Lot": lambda: ops.update(ops.of("a"), level=2),
    "add(): `attributes['gems']` must be int or float or str or bool, not [1, 2]": lambda: ops.add(
        "a", attributes={"edge": 1, "gems": [1, 2]}
    ),
    "update(): `set['edge']` must be": lambda: ops.update("id", set={"edge": None}),
    "add(): `count` must be int, not 1.5": lambda: ops.add("a", 1.5),
    "add(): `on_no_room` must be 'refuse' or 'overflow' or 'partial', not 'spill'": lambda: ops.add(
        "a", on_no_room="spill"
    ),
    "exchange(): `authority` must be": lambda: ops.exchange(authority="admin"),
    "exchange(): `give[1]` must be": lambda: ops.exchange(give=["id", 7]),
    "place(): `to` must be str or Position, not ('bag', 1, 2)": lambda: ops.place("id", ("bag", 1, 2)),
    "cell(): `x` must be int, not '1'": lambda: ops.cell("bag", "1", 2),
    "transaction(): `operations[0]` must be Operation, not Lot": lambda: transaction("ada", ops.of("a")),
    "transaction(): `once_key` must be str, not 7": lambda: transaction("ada", ops.claim(), once_key=7),
    "scatter(): `up` must be": lambda: scatter((0, 0), up="w"),
    "grant(): `cost` must be": lambda: Loot().grant("ada", table="box", cost=160),
    "drop(): `level` must be int, not 'high'": lambda: Loot().drop("cave", (0, 0), table="box", level="high"),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_the_message_names_the_argument(message):
    with pytest.raises(TypeError, match=re.escape(message)):
        MISTAKES[message]()


async def test_so_does_the_async_clients():
    async with AsyncLoot() as loot:
        with pytest.raises(TypeError, match="`draws` must be int"):
            await loot.grant("ada", table="box", draws="10")


def test_a_failure_that_no_type_explains_is_left_as_it_is():
    with pytest.raises(ValueError, match="out of range"):
        ops.add("a", 2**70)
    with pytest.raises(TypeError, match="unexpected keyword argument 'into'"):
        ops.add("a", into="bag")
