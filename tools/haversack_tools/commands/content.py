"""The commands for content: init, check, schema, publish and republish."""

import json
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from haversack import Inventory, Loot
from haversack_tools.commands.options import (
    DEFAULT_INVENTORY,
    DEFAULT_LOOT,
    InventoryAddress,
    LootAddress,
    PackPath,
    Timeout,
)
from haversack_tools.pack import SAMPLE, STARTER, Finding, Pack, PackError, load_pack
from haversack_tools.pack.files import SCHEMA_ENDING
from haversack_tools.pack.schema import json_schema
from haversack_tools.publishing import Published, publish_again, publish_pack
from haversack_tools.terminal import CommandFailed, counted, err, out, print_json

FINDINGS_SHOWN = 500
PUBLISH_SECONDS = 10


def register(app: typer.Typer) -> None:
    for command in (init, check, schema, publish, republish):
        app.command(rich_help_panel="Content")(command)


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.", show_default=False)],
    sample: Annotated[bool, typer.Option("--sample", help="Write the whole sample game instead.")] = False,
) -> None:
    """Write a starter pack."""
    if folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise CommandFailed(f"{folder} is not empty; name a new folder")
    folder.mkdir(parents=True, exist_ok=True)
    for source in (SAMPLE if sample else STARTER).iterdir():
        shutil.copyfile(source, folder / source.name)
    (folder / SCHEMA_ENDING).write_text(json.dumps(json_schema(), indent=2) + "\n")
    out.print(f"Wrote {summary(load_pack(folder))} to {folder}. Next:", soft_wrap=True)
    for command in ("check", "demo --content", "dev --content"):
        out.print(f"  haversack {command} {folder}", soft_wrap=True)


def check(
    path: PackPath,
    as_json: Annotated[bool, typer.Option("--json", help="Print the normalised pack.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
) -> None:
    """Report every error in a pack, with its file and its line or cell."""
    pack = load_and_warn(path)
    if strict and pack.warnings:
        raise CommandFailed(f"{counted(len(pack.warnings), 'warning')}, and --strict allows none")
    if as_json:
        print_json(pack.normalised())
    else:
        warnings = f"; {counted(len(pack.warnings), 'warning')}" if pack.warnings else ""
        out.print(Text.assemble(("OK", "bold green"), f": {summary(pack)}{warnings}"), soft_wrap=True)


def schema() -> None:
    """Print the JSON Schema of a pack's YAML and JSON files, for editors."""
    print_json(json_schema())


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


def load_and_warn(path: Path) -> Pack:
    pack = load_pack(path)
    _print_findings(pack.warnings)
    return pack


def summary(pack: Pack) -> str:
    sections = {**dict(pack.catalog), **dict(pack.tables)}
    counts = [counted(len(section), name.removesuffix("s")) for name, section in sections.items() if section]
    return ", ".join(counts) or "an empty pack"


def print_published(parts: Iterable[Published]) -> None:
    out.print(f"Published {' and '.join(map(str, parts))}.", soft_wrap=True)


def print_refusal(error: PackError) -> None:
    errors = [finding for finding in error.findings if finding.severity == "error"]
    _print_findings([finding for finding in error.findings if finding.severity == "warning"])
    _print_findings(errors)
    err.print(f"Found {counted(len(errors), 'error')}.", style="bold")


def _print_findings(findings: Sequence[Finding]) -> None:
    for place, severity, message in findings[:FINDINGS_SHOWN]:
        colour = "bold red" if severity == "error" else "yellow"
        err.print(Text.assemble((f"{place}: ", "bold"), (f"{severity}: ", colour), message))
    if len(findings) > FINDINGS_SHOWN:
        err.print(f"... and {len(findings) - FINDINGS_SHOWN:,} more")
