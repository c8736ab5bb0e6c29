"""No retry applies a call twice, however late it comes and whatever stands between."""

import asyncio
import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from haversack import AsyncInventory, Inventory, Loot, calls, errors, ops, pickup_request, transaction
from haversack.v1 import inventory_pb2
from haversack.v1.inventory_pb2_grpc import InventoryServiceStub
from tests.helpers.deployment import Deployment
from tests.helpers.proxy import Proxy
from tests.helpers.services import TABLES, Services
from tests.helpers.waiting import wait_until
from tests.helpers.world import CATALOG

RECEIPT_SECONDS = 1
APPLY = f"/{Inventory.service}/Apply"


@pytest.fixture(scope="module")
def game(redis_url, tmp_path_factory):
    with Deployment(redis_url, tmp_path_factory.mktemp("late")) as deployment:
        game = Services(deployment, receipt_seconds=RECEIPT_SECONDS).publish()
        game.deployment = deployment
        yield game


class Outage(Proxy):
    """Loses every reply from the moment that a request with the marker passes, until `end`."""

    def __init__(self, target, marker=b"lose-me"):
        super().__init__(target)
        self.has_begun = self._is_over = False
        self._marker = marker

    def edit_request(self, chunk):
        self.has_begun |= self._marker in chunk
        return chunk

    def edit_reply(self, chunk):
        return b"" if self.has_begun and not self._is_over else chunk

    def end(self):
        self._is_over = True
        self.cut_connections()


def after_an_outage(game, service, call, has_run, meanwhile=lambda: None):
    """The error of a call whose first attempt runs, and whose repeat comes when the receipt has gone."""
    kind = Inventory if service is game.inventory_service else Loot
    with (
        Outage(service.address) as proxy,
        kind(proxy.address, timeout=365) as client,
        ThreadPoolExecutor() as pool,
    ):
        answer = pool.submit(call, client)
        wait_until(has_run)
        meanwhile()
        game.deployment.wait_for_clock(game.deployment.now_ms() + 1000 * RECEIPT_SECONDS + 200)
        proxy.end()
        return answer.exception() or answer.result()


def count(game, owner, definition):
    return sum(item.count for item in game.inventory.get(owner).items if item.definition == definition)


@pytest.fixture
def ada(game, request):
    name = f"ada-{abs(hash(request.node.name))}"
    game.inventory.create(name, "player")
    return name


ADDS_A_SWORD = {
    "apply": lambda client, ada: client.apply(ada, ops.add("sword"), note="lose-me"),
    "batch": lambda client, ada: client.batch_apply([transaction(ada, ops.add("sword"), note="lose-me")])[0],
    "grant": lambda client, ada: client.grant(ada, table="armoury", note="lose-me"),
}


@pytest.mark.parametrize("call", ADDS_A_SWORD)
def test_a_repeat_that_outlives_its_receipt_is_refused_as_unknown(game, ada, call):
    service = game.loot_service if call == "grant" else game.inventory_service
    error = after_an_outage(
        game, service, lambda it: ADDS_A_SWORD[call](it, ada), lambda: count(game, ada, "sword")
    )
    assert (type(error), count(game, ada, "sword")) == (errors.RepeatTooLate, 1)
    assert isinstance(error, errors.Unavailable) and error.request_id


@pytest.mark.parametrize("in_batch", [False, True])
def test_so_is_a_pickup_of_part_of_a_stack(game, ada, in_batch):
    (pile,) = game.loot.spawn("cave", (0, 0), ops.new_item("gold", 10)).drops
    terms = {"count": 3, "note": "lose-me"}

    def pick_up(loot):
        if in_batch:
            return loot.batch_pickup([pickup_request(ada, "cave", pile, **terms)])[0]
        return loot.pickup(ada, "cave", pile, **terms)

    error = after_an_outage(game, game.loot_service, pick_up, lambda: count(game, ada, "gold"))
    assert (type(error), count(game, ada, "gold")) == (errors.RepeatTooLate, 3)


def test_a_late_deletion_spares_the_new_owner(game, ada):
    error = after_an_outage(
        game,
        game.inventory_service,
        lambda client: client.delete(ada, request_id="lose-me"),
        lambda: game.inventory.get_life(ada).life.ended_at_ms,
        meanwhile=lambda: game.inventory.create(ada, "recruit"),
    )
    assert (type(error), count(game, ada, "gold")) == (errors.RepeatTooLate, 7)


def test_a_repeated_erasure_spares_the_new_owner(game, patient):
    with (
        Outage(patient.address) as proxy,
        Inventory(proxy.address, timeout=365) as client,
        ThreadPoolExecutor() as pool,
    ):
        patient.create("lose-me", "player")
        erasure = pool.submit(client.erase_owner, "lose-me")
        wait_until(lambda: not patient.get_life("lose-me").HasField("life"))
        patient.create("lose-me", "recruit")
        proxy.end()
        erasure.result()
    assert count(game, "lose-me", "gold") == 7


def test_a_deletions_receipt_does_not_answer_for_an_erasure(patient, ada):
    patient.delete(ada, request_id="goodbye")
    with pytest.raises(errors.RequestIdReused):
        patient.erase_owner(ada, request_id="goodbye")


def test_a_late_change_of_pity_does_not_undo_a_later_one(game, ada):
    error = after_an_outage(
        game,
        game.loot_service,
        lambda loot: loot.set_pity(ada, {"ring": 1}, request_id="lose-me"),
        lambda: game.loot.get_pity(ada),
        meanwhile=lambda: game.loot.set_pity(ada, {"ring": 2}),
    )
    assert (type(error), game.loot.get_pity(ada)) == (errors.RepeatTooLate, {"ring": 2})


def test_a_repeated_publish_does_not_undo_a_later_one(game):
    first = game.loot.get_tables().version + 1
    answer = after_an_outage(
        game,
        game.loot_service,
        lambda loot: loot.publish_tables({"tables": TABLES["tables"] | {"lose-me": {}}}),
        lambda: game.loot.get_tables().version == first,
        meanwhile=lambda: game.loot.publish_tables(TABLES),
    )
    assert (answer.version, game.loot.get_tables().version) == (first, first + 1)


def test_nor_does_one_that_was_long_on_its_way(game):
    request = inventory_pb2.PublishCatalogRequest(
        catalog_json=json.dumps(CATALOG | {"items": CATALOG["items"] | {"delayed": {}}})
    )
    with grpc.insecure_channel(game.inventory_service.address) as channel:
        publish = InventoryServiceStub(channel).PublishCatalog
        first = publish(request).version
        game.inventory.publish_catalog(CATALOG)
        game.deployment.wait_for_clock(game.deployment.now_ms() + 50)
        repeat = publish(request, metadata=calls.metadata("", age_seconds=0.001))  # Its age when it left.
    assert (repeat.version, game.inventory.get_catalog().version) == (first, first + 1)


def test_a_repeat_is_not_taken_for_another_publish_of_the_same_content(game):
    text = json.dumps(CATALOG | {"items": CATALOG["items"] | {"again": {}}})
    with grpc.insecure_channel(game.inventory_service.address) as channel:
        publish = InventoryServiceStub(channel).PublishCatalog
        first = publish(inventory_pb2.PublishCatalogRequest(catalog_json=text, request_id="first")).version
        game.inventory.publish_catalog(CATALOG)
        request = inventory_pb2.PublishCatalogRequest(catalog_json=text, request_id="second")
        assert publish(request, metadata=calls.metadata("", age_seconds=0.001)).version == first + 2


def test_a_once_key_answers_a_repeat_however_late(game, ada):
    def apply(client):
        return client.apply(ada, ops.add("sword"), note="lose-me", once_key="order-1")

    error = after_an_outage(game, game.inventory_service, apply, lambda: count(game, ada, "sword"))
    assert (type(error), count(game, ada, "sword")) == (errors.AlreadyApplied, 1)


async def test_the_callers_own_late_repeat_is_refused_too_and_spoils_no_coalesced_call(game, ada):
    payment = transaction(ada, ops.add("gold"), note="lose-me")
    with Outage(game.inventory_service.address) as proxy:
        async with AsyncInventory(proxy.address, timeout=2 * RECEIPT_SECONDS, coalesce=True) as client:
            with pytest.raises(errors.Unavailable):
                await client.submit(payment)
            wait_until(lambda: count(game, ada, "gold") and not receipts_of(game, ada))
            proxy.end()
            client.timeout = 30
            await client.get(ada)
            late, new = await asyncio.gather(
                client.submit(payment), client.apply(ada, ops.add("ring")), return_exceptions=True
            )
    assert (type(late), bool(new.delta.added), count(game, ada, "gold")) == (errors.RepeatTooLate, True, 1)


def test_nor_does_it_spoil_a_new_entry_of_its_batch(game, ada):
    payment = transaction(ada, ops.add("gold"), note="lose-me")
    with (
        Outage(game.inventory_service.address) as proxy,
        Inventory(proxy.address, timeout=2 * RECEIPT_SECONDS) as client,
    ):
        with pytest.raises(errors.Unavailable):
            client.batch_apply([payment])
        wait_until(lambda: count(game, ada, "gold") and not receipts_of(game, ada))
        proxy.end()
        client.timeout = 30
        client.get(ada)
        late, new = client.batch_apply([payment, transaction(ada, ops.add("ring"))])
    assert (type(late), type(new)) == (errors.RepeatTooLate, inventory_pb2.Outcome)
    assert (count(game, ada, "gold"), count(game, ada, "ring")) == (1, 1)


def receipts_of(game, owner):
    return [key for key in game.deployment.keys_of(owner) if ":receipt:" in key]


def test_a_repeat_that_is_sent_in_time_and_waits_in_a_frozen_redis_is_refused(own_redis, tmp_path):
    with Deployment(own_redis.url, tmp_path) as deployment:
        service = deployment.start("inventory", receipt_seconds=3, redis_timeout_seconds=60)
        inventory = deployment.enter_context(Inventory(service.address))
        inventory.publish_catalog(CATALOG)
        inventory.create("ada", "player")
        payment = transaction("ada", ops.add("gold"))
        inventory.submit(payment)
        channel = deployment.enter_context(grpc.insecure_channel(service.address))
        request = inventory_pb2.ApplyRequest(transaction=payment).SerializeToString()
        own_redis.process.send_signal(signal.SIGSTOP)
        try:
            repeat = channel.unary_unary(APPLY).future(request, metadata=calls.metadata("", age_seconds=0.1))
            time.sleep(5)  # Redis's clock cannot be asked, and the receipt has to expire.
        finally:
            own_redis.process.send_signal(signal.SIGCONT)
        assert isinstance(calls.from_rpc_error(repeat.exception(), ""), errors.RepeatTooLate)
        assert [item.count for item in inventory.get("ada").items] == [1]


class Spoiler(grpc.GenericRpcHandler):
    """A proxy that passes only `Apply` on, and answers the first with a status of its own."""

    def __init__(self, channel, status):
        self._channel, self._statuses = channel, [status]

    def service(self, details):
        def relay(request, context):
            answer = self._channel.unary_unary(details.method)(request)
            if self._statuses:
                context.abort(self._statuses.pop(), "Received message larger than max, or the stream broke")
            return answer

        def forbid(request, context):
            context.abort(grpc.StatusCode.PERMISSION_DENIED, "only the game's calls may pass")

        return grpc.unary_unary_rpc_method_handler(relay if details.method == APPLY else forbid)


@pytest.mark.parametrize("status", [each for each in grpc.StatusCode if each != grpc.StatusCode.OK], ids=str)
def test_any_status_that_is_not_the_services_means_unknown_and_is_retried(patient, status):
    owner = f"ada-{status.name}"
    patient.create(owner, "player")
    with grpc.insecure_channel(patient.address) as channel, ThreadPoolExecutor(2) as pool:
        proxy = grpc.server(pool, handlers=[Spoiler(channel, status)])
        address = f"127.0.0.1:{proxy.add_insecure_port('127.0.0.1:0')}"
        proxy.start()
        with Inventory(address, timeout=30) as client:
            outcome = client.apply(owner, ops.add("gold"))
        proxy.stop(0).wait()
    assert (outcome.replayed, [item.count for item in patient.get(owner).items]) == (True, [1])


@pytest.fixture(scope="module")
def patient(game):
    """A client of a replica whose receipts last as long as usual."""
    return game.deployment.enter_context(Inventory(game.deployment.start("inventory").address, timeout=30))


def test_an_age_that_is_no_number_is_refused_by_name(game):
    with (
        grpc.insecure_channel(game.inventory_service.address) as channel,
        pytest.raises(grpc.RpcError) as failure,
    ):
        channel.unary_unary(APPLY)(b"", metadata=[(calls.AGE_KEY, "-5")])
    assert calls.AGE_KEY in failure.value.details()
