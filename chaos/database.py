"""The ledger's PostgreSQL, which each replica of a service reaches by a wire of its own."""

import asyncio
from contextlib import AsyncExitStack
from typing import NamedTuple

from chaos.postgresql import LocalPostgresql
from chaos.waiting import block_until
from chaos.wire import Wire

# A killed process loses nothing that it has written, and a standby that was detached must find its log.
OPTIONS = "fsync=off", "wal_keep_size=256MB", "wal_retrieve_retry_interval=100ms"


class LockHolder(NamedTuple):
    replica: str
    session: int


class Database(AsyncExitStack):
    primary: LocalPostgresql

    def __init__(self) -> None:
        super().__init__()
        self.wires: dict[str, Wire] = {}
        """By the replica's name."""
        self._servers: list[LocalPostgresql] = []
        self.callback(self._close_servers)

    def _close_servers(self) -> None:
        for server in self._servers:
            server.close()

    async def start(self) -> None:
        self.primary = await asyncio.to_thread(self._add_server, None)

    def _add_server(self, standby_of: LocalPostgresql | None) -> LocalPostgresql:
        self._servers.append(LocalPostgresql(*OPTIONS, standby_of=standby_of))
        return self._servers[-1]

    async def connect(self, replica: str) -> str:
        """Returns the URL for this replica. It follows the primary, as a managed service's address does."""
        wire = self.wires[replica] = await self.enter_async_context(Wire(lambda: self.primary.port))
        return f"postgresql://postgres@127.0.0.1:{wire.port}/postgres?application_name={replica}"

    def archiver(self, service: str) -> LockHolder | None:
        rows = self.primary.execute(
            "SELECT application_name, pid FROM pg_locks JOIN pg_stat_activity USING (pid)"
            f" WHERE locktype = 'advisory' AND granted AND objid = hashtext('{service}_archiver')::oid"
        )
        return LockHolder(*rows[0]) if rows else None

    def last_record(self, service: str) -> int:
        """Returns its position in a service's feed."""
        return int(self.primary.execute(f"SELECT max(position) FROM {service}_rows")[0][0] or 0)

    def end_session(self, session: int) -> None:
        self.primary.execute(f"SELECT pg_terminate_backend({session})")

    def add_standby(self) -> LocalPostgresql:
        return self._add_server(self.primary)

    def attach(self, standby: LocalPostgresql) -> None:
        _follow(standby, self.primary.url())

    def detach_when_level(self, standby: LocalPostgresql) -> None:
        """The standby gets all that was committed before this call, and nothing from after its return."""
        standby.catch_up_with(self.primary)
        _follow(standby, "")
        block_until(
            lambda: not standby.execute("SELECT 1 FROM pg_stat_wal_receiver"), "the standby to let go"
        )

    def fail_over(self, standby: LocalPostgresql) -> None:
        lost = self.primary
        self._servers.remove(lost)
        lost.close()
        standby.execute("SELECT pg_promote()")
        self.primary = standby


def _follow(standby: LocalPostgresql, url: str) -> None:
    standby.execute(f"ALTER SYSTEM SET primary_conninfo = '{url}'")
    standby.execute("SELECT pg_reload_conf()")
