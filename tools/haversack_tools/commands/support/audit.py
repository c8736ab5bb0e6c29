"""`haversack audit`."""

from typing import Annotated

import typer
from rich.text import Text

from haversack import Inventory, Loot, limits
from haversack_tools.commands.options import (
    DEFAULT_INVENTORY,
    DEFAULT_LOOT,
    AsJson,
    InventoryAddress,
    LootAddress,
    Timeout,
)
from haversack_tools.commands.support.shared import (
    LONG_TIMEOUT_SECONDS,
    TIME_HELP,
    parse_time_option,
    progress_bar,
)
from haversack_tools.support import audit as auditing
from haversack_tools.text.terminal import counted, out, print_json


def audit(
    as_json: AsJson = False,
    stuck_after: Annotated[
        float,
        typer.Option(
            min=0.001, max=limits.SECONDS, metavar="SECONDS", help="How long a roll may be pending."
        ),
    ] = 60,
    doubts_since: Annotated[
        str | None, typer.Option(metavar="TIME", help=f"Pass over earlier rolls in doubt. {TIME_HELP}")
    ] = None,
    trades_since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Pass over earlier trades that do not balance.")
    ] = None,
    inventory_address: InventoryAddress = DEFAULT_INVENTORY,
    loot_address: LootAddress = DEFAULT_LOOT,
    timeout: Timeout = LONG_TIMEOUT_SECONDS,
) -> None:
    """Check every owner and every roll, and balance the ledger's books. Safe on a live game."""
    doubts_since_ms = parse_time_option(doubts_since, "--doubts-since")
    trades_since_ms = parse_time_option(trades_since, "--trades-since")
    with (
        Inventory(inventory_address, timeout=timeout) as inventory,
        Loot(loot_address, timeout=timeout) as loot,
        progress_bar() as progress,
    ):
        report = auditing.audit(
            inventory,
            loot,
            stuck_seconds=stuck_after,
            doubts_since_ms=doubts_since_ms,
            trades_since_ms=trades_since_ms,
            progress=progress,
        )
    if as_json:
        print_json(vars(report) | {"findings": [finding._asdict() for finding in report.findings]})
    else:
        for kind, owner, message in report.findings:
            out.print(
                Text.assemble((f"{kind}: ", "bold red"), (owner and f"{owner}: ", "bold"), message),
                soft_wrap=True,
            )
        verdict = (
            (counted(len(report.findings), "finding"), "bold red")
            if report.findings
            else ("OK", "bold green")
        )
        out.print(
            Text.assemble(verdict, f": {counted(report.owners, 'owner')}, {counted(report.items, 'item')}")
        )
    if report.findings:
        raise typer.Exit(1)
