"""The command that says whether both services are serving, and which content they have."""

from collections.abc import Callable
from dataclasses import asdict, dataclass

import typer
from rich.text import Text

from haversack import Inventory, Loot
from haversack.errors import HaversackError
from haversack.sync.client import Client
from haversack_kit.probe import check_health
from haversack_tools.commands.options import (
    DEFAULT_INVENTORY,
    DEFAULT_LOOT,
    AsJson,
    InventoryAddress,
    LootAddress,
    Timeout,
)
from haversack_tools.text.terminal import out, print_json

STATUS_SECONDS = 3


@dataclass(frozen=True)
class ServiceStatus:
    address: str
    serving: bool
    content_version: int | None = None
    """0 when nothing has been published, and None when it could not be read."""
    problem: str | None = None


def status(
    as_json: AsJson = False,
    inventory_address: InventoryAddress = DEFAULT_INVENTORY,
    loot_address: LootAddress = DEFAULT_LOOT,
    timeout: Timeout = STATUS_SECONDS,
) -> None:
    """Check both services' health, and print their content versions. Fails unless both are serving."""
    with (
        Inventory(inventory_address, timeout=timeout, retry=False) as inventory,
        Loot(loot_address, timeout=timeout, retry=False) as loot,
    ):
        statuses = {
            "inventory": _examine(inventory, lambda: inventory.get_catalog().version),
            "loot": _examine(loot, lambda: loot.get_tables().version),
        }
    if as_json:
        print_json({name: asdict(found) for name, found in statuses.items()})
    else:
        for name, content in (("inventory", "catalog"), ("loot", "tables")):
            out.print(_line(name, content, statuses[name]), soft_wrap=True)
    if not all(found.serving for found in statuses.values()):
        raise typer.Exit(1)


def _examine(client: Client, read_version: Callable[[], int]) -> ServiceStatus:
    health, cause = check_health(client.address, client.service, client.timeout)
    if health in ("NOT_FOUND", "UNIMPLEMENTED"):
        return ServiceStatus(client.address, serving=False, problem="another service answers at this address")
    if health != "SERVING":
        problem = cause if health == "NOT_SERVING" else f"no answer: {cause}"
        return ServiceStatus(client.address, serving=False, problem=problem)
    try:
        return ServiceStatus(client.address, True, content_version=read_version(), problem=cause or None)
    except HaversackError as error:  # Health needs no token, but the content does.
        return ServiceStatus(client.address, serving=True, problem=f"{error.message} ({error.reason})")


def _line(name: str, content: str, found: ServiceStatus) -> Text:
    if not found.serving:
        detail = found.problem
    elif found.content_version is None:
        detail = f"{content} version unknown: {found.problem}"
    else:
        detail = (
            f"{content} version {found.content_version}" if found.content_version else f"no {content} yet"
        ) + (f"; but {found.problem}" if found.problem else "")
    health = ("serving", "bold green") if found.serving else ("not serving", "bold red")
    return Text.assemble((f"{name:<9}", "bold"), f"  {found.address}  ", health, f"  {detail}")
