"""The commands about loot: for designers on a pack's files, and for support on a running service."""

import typer

from haversack_tools.commands.loot import diff, odds, records, simulate


def register(app: typer.Typer) -> None:
    for command in (odds.odds, simulate.simulate, diff.diff):
        app.command(rich_help_panel="Loot tables")(command)
    for query in (records.rolls, records.replay, records.pity):
        app.command(rich_help_panel="A player's rolls")(query)
