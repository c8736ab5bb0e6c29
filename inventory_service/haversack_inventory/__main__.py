"""Runs the inventory service."""

from haversack.v1 import inventory_pb2
from haversack_inventory.servicer import InventoryServicer
from haversack_inventory.settings import InventorySettings
from haversack_kit.link import RedisLink
from haversack_kit.server import launch, serving


async def serve(settings: InventorySettings, worker: serving.Worker) -> None:
    link = RedisLink(settings)
    servicer = InventoryServicer(link, settings)
    await serving.serve(
        inventory_pb2.DESCRIPTOR.services_by_name["InventoryService"],
        servicer,
        settings=settings,
        worker=worker,
        link=link,
        jobs=[
            servicer.catalogs.follow,
            servicer.hub.subscriber.run,
            servicer.hub.beat,
            *([servicer.store.cluster.sweeper.run] if servicer.store.cluster else []),
        ],
        on_stop=servicer.hub.close,
    )


def main() -> None:
    launch.launch("haversack_inventory", InventorySettings, "inventory_port", serve)


if __name__ == "__main__":
    main()
