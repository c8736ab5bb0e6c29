"""Two replicas of each service, each pair behind a proxy, on one arrangement of Redis."""

import asyncio
import json
import random
from collections.abc import Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Literal

from chaos import content
from chaos.calling import RECEIPT_SECONDS, Caller, InventoryStub, LootStub, open_channel
from chaos.proxy import Proxy
from haversack.v1 import inventory_pb2, loot_pb2
from haversack_tools.local.service import LocalService, ledger_in

Service = Literal["inventory", "loot"]

REPLICAS = 2
LOG_SECONDS = 180
# Short memories keep Redis small, and short waits keep outages brief. The rules are the usual ones.
SETTINGS = {
    "redis_timeout_seconds": 2,
    "receipt_seconds": RECEIPT_SECONDS,
    "heartbeat_seconds": 1,
    "drop_log_seconds": LOG_SECONDS,
    "grant_log_seconds": LOG_SECONDS,
    "sweep_seconds": 2,
    "exchange_sweep_seconds": 0.2,
}


class Fleet(AsyncExitStack):
    def __init__(self, folder: Path, settings: Mapping[str, object], seed: int) -> None:
        super().__init__()
        self._folder = folder
        self._settings = {**SETTINGS, "ledger_url": ledger_in(folder), **settings}
        self._seed = seed
        self._edition = -1
        self.caller = Caller()
        self.replicas: dict[Service, list[LocalService]] = {"inventory": [], "loot": []}
        self.proxies: dict[Service, Proxy] = {}

    async def start(self) -> None:
        """The loot service reaches the inventory service through its proxy too."""
        to_inventory = await self._start("inventory", {})
        to_loot = await self._start("loot", {"inventory_address": to_inventory})
        self.inventory = InventoryStub(await self.enter_async_context(open_channel(to_inventory)))
        self.loot = LootStub(await self.enter_async_context(open_channel(to_loot)))

    async def _start(self, name: Service, settings: Mapping[str, object]) -> str:
        def start_replica(number: int) -> None:
            replica = LocalService(
                name, self._folder / f"{name}-{number}.log", {**self._settings, **settings}
            )
            self.callback(lambda: replica.process.kill())  # A restart replaces the process.
            self.replicas[name].append(replica)

        await asyncio.gather(*(asyncio.to_thread(start_replica, number) for number in range(REPLICAS)))
        addresses = [replica.address for replica in self.replicas[name]]
        proxy = Proxy(addresses, random.Random(f"{self._seed} {name}"))
        self.proxies[name] = await self.enter_async_context(proxy)
        return proxy.address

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
