"""A primary that Sentinel may replace at any time."""

import asyncio
import logging
from collections import Counter
from typing import Any, NamedTuple

from haversack_kit.link.node_client import NodeClient
from haversack_kit.link.wire import CONNECTION_FAILURES, Dialler, Replicas, Server, Wire
from haversack_kit.settings import Address, ServiceSettings

log = logging.getLogger(__name__)


class _Answer(NamedTuple):
    epoch: int
    primary: Address
    replicas: Replicas


class SentinelPrimary(Server):
    """Connects to the primary that the Sentinels name. The URL gives only the login, database and TLS."""

    def __init__(self, settings: ServiceSettings) -> None:
        super().__init__(Dialler(settings))
        self._settings = settings
        self._epoch = 0
        self._last_failure = ""
        user, password = settings.redis_sentinel_user, settings.redis_sentinel_password
        greetings = [("AUTH", *([user] if user else []), password.get_secret_value())] if password else []
        self._sentinels = [NodeClient(self._dialler, each, greetings) for each in settings.redis_sentinels]
        self._asking = asyncio.Lock()

    async def connect(self) -> Wire:
        if not await self.ask_sentinels():
            name = self._settings.redis_primary_name
            raise ConnectionError(f"no Sentinel named the primary {name!r}: {self._last_failure}")
        return await super().connect()

    async def ask_sentinels(self) -> Address | None:
        """Updates the primary's address and replicas, and returns the address.

        It believes the highest epoch, because a Sentinel that is cut off goes on naming the old primary.
        """
        async with self._asking:
            answers = [answer for answer in await asyncio.gather(*map(self._ask, self._sentinels)) if answer]
        if not answers:
            return self.address
        votes = Counter((answer.epoch, answer.primary) for answer in answers)
        epoch, address = max(votes, key=lambda answer: (answer[0], votes[answer]))
        # Epochs start again when the Sentinels are rebuilt, but only a majority can vouch for that.
        if epoch >= self._epoch or 2 * len(answers) > len(self._sentinels):
            if self.address not in (None, address):
                log.warning("redis has a new primary", extra={"address": f"{address[0]}:{address[1]}"})
            self._epoch, self.address = epoch, address
            accounts = [answer.replicas for answer in answers if answer.primary == address]
            if 2 * len(accounts) <= len(self._sentinels):
                accounts.append(self._presumed_replicas(accounts, address))
            self.adopt_replicas(accounts)
        return self.address

    def _presumed_replicas(self, accounts: list[Replicas], primary: Address) -> Replicas:
        """Every replica that is known or listed, as up unless a majority has already found it down.

        A replica that a minority cannot reach may be with the majority, which can promote it.
        """
        presumed = {name: True for account in accounts for name in account} | self.replicas
        presumed.pop(f"{primary[0]}:{primary[1]}", None)
        return presumed

    async def _ask(self, sentinel: NodeClient) -> _Answer | None:
        name = self._settings.redis_primary_name
        try:
            # Only the second command names the promoted replica while a failover is still under way.
            facts, (host, port), listed = await sentinel.ask(
                *(("SENTINEL", what, name) for what in ("MASTER", "GET-MASTER-ADDR-BY-NAME", "REPLICAS"))
            )
        except CONNECTION_FAILURES as failure:
            self._last_failure = f"{type(failure).__name__}: {failure}"
            return None
        primary = host.decode(), int(port)
        servers = [_fields(each) for each in (facts, *listed)]
        replicas = {
            f"{each['ip']}:{each['port']}": "s_down" not in each["flags"]
            for each in servers
            if (each["ip"], int(each["port"])) != primary
        }
        return _Answer(int(servers[0]["config-epoch"]), primary, replicas)

    def close(self) -> None:
        for sentinel in self._sentinels:
            sentinel.close()


def _fields(pairs: list[Any]) -> dict[str, str]:
    return {name.decode(): value.decode() for name, value in zip(pairs[::2], pairs[1::2], strict=True)}
