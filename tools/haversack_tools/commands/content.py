"""The commands on a pack's files: init, check and schema."""

import shutil
from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from haversack_tools.commands.packs import NewFolder, PackPath, load_and_warn, start_folder, summary
from haversack_tools.pack import SAMPLE, STARTER, load_pack
from haversack_tools.pack.editor_schema import json_schema
from haversack_tools.text.terminal import CommandFailed, counted, out, print_json


def init(
    folder: NewFolder,
    sample: Annotated[bool, typer.Option("--sample", help="Write the whole sample game instead.")] = False,
) -> None:
    """Write a starter pack."""
    start_folder(folder)
    pack = SAMPLE if sample else STARTER
    for source in filter(Path.is_file, pack.rglob("*")):
        copy = folder / source.relative_to(pack)
        copy.parent.mkdir(exist_ok=True)
        shutil.copyfile(source, copy)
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
