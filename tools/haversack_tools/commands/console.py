"""`haversack console`."""

import ipaddress
import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from haversack import Credentials, Inventory, Loot
from haversack.calls import DEFAULT_TIMEOUT_SECONDS
from haversack_tools.commands.options import (
    CONSOLE_PORT,
    DEFAULT_INVENTORY,
    DEFAULT_LOOT,
    InventoryAddress,
    LootAddress,
    Timeout,
    port_option,
)
from haversack_tools.console import access, app, server
from haversack_tools.console.icons import Icons
from haversack_tools.text.terminal import CommandFailed, out


def console(
    host: Annotated[
        str,
        typer.Option(metavar="ADDRESS", envvar="HAVERSACK_CONSOLE_HOST", help="The address to listen on."),
    ] = "127.0.0.1",
    port: Annotated[int, port_option("CONSOLE")] = CONSOLE_PORT,
    allow_host: Annotated[
        str,
        typer.Option(
            metavar="NAMES",
            envvar="HAVERSACK_CONSOLE_ALLOW_HOST",
            show_default=False,
            help="Other names that browsers know the console by, with commas.",
        ),
    ] = "",
    icons: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            envvar="HAVERSACK_CONSOLE_ICONS",
            exists=True,
            help="A folder with the game's icons, at any depth.",
        ),
    ] = None,
    inventory_address: InventoryAddress = DEFAULT_INVENTORY,
    loot_address: LootAddress = DEFAULT_LOOT,
    timeout: Timeout = DEFAULT_TIMEOUT_SECONDS,
) -> None:
    """Serve the web console until Ctrl-C: support, the economy, the content and live inventories."""
    credentials = Credentials.from_env()
    names = allow_host.replace(",", " ").split()
    if odd := [name for name in names if "/" in name or "*" in name]:
        raise CommandFailed(f"--allow-host takes whole names such as console.example.com, not {odd[0]!r}")
    with server.listen(host, port) as listener:
        address = ipaddress.ip_address(listener.getsockname()[0])
        exposed = bool(names) or not address.is_loopback  # Another name means a proxy in front.
        if exposed and credentials.token:
            raise CommandFailed(
                "other machines could reach this console, and would act with HAVERSACK_TOKEN. "
                "Unset it, and each visitor signs in with their own"
            )
        addresses = {Inventory.service: inventory_address, Loot.service: loot_address}
        admission = access.Admission(access.Visitor(addresses, credentials, timeout), exposed=exposed)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            out.print(f"The console is at {server.url_of(listener)}", soft_wrap=True)
            known_as = names if address.is_unspecified else [*names, host]
            server.serve(app.build_app(admission, known_as, Icons(icons)), listener)
