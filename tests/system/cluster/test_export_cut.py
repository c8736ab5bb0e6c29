"""An export's cut reaches two slots at different moments, and falls between any steps of their exchange."""

import itertools
import secrets

import msgpack
import pytest

from haversack import ops
from haversack_inventory.storage.keys import Keys
from tests.system.backup.states import holdings_in

pytestmark = pytest.mark.cluster

STEPS = ["peek", "prepare", "decide", "finish"]
BEFORE, AFTER = [{"gold": 50}, {"sword": 1}], [{"sword": 1}, {"gold": 50}]


@pytest.fixture
def pair(new):
    ada, chest = new("player"), new("chest")
    ada.give("gold", 50)
    chest.give("sword")
    return ada, chest


@pytest.mark.parametrize(("at_actor", "at_counterparty"), list(itertools.product(range(5), repeat=2)))
async def test_both_halves_fall_on_one_side(stepper, deployment, inventory, pair, at_actor, at_counterparty):
    """Each slot passes the cut after so many steps, and its owner is then read if that ends no exchange."""
    (ada, chest), export_id, copies = pair, secrets.token_hex(4), {}
    keys = Keys(deployment.namespace, is_cluster=True)

    def put_cut(owner, **fields):
        deployment.redis.hset(keys.owner(owner.id).export, "cut", msgpack.packb({"id": export_id, **fields}))

    def read(owner):
        return dict(holdings_in(inventory.export_owner(owner.id, export_id=export_id)))

    for owner in pair:
        put_cut(owner)
    trade = (await stepper()).begin(ada, chest, ops.exchange(give=ada["gold"], take=chest["sword"]))
    for taken, step in enumerate([*STEPS, "forget"]):
        for owner, passes_at in ((ada, at_actor), (chest, at_counterparty)):
            if taken == passes_at:
                put_cut(owner, at_ms=1)
                if not deployment.redis.exists(keys.owner(owner.id).lock):
                    copies[owner.id] = read(owner)
        await getattr(trade, step)()

    is_after_the_cut = at_actor <= STEPS.index("prepare") or at_counterparty <= STEPS.index("decide")
    assert [read(ada), read(chest)] == (BEFORE if is_after_the_cut else AFTER)
    assert all(read(owner) == copies[owner.id] for owner in pair if owner.id in copies)
    deployment.redis.delete(*(keys.owner(owner.id).export for owner in pair))


@pytest.mark.parametrize(("last", "exported"), [("prepare", BEFORE), ("decide", AFTER)])
async def test_an_export_finishes_an_exchange_that_a_crash_left(stepper, inventory, pair, last, exported):
    ada, chest = pair
    trade = (await stepper()).begin(ada, chest, ops.exchange(give=ada["gold"], take=chest["sword"]))
    await trade.through(last)
    export_id = inventory.begin_export().export_id
    assert [holdings_in(inventory.export_owner(each.id, export_id=export_id)) for each in pair] == exported
    inventory.end_export(export_id)
    assert [ada.stacks(), chest.stacks()] == [[("sword", 1)], [("gold", 50)]]


async def test_an_exchange_after_one_cut_is_before_the_next(stepper, inventory, pair):
    ada, chest = pair
    first = inventory.begin_export().export_id
    trade = (await stepper()).begin(ada, chest, ops.exchange(give=ada["gold"], take=chest["sword"]))
    await trade.through("decide")
    inventory.end_export(first)
    second = inventory.begin_export().export_id
    assert [holdings_in(inventory.export_owner(each.id, export_id=second)) for each in pair] == AFTER
    inventory.end_export(second)
