"""The async SDK sends concurrent calls as batches, and its callers see what plain calls would give."""

import asyncio
from dataclasses import dataclass

import grpc
import pytest

from haversack import AsyncInventory, calls, errors, limits, ops, transaction
from haversack.aio import coalescer
from haversack.v1 import inventory_pb2 as pb
from tests.helpers.proxy import Proxy

GOLD = ops.add("gold")


@dataclass
class Call:
    method: str
    notes: list[str]
    trace_id: str | None
    release: asyncio.Event
    ended: asyncio.Event


class Relay:
    """Notes each call on its way to the real service. While `holding`, a call waits for its release."""

    def __init__(self, channel):
        self.calls = asyncio.Queue()
        self.holding = False
        self._channel = channel

    def handler(self, method):
        async def relay(request, context):
            notes = [each.note for each in pb.BatchApplyRequest.FromString(request).transactions]
            trace_id = dict(context.invocation_metadata()).get(calls.TRACE_KEY)
            call = Call(method, notes, trace_id, asyncio.Event(), asyncio.Event())
            context.add_done_callback(lambda _: call.ended.set())
            self.calls.put_nowait(call)
            if self.holding:
                await call.release.wait()
            return await self._channel.unary_unary(f"/{AsyncInventory.service}/{method}")(request)

        return grpc.unary_unary_rpc_method_handler(relay)

    def seen(self):
        return [self.calls.get_nowait() for _ in range(self.calls.qsize())]


@pytest.fixture
async def relay(service, inventory):
    async with grpc.aio.insecure_channel(service.address) as channel:
        relay = Relay(channel)
        handlers = {method: relay.handler(method) for method in ("Apply", "BatchApply")}
        server = grpc.aio.server(
            handlers=[grpc.method_handlers_generic_handler(AsyncInventory.service, handlers)]
        )
        relay.address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
        await server.start()
        yield relay
        await server.stop(None)


@pytest.fixture
async def client(relay):
    async with AsyncInventory(relay.address, coalesce=True, timeout=60) as coalescing:
        yield coalescing


@pytest.fixture
def endless_patience(monkeypatch):
    monkeypatch.setattr(coalescer, "LONGEST_WAIT_SECONDS", 3600)


def start(client, owner, note=""):
    return asyncio.create_task(client.apply(owner.id, GOLD, note=note))


async def keep_busy(client, relay, owner):
    """Makes as many calls as may be under way. The relay holds them, and passes later ones."""
    relay.holding = True
    held = [(start(client, owner), await relay.calls.get()) for _ in range(coalescer.CALLS_AT_ONCE)]
    relay.holding = False
    return held


async def finish(held):
    for task, call in held:
        call.release.set()
        await task


async def answers_to(client, transactions):
    return await asyncio.gather(*map(client.submit, transactions), return_exceptions=True)


async def test_concurrent_calls_leave_in_bounded_batches_and_each_gets_its_own_answer(client, relay, ada):
    notes = [str(n) for n in range(600)]
    outcomes = await asyncio.gather(*(start(client, ada, note) for note in notes))
    assert ([outcome.delta.note for outcome in outcomes], ada.counts()) == (notes, [600])
    assert sorted(len(call.notes) for call in relay.seen()) == [24] + 9 * [64]


async def test_calls_are_plain_unless_coalescing_is_asked_for(relay, ada):
    async with AsyncInventory(relay.address) as plain:
        await asyncio.gather(start(plain, ada), start(plain, ada))
    assert [call.method for call in relay.seen()] == ["Apply", "Apply"]


async def test_a_call_on_an_idle_client_waits_for_nothing(client, relay, ada, endless_patience):
    for _ in range(5):
        await client.apply(ada.id, GOLD)
    assert [call.method for call in relay.seen()] == 5 * ["Apply"]


async def test_calls_gather_while_the_service_is_busy(client, relay, ada, endless_patience):
    held, late = await keep_busy(client, relay, ada), []
    for note in "abc":
        late.append(start(client, ada, note))
        await asyncio.sleep(0)
        await asyncio.sleep(0)
    await finish(held)
    await asyncio.gather(*late)
    assert [call.notes for call in relay.seen()] == [["a", "b", "c"]]


async def test_calls_that_are_stuck_hold_up_no_others(client, relay, ada):
    held = await keep_busy(client, relay, ada)
    assert (await client.apply(ada.id, GOLD)).revision == 2
    await finish(held)


async def test_refusals_are_those_of_plain_calls(service, ada):
    transactions = [
        transaction(ada.id, GOLD, ops.remove(ops.of("gem", 1))),
        transaction(ada.id, GOLD, expected_revision=99),
        transaction("nobody", GOLD),
        transaction(ada.id),
        transaction(ada.id, ops.remove("gone"), dry_run=True),
        pb.Transaction(),
    ]

    async def refusals(coalesce):
        async with AsyncInventory(service.address, coalesce=coalesce) as client:
            heard = []
            client.refusal_listeners.append(heard.append)
            raised = [(type(error), vars(error)) for error in await answers_to(client, transactions)]
            return raised, {(each.owner, each.error.request_id) for each in heard}

    raised, heard = await refusals(coalesce=True)
    assert (raised, heard) == await refusals(coalesce=False)
    assert (raised[0][0], raised[0][1]["operation"], len(heard)) == (errors.NotEnough, 1, 4)


async def test_a_request_that_is_too_large_is_refused_alone(service, ada):
    huge = transaction(ada.id, GOLD, note="x" * limits.REQUEST_BYTES)
    async with AsyncInventory(service.address, coalesce=True) as client:
        answers = await answers_to(client, [transaction(ada.id, GOLD), huge, transaction(ada.id, GOLD)])
    assert [type(answer) for answer in answers] == [pb.Outcome, errors.LimitExceeded, pb.Outcome]


async def test_a_batch_whose_reply_is_lost_is_replayed(service, ada):
    with Proxy(service.address) as proxy:
        cut = proxy.cut_next_reply_with(b"lost note")
        async with AsyncInventory(proxy.address, coalesce=True) as client:
            outcomes = await asyncio.gather(*(start(client, ada, "lost note") for _ in range(5)))
    assert (cut.is_set(), [each.replayed for each in outcomes], ada.counts()) == (True, 5 * [True], [5])


async def test_without_retries_each_caller_of_a_lost_batch_learns_its_own_request_id(service, ada):
    transactions = [transaction(ada.id, GOLD, note="lost note") for _ in range(3)]
    with Proxy(service.address) as proxy:
        proxy.cut_next_reply_with(b"lost note")
        async with AsyncInventory(proxy.address, coalesce=True, retry=False) as client:
            failures = await answers_to(client, transactions)
    assert [(type(each), each.request_id) for each in failures] == [
        (errors.Unavailable, each.request_id) for each in transactions
    ]


async def test_each_caller_in_a_batch_has_its_own_deadline(client, relay, ada):
    async def call(note, timeout):
        client.timeout = timeout
        return await client.apply(ada.id, GOLD, note=note)

    # On an idle client they leave in the loop's next turn, ahead of any timer, however slow the machine.
    relay.holding, client.retry = True, False
    timeouts = {"hasty": 0.05, "patient": 60, "hasty too": 0.1}
    hasty, patient, hasty_too = (asyncio.create_task(call(*each)) for each in timeouts.items())
    batch = await asyncio.wait_for(relay.calls.get(), 60)
    assert batch.notes == list(timeouts)
    for caller in (hasty, hasty_too):
        with pytest.raises(errors.Unavailable):
            await caller
    assert not patient.done()
    batch.release.set()
    assert (await patient).delta.note == "patient"


async def test_a_call_cancelled_before_it_leaves_is_never_sent(client, relay, ada, endless_patience):
    held = await keep_busy(client, relay, ada)
    kept, cancelled = start(client, ada, "kept"), start(client, ada, "cancelled")
    await asyncio.sleep(0)
    cancelled.cancel()
    await finish(held)
    await kept
    assert [call.notes for call in relay.seen()] == [["kept"]]


async def test_cancelling_one_caller_leaves_the_rest_of_its_batch_alone(client, relay, ada):
    relay.holding = True
    cancelled, kept = start(client, ada), start(client, ada, "kept")
    batch = await relay.calls.get()
    cancelled.cancel()
    await asyncio.wait([cancelled])
    batch.release.set()
    assert ((await kept).delta.note, cancelled.cancelled()) == ("kept", True)


async def test_a_batch_is_cancelled_with_its_last_caller(client, relay, ada):
    relay.holding, client.timeout = True, 3600
    callers = [start(client, ada), start(client, ada)]
    batch = await relay.calls.get()
    for caller in callers:
        caller.cancel()
    await batch.ended.wait()
    assert ada.counts() == []


@pytest.mark.parametrize("coalesce", [False, True])
async def test_closing_the_client_cancels_its_calls_and_refuses_later_ones(relay, ada, coalesce):
    relay.holding = True
    async with AsyncInventory(relay.address, coalesce=coalesce) as client:
        callers = [start(client, ada), start(client, ada)]
        await relay.calls.get()
    await asyncio.wait(callers)
    assert [caller.cancelled() for caller in callers] == [True, True]
    with pytest.raises(grpc.aio.UsageError):
        await client.apply(ada.id, GOLD)


async def test_a_batch_carries_a_trace_id_only_if_its_callers_share_it(client, relay, ada):
    async def traced(trace_id):
        calls.trace_id.set(trace_id)
        await client.apply(ada.id, GOLD)

    await asyncio.gather(traced("raid"), traced("raid"))
    await asyncio.gather(traced("raid"), traced("duel"))
    assert [call.trace_id for call in relay.seen()] == ["raid", None]
