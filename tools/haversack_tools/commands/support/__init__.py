"""The commands for support staff and operators: history, audit, backup and erasure."""

import typer

from haversack_tools.commands.support import audit, backup, history


def register(app: typer.Typer) -> None:
    for command in (history.history, history.trail, history.restore):
        app.command(rich_help_panel="Support")(command)
    for chore in (audit.audit, backup.export, backup.import_, backup.erase):
        app.command(chore.__name__.rstrip("_"), rich_help_panel="Audit and backup")(chore)
