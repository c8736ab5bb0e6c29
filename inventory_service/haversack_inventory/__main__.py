"""Runs the inventory service."""

from haversack.v1 import inventory_pb2
from haversack_inventory.servicer import InventoryServicer
from haversack_inventory.settings import InventorySettings
from haversack_kit import serving
from haversack_kit.redis_link import RedisLink
from haversack_kit.settings import load_settings


async def serve(settings: InventorySettings) -> None:
    link = RedisLink(settings)
    servicer = InventoryServicer(link, settings)
    await serving.serve(
        inventory_pb2.DESCRIPTOR.services_by_name["InventoryService"],
        servicer,
        settings=settings,
        port=settings.inventory_port,
        link=link,
        jobs=[servicer.catalogs.follow, servicer.hub.subscriber.run, servicer.hub.beat],
        on_stop=servicer.hub.close,
    )


def main() -> None:
    settings = load_settings(InventorySettings)
    serving.run(serve(settings), settings)


if __name__ == "__main__":
    main()
