"""Takes a prepared exchange through decide, finish and forget. Any process may, any number of times."""

import asyncio
import contextlib
from typing import NamedTuple

import msgpack

from haversack.errors import Unavailable
from haversack_inventory.storage.keys import Keys
from haversack_inventory.storage.library import Library
from haversack_kit.link import RedisLink
from haversack_kit.tasks import detach

NO_REQUEST = msgpack.packb({})


class Prepared(NamedTuple):
    actor: str
    attempt: str
    counterparty: str
    request_id: str
    proposal: bytes


class Decision(NamedTuple):
    """The counterparty's verdict and the caller's answer, from lua/functions/decide.lua."""

    verdict: bytes
    answer: bytes
    after_cut: bytes
    """The id of the export whose cut the exchange comes after, if any."""


class Completer:
    def __init__(self, link: RedisLink, keys: Keys, library: Library) -> None:
        self._link = link
        self._keys = keys
        self._library = library
        self._in_progress: dict[str, asyncio.Task[Decision]] = {}

    async def unlock(self, owner: str) -> None:
        """Completes the exchange that holds the owner's lock, if any, and returns once that is durable."""
        # Read durably, because the counterparty must not act on a lock that a failover could still undo.
        # The lock's field for the proposal keeps its stored name, `order`.
        *names, proposal = await self._link.ask_durably(
            "HMGET", self._keys.owner(owner).lock, "attempt", "counterparty", "request_id", "order"
        )
        if proposal:
            attempt, counterparty, request_id = (name.decode() for name in names)
            await self.complete(Prepared(owner, attempt, counterparty, request_id, proposal))

    async def complete(self, prepared: Prepared) -> Decision:
        """Takes the last three steps. Callers share one task, which goes on if they are cancelled."""
        task = self._in_progress.get(prepared.attempt)
        if task is None:
            task = self._in_progress[prepared.attempt] = detach(self._complete(prepared))
            task.add_done_callback(lambda _: self._in_progress.pop(prepared.attempt))
        return await asyncio.shield(task)

    async def _complete(self, prepared: Prepared) -> Decision:
        decision = await self.decide(prepared)
        await self.finish(prepared, decision)
        detach(self.forget(self._keys.verdict(prepared.counterparty, prepared.attempt)))
        return decision

    async def decide(self, prepared: Prepared) -> Decision:
        owner = prepared.counterparty
        keys = *self._keys.owner(owner), self._keys.verdict(owner, prepared.attempt)
        return Decision(*await self._library.run("decide", keys, prepared.proposal))

    async def finish(self, prepared: Prepared, decision: Decision) -> None:
        keys = self._keys.of_request(prepared.actor, prepared.request_id)
        request = msgpack.packb({"attempt": prepared.attempt, **decision._asdict()}, use_bin_type=False)
        await self._library.run("finish", keys, request)

    async def forget(self, verdict_key: str) -> None:
        with contextlib.suppress(Unavailable):  # The sweeper will try again.
            await self._library.run("forget", [verdict_key], NO_REQUEST)
