"""Crowds at one counterparty, through two replicas. `-s` shows the attempts that an exchange took."""

import asyncio
from collections import Counter
from contextlib import AsyncExitStack

import pytest

from haversack import errors, ops
from haversack.aio.inventory import AsyncInventory
from haversack_inventory.storage.cluster.attempts import SearchQueues
from tests.helpers.services import metric
from tests.system.cluster.stepper import assert_tidy

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def replicas(deployment, service):
    return service, deployment.start("inventory", metrics_port=0)


@pytest.fixture
def rush(replicas, request):
    """Sends every exchange at once, with no retries. Returns the outcomes' names, and the mean attempts."""

    def total(part):
        return sum(metric(each, f"haversack_exchange_attempts_{part}") for each in replicas)

    async def run(exchanges):
        attempts, count = total("sum"), total("count")
        async with AsyncExitStack() as stack:
            clients = [
                await stack.enter_async_context(AsyncInventory(each.address, retry=False, timeout=60))
                for each in replicas
            ]
            calls = (
                clients[number % 2].apply(actor.id, operation, counterparty=counterparty.id)
                for number, (actor, counterparty, operation) in enumerate(exchanges)
            )
            outcomes = await asyncio.gather(*calls, return_exceptions=True)
        assert total("count") - count == len(exchanges)
        mean = (total("sum") - attempts) / len(exchanges)
        print(f"\n{request.node.name}: {mean:.2f} attempts an exchange")
        return Counter(type(outcome).__name__ for outcome in outcomes), mean

    return run


@pytest.fixture
def crowd(new):
    def make(size):
        players = [new("player") for _ in range(size)]
        for player in players:
            player.add("gold", 100)
        return players

    return make


@pytest.mark.parametrize(
    ("goods", "stock", "sold", "most_attempts"),
    [("potion", 0, 100, 1), ("ore", 60, 70, 4), ("sword", 69, 70, 4)],
    ids=["endless", "a few stacks", "one item each"],
)
async def test_a_hundred_buyers_at_one_vendor(
    rush, crowd, new, deployment, goods, stock, sold, most_attempts
):
    smith, buyers = new("smith"), crowd(100)
    if stock:
        smith.apply(ops.resize("bag", width=32, height=32), ops.add(goods, stock))
    outcomes, attempts = await rush([(buyer, smith, ops.buy(ops.of(goods, 1))) for buyer in buyers])
    assert outcomes == Counter(Outcome=sold, NotEnough=100 - sold)
    assert sum(buyer.view.count(goods) for buyer in buyers) == sold
    assert attempts <= most_attempts
    assert_tidy(deployment, smith, *buyers)


async def test_twenty_players_at_one_drop(rush, crowd, new, deployment):
    zone, players = new("zone"), crowd(20)
    pickup = ops.exchange(take=zone.give("sword", to=ops.point("ground", 0, 0)))
    outcomes, attempts = await rush([(player, zone, pickup) for player in players])
    assert outcomes == {"Outcome": 1, errors.ItemNotFound.__name__: 19}
    assert sum(player.view.count("sword") for player in players) == 1
    assert attempts < 2
    assert_tidy(deployment, zone, *players)


async def test_twenty_players_at_twenty_drops_do_not_meet(rush, crowd, new):
    zone, players = new("zone"), crowd(20)
    drops = [zone.give("sword", to=ops.point("ground", number, 0)) for number in range(20)]
    pickups = [(player, zone, ops.exchange(take=drop)) for player, drop in zip(players, drops, strict=True)]
    assert await rush(pickups) == ({"Outcome": 20}, 1)


async def test_two_players_that_send_each_other_fifty_gifts(rush, crowd, deployment):
    ada, bo = crowd(2)
    gift = ops.exchange(give=ops.of("gold", 1), give_to="mail")
    outcomes, attempts = await rush([(ada, bo, gift), (bo, ada, gift)] * 50)
    assert (outcomes, ada.view.count("gold"), bo.view.count("gold")) == ({"Outcome": 100}, 100, 100)
    assert attempts <= 4
    assert_tidy(deployment, ada, bo)


async def test_a_queue_takes_newcomers_only_just_after_a_conflict(monkeypatch):
    searches = SearchQueues()
    contested_seconds = f"{SearchQueues.__module__}.CONTESTED_SECONDS"
    async with searches.lock("sword"):
        assert not searches.is_contested("sword")
    monkeypatch.setattr(contested_seconds, 3600)
    async with searches.lock("sword", after_conflict=True):
        assert (searches.is_contested("sword"), searches.is_contested("ore")) == (True, False)
    assert not searches.is_contested("sword")
    monkeypatch.setattr(contested_seconds, 0)
    async with searches.lock("sword", after_conflict=True):
        assert not searches.is_contested("sword")
