"""The options of the commands that call or start the services."""

from typing import Annotated

import typer

from haversack import Inventory, Loot

DEFAULT_INVENTORY = Inventory.default_address
DEFAULT_LOOT = Loot.default_address
CONSOLE_PORT = 8750

InventoryAddress = Annotated[
    str,
    typer.Option(
        "--inventory",
        envvar="HAVERSACK_INVENTORY_ADDRESS",
        metavar="HOST:PORT",
        help="The inventory service.",
    ),
]
LootAddress = Annotated[
    str,
    typer.Option("--loot", envvar="HAVERSACK_LOOT_ADDRESS", metavar="HOST:PORT", help="The loot service."),
]
Timeout = Annotated[
    float, typer.Option(min=0.1, max=3600, metavar="SECONDS", help="How long to wait for each call.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def port_option(server: str) -> object:
    return typer.Option(
        min=0, max=65535, metavar="PORT", envvar=f"HAVERSACK_{server}_PORT", help="0 takes any free port."
    )
