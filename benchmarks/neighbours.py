"""Loads that one careless caller can make, each on connections of its own, and a bystander beside them."""

import asyncio
import contextlib
import json
import os
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from typing import Any

import grpc

from benchmarks.load import Sample, WrongAnswer, measure, together
from benchmarks.session import Session
from benchmarks.stack import Server, Stack
from haversack import calls, limits, ops, transaction
from haversack.v1 import inventory_pb2 as pb
from haversack.v1 import loot_pb2

Work = Callable[[], Awaitable[object]]
Load = Callable[[Session], AbstractAsyncContextManager[Work]]
"""Sets the scene, and gives the hostile work. It checks its own answers."""

# A client that does not read takes only this much off the service's hands.
_UNREAD = [("grpc.http2.bdp_probe", 0)]


def _scaled(session: Session, at_full_size: int) -> int:
    return max(2, at_full_size * session.sizes.large // limits.ITEMS_IN_OWNER)


async def _filled(session: Session, template: str, count: int, text_bytes: int = 0) -> str:
    (owner,) = await session.create(template, 1)
    attributes = {"story": "x" * text_bytes} if text_bytes else None
    place = ops.point("ground", 0, 0) if template == "zone" else None
    item = ops.new_item("trinket_0", attributes=attributes, at=place)
    await session.stock(owner.owner, [item] * _scaled(session, count))
    return owner.owner


@contextlib.asynccontextmanager
async def _own_method(stack: Stack, server: Server, name: str) -> AsyncIterator[Callable[..., Any]]:
    async with stack.open_channel(server) as channel:
        yield stack.method(server, name, channel)


def _watch(stack: Stack, channel: grpc.aio.Channel, owners: list[str]) -> Any:
    request = pb.WatchRequest(owners=[pb.WatchedOwner(owner=owner) for owner in owners])
    method: Any = channel.unary_stream(f"/{stack.inventory.service}/Watch")
    return method(request.SerializeToString(), metadata=calls.metadata(stack.credentials.token))


@contextlib.asynccontextmanager
async def searches(session: Session) -> AsyncIterator[Work]:
    """One batch of 512 searches by tag, in an owner of 4,000 stacks."""
    owner = await _filled(session, "hoard", 4000)
    search = ops.expect_no(ops.tagged("Item.Trinket", 4001))  # A search that has enough would stop.
    batch = [transaction(owner, search) for _ in range(_scaled(session, limits.TRANSACTIONS_IN_BATCH))]
    async with _own_method(session.stack, "inventory", "BatchApply") as batch_apply:

        async def work() -> None:
            answer = await batch_apply(pb.BatchApplyRequest(transactions=batch).SerializeToString())
            if refused := [
                each for each in pb.BatchApplyResponse.FromString(answer).results if each.refusal.reason
            ]:
                raise WrongAnswer(f"a search was refused: {refused[0]}")

        yield work


@contextlib.asynccontextmanager
async def reads(session: Session) -> AsyncIterator[Work]:
    """300 calls at once for one owner of 2.5 MiB."""
    owner = await _filled(session, "hoard", 2400, text_bytes=1000)
    request = pb.GetInventoryRequest(owner=owner).SerializeToString()
    async with _own_method(session.stack, "inventory", "GetInventory") as get_inventory:
        size = len(await get_inventory(request))

        async def read() -> None:
            if len(await get_inventory(request)) != size:
                raise WrongAnswer("two readings of one owner differ")

        yield lambda: together(read() for _ in range(_scaled(session, 300)))


@contextlib.asynccontextmanager
async def crowd(session: Session) -> AsyncIterator[Work]:
    """200 watchers, each on its own connection, open one zone of 5,000 drops."""
    zone = await _filled(session, "zone", 5000)
    size = (await session.stack.inventory.get(zone)).ByteSize()

    async def watch() -> None:
        async with session.stack.open_channel("inventory") as channel:
            if len(await _watch(session.stack, channel, [zone]).read()) < size:
                raise WrongAnswer("a watch did not begin with the zone's snapshot")

    yield lambda: together(watch() for _ in range(_scaled(session, 200)))


@contextlib.asynccontextmanager
async def unread(session: Session) -> AsyncIterator[Work]:
    """100 streams, on two connections, each watch 8 owners of 2.5 MiB and are never read."""
    owners = [await _filled(session, "hoard", 2400, text_bytes=1000) for _ in range(8)]
    stack = session.stack
    async with (
        stack.open_channel("inventory", _UNREAD) as one,
        stack.open_channel("inventory", _UNREAD) as other,
    ):
        streams: list[Any] = []

        async def work() -> None:
            streams.extend(_watch(stack, each, owners) for each in (one, other) * _scaled(session, 50))
            await asyncio.sleep(session.sizes.round_seconds)
            if any(stream.done() for stream in streams):
                raise WrongAnswer("an unread stream has ended")

        yield work


@contextlib.asynccontextmanager
async def odds(session: Session) -> AsyncIterator[Work]:
    """Six calls for the odds of 400 unique picks are abandoned, and then come those of 500 with pity."""

    def request(table: str, quantity: int) -> bytes:
        context = loot_pb2.LootContext(quantity=quantity)
        return loot_pb2.GetOddsRequest(
            origin=loot_pb2.LootOrigin(table=table), context=context
        ).SerializeToString()

    async with _own_method(session.stack, "loot", "GetOdds") as get_odds:

        async def work() -> None:
            for _ in range(6):
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(get_odds(request("raffle", 1)), 0.1)
            if not loot_pb2.GetOddsResponse.FromString(await get_odds(request("coffer", 500))).items:
                raise WrongAnswer("the odds name no item")

        yield work


@contextlib.asynccontextmanager
async def empty_entries(session: Session) -> AsyncIterator[Work]:
    """Ten batches of 16 MB, each of 8 million empty transactions."""
    batch = b"\x0a\x00" * 8_000_000
    async with _own_method(session.stack, "inventory", "BatchApply") as batch_apply:

        async def work() -> None:
            for _ in range(_scaled(session, 10)):
                (answer,) = await asyncio.gather(batch_apply(batch), return_exceptions=True)
                if not isinstance(answer, grpc.RpcError) or answer.code() != grpc.StatusCode.OUT_OF_RANGE:
                    raise WrongAnswer(f"the batch was not refused for its size: {answer!r:.200}")

        yield work


LOADS: dict[str, tuple[Load, Server]] = {
    "512 searches in a batch": (searches, "inventory"),
    "300 reads of 2.5 MiB": (reads, "inventory"),
    "200 watchers of 5,000 drops": (crowd, "inventory"),
    "100 unread streams": (unread, "inventory"),
    "odds past the budget": (odds, "loot"),
    "8 million empty entries": (empty_entries, "inventory"),
}
"""Each with the service that it loads."""


async def beside(session: Session, server: Server, work: Work) -> Sample:
    """The calls that a bystander makes of a service, one at a time, for as long as the work lasts."""
    stack, (player,) = session.stack, await session.create("player", 1)
    bystander = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "benchmarks.bystander", server, stack.addresses[server], player.owner),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        env=os.environ | {"HAVERSACK_TOKEN": stack.credentials.token},
    )
    try:
        assert bystander.stdout
        await bystander.stdout.readline()
        sample = await measure(stack, lambda _: work())
    finally:
        assert bystander.stdin
        bystander.stdin.close()
        printed, _ = await bystander.communicate()
    if bystander.returncode:
        raise WrongAnswer("a bystander's call failed")
    sample.latencies = json.loads(printed)
    sample.operations = len(sample.latencies)
    return sample
