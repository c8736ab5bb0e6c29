"""The commands for operators: status, show, watch, give and apply."""

import typer

from haversack_tools.commands import owner_changes, owner_reads, status


def register(app: typer.Typer) -> None:
    commands = status.status, owner_reads.show, owner_reads.watch, owner_changes.give, owner_changes.apply
    for command in commands:
        app.command(rich_help_panel="Operating")(command)
