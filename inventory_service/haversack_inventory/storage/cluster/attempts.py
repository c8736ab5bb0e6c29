"""Tries an exchange until the counterparty agrees or refuses."""

import asyncio
import random
import time
from contextlib import AsyncExitStack
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any
from weakref import WeakKeyDictionary

from prometheus_client import Histogram

from haversack.errors import Unavailable
from haversack.v1.inventory_pb2 import Transaction
from haversack_inventory.encode.transaction import EncodedTransaction
from haversack_inventory.storage.cluster.completer import Completer, Prepared
from haversack_inventory.storage.keys import Keys
from haversack_inventory.storage.library import Library
from haversack_kit.server.turns import KeyedLocks
from haversack_kit.tasks import detach

MOST_ATTEMPTS = 32
LONGEST_PAUSE_SECONDS = 0.25
# How long after a conflict new exchanges join its search's queue. Without a bound, a steady load would keep
# the queue going for ever.
CONTESTED_SECONDS = 0.5

Search = tuple[str, ...]
"""A counterparty, and the definitions, tags or containers that an exchange takes from it."""

ATTEMPTS = Histogram(
    "haversack_exchange_attempts",
    "On a cluster, the attempts that an exchange took.",
    buckets=(1, 2, 3, 5, 10, MOST_ATTEMPTS),
)


class Setback(Enum):
    """Why an attempt must be made again."""

    STALE_PEEK = auto()
    CONFLICT = auto()


@dataclass
class Exchange:
    transaction: Transaction
    encoded: EncodedTransaction
    actor_commit_id: bytes = b""
    """The actor's commit id from the last "stale" reply. `prepare` tells by it if the actor has changed."""


class SearchQueues:
    """A lock for each search. Exchanges that make the same search at once would pick the same item."""

    def __init__(self) -> None:
        self._locks = KeyedLocks()
        self._contested_until: WeakKeyDictionary[asyncio.Semaphore, float] = WeakKeyDictionary()

    def is_contested(self, search: Search) -> bool:
        """Whether the search has a queue, which an exchange has lately joined because of a conflict."""
        return time.monotonic() < self._contested_until.get(self._locks[search], 0)

    def lock(self, search: Search, *, after_conflict: bool = False) -> asyncio.Semaphore:
        lock = self._locks[search]
        if after_conflict:
            self._contested_until[lock] = time.monotonic() + CONTESTED_SECONDS
        return lock


class Attempts:
    def __init__(self, keys: Keys, library: Library, completer: Completer, patience_seconds: float) -> None:
        self._keys = keys
        self._library = library
        self._completer = completer
        self._patience_seconds = patience_seconds
        self._actor_locks = KeyedLocks()
        self._searches = SearchQueues()

    async def run(self, exchange: Exchange) -> list[Any]:
        """Runs the exchange, and returns a reply like that of lua/functions/apply.lua.

        Two kinds of exchange queue, because together all but one would fail: those of one actor, and
        those that make the same search of one counterparty, once they have begun to pick the same item.
        """
        transaction, loop = exchange.transaction, asyncio.get_running_loop()
        async with self._actor_locks[transaction.owner], AsyncExitStack() as held:
            search, give_up_at = _search_in(transaction), loop.time() + self._patience_seconds
            has_conflicted = False
            for attempt in range(1, MOST_ATTEMPTS + 1):
                if search and (has_conflicted or self._searches.is_contested(search)):
                    await held.enter_async_context(self._searches.lock(search, after_conflict=has_conflicted))
                    search, give_up_at = None, loop.time() + self._patience_seconds
                began = loop.time()
                reply = await self._attempt(exchange)
                if not isinstance(reply, Setback) or loop.time() > give_up_at:
                    break
                has_conflicted = reply is Setback.CONFLICT
                # Without jitter, two owners that trade with each other would say no to each other for ever.
                pause = (loop.time() - began) * (attempt - 1) * random.random()
                await asyncio.sleep(min(pause, LONGEST_PAUSE_SECONDS))
        ATTEMPTS.observe(attempt)
        if isinstance(reply, Setback):
            raise Unavailable(f"'{transaction.counterparty}' changes too fast for this exchange; try again")
        return reply

    async def _attempt(self, exchange: Exchange) -> list[Any] | Setback:
        peeked = await self.peek(exchange)
        # Shielded, so that a cancelled caller leaves no lock behind.
        return await asyncio.shield(detach(self._carry_out(exchange, peeked)))

    async def _carry_out(self, exchange: Exchange, peeked: bytes) -> list[Any] | Setback:
        prepared = await self.prepare(exchange, peeked)
        if not isinstance(prepared, Prepared):
            return prepared
        conclude = self._completer.decide if exchange.transaction.dry_run else self._completer.complete
        decision = await conclude(prepared)
        return Setback.CONFLICT if decision.verdict == b"conflict" else [b"answered", decision.answer]

    async def peek(self, exchange: Exchange) -> bytes:
        keys = self._keys.owner(exchange.transaction.counterparty)
        encoded = exchange.encoded
        peeked: bytes = (await self._library.run("peek", keys, encoded.packed, content=encoded.content))[1]
        return peeked

    async def prepare(self, exchange: Exchange, peeked: bytes) -> Prepared | list[Any] | Setback:
        """Returns the exchange to decide, or the final reply if there is nothing to decide, or a setback."""
        transaction, encoded = exchange.transaction, exchange.encoded
        owner, request_id = transaction.owner, transaction.request_id
        keys = self._keys.of_request(owner, request_id)
        args = encoded.packed, encoded.fingerprint, peeked, exchange.actor_commit_id
        guarded = encoded.guarded_seconds
        match await self._library.run(
            "prepare", keys, *args, content=encoded.content, stop_at_lock=True, guarded_seconds=guarded
        ):
            case [b"prepared", attempt, proposal]:
                return Prepared(owner, attempt.decode(), transaction.counterparty, request_id, proposal)
            case [b"locked", _]:  # That exchange may have changed the counterparty since the peek.
                await self._completer.unlock(owner)
                return Setback.STALE_PEEK
            case [b"stale", commit_id]:
                exchange.actor_commit_id = commit_id
                return Setback.STALE_PEEK
            case reply:
                return reply


def _search_in(transaction: Transaction) -> Search | None:
    """Returns the transaction's search, or None if it names by id all that it takes."""
    sought = [
        lot.definition or lot.tag or lot.container
        for operation in transaction.operations
        for lot in (*operation.exchange.take, *([operation.buy.lot] if operation.HasField("buy") else ()))
        if not lot.HasField("item")
    ]
    return (transaction.counterparty, *sought) if sought else None
