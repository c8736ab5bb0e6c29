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


def test_a_batch_of_drops_is_delivered_in_batches_or_on_a_cluster_over_a_stream(deployment):
    game = Game(deployment, metrics_port=0)
    zone = game.owner("zone")
    game.loot.batch_drop(hoards(zone, 100))
    single, batched, streamed = (
        metric(game.inventory_service, "haversack_calls_total", method=method)
        for method in ("Apply", "BatchApply", "StreamApply")
    )
    assert game.holdings(zone) == {"gold": 25_000}
    is_cluster = "redis_cluster_nodes" in deployment.settings
    assert (single, batched, streamed) == ((0, 0, 100) if is_cluster else (0, 2, 0))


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


def test_one_players_drops_in_a_batch_each_take_a_step_of_pity(game, loot, zone, ada):
    others = [game.owner() for _ in range(3)]
    loot.set_pity(others[0], {"ring": 4})
    players = [ada, *others, *[ada] * 5]
    answers = loot.batch_drop([drop_request(zone, HERE, table="wish", player=each) for each in players])
    assert sorted(answer.rolls[0].pity_before["ring"] for answer in answers) == [0, 0, 0, 0, 1, 2, 3, 4, 4]
    assert game.holdings(zone) == {"ring": 2, "pebble": 7}
    assert [loot.get_pity(each) for each in (ada, *others)] == [{"ring": 1}, {}, {"ring": 1}, {"ring": 1}]


def test_repeats_and_shared_once_keys_inside_a_batch_drop_once(game, loot, zone):
    (request,) = hoards(zone, 1)
    answers = loot.batch_drop([request, request, *hoards(zone, 2, once_key="boss")])
    assert ([each.replayed for each in answers], game.holdings(zone)) == ([False, True] * 2, {"gold": 500})
    assert answers[0].drops == answers[1].drops != answers[2].drops == answers[3].drops


def test_a_drop_that_a_batch_could_not_deliver_frees_its_once_key(game, loot):
    (refused,) = loot.batch_drop(hoards("later zone", 1, once_key="boss"))
    game.inventory.create("later zone", "zone")
    (answer,) = loot.batch_drop(hoards("later zone", 1, once_key="boss"))
    assert (type(refused), answer.replayed, len(answer.drops)) == (errors.OwnerNotFound, False, 3)


def test_a_batch_is_recorded_before_it_is_delivered_and_a_repeat_finishes_it(game, zone):
    def pending_after_a_try():
        """A batch that cannot read the catalog in time fails too, but before it has rolled."""
        assert {type(each) for each in loot.batch_drop(requests)} == {errors.Unavailable}
        return [roll.id for roll in game.loot.list_rolls(zone) if roll.status == pb.ROLL_STATUS_PENDING]

    requests = hoards(zone, 5)
    with Proxy(game.inventory_service.address) as proxy:
        service, loot = game.replica(inventory_address=proxy.address, inventory_timeout_seconds=0.5)
        loot.drop(zone, HERE, table="empty")
        # Only deliveries are lost: after a slot's move or a reconnection it reads the catalog again.
        proxy.edit_request, loot.retry = lambda chunk: None if b"roll:" in chunk else chunk, False
        pending = wait_until(pending_after_a_try)
        service.stop()
    assert (len(pending), game.holdings(zone)) == (5, {})
    assert sorted(each.rolls[0].id for each in game.loot.batch_drop(requests)) == sorted(pending)
    assert game.holdings(zone) == {"gold": 1250}
