"""Two replicas of each service, each pair behind a proxy, on one arrangement of Redis and one PostgreSQL."""

import asyncio
import json
import random
from collections.abc import Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Literal

from chaos import content
from chaos.calling import RECEIPT_SECONDS, Caller, InventoryStub, LootStub, open_channel
from chaos.database import Database
from chaos.proxy import Proxy
from haversack.v1 import inventory_pb2, loot_pb2
from haversack_tools.local.service import LocalService

Service = Literal["inventory", "loot"]

REPLICAS = 2
PAUSE_SECONDS = 4
# Short memories keep Redis small, and short waits keep outages brief. The rules are the usual ones.
SETTINGS = {
    "redis_timeout_seconds": 2,
    "receipt_seconds": RECEIPT_SECONDS,
    "heartbeat_seconds": 1,
    "sweep_seconds": 2,
    "exchange_sweep_seconds": 0.2,
    "ledger_drain_seconds": 0.5,
    "ledger_pause_seconds": PAUSE_SECONDS,
}


class Fleet(AsyncExitStack):
    def __init__(self, folder: Path, settings: Mapping[str, object], seed: int) -> None:
        super().__init__()
        self._folder = folder
        self._settings = {**SETTINGS, **settings}
        self._seed = seed
        self._edition = -1
        self._by_title: dict[str, LocalService] = {}
        self.caller = Caller()
        self.database = Database()
        self.replicas: dict[Service, list[LocalService]] = {"inventory": [], "loot": []}
        self.proxies: dict[Service, Proxy] = {}

    async def start(self) -> None:
        """The loot service reaches the inventory service through its proxy too."""
        await self.enter_async_context(self.database)
        await self.database.start()
        to_inventory = await self._start("inventory", {})
        to_loot = await self._start("loot", {"inventory_address": to_inventory})
        self.inventory = InventoryStub(await self.enter_async_context(open_channel(to_inventory)))
        self.loot = LootStub(await self.enter_async_context(open_channel(to_loot)))

    async def _start(self, name: Service, settings: Mapping[str, object]) -> str:
        def start_replica(title: str, ledger_url: str) -> None:
            own = {**self._settings, **settings, "ledger_url": ledger_url}
            replica = self._by_title[title] = LocalService(name, self._folder / f"{title}.log", own)
            self.callback(lambda: replica.process.kill())  # A restart replaces the process.
            self.replicas[name].append(replica)

        titles = [f"{name}-{number}" for number in range(REPLICAS)]
        urls = {title: await self.database.connect(title) for title in titles}
        await asyncio.gather(*(asyncio.to_thread(start_replica, *each) for each in urls.items()))
        addresses = [replica.address for replica in self.replicas[name]]
        proxy = Proxy(addresses, random.Random(f"{self._seed} {name}"))
        self.proxies[name] = await self.enter_async_context(proxy)
        return proxy.address

    def replica(self, title: str) -> LocalService:
        return self._by_title[title]

    async def publish_next_edition(self) -> None:
        self._edition += 1
        catalog, tables = (
            json.dumps(content.catalog(self._edition)),
            json.dumps(content.tables(self._edition)),
        )
        await self.caller.read(
            self.inventory.PublishCatalog, inventory_pb2.PublishCatalogRequest(catalog_json=catalog)
        )
        await self.caller.read(self.loot.PublishTables, loot_pb2.PublishTablesRequest(tables_json=tables))
