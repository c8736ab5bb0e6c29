"""Reads the ledger while the bots rest, once Redis has been trimmed, and hands it to the checker."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from typing import Any

from chaos.checker.records import Records
from chaos.checker.verdict import Promise
from chaos.fleet import Fleet
from chaos.following import Follower
from chaos.topologies import Single
from chaos.waiting import block_until, until
from haversack.v1 import inventory_pb2 as pb
from haversack.v1.history_pb2 import HistoryEntry

PACT, OUTBOXES = "haversack:ledger", ("haversack:*}:history", "haversack:loot:*}:outbox")
MOST_IN_PAGE = 1000
CALLS_AT_ONCE = 4


class LedgerInspector:
    def __init__(
        self,
        redis: Single,
        fleet: Fleet,
        records: Records,
        owners: Sequence[str],
        followers: Sequence[Follower],
    ) -> None:
        self._redis = redis
        self._fleet = fleet
        self._ledger = records.ledger
        self._rolls = records.rolls
        self._expect = records.verdict.expect
        self._followers = followers
        self._judged_to_ms = dict.fromkeys(owners, -1)
        self._calls_at_once = asyncio.Semaphore(CALLS_AT_ONCE)

    async def wait_for_first_trim(self) -> None:
        """From then on the ledger has entries that are nowhere else."""
        await asyncio.to_thread(block_until, self._trimmed_to, "Redis to be trimmed")

    async def trimmed_to(self) -> str:
        return await asyncio.to_thread(self._trimmed_to)

    def _trimmed_to(self) -> str:
        return str(self._redis.primary_of(PACT).ask("HGET", PACT, "trimmed") or "")

    async def wait_until_trimmed(self) -> bool:
        """Waits until only the database has the records. Returns False if a service refuses that database."""
        await asyncio.to_thread(
            block_until, lambda: self._objection() or self._is_trimmed(), "every outbox to be trimmed"
        )
        self._expect(Promise.REMEMBERED, not self._objection(), self._objection())
        return not self._objection()

    async def inspect(self) -> None:
        """Judges all that has happened since the last time, after which the checker forgets it."""
        if not await self.wait_until_trimmed():
            return
        for follower in self._followers:
            await self._let_catch_up(follower)
        histories = await asyncio.gather(*map(self._new_history, self._judged_to_ms))
        self._ledger.judge(dict(zip(self._judged_to_ms, histories, strict=True)))
        self._rolls.judge_feed()
        await self._inspect_totals()

    def _objection(self) -> str:
        return "; ".join(follower.objection for follower in self._followers if follower.objection)

    def _is_trimmed(self) -> bool:
        return not any(
            next(server.client.scan_iter(pattern, count=10_000), None)
            for server in self._redis.primaries()
            for pattern in OUTBOXES
        )

    async def _let_catch_up(self, follower: Follower) -> None:
        end = await asyncio.to_thread(self._fleet.database.last_record, follower.service)
        await until(
            lambda: follower.position >= end, f"the reader of the {follower.service} feed to catch up"
        )

    async def _new_history(self, owner: str) -> list[HistoryEntry]:
        """Oldest first."""
        since_ms = self._judged_to_ms[owner] + 1
        request = pb.ListHistoryRequest(owner=owner, since_ms=since_ms, page_size=MOST_IN_PAGE)
        entries: list[HistoryEntry] = []
        async with self._calls_at_once:
            async for page in self._pages(self._fleet.inventory.ListHistory, request):
                entries += page.entries
                self._expect(Promise.REMEMBERED, not page.gaps, f"the history of {owner} has a gap")
        self._judged_to_ms[owner] = max((entry.time_ms for entry in entries), default=since_ms - 1)
        return entries[::-1]

    async def _inspect_totals(self) -> None:
        inventory = self._fleet.inventory
        for definition in self._ledger.definitions:
            request = pb.ListHoldersRequest(definition=definition, limit=MOST_IN_PAGE)
            answer = await self._fleet.caller.read(inventory.ListHolders, request)
            self._ledger.judge_holders(definition, answer.holdings)
        economy = self._pages(inventory.GetEconomy, pb.GetEconomyRequest())
        self._ledger.judge_economy([day async for page in economy for day in page.days])
        async for page in self._pages(inventory.AuditLedger, pb.AuditLedgerRequest()):
            found = "; ".join(" ".join(str(imbalance).split()) for imbalance in page.imbalances[:3])
            self._expect(Promise.REMEMBERED, not found, f"the audit of the ledger found: {found}")

    async def _pages(self, method: Any, request: Any) -> AsyncIterator[Any]:
        while True:
            page = await self._fleet.caller.read(method, request)
            yield page
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token
