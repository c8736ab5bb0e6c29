"""StreamApply treats each entry as a call of its own, holds a sender back, and hands over when it stops."""

import queue
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from haversack import Inventory, calls, errors, limits, ops, transaction
from haversack.v1 import inventory_pb2 as pb
from haversack.v1.inventory_pb2_grpc import InventoryServiceStub
from tests.helpers.proxy import Proxy
from tests.helpers.services import metric
from tests.helpers.waiting import wait_until
from tests.helpers.world import CATALOG

GOLD = ops.add("gold")


class Stream:
    """A bare stream, as a caller in any language has it."""

    def __init__(self, deployment, service):
        self._messages = queue.SimpleQueue()
        deployment.callback(self.close)
        channel = deployment.enter_context(grpc.insecure_channel(service.address))
        self.call = InventoryServiceStub(channel).StreamApply(iter(self._messages.get, None), timeout=120)
        self._tags = iter(range(10**6))

    def send(self, *transactions, **terms):
        entries = [
            pb.StreamedTransaction(transaction=each, tag=next(self._tags), **terms) for each in transactions
        ]
        self._messages.put(pb.StreamApplyRequest(entries=entries))

    def read(self, count):
        """The next results by tag, each an outcome or an error."""
        results = {}
        while len(results) < count:
            for each in next(self.call).results:
                results[each.tag] = (
                    errors.from_refusal(each.refusal) if each.HasField("refusal") else each.outcome
                )
        return results

    def close(self):
        self._messages.put(None)

    def failure(self):
        with pytest.raises(grpc.RpcError) as failure:
            next(self.call)
        return calls.from_rpc_error(failure.value, "the service")


def start(deployment, **settings):
    service = deployment.start("inventory", metrics_port=0, **settings)
    client = deployment.enter_context(Inventory(service.address, timeout=60))
    client.publish_catalog(CATALOG)
    client.create("ada", "player")
    return service, client, Stream(deployment, service)


def gold(count=1):
    return [transaction("ada", GOLD) for _ in range(count)]


def gold_of(client):
    return sum(item.count for item in client.get("ada").items)


@pytest.fixture
def frozen(own_redis):
    yield lambda is_frozen: own_redis.process.send_signal(signal.SIGSTOP if is_frozen else signal.SIGCONT)
    own_redis.process.send_signal(signal.SIGCONT)


def test_each_entry_is_answered_counted_and_replayed_as_a_call_would_be(deployment):
    service, client, stream = start(deployment, receipt_seconds=60)
    (first,) = gold()
    stream.send(first, transaction("nobody", GOLD), pb.Transaction())
    answers = stream.read(3)
    stream.send(first, *gold(), age_ms=61_000)
    answers |= stream.read(2)
    assert [type(answers[tag]) for tag in range(5)] == [
        *(pb.Outcome, errors.OwnerNotFound, errors.InvalidRequest),
        *(pb.Outcome, errors.RepeatTooLate),
    ]
    assert (answers[0].replayed, answers[3].replayed, client.submit(first).replayed) == (False, True, True)
    stream.close()
    assert (list(stream.call), gold_of(client)) == ([], 1)
    counted = {"method": "StreamApply"}
    assert metric(service, "haversack_calls_total", code="OK", **counted) == 2
    assert metric(service, "haversack_refusals_total", **counted) == 3
    assert metric(service, "haversack_call_seconds_count", **counted) == 5


def test_a_message_with_too_many_entries_ends_the_stream_after_the_earlier_ones_are_answered(deployment):
    _, client, stream = start(deployment)
    stream.send(*gold())
    stream.send(*gold(limits.TRANSACTIONS_IN_BATCH + 1))
    assert type(stream.read(1)[0]) is pb.Outcome
    assert (type(stream.failure()), gold_of(client)) == (errors.LimitExceeded, 1)


def test_an_entry_has_its_own_timeout(own_redis, deployment, frozen):
    _, _, stream = start(deployment, redis_url=own_redis.url, redis_timeout_seconds=60)
    frozen(True)
    stream.send(*gold())
    stream.send(*gold(), timeout_ms=50)
    assert {tag: type(each) for tag, each in stream.read(1).items()} == {1: errors.Unavailable}
    frozen(False)
    assert type(stream.read(1)[0]) is pb.Outcome


def test_a_sender_is_held_back_within_its_share_of_the_load_and_loses_nothing(own_redis, deployment, frozen):
    service, client, stream = start(
        deployment, redis_url=own_redis.url, redis_timeout_seconds=60, max_load=40
    )
    frozen(True)
    for _ in range(200):
        stream.send(*gold())
    wait_until(lambda: metric(service, "haversack_load") >= 30)
    with ThreadPoolExecutor() as pool, Inventory(service.address, retry=False, timeout=60) as other:
        bystander = pool.submit(other.apply, "ada", GOLD)
        wait_until(lambda: bystander.done() or metric(service, "haversack_load") > 30)
        assert metric(service, "haversack_load") == 31
        frozen(False)
        assert bystander.result().revision
    assert {type(each) for each in stream.read(200).values()} == {pb.Outcome}
    assert gold_of(client) == 201
    wait_until(lambda: metric(service, "haversack_load") == 0)


def test_a_replica_that_stops_answers_what_it_began_and_then_says_to_move(own_redis, deployment, frozen):
    service, _, stream = start(deployment, redis_url=own_redis.url, redis_timeout_seconds=60)
    idle = Stream(deployment, service)
    idle.call.initial_metadata()
    frozen(True)
    stream.send(*gold(3))
    wait_until(lambda: metric(service, "haversack_load") >= 3)
    service.process.send_signal(signal.SIGTERM)
    assert "stopping" in idle.failure().message
    frozen(False)
    assert {type(each) for each in stream.read(3).values()} == {pb.Outcome}
    failure = stream.failure()
    assert (type(failure), "stopping" in failure.message) == (errors.Unavailable, True)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_the_sdk_moves_to_another_replica_and_applies_each_call_once(deployment, ending):
    first, _, _ = start(deployment)
    second = deployment.start("inventory", metrics_port=0)
    with (
        Proxy(first.address) as proxy,
        Inventory(proxy.address, coalesce=True, timeout=60) as client,
        ThreadPoolExecutor(8) as threads,
    ):
        has_moved = False

        def play(_):
            made = 0
            while not has_moved:
                client.apply("ada", GOLD)
                made += 1
                time.sleep(0.001)
            return made

        counts = threads.map(play, range(8))
        try:
            wait_until(lambda: metric(first, "haversack_calls_total", method="StreamApply") > 20)
            first.process.send_signal(ending)
            proxy.redirect(second.address)
            wait_until(lambda: metric(second, "haversack_calls_total", method="StreamApply") > 20)
        finally:
            has_moved = True
        assert sum(counts) == gold_of(client)
