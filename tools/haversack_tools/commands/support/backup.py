"""`haversack export`, `import` and `erase`."""

import sys
from collections.abc import Sequence
from pathlib import Path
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
from haversack_tools.commands.support.shared import LONG_TIMEOUT_SECONDS, progress_bar
from haversack_tools.support import backup
from haversack_tools.support.export_file import BadExport
from haversack_tools.text.terminal import CommandFailed, counted, err, out

NAMES_SHOWN = 5
OBJECTIONS_SHOWN = 20

ExportPath = Annotated[Path, typer.Argument(metavar="FILE", help="JSON Lines.", show_default=False)]
Owners = Annotated[
    list[str] | None,
    typer.Option("--owner", metavar="ID", help="Only this owner, and no content. May be repeated."),
]


def export(
    file: ExportPath,
    owners: Owners = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    inventory_address: InventoryAddress = DEFAULT_INVENTORY,
    loot_address: LootAddress = DEFAULT_LOOT,
    timeout: Timeout = LONG_TIMEOUT_SECONDS,
) -> None:
    """Copy every owner to a file as of one moment, with pity, once keys and the content."""
    if str(file) == "-" or (file.exists() and not file.is_file()):
        raise CommandFailed(f"{file} is not an ordinary file; name one, such as backup.jsonl")
    if file.exists() and not force:
        raise CommandFailed(f"{file} exists; name another file, or pass --force")
    if not file.parent.is_dir():
        raise CommandFailed(f"there is no folder {file.parent}")
    with (
        Inventory(inventory_address, timeout=timeout) as inventory,
        Loot(loot_address, timeout=timeout) as loot,
        progress_bar() as progress,
    ):
        written = backup.export(inventory, loot, file.resolve(), only=owners or (), progress=progress)
    versions = counted(written["catalog"] + written["tables"], "content version")
    parts = f"{counted(written['owner'], 'owner')}, the loot data of {counted(written['player'], 'player')}"
    out.print(f"Exported {parts} and {versions} to {file}.", soft_wrap=True)


def import_(
    file: ExportPath,
    owners: Owners = None,
    overwrite: Annotated[
        bool,
        typer.Option("--overwrite", help="Replace those that exist, unless they have traded since."),
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Overwrite in spite of trades, which duplicates or loses items.")
    ] = False,
    content: Annotated[
        bool, typer.Option(help="Publish the file's content versions that are missing.")
    ] = True,
    check: Annotated[bool, typer.Option("--check", help="Only check the file. It needs no service.")] = False,
    inventory_address: InventoryAddress = DEFAULT_INVENTORY,
    loot_address: LootAddress = DEFAULT_LOOT,
    timeout: Timeout = LONG_TIMEOUT_SECONDS,
) -> None:
    """Check an export from end to end, and then store it. Owners that exist are left alone."""
    if force and not overwrite:
        raise CommandFailed("--force needs --overwrite")
    try:
        with progress_bar() as progress:
            job = backup.Import(file, only=owners or (), progress=progress)
        if check:
            held = f"{counted(len(job.names['owner']), 'owner')} and the loot data of"
            out.print(
                f"{file} is whole: {held} {counted(len(job.names['player']), 'player')}.", soft_wrap=True
            )
            return
        with (
            Inventory(inventory_address, timeout=timeout) as inventory,
            Loot(loot_address, timeout=timeout) as loot,
        ):
            try:
                with progress_bar() as progress:
                    job.run(
                        inventory, loot, overwrite=overwrite, force=force, content=content, progress=progress
                    )
            except backup.RollbackRefused as refusal:
                _print_objections(refusal.objections)
                raise CommandFailed(
                    "nothing was imported, because that could duplicate or lose items. Roll the other sides "
                    "back too, or pass --force"
                ) from None
            except BaseException:
                _print_tallies(job)
                raise
            _print_tallies(job)
    except BadExport as fault:
        raise CommandFailed(str(fault)) from None
    if any(tally.refused for tally in job.tallies.values()):
        raise CommandFailed("some records were refused; the rest is imported")
    if any(tally.existing for tally in job.tallies.values()):
        raise CommandFailed("some exist already, and were left alone; --overwrite replaces them")
    if job.overridden:
        out.print("Run `haversack audit`: it lists what the known trades have now duplicated or lost.")


def erase(
    player: Annotated[str, typer.Argument(metavar="PLAYER", help="Or any other owner.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    inventory_address: InventoryAddress = DEFAULT_INVENTORY,
    loot_address: LootAddress = DEFAULT_LOOT,
    timeout: Timeout = LONG_TIMEOUT_SECONDS,
) -> None:
    """Remove a player's items, history, pity, once keys and roll log, for good."""
    if not yes:
        err.print(f"This erases the items, history, pity and rolls of {player!r}, and cannot be undone.")
        err.print("Type the id again to go on: ", end="")
        if sys.stdin.readline().rstrip("\r\n") != player:
            raise CommandFailed("not confirmed, so nothing was erased; a script can pass --yes")
    with (
        Inventory(inventory_address, timeout=timeout) as inventory,
        Loot(loot_address, timeout=timeout) as loot,
    ):
        was_known = backup.erase(inventory, loot, player)
    out.print(
        f"Erased {player} from both services." if was_known else f"Neither service had anything of {player}.",
        soft_wrap=True,
    )


def _print_objections(objections: Sequence[str]) -> None:
    for objection in objections[:OBJECTIONS_SHOWN]:
        err.print(objection, soft_wrap=True)
    if len(objections) > OBJECTIONS_SHOWN:
        err.print(f"The same goes for {counted(len(objections) - OBJECTIONS_SHOWN, 'other owner')}.")


def _print_tallies(job: backup.Import) -> None:
    _print_objections(job.overridden)
    if job.versions_published:
        out.print(f"Content: {counted(job.versions_published, 'version')} published.")
    for label, tally in zip(("Owners", "Loot data"), job.tallies.values(), strict=True):
        for message in tally.refused:
            err.print(message)
        parts = [f"{tally.added:,} added"]
        if tally.replaced:
            parts.append(f"{tally.replaced:,} replaced")
        if tally.refused:
            parts.append(f"{len(tally.refused):,} refused")
        if names := tally.existing:
            more = ", ..." if len(names) > NAMES_SHOWN else ""
            parts.append(f"{len(names):,} left alone ({', '.join(names[:NAMES_SHOWN])}{more})")
        out.print(f"{label}: {', '.join(parts)}.", soft_wrap=True)
