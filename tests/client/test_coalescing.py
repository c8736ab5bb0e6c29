"""The SDK sends concurrent calls over a stream, and its callers see what plain calls would give."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import grpc
import pytest

from haversack import AsyncInventory, Inventory, calls, errors, limits, ops, transaction
from haversack.aio import coalescer
from haversack.v1 import inventory_pb2 as pb
from tests.helpers.proxy import Proxy

GOLD = ops.add("gold")


@dataclass
class Sent:
    """A plain call, or one message of a stream."""

    method: str
    transactions: list[pb.Transaction]
    headers: dict
    ended: asyncio.Event
    release: asyncio.Event

    @property
    def notes(self):
        return [each.note for each in self.transactions]


class Relay:
    """Notes each message on its way to the real service. While `holding`, one waits for its release."""

    def __init__(self, channel):
        self.sent = asyncio.Queue()
        self.holding = False
        self.takes_streams = asyncio.Event()
        self.takes_streams.set()
        self.has_streams = True
        self._channel = channel

    async def apply(self, request, context):
        await self._note("Apply", [pb.ApplyRequest.FromString(request).transaction], context, asyncio.Event())
        return await self._channel.unary_unary(f"/{AsyncInventory.service}/Apply")(request)

    async def stream_apply(self, messages, context):
        if not self.has_streams:
            await context.abort(grpc.StatusCode.UNIMPLEMENTED, "no such method")
        await self.takes_streams.wait()
        await context.send_initial_metadata([(calls.ACCEPTED_KEY, "1")])
        ended, writing = asyncio.Event(), asyncio.Lock()
        context.add_done_callback(lambda _: ended.set())

        async def relay(message):
            entries = pb.StreamApplyRequest.FromString(message).entries
            await self._note("StreamApply", [each.transaction for each in entries], context, ended)
            onward = self._channel.stream_stream(f"/{AsyncInventory.service}/StreamApply")
            async for answer in onward(iter([message])):
                async with writing:
                    await context.write(answer)

        async with asyncio.TaskGroup() as relaying:
            async for message in messages:
                relaying.create_task(relay(message))

    async def _note(self, method, transactions, context, ended):
        sent = Sent(method, transactions, dict(context.invocation_metadata()), ended, asyncio.Event())
        self.sent.put_nowait(sent)
        if self.holding:
            await sent.release.wait()

    def seen(self):
        return [self.sent.get_nowait() for _ in range(self.sent.qsize())]


@pytest.fixture
async def relay(service, inventory):
    async with grpc.aio.insecure_channel(service.address) as channel:
        relay = Relay(channel)
        handlers = {
            "Apply": grpc.unary_unary_rpc_method_handler(relay.apply),
            "StreamApply": grpc.stream_stream_rpc_method_handler(relay.stream_apply),
        }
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
def endless_streams(monkeypatch):
    monkeypatch.setattr(coalescer, "STREAM_SECONDS", 3600)


def start(client, owner, note=""):
    return asyncio.create_task(client.apply(owner.id, GOLD, note=note))


async def hold_one(client, relay, owner):
    """Makes a call that the relay holds. It passes later ones."""
    relay.holding = True
    held = start(client, owner), await relay.sent.get()
    relay.holding = False
    return held


async def answers_to(client, transactions):
    return await asyncio.gather(*map(client.submit, transactions), return_exceptions=True)


async def test_concurrent_calls_share_bounded_messages_and_each_gets_its_own_answer(client, relay, ada):
    notes = [str(n) for n in range(600)]
    outcomes = await asyncio.gather(*(start(client, ada, note) for note in notes))
    assert ([outcome.delta.note for outcome in outcomes], ada.counts()) == (notes, [600])
    assert sorted(len(each.notes) for each in relay.seen()) == [24] + 9 * [64]


async def test_the_blocking_clients_threads_share_messages_too(relay, ada):
    notes = [str(n) for n in range(20)]
    relay.takes_streams.clear()
    with Inventory(relay.address, coalesce=True, timeout=60) as client, ThreadPoolExecutor(20) as threads:
        outcomes = threads.map(lambda note: client.apply(ada.id, GOLD, note=note), notes)
        while len(getattr(client._coalescer._stream, "_waiting", ())) < 20:
            await asyncio.sleep(0.01)
        relay.takes_streams.set()
        assert [each.delta.note for each in await asyncio.to_thread(list, outcomes)] == notes
    assert [(each.method, len(each.notes)) for each in relay.seen()] == [("StreamApply", 20)]


async def test_calls_are_plain_unless_coalescing_is_asked_for(relay, ada):
    async with AsyncInventory(relay.address) as plain:
        await asyncio.gather(start(plain, ada), start(plain, ada))
    assert [each.method for each in relay.seen()] == ["Apply", "Apply"]


async def test_calls_are_plain_where_a_stream_is_turned_away(client, relay, ada):
    relay.has_streams, client.retry = False, False
    await asyncio.gather(start(client, ada), start(client, ada))
    assert [(each.method, calls.AGE_KEY in each.headers) for each in relay.seen()] == 2 * [("Apply", False)]


async def test_calls_that_follow_each_other_use_one_stream(client, relay, ada, endless_streams):
    for _ in range(5):
        await client.apply(ada.id, GOLD)
    seen = relay.seen()
    assert (len(seen), len({each.ended for each in seen})) == (5, 1)


async def test_a_stream_ends_after_a_while_and_the_next_call_opens_another(client, relay, ada, monkeypatch):
    monkeypatch.setattr(coalescer, "STREAM_SECONDS", 0.01)
    await client.apply(ada.id, GOLD)
    await (await relay.sent.get()).ended.wait()
    assert ((await client.apply(ada.id, GOLD)).revision, (await relay.sent.get()).method) == (
        3,
        "StreamApply",
    )


async def test_a_call_that_is_stuck_holds_up_no_others(client, relay, ada):
    stuck, held = await hold_one(client, relay, ada)
    assert (await client.apply(ada.id, GOLD)).revision == 2
    held.release.set()
    assert (await stuck).revision == 3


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


async def test_calls_whose_answers_are_lost_are_replayed(service, ada):
    with Proxy(service.address) as proxy:
        cut = proxy.cut_next_reply_with(b"lost note")
        async with AsyncInventory(proxy.address, coalesce=True) as client:
            outcomes = await asyncio.gather(*(start(client, ada, "lost note") for _ in range(5)))
    assert (cut.is_set(), [each.replayed for each in outcomes], ada.counts()) == (True, 5 * [True], [5])


async def test_without_retries_each_caller_of_a_lost_message_learns_its_own_request_id(service, ada):
    transactions = [transaction(ada.id, GOLD, note="lost note") for _ in range(3)]
    with Proxy(service.address) as proxy:
        proxy.cut_next_reply_with(b"lost note")
        async with AsyncInventory(proxy.address, coalesce=True, retry=False) as client:
            failures = await answers_to(client, transactions)
    assert [(type(each), each.request_id) for each in failures] == [
        (errors.Unavailable, each.request_id) for each in transactions
    ]


async def test_each_caller_in_a_message_has_its_own_deadline(client, relay, ada):
    async def call(note, timeout):
        client.timeout = timeout
        return await client.apply(ada.id, GOLD, note=note)

    await call("opens the stream", 60)
    relay.seen()
    # They leave in the loop's next turns, and the relay holds them for longer than the hasty ones wait.
    relay.holding, client.retry = True, False
    timeouts = {"hasty": 0.5, "patient": 60, "hasty too": 0.6}
    hasty, patient, hasty_too = (asyncio.create_task(call(*each)) for each in timeouts.items())
    message = await asyncio.wait_for(relay.sent.get(), 60)
    assert message.notes == list(timeouts)
    for caller in (hasty, hasty_too):
        with pytest.raises(errors.Unavailable):
            await caller
    assert not patient.done()
    message.release.set()
    assert (await patient).delta.note == "patient"


async def test_a_call_cancelled_before_it_leaves_is_never_sent(client, relay, ada):
    relay.takes_streams.clear()
    kept, cancelled = start(client, ada, "kept"), start(client, ada, "cancelled")
    await asyncio.sleep(0)
    cancelled.cancel()
    relay.takes_streams.set()
    await kept
    assert [each.notes for each in relay.seen()] == [["kept"]]


async def test_cancelling_one_caller_leaves_the_rest_of_its_message_alone(client, relay, ada):
    relay.holding = True
    cancelled, kept = start(client, ada), start(client, ada, "kept")
    message = await relay.sent.get()
    cancelled.cancel()
    await asyncio.wait([cancelled])
    message.release.set()
    assert ((await kept).delta.note, cancelled.cancelled()) == ("kept", True)


async def test_a_stream_is_cancelled_with_its_last_caller(client, relay, ada, endless_streams):
    relay.holding, client.timeout = True, 3600
    callers = [start(client, ada), start(client, ada)]
    message = await relay.sent.get()
    for caller in callers:
        caller.cancel()
    await message.ended.wait()
    assert ada.counts() == []


@pytest.mark.parametrize("coalesce", [False, True])
async def test_closing_the_client_cancels_its_calls_and_refuses_later_ones(relay, ada, coalesce):
    relay.holding = True
    async with AsyncInventory(relay.address, coalesce=coalesce) as client:
        callers = [start(client, ada), start(client, ada)]
        await relay.sent.get()
    await asyncio.wait(callers)
    assert [caller.cancelled() for caller in callers] == [True, True]
    with pytest.raises(grpc.aio.UsageError):
        await client.apply(ada.id, GOLD)


async def test_each_transaction_carries_its_callers_trace_id_and_the_stream_none(client, relay, ada):
    async def traced(trace_id):
        calls.trace_id.set(trace_id)
        await client.apply(ada.id, GOLD)

    await asyncio.gather(traced("raid"), traced("duel"))
    (message,) = relay.seen()
    assert [each.trace_id for each in message.transactions] == ["raid", "duel"]
    assert calls.TRACE_KEY not in message.headers
