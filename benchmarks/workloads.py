"""The loads that are run flat out. Each is set up on a session, and gives its step and its callers."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import NamedTuple

import aiohttp

from benchmarks.load import Sample, Step, WrongAnswer, flat_out
from benchmarks.mixed import MixedGame
from benchmarks.moves import BATCH
from benchmarks.session import CALLERS, Session
from benchmarks.stream import streaming
from benchmarks.watchers import watching
from haversack import AsyncInventory

BATCHES_AT_ONCE = 4
OWNERS_IN_STREAM = 50


class Running(NamedTuple):
    session: Session
    step: Step
    callers: int

    async def warm_up(self) -> None:
        await flat_out(
            self.session.stack, self.step, callers=self.callers, seconds=self.session.sizes.warm_up_seconds
        )
        await self.session.stack.level_ledgers()

    async def round(self) -> Sample:
        stack, seconds = self.session.stack, self.session.sizes.round_seconds
        sample = await flat_out(stack, self.step, callers=self.callers, seconds=seconds)
        await stack.level_ledgers()  # Or this round's entries would slow whatever is measured next.
        return sample


Workload = Callable[[Session], AbstractAsyncContextManager[Running]]


@asynccontextmanager
async def apply(session: Session) -> AsyncIterator[Running]:
    yield Running(session, (await session.mover()).apply, CALLERS)


@asynccontextmanager
async def http(session: Session, *, as_json: bool) -> AsyncIterator[Running]:
    stack = session.stack
    headers = {"authorization": f"Bearer {stack.credentials.token}"}
    async with aiohttp.ClientSession(f"http://{stack.http_address}", headers=headers) as client:
        yield Running(session, (await session.mover()).by_http(client, as_json=as_json), CALLERS)


@asynccontextmanager
async def batch(session: Session) -> AsyncIterator[Running]:
    yield Running(session, (await session.mover()).batch_apply, BATCHES_AT_ONCE)


@asynccontextmanager
async def stream(session: Session) -> AsyncIterator[Running]:
    async with streaming(session.stack, await session.mover()) as moves:
        yield Running(session, moves.step, CALLERS)


@asynccontextmanager
async def sdk(session: Session) -> AsyncIterator[Running]:
    stack, mover = session.stack, await session.mover()
    async with AsyncInventory(
        stack.inventory.address, credentials=stack.credentials, retry=False, coalesce=True
    ) as client:
        yield Running(session, mover.through(client), BATCHES_AT_ONCE * BATCH)


@asynccontextmanager
async def loot(session: Session) -> AsyncIterator[Running]:
    yield Running(session, (await session.hunter(session.sizes.owners)).kill_and_loot, BATCHES_AT_ONCE)


@asynccontextmanager
async def mixed(session: Session) -> AsyncIterator[Running]:
    """Every hero and zone is watched."""
    stack, heroes = session.stack, await session.create("hero", session.sizes.owners)
    zones = await session.zones_for(len(heroes))
    (shop,) = await session.create("shop", 1)
    owners = [hero.owner for hero in heroes] + zones
    async with AsyncExitStack() as streams:
        watchers = [
            await streams.enter_async_context(watching(stack.inventory, owners[at : at + OWNERS_IN_STREAM]))
            for at in range(0, len(owners), OWNERS_IN_STREAM)
        ]
        yield Running(session, MixedGame(stack, heroes, zones, shop.owner).tick, BATCHES_AT_ONCE)
    if resyncs := sum(watcher.resyncs for watcher in watchers):
        raise WrongAnswer(f"the mixed game's watchers were sent {resyncs} snapshots in place of deltas")
