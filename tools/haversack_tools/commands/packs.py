"""What the commands on a pack share: its argument, its folder, and the report on it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from haversack_tools.pack import Finding, Pack, PackError, load_pack
from haversack_tools.pack.editor_schema import json_schema
from haversack_tools.pack.files import SCHEMA_ENDING
from haversack_tools.text.terminal import CommandFailed, counted, err

FINDINGS_SHOWN = 500

PackPath = Annotated[
    Path, typer.Argument(metavar="PACK", help="A folder of content files, or one file.", show_default=False)
]
NewFolder = Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.", show_default=False)]


def start_folder(folder: Path) -> None:
    """Makes the folder of a new pack, with the schema for editors. Nothing is ever overwritten."""
    if folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise CommandFailed(f"{folder} is not empty; name a new folder")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / SCHEMA_ENDING).write_text(json.dumps(json_schema(), indent=2) + "\n")


def load_and_warn(path: Path) -> Pack:
    pack = load_pack(path)
    _print_findings(pack.warnings)
    return pack


def summary(pack: Pack) -> str:
    sections = {**dict(pack.catalog), **dict(pack.tables)}
    counts = [counted(len(section), name.removesuffix("s")) for name, section in sections.items() if section]
    return ", ".join(counts) or "an empty pack"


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
