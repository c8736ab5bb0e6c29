"""Tries an exchange until the counterparty agrees or refuses."""

import asyncio
import random
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Any

from prometheus_client import Histogram

from haversack.errors import Unavailable
from haversack.v1.inventory_pb2 import Transaction
from haversack_inventory.cluster.settling import Prepared, Settler
from haversack_inventory.cluster.turns import Turns
from haversack_inventory.encode.transaction import EncodedTransaction
from haversack_inventory.keys import Keys
from haversack_inventory.scripts import Scripts

MOST_ATTEMPTS = 32
LONGEST_PAUSE_SECONDS = 0.25

ATTEMPTS = Histogram(
    "haversack_exchange_attempts",
    "On a cluster, the attempts that an exchange took.",
    buckets=(1, 2, 3, 5, 10, MOST_ATTEMPTS),
)


@dataclass
class Exchange:
    transaction: Transaction
    encoded: EncodedTransaction
    has_doubted_a_peek: bool = False


class Attempts:
    def __init__(self, keys: Keys, scripts: Scripts, settler: Settler, patience_seconds: float) -> None:
        self._keys = keys
        self._scripts = scripts
        self._settler = settler
        self._patience_seconds = patience_seconds
        self._as_actor = Turns()
        self._as_searcher = Turns()

    async def run(self, exchange: Exchange) -> list[Any]:
        """Replies as lua/functions/apply.lua does.

        Two kinds of exchange take turns, because together all but one would fail: those of one actor, and
        those that search a counterparty where searches have begun to pick the same item.
        """
        transaction, loop = exchange.transaction, asyncio.get_running_loop()
        async with self._as_actor.at(transaction.owner), AsyncExitStack() as turn:
            may_queue, give_up_at = _searches(transaction), loop.time() + self._patience_seconds
            for attempt in range(1, MOST_ATTEMPTS + 1):
                if may_queue and (attempt > 1 or self._as_searcher.has_queue(transaction.counterparty)):
                    await turn.enter_async_context(self._as_searcher.at(transaction.counterparty))
                    may_queue, give_up_at = False, loop.time() + self._patience_seconds
                began = loop.time()
                if reply := await self._attempt(exchange):
                    break
                if loop.time() > give_up_at:
                    break
                # Without jitter, two owners that trade with each other would say no to each other for ever.
                pause = (loop.time() - began) * (attempt - 1) * random.random()
                await asyncio.sleep(min(pause, LONGEST_PAUSE_SECONDS))
        ATTEMPTS.observe(attempt)
        if not reply:
            raise Unavailable(f"'{transaction.counterparty}' changes too fast for this exchange; try again")
        return reply

    async def _attempt(self, exchange: Exchange) -> list[Any] | None:
        look = await self.peek(exchange)
        # A caller that leaves now must not leave a lock.
        return await asyncio.shield(self._settler.detach(self._carry_out(exchange, look)))

    async def _carry_out(self, exchange: Exchange, look: bytes) -> list[Any] | None:
        prepared = await self.prepare(exchange, look)
        if not isinstance(prepared, Prepared):
            return prepared
        conclude = self._settler.decide if exchange.transaction.dry_run else self._settler.settle
        decision = await conclude(prepared)
        return None if decision.verdict == b"conflict" else [b"answered", decision.answer]

    async def peek(self, exchange: Exchange) -> bytes:
        keys = self._keys.owner(exchange.transaction.counterparty)
        look: bytes = (await self._scripts.run("peek", keys, exchange.encoded.packed))[1]
        return look

    async def prepare(self, exchange: Exchange, look: bytes) -> Prepared | list[Any] | None:
        """What is to be decided, or the reply if nothing is, or None if the peek is out of date."""
        transaction, encoded = exchange.transaction, exchange.encoded
        owner, request_id = transaction.owner, transaction.request_id
        keys = [*self._keys.owner(owner), *([self._keys.receipt(owner, request_id)] if request_id else [])]
        more = encoded.fingerprint, look, b"1" if exchange.has_doubted_a_peek else b""
        match await self._scripts.run("prepare", keys, encoded.packed, *more, content=encoded.content):
            case [b"prepared", attempt, order]:
                return Prepared(owner, attempt.decode(), transaction.counterparty, request_id, order)
            case [b"stale"]:
                exchange.has_doubted_a_peek = True
                return None
            case reply:
                return reply


def _searches(transaction: Transaction) -> bool:
    """Whether it takes from the counterparty anything that it does not name by id."""
    return any(
        not lot.HasField("item")
        for operation in transaction.operations
        for lot in (*operation.exchange.take, *([operation.buy.lot] if operation.HasField("buy") else ()))
    )
