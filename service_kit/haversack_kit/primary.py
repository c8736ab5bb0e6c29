"""Finds the Redis primary, at a fixed address or through Sentinel, and opens connections to it."""

import asyncio
import logging
from collections import Counter
from typing import Any

from redis import exceptions
from redis.asyncio import Connection, ConnectionPool
from redis.asyncio.connection import AbstractConnection
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from haversack_kit.settings import ServiceSettings

log = logging.getLogger(__name__)

Address = tuple[str, int]

CONNECTION_FAILURES = (exceptions.RedisError, OSError, TimeoutError)
SENTINEL_SECONDS = 0.5
SENTINEL_TIMEOUT_SECONDS = 1


class Primary:
    """Under Sentinel, the URL still gives the user, password, database and TLS, but not the address."""

    def __init__(self, settings: ServiceSettings) -> None:
        self._settings = settings
        self._address: Address | None = None
        self._epoch = 0
        self._last_failure = ""
        pool = ConnectionPool.from_url(
            settings.redis_url.get_secret_value(),
            protocol=2,
            socket_connect_timeout=settings.redis_timeout_seconds,
            # Whether a command may be sent twice is for the caller to judge.
            retry=Retry(NoBackoff(), 0),
        )
        self._new_connection: Any = pool.connection_class
        # Callers set their own timeouts. With one of its own, redis-py sends through asyncio.wait_for,
        # which in Python 3.11 swallows a cancellation that comes just as the send ends.
        self._options = pool.connection_kwargs | {"socket_timeout": None}
        self._sentinels = [self._to_sentinel(address) for address in settings.redis_sentinels]
        self._asking = asyncio.Lock()

    def _to_sentinel(self, address: Address) -> AbstractConnection:
        password = self._settings.redis_sentinel_password
        return self._to(address, db=0, username=None, password=password and password.get_secret_value())

    def _to(self, address: Address | None, **changes: object) -> AbstractConnection:
        where = {"host": address[0], "port": address[1]} if address else {}
        connection: AbstractConnection = self._new_connection(**self._options | where | changes)
        return connection

    async def connect(self) -> AbstractConnection:
        if self._sentinels and not await self.ask_sentinels():
            raise exceptions.ConnectionError(
                f"no Sentinel named the primary {self._settings.redis_primary_name!r}: {self._last_failure}"
            )
        connection = self._to(self._address)
        try:
            async with asyncio.timeout(self._settings.redis_timeout_seconds):
                await connection.connect()
                if self._sentinels:
                    await connection.send_command("INFO", "replication")
                    if b"role:master" not in await connection.read_response():
                        raise exceptions.ConnectionError("the address that Sentinel gave is a replica's")
        except BaseException:
            await connection.disconnect(nowait=True)
            raise
        return connection

    def is_at_end_of(self, connection: AbstractConnection) -> bool:
        """False once Sentinel has promoted another server, even if the old one still answers."""
        if self._address is None or not isinstance(connection, Connection):
            return True
        return (connection.host, connection.port) == self._address

    async def ask_sentinels(self) -> Address | None:
        """Believes the highest epoch, because a Sentinel that is cut off goes on naming the old primary."""
        async with self._asking:
            answers = [answer for answer in await asyncio.gather(*map(self._ask, self._sentinels)) if answer]
        if not answers:
            return self._address
        votes = Counter(answers)
        epoch, address = max(votes, key=lambda answer: (answer[0], votes[answer]))
        # Epochs start again when the Sentinels are rebuilt, but only a majority can vouch for that.
        if epoch >= self._epoch or 2 * len(answers) > len(self._sentinels):
            if self._address not in (None, address):
                log.warning("redis has a new primary", extra={"address": f"{address[0]}:{address[1]}"})
            self._epoch, self._address = epoch, address
        return self._address

    async def _ask(self, sentinel: AbstractConnection) -> tuple[int, Address] | None:
        name = self._settings.redis_primary_name
        try:
            async with asyncio.timeout(SENTINEL_TIMEOUT_SECONDS):
                await sentinel.send_command("SENTINEL", "MASTER", name)
                facts = await sentinel.read_response()
                # Only this command names the promoted replica while a failover is still under way.
                await sentinel.send_command("SENTINEL", "GET-MASTER-ADDR-BY-NAME", name)
                host, port = await sentinel.read_response()
        except CONNECTION_FAILURES as failure:
            self._last_failure = f"{type(failure).__name__}: {failure}"
            await sentinel.disconnect(nowait=True)
            return None
        return int(facts[facts.index(b"config-epoch") + 1]), (host.decode(), int(port))

    async def follow(self) -> None:
        """Keeps asking, for as long as the service runs."""
        while self._sentinels:
            await self.ask_sentinels()
            await asyncio.sleep(SENTINEL_SECONDS)
