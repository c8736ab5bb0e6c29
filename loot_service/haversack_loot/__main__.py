"""Runs the loot service."""

from haversack.aio.inventory import AsyncInventory
from haversack.v1 import loot_pb2
from haversack_kit.content.versions import Versions
from haversack_kit.ledger import Ledger
from haversack_kit.link import RedisLink
from haversack_kit.server import launch, serving
from haversack_loot.admin.pity_cleanup import PityCleanup
from haversack_loot.delivery.deliverer import Deliverer
from haversack_loot.delivery.doubts import Doubts
from haversack_loot.delivery.sweeper import Sweeper
from haversack_loot.ledger.books import LootBooks
from haversack_loot.ledger.calls import LedgerCalls
from haversack_loot.ledger.chores import LootChores
from haversack_loot.ledger.log import WholeLog
from haversack_loot.servicer import LootServicer
from haversack_loot.settings import LootSettings
from haversack_loot.storage.stores import Stores
from haversack_loot.versions import Content, Edition


async def serve(settings: LootSettings, worker: serving.Worker) -> None:
    link = RedisLink(settings)
    async with AsyncInventory(
        settings.inventory_address, timeout=settings.inventory_timeout_seconds, coalesce=True
    ) as inventory:
        stores = Stores(link, settings, inventory)
        tables = Versions(link, stores.tables_key, Edition)
        content = Content(tables, inventory, lambda: link.generation)
        ledger = Ledger(link, settings, stores.ledger_layout, LootBooks(), tables)
        chores = LootChores(stores, settings)
        log = WholeLog(stores.log, ledger, settings)
        deliverer = Deliverer(stores, inventory)
        doubts = Doubts(stores, inventory, settings)
        await serving.serve(
            loot_pb2.DESCRIPTOR.services_by_name["LootService"],
            [
                LootServicer(stores, log, content, deliverer, doubts, inventory, settings),
                LedgerCalls(ledger, log, content),
            ],
            settings=settings,
            worker=worker,
            link=link,
            jobs=[
                tables.follow,
                content.follow_catalog,
                Sweeper(stores, deliverer, settings.sweep_seconds).run,
                doubts.run,
                PityCleanup(stores.pity, inventory, settings).run,
                stores.migration.run,
                *ledger.jobs(chores, keep_seconds=chores.keep_seconds),
            ],
            on_stop=[ledger.stop, tables.stop],
        )


def main() -> None:
    launch.launch("haversack_loot", LootSettings, "loot", serve)


if __name__ == "__main__":
    main()
