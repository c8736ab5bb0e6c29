"""Reads the servers while the bots rest, and hands what they say to the checker."""

import asyncio
import time
from collections.abc import Sequence

from chaos.checker.geometry import judge_layout
from chaos.checker.holdings import totals
from chaos.checker.limits import judge_limits
from chaos.checker.records import Records
from chaos.checker.verdict import Promise
from chaos.content import RESTOCKED, STOCKED_TO, VENDOR
from chaos.fleet import Fleet
from chaos.watching import Watcher
from haversack.v1 import inventory_pb2, loot_pb2
from haversack.v1.history_pb2 import DAMAGE_KIND_LEDGER
from haversack.v1.state_pb2 import Snapshot

CATCH_UP_SECONDS = 30
REREAD_SECONDS = 0.1
ROLLS_IN_PAGE = 50


class Inspector:
    def __init__(
        self, fleet: Fleet, records: Records, owners: Sequence[str], watchers: Sequence[Watcher]
    ) -> None:
        self._fleet = fleet
        self._read = fleet.caller.read
        self._records = records
        self._owners = owners
        self._mirrors = [mirror for watcher in watchers for mirror in watcher.mirrors.values()]
        self._rolls_judged_to_ms: dict[str, int] = {}
        self._odds: dict[int, loot_pb2.GetOddsResponse] = {}
        self._calls_at_once = asyncio.Semaphore(16)

    async def inspect(self) -> None:
        """Judges all that has happened since the last time, after which the checker forgets it."""
        await asyncio.gather(*map(self._inspect_rolls, self._owners))
        self._records.rolls.judge_odds()
        snapshots = await self._once_mirrors_catch_up()
        for mirror in self._mirrors:
            mirror.judge(snapshots[mirror.owner])
        for snapshot in snapshots.values():
            judge_layout(self._records.verdict, snapshot)
            judge_limits(self._records.verdict, snapshot)
        self._records.holdings.judge(snapshots.values())
        self._records.commits.judge(snapshots.values())

    async def audit(self) -> None:
        """The service's own check, as a second opinion."""
        expect = self._records.verdict.expect
        for owner in self._owners:
            report = await self._read(
                self._fleet.inventory.AuditOwner, inventory_pb2.AuditOwnerRequest(owner=owner)
            )
            problem = f"the audit of {owner} found: {'; '.join(damage.message for damage in report.damage)}"
            kinds = {damage.kind for damage in report.damage}
            expect(Promise.CONSERVED, kinds <= {DAMAGE_KIND_LEDGER}, problem)
            expect(Promise.REMEMBERED, DAMAGE_KIND_LEDGER not in kinds, problem)
            problem = f"the audit of {owner} did not reach the ledger"
            expect(Promise.REMEMBERED, kinds or report.is_compared_with_ledger, problem)

    async def _once_mirrors_catch_up(self) -> dict[str, Snapshot]:
        """Reads again while it waits, because a refit or a restock may still come after the last request."""
        deadline = time.monotonic() + CATCH_UP_SECONDS
        snapshots: dict[str, Snapshot] = {}
        unread = set(self._owners)
        while True:
            snapshots |= {each.owner: each for each in await asyncio.gather(*map(self._snapshot, unread))}
            unread = {
                copy.owner for copy in self._mirrors if copy.commit_id != snapshots[copy.owner].commit_id
            }
            if totals(snapshots[VENDOR].items)[RESTOCKED] < STOCKED_TO:
                unread.add(VENDOR)
            if not unread or time.monotonic() > deadline:
                return snapshots
            await asyncio.sleep(REREAD_SECONDS)

    async def _snapshot(self, owner: str) -> Snapshot:
        request = inventory_pb2.GetInventoryRequest(owner=owner)
        snapshot: Snapshot = (await self._read(self._fleet.inventory.GetInventory, request)).snapshot
        return snapshot

    async def _inspect_rolls(self, owner: str) -> None:
        async with self._calls_at_once:
            rolls = await self._new_rolls(owner)
            pity = await self._read(self._fleet.loot.GetPity, loot_pb2.GetPityRequest(player=owner))
        self._records.rolls.judge_log(owner, reversed(rolls), pity.counters)
        await asyncio.gather(*(self._replay(roll) for roll in rolls if roll.results))

    async def _new_rolls(self, owner: str) -> list[loot_pb2.RollRecord]:
        """Newest first."""
        since_ms = self._rolls_judged_to_ms.get(owner, 0)
        request = loot_pb2.ListRollsRequest(owner=owner, page_size=ROLLS_IN_PAGE)
        rolls: list[loot_pb2.RollRecord] = []
        while True:
            page = await self._read(self._fleet.loot.ListRolls, request)
            new = [roll for roll in page.rolls if roll.recorded_at_ms > since_ms]
            rolls += new
            if len(new) < len(page.rolls) or not page.next_page_token:
                break
            request.page_token = page.next_page_token
        self._rolls_judged_to_ms[owner] = rolls[0].recorded_at_ms if rolls else since_ms
        return rolls

    async def _replay(self, roll: loot_pb2.RollRecord) -> None:
        loot, version = self._fleet.loot, roll.tables_version
        request = loot_pb2.RollRequest(
            origin=roll.origin,
            context=roll.context,
            seed=roll.seed,
            draws=roll.draws,
            pity=roll.pity_before,
            tables_version=version,
        )
        async with self._calls_at_once:
            self._records.rolls.judge_replay(roll, await self._read(loot.Roll, request))
            if roll.kind == loot_pb2.ROLL_KIND_DROP:
                if version not in self._odds:
                    question = loot_pb2.GetOddsRequest(origin=roll.origin, tables_version=version)
                    self._odds[version] = await self._read(loot.GetOdds, question)
                self._records.rolls.count(roll, self._odds[version])
