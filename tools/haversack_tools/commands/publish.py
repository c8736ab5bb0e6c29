"""`haversack publish` and `republish`."""

from collections.abc import Iterable
from typing import Annotated

import typer

from haversack import Inventory, Loot
from haversack_tools.commands.options import (
    DEFAULT_INVENTORY,
    DEFAULT_LOOT,
    InventoryAddress,
    LootAddress,
    Timeout,
)
from haversack_tools.commands.packs import PackPath, load_and_warn
from haversack_tools.publishing import Published, publish_again, publish_pack
from haversack_tools.terminal import out

PUBLISH_SECONDS = 10


def publish(
    path: PackPath,
    inventory_address: InventoryAddress = DEFAULT_INVENTORY,
    loot_address: LootAddress = DEFAULT_LOOT,
    replaces_catalog: Annotated[
        int | None,
        typer.Option(min=0, max=2**63, metavar="N", help="Refuse unless this catalog is the latest."),
    ] = None,
    replaces_tables: Annotated[
        int | None,
        typer.Option(min=0, max=2**63, metavar="N", help="Refuse unless these tables are the latest."),
    ] = None,
    timeout: Timeout = PUBLISH_SECONDS,
) -> None:
    """Check a pack, and send it to the running services."""
    pack = load_and_warn(path)
    with (
        Inventory(inventory_address, timeout=timeout) as inventory,
        Loot(loot_address, timeout=timeout) as loot,
    ):
        print_published(
            publish_pack(
                pack, inventory, loot, replaces_catalog=replaces_catalog, replaces_tables=replaces_tables
            )
        )


def republish(
    catalog: Annotated[
        int | None, typer.Option(min=1, max=2**63, metavar="N", help="The catalog version to go back to.")
    ] = None,
    tables: Annotated[
        int | None, typer.Option(min=1, max=2**63, metavar="N", help="The tables version to go back to.")
    ] = None,
    inventory_address: InventoryAddress = DEFAULT_INVENTORY,
    loot_address: LootAddress = DEFAULT_LOOT,
    timeout: Timeout = PUBLISH_SECONDS,
) -> None:
    """Publish an older version again, as the newest."""
    if catalog is None and tables is None:
        raise typer.BadParameter("give --catalog, --tables or both")
    with (
        Inventory(inventory_address, timeout=timeout) as inventory,
        Loot(loot_address, timeout=timeout) as loot,
    ):
        print_published(publish_again(inventory, loot, catalog_version=catalog, tables_version=tables))


def print_published(parts: Iterable[Published]) -> None:
    out.print(f"Published {' and '.join(map(str, parts))}.", soft_wrap=True)
