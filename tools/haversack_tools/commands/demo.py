"""`haversack demo`: starts everything, plays the loop once, and stops."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from haversack import Inventory, Loot, limits
from haversack_loot.tables.roller import new_seed
from haversack_tools.commands.packs import load_and_warn, summary
from haversack_tools.demo.casting import cast
from haversack_tools.demo.play import Play
from haversack_tools.local.stack import throwaway_stack
from haversack_tools.pack import SAMPLE
from haversack_tools.pack.publishing import publish_pack
from haversack_tools.text.terminal import out

SAMPLE_MONSTERS = ["skeleton", "skeleton_captain", "barrow_king"]


def demo(
    content: Annotated[
        Path | None, typer.Option(metavar="PACK", help="A pack with player and zone templates.")
    ] = None,
    table: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The table or source to roll. Default: the pack's first."),
    ] = None,
    level: Annotated[
        int | None,
        typer.Option(
            min=1, max=limits.LEVEL, metavar="N", help="The monster's level. Default: one at which it drops."
        ),
    ] = None,
    tags: Annotated[list[str] | None, typer.Option("--tag", metavar="TAG", help="A context tag.")] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, max=2**63, metavar="N", help="Drop the same loot every time.")
    ] = None,
) -> None:
    """Play the whole loop on real processes: a kill, a race for the loot, and a tidy bag."""
    pack = load_and_warn(content or SAMPLE)
    names = [table] if table else [] if content else SAMPLE_MONSTERS
    roles = cast(pack, names, level, tags or [])
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it cleans up then, too.
    with (
        throwaway_stack() as stack,
        Inventory(stack.inventory_address) as inventory,
        Loot(stack.loot_address) as loot,
    ):
        out.print(
            f"Inventory is on {stack.inventory_address} and loot on {stack.loot_address}.",
            style="dim",
            soft_wrap=True,
        )
        publish_pack(pack, inventory, loot)
        out.print(f"Published {summary(pack)}.", style="dim", soft_wrap=True)
        Play(inventory, loot, roles, new_seed() if seed is None else seed).run()
    out.print(
        "Everything is stopped. `haversack dev` keeps it running for your own game.",
        style="dim",
        soft_wrap=True,
    )
