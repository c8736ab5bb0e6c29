"""Runs the loot service."""

from haversack.aio.inventory import AsyncInventory
from haversack.v1 import loot_pb2
from haversack_kit.link import RedisLink
from haversack_kit.server import launch, serving
from haversack_loot.admin.backup import Archive
from haversack_loot.admin.listing import Surveys
from haversack_loot.admin.pity_cleanup import Reaper
from haversack_loot.delivery.flow import Dispenser
from haversack_loot.delivery.outbox import Courier
from haversack_loot.servicer import LootServicer
from haversack_loot.settings import LootSettings
from haversack_loot.storage.library import Storage, in_ms
from haversack_loot.storage.log import RollLog
from haversack_loot.storage.receipts import Tickets
from haversack_loot.versions import Content


async def serve(settings: LootSettings, worker: serving.Worker) -> None:
    storage = Storage(RedisLink(settings), settings.namespace)
    receipt_ms = in_ms(settings.receipt_seconds)
    tickets = Tickets(storage, receipt_ms)
    rolls = RollLog(storage, receipt_ms=receipt_ms, answer_ms=in_ms(settings.drop_log_seconds))
    async with AsyncInventory(
        settings.inventory_address, timeout=settings.inventory_timeout_seconds, coalesce=True
    ) as inventory:
        content = Content(storage, inventory)
        courier = Courier(rolls, tickets, inventory)
        dispenser = Dispenser(settings, content, tickets, rolls, courier, inventory)

        async def sweep() -> None:
            await courier.sweep(settings.sweep_seconds)

        await serving.serve(
            loot_pb2.DESCRIPTOR.services_by_name["LootService"],
            LootServicer(
                content,
                dispenser,
                courier,
                rolls,
                inventory,
                Archive(storage, inventory, receipt_ms, review_ms=in_ms(settings.grant_log_seconds)),
                Surveys(storage, rolls),
            ),
            settings=settings,
            worker=worker,
            link=storage.link,
            jobs=[
                content.follow_tables,
                content.follow_catalog,
                sweep,
                Reaper(storage, inventory, settings).reap,
            ],
        )


def main() -> None:
    launch.launch("haversack_loot", LootSettings, "loot_port", serve)


if __name__ == "__main__":
    main()
