"""`haversack publish` and `republish`."""

from collections.abc import Iterable
from typing import Annotated

import typer
from rich.text import Text

from haversack import Inventory, Loot
from haversack.errors import VersionConflict
from haversack_inventory.catalog.schema import Catalog
from haversack_loot.tables.schema import Tables
from haversack_tools.commands.options import (
    DEFAULT_INVENTORY,
    DEFAULT_LOOT,
    InventoryAddress,
    LootAddress,
    Timeout,
)
from haversack_tools.commands.packs import PackPath, load_and_warn
from haversack_tools.pack.publishing import LivePart, Publication, Published
from haversack_tools.text.owner_picture import one_line
from haversack_tools.text.terminal import CommandFailed, out

PUBLISH_SECONDS = 10

AllowRemoval = Annotated[
    bool,
    typer.Option(
        "--allow-removal",
        help="Let it remove a template, container, slot, table, source, pool or counter, "
        "or with --forget-retired an item.",
    ),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only print the change.")]
Note = Annotated[str, typer.Option(metavar="TEXT", help="Why, for the ledger.")]
ForgetRetired = Annotated[
    bool, typer.Option("--forget-retired", help="Drop the items that it lacks, in place of retiring them.")
]


def publish(
    path: PackPath,
    inventory_address: InventoryAddress = DEFAULT_INVENTORY,
    loot_address: LootAddress = DEFAULT_LOOT,
    allow_removal: AllowRemoval = False,
    dry_run: DryRun = False,
    forget_retired: ForgetRetired = False,
    replaces_catalog: Annotated[
        int | None,
        typer.Option(min=0, max=2**63, metavar="N", help="Refuse unless this catalog is the latest."),
    ] = None,
    replaces_tables: Annotated[
        int | None,
        typer.Option(min=0, max=2**63, metavar="N", help="Refuse unless these tables are the latest."),
    ] = None,
    origin: Annotated[str, typer.Option(metavar="NAME", help="Record where the pack comes from.")] = "",
    same_origin: Annotated[
        bool,
        typer.Option("--same-origin", help="Leave content of another origin as it is."),
    ] = False,
    note: Note = "",
    timeout: Timeout = PUBLISH_SECONDS,
) -> None:
    """Check a pack, compare it with what is live, and send it to the running services."""
    if same_origin and not origin:
        raise typer.BadParameter("--same-origin needs --origin")
    pack = load_and_warn(path)
    with (
        Inventory(inventory_address, timeout=timeout) as inventory,
        Loot(loot_address, timeout=timeout) as loot,
    ):
        publication = Publication(inventory, loot, pack.catalog, pack.tables, forget_retired=forget_retired)
        for part, expected in zip(publication.parts, (replaces_catalog, replaces_tables), strict=True):
            if expected not in (None, part.version):
                raise VersionConflict(
                    f"the latest version of the {part.name} is {part.version}, not {expected}"
                )
        foreign = [
            part for part in publication.parts if part.differs and part.version and part.origin != origin
        ]
        if same_origin and foreign:
            _print_kept(foreign[0])
        else:
            _review_and_send(publication, origin, note, allow_removal=allow_removal, dry_run=dry_run)


def republish(
    catalog: Annotated[
        int | None, typer.Option(min=1, max=2**63, metavar="N", help="The catalog version to go back to.")
    ] = None,
    tables: Annotated[
        int | None, typer.Option(min=1, max=2**63, metavar="N", help="The tables version to go back to.")
    ] = None,
    inventory_address: InventoryAddress = DEFAULT_INVENTORY,
    loot_address: LootAddress = DEFAULT_LOOT,
    allow_removal: AllowRemoval = False,
    dry_run: DryRun = False,
    forget_retired: ForgetRetired = False,
    note: Note = "",
    timeout: Timeout = PUBLISH_SECONDS,
) -> None:
    """Publish an older version again, as the newest."""
    if catalog is None and tables is None:
        raise typer.BadParameter("give --catalog, --tables or both")
    with (
        Inventory(inventory_address, timeout=timeout) as inventory,
        Loot(loot_address, timeout=timeout) as loot,
    ):
        old_tables = Tables.model_validate_json(loot.get_tables(tables).tables_json) if tables else None
        old_catalog = Catalog.model_validate(inventory.get_catalog(catalog).sections()) if catalog else None
        publication = Publication(inventory, loot, old_catalog, old_tables, forget_retired=forget_retired)
        _review_and_send(publication, "", note, allow_removal=allow_removal, dry_run=dry_run)


def _review_and_send(
    publication: Publication, origin: str, note: str, *, allow_removal: bool, dry_run: bool
) -> None:
    for part in publication.parts:
        if part.changes:
            against = f"version {part.version} of the {part.name}" if part.version else f"no {part.name}"
            out.print(f"Compared with {against}, this")
        for change in part.changes:
            out.print(Text(f"  {one_line(str(change))}", "red" if change.is_breaking else ""), soft_wrap=True)
    breaking = [change.kind for part in publication.parts for change in part.changes if change.is_breaking]
    if breaking and not allow_removal:
        kinds = ", ".join(f"{kind}s" for kind in breaking)
        raise CommandFailed(
            f"nothing was published: it would remove {kinds} that the live game has. "
            "Publish the whole pack, or pass --allow-removal if that is meant"
        )
    if dry_run:
        differs = any(part.differs for part in publication.parts)
        out.print(f"{'' if differs else 'It is the same as what is live. '}Nothing was published.")
    else:
        print_published(publication.send(origin, note))


def _print_kept(live: LivePart) -> None:
    source = repr(one_line(live.origin)) if live.origin else "elsewhere"
    kept = f"Kept the live content: version {live.version} of the {live.name} was published from {source}."
    kept += " To replace it, run `make publish`, or leave out --same-origin."
    out.print(Text(kept), soft_wrap=True)


def print_published(parts: Iterable[Published]) -> None:
    out.print(f"Published {' and '.join(map(str, parts))}.", soft_wrap=True)
