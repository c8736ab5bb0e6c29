"""The drops of a batch reach the inventory service together, and each still stands or falls alone."""

import asyncio
import threading

from haversack import AsyncLoot, drop_request, errors
from haversack.v1 import loot_pb2 as pb
from tests.helpers.proxy import Proxy
from tests.helpers.services import metric
from tests.helpers.waiting import wait_until
from tests.loot.game import HERE, Game


def hoards(zone, count, **options):
    return [drop_request(zone, HERE, table="hoard", **options) for _ in range(count)]


def test_a_batch_of_drops_is_delivered_in_batches(deployment):
    game = Game(deployment, metrics_port=0)
    zone = game.owner("zone")
    game.loot.batch_drop(hoards(zone, 100))
    single, batched = (
        metric(game.inventory_service, "haversack_calls_total", method=method)
        for method in ("Apply", "BatchApply")
    )
    assert game.holdings(zone) == {"gold": 25_000}
    assert single + batched < 50


def test_a_refused_delivery_and_a_malformed_drop_spoil_no_others(game, loot, zone):
    homeless, malformed = drop_request("no such zone", HERE, table="hoard"), pb.DropRequest()
    answers = loot.batch_drop([homeless, *hoards(zone, 2), malformed])
    assert [type(answer) for answer in answers] == [
        errors.OwnerNotFound,
        pb.DropResponse,
        pb.DropResponse,
        errors.InvalidRequest,
    ]
    assert (game.holdings(zone), loot.batch_drop([])) == ({"gold": 500}, [])


def test_a_batch_whose_answer_from_inventory_is_lost_lands_once(game, zone):
    with Proxy(game.inventory_service.address) as proxy:
        service, loot = game.replica(inventory_address=proxy.address)
        cut = proxy.cut_next_reply_with(b"lost note")
        answers = loot.batch_drop(hoards(zone, 20, note="lost note"))
        service.stop()
    landed = sorted(item.id for answer in answers for item in answer.drops)
    assert (cut.is_set(), game.holdings(zone)) == (True, {"gold": 5000})
    assert landed == sorted(item.id for item in game.inventory.get(zone).items)


async def test_a_batch_goes_on_when_its_caller_stops_waiting(game, zone):
    reached, caller_gone = threading.Event(), threading.Event()

    def hold_back(chunk):
        if b"held note" in chunk:
            reached.set()
            caller_gone.wait()
        return chunk

    with Proxy(game.inventory_service.address) as proxy:
        proxy.edit_request = hold_back
        service, _ = game.replica(
            inventory_address=proxy.address, inventory_timeout_seconds=30, metrics_port=0
        )
        async with AsyncLoot(service.address) as loot:
            call = asyncio.create_task(loot.batch_drop(hoards(zone, 3, note="held note")))
            await asyncio.to_thread(reached.wait, 30)
            call.cancel()
            await asyncio.wait([call])
            wait_until(lambda: metric(service, "haversack_calls_total", code="CANCELLED"))
        caller_gone.set()
        wait_until(
            lambda: [roll.status for roll in game.loot.list_rolls(zone)] == 3 * [pb.ROLL_STATUS_DELIVERED]
        )
        service.stop()
    assert game.holdings(zone) == {"gold": 750}
