"""Wires the inventory service together, and runs it."""

from haversack.v1 import inventory_pb2
from haversack_inventory.admin.calls import BackupCalls
from haversack_inventory.admin.rollback import Rollbacks
from haversack_inventory.catalog.compiled import Catalog
from haversack_inventory.ledger.books import InventoryBooks
from haversack_inventory.ledger.calls import LedgerCalls
from haversack_inventory.ledger.chores import InventoryChores
from haversack_inventory.ledger.history import History
from haversack_inventory.servicer import InventoryServicer
from haversack_inventory.settings import InventorySettings
from haversack_inventory.storage.histories import Histories
from haversack_inventory.storage.keys import Keys
from haversack_inventory.storage.owners import Owners
from haversack_inventory.support_role import SupportRole
from haversack_inventory.watch.hub import Hub
from haversack_kit.content.versions import Versions
from haversack_kit.ledger import Ledger
from haversack_kit.link import RedisLink
from haversack_kit.server import launch, serving


async def serve(settings: InventorySettings, worker: serving.Worker) -> None:
    link = RedisLink(settings)
    keys = Keys(settings.namespace, is_cluster=link.is_cluster)
    catalogs = Versions(link, keys.catalog, Catalog)
    owners = Owners(link, keys, catalogs, settings)
    hub = Hub(link, keys, owners.reader, lambda: catalogs.latest.number, settings)
    jobs: list[serving.Job] = [catalogs.follow, hub.subscriber.run, hub.beat]
    histories = Histories(link, keys)
    ledger = Ledger(link, settings, keys.ledger_layout, InventoryBooks(), catalogs)
    history = History(histories, ledger, settings.remembered_seconds)
    jobs += ledger.jobs(InventoryChores(owners, histories), keep_seconds=settings.history_seconds)
    if owners.cluster:
        jobs.append(owners.cluster.sweeper.run)
    await serving.serve(
        inventory_pb2.DESCRIPTOR.services_by_name["InventoryService"],
        [
            InventoryServicer(owners, catalogs, hub, SupportRole(history)),
            LedgerCalls(owners, catalogs, histories, history, ledger, settings),
            BackupCalls(owners, Rollbacks(histories, ledger, history)),
        ],
        settings=settings,
        worker=worker,
        link=link,
        jobs=jobs,
        on_stop=[hub.close, ledger.stop, catalogs.stop],
    )


def main() -> None:
    launch.launch("haversack_inventory", InventorySettings, "inventory", serve)


if __name__ == "__main__":
    main()
