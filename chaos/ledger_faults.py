"""Faults of the ledger's database and of its archivers. The bots must play on through each."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress

from chaos.database import LockHolder
from chaos.faults import Fault, paused
from chaos.fleet import PAUSE_SECONDS, Fleet, Service
from chaos.following import Follower
from chaos.postgresql import LocalPostgresql
from chaos.waiting import Stuck, block_until, until
from haversack.v1.inventory_pb2 import GetLedgerRequest
from haversack.v1.ledger_pb2 import LEDGER_STATE_UNREACHABLE, LedgerState
from haversack.v1.loot_pb2 import GetLootLedgerRequest

FAILOVER_ATTEMPTS = 20
# Longer than a service waits for its database.
STATUS_SECONDS = 15

Archivers = dict[Service, LockHolder]


class LedgerFaults:
    def __init__(
        self, fleet: Fleet, follower: Follower, let_bots_play: Callable[[], Awaitable[None]]
    ) -> None:
        self._fleet = fleet
        self._database = fleet.database
        self._follower = follower
        self._let_bots_play = let_bots_play
        self.kinds: dict[str, Fault] = {
            "kill-database": self._kill_database,
            "pause-database": self._pause_database,
            "cut-off-database": self._cut_off_database,
            "fail-over-database": self._fail_over_database,
            "kill-archiver": self._kill_archivers,
            "pause-archiver": self._pause_archivers,
            "cut-off-archiver": self._cut_off_archivers,
        }

    async def _kill_database(self) -> None:
        await self._archivers()
        await asyncio.to_thread(self._database.primary.stop)
        await self._let_bots_play()
        await asyncio.to_thread(self._database.primary.start)

    async def _pause_database(self) -> None:
        """It wakes up with statements in hand, some of them from readers that have given up."""
        fleet = self._fleet
        await self._archivers()
        with self._database.primary.paused():
            for answer in await asyncio.gather(
                fleet.caller.read(fleet.inventory.GetLedger, GetLedgerRequest(), STATUS_SECONDS),
                fleet.caller.read(fleet.loot.GetLootLedger, GetLootLedgerRequest(), STATUS_SECONDS),
            ):
                if (state := answer.ledger.state) != LEDGER_STATE_UNREACHABLE:
                    raise Stuck(f"a frozen database was reported as {LedgerState.Name(state)}")
            await self._let_bots_play()

    async def _cut_off_database(self) -> None:
        """It has just committed rows, and the archiver never hears so."""
        await self._archivers()
        wires = self._database.wires.values()
        for wire in wires:
            wire.cut_at_commit()
        await until(lambda: any(wire.is_cut for wire in wires), "rows to be committed")
        for wire in wires:
            wire.cut()
        await self._let_bots_play()
        for wire in wires:
            wire.mend()

    async def _fail_over_database(self) -> None:
        """The new primary lacks rows that the feed's reader has had."""
        standby = await asyncio.to_thread(self._database.add_standby)
        await self._leave_behind(standby)
        setbacks, wires = self._follower.setbacks, self._database.wires.values()
        for wire in wires:
            wire.cut()
        await asyncio.to_thread(self._database.fail_over, standby)
        for wire in wires:
            wire.mend()
        # A database that is refused as too old is the checker's to report.
        await until(
            lambda: self._follower.setbacks > setbacks or self._follower.objection,
            "the feed to tell its reader that it has lost its place",
        )

    async def _leave_behind(self, standby: LocalPostgresql) -> None:
        """Returns while the standby lacks only rows younger than the pause. A busy host tries again."""
        for _ in range(FAILOVER_ATTEMPTS):
            await self._let_ledger_grow()
            began = time.monotonic()
            await asyncio.to_thread(self._database.detach_when_level, standby)
            with suppress(TimeoutError):
                async with asyncio.timeout(began + PAUSE_SECONDS * 0.6 - time.monotonic()):
                    await self._let_ledger_grow()
                if time.monotonic() < began + PAUSE_SECONDS * 0.8:
                    return
            await asyncio.to_thread(self._database.attach, standby)
        raise Stuck(f"the feed is too slow for a failover within the pause of {PAUSE_SECONDS} s")

    async def _kill_archivers(self) -> None:
        archivers = await self._archivers()
        replicas = [self._fleet.replica(each.replica) for each in archivers.values()]
        await asyncio.gather(*(asyncio.to_thread(replica.process.kill) for replica in replicas))
        await self._archivers(other_than=archivers)
        await asyncio.gather(*(asyncio.to_thread(replica.start) for replica in replicas))

    async def _pause_archivers(self) -> None:
        """They wake up deposed, with pages and trims in hand."""
        archivers = await self._archivers()
        with ExitStack() as frozen:
            for each in archivers.values():
                frozen.enter_context(paused(self._fleet.replica(each.replica).process))
            await self._depose(archivers)

    async def _cut_off_archivers(self) -> None:
        """They still reach Redis, and do not know that they are deposed."""
        archivers = await self._archivers()
        wires = [self._database.wires[each.replica] for each in archivers.values()]
        for wire in wires:
            wire.cut()
        await self._depose(archivers)
        await self._let_bots_play()
        for wire in wires:
            wire.mend()

    async def _depose(self, archivers: Archivers) -> None:
        """Ends their sessions now, as PostgreSQL would after their silence, and lets successors write."""
        for each in archivers.values():
            await asyncio.to_thread(self._database.end_session, each.session)
        await self._archivers(other_than=archivers)
        await asyncio.gather(*(asyncio.to_thread(self._wait_for_rows, service) for service in archivers))

    def _wait_for_rows(self, service: Service) -> None:
        before = self._database.last_record(service)
        block_until(
            lambda: self._database.last_record(service) > before, f"a new {service} archiver to write"
        )

    async def _archivers(self, other_than: Archivers | None = None) -> Archivers:
        """Waits until each service has one."""
        found: Archivers = {}

        def have_locks() -> bool:
            for service in self._fleet.replicas:
                holder = self._database.archiver(service)
                if not holder or (other_than and holder.replica == other_than[service].replica):
                    return False
                found[service] = holder
            return True

        await asyncio.to_thread(block_until, have_locks, "a replica of each service to become its archiver")
        return found

    async def _let_ledger_grow(self) -> None:
        """Waits until the reader has had rows that were not yet written when this began."""
        position = await asyncio.to_thread(self._database.last_record, "inventory")
        await until(lambda: self._follower.position > position, "the ledger to be written")
