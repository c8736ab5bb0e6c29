"""`haversack versions` and `pull`."""

from typing import Annotated

import typer

from haversack import Inventory, Loot
from haversack_tools.commands.options import (
    DEFAULT_INVENTORY,
    DEFAULT_LOOT,
    AsJson,
    InventoryAddress,
    LootAddress,
    Timeout,
)
from haversack_tools.commands.packs import NewFolder, load_and_warn, start_folder, summary
from haversack_tools.commands.support.shared import LONG_TIMEOUT_SECONDS
from haversack_tools.pack.stored import read_stored, write_pack
from haversack_tools.text.entries import as_dict
from haversack_tools.text.owner_picture import one_line
from haversack_tools.text.terminal import CommandFailed, out, plain_table, print_json, print_table
from haversack_tools.text.times import utc


def versions(
    as_json: AsJson = False,
    inventory_address: InventoryAddress = DEFAULT_INVENTORY,
    loot_address: LootAddress = DEFAULT_LOOT,
    timeout: Timeout = LONG_TIMEOUT_SECONDS,
) -> None:
    """List who published each version of the catalog and of the tables, when and why."""
    with (
        Inventory(inventory_address, timeout=timeout) as inventory,
        Loot(loot_address, timeout=timeout) as loot,
    ):
        parts = {"catalog": list(inventory.versions()), "tables": list(loot.versions())}
    if as_json:
        print_json({part: list(map(as_dict, published)) for part, published in parts.items()})
        return
    if not any(parts.values()):
        out.print("Nothing has been published.")
        return
    table = plain_table(["Time (UTC)", "Version", "By", "From", "Why"], [])
    rows = [(part, each) for part, published in parts.items() for each in published]
    for part, each in sorted(rows, key=lambda row: row[1].time_ms):
        version = f"{part} {each.version}" + (" (live)" if each is parts[part][-1] else "")
        said = map(one_line, (each.caller, each.origin, each.note))
        table.add_row(utc(each.time_ms) if each.time_ms else "not recorded", version, *said)
    print_table(table)


def pull(
    folder: NewFolder,
    catalog: Annotated[
        int | None,
        typer.Option(min=1, max=2**63, metavar="N", help="This catalog, in place of the live one."),
    ] = None,
    tables: Annotated[
        int | None,
        typer.Option(min=1, max=2**63, metavar="N", help="These tables, in place of the live ones."),
    ] = None,
    inventory_address: InventoryAddress = DEFAULT_INVENTORY,
    loot_address: LootAddress = DEFAULT_LOOT,
    timeout: Timeout = LONG_TIMEOUT_SECONDS,
) -> None:
    """Write the live content, or any version, out as a pack."""
    with (
        Inventory(inventory_address, timeout=timeout) as inventory,
        Loot(loot_address, timeout=timeout) as loot,
    ):
        stored = read_stored(inventory, loot, catalog or 0, tables or 0)
    if not (stored.catalog_version or stored.tables_version):
        raise CommandFailed("nothing has been published")
    start_folder(folder)
    write_pack(stored.pack, folder)
    out.print(f"Wrote {stored} to {folder}.", soft_wrap=True)
    out.print(f"It has {summary(load_and_warn(folder))}.", soft_wrap=True)
