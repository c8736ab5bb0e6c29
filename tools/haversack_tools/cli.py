"""The `haversack` command. It imports only the command that is asked for: all of them would take a while."""

import io
import sys
from collections.abc import Collection
from importlib import import_module
from typing import Annotated

import typer

from haversack_kit.environment import forget_kubernetes_links
from haversack_tools.commands import bare_flags
from haversack_tools.text.terminal import out

# By heading in the help, each command with its module in commands/.
HEADINGS = {
    "Running": {"demo": "demo", "dev": "dev", "console": "console"},
    "Operating": {
        "status": "status",
        **dict.fromkeys(["show", "watch"], "owner_reads"),
        "give": "give",
        "apply": "owner_changes",
    },
    "Content": {
        **dict.fromkeys(["init", "check", "schema"], "content"),
        "diff": "diff",
        **dict.fromkeys(["publish", "republish"], "publish"),
        **dict.fromkeys(["versions", "pull"], "versions"),
    },
    "Loot tables": {"odds": "loot.odds", "simulate": "loot.simulate"},
    "A player's rolls": dict.fromkeys(["rolls", "replay", "settle", "pity"], "loot.records"),
    "Support": {
        **dict.fromkeys(["history", "trail", "restore"], "support.history"),
        **dict.fromkeys(["freeze", "unfreeze"], "owner_changes"),
    },
    "The ledger": {
        **dict.fromkeys(["ledger", "feed"], "support.ledger"),
        **dict.fromkeys(["economy", "holders", "rates"], "support.economy"),
    },
    "Audit and backup": {
        "audit": "support.audit",
        **dict.fromkeys(["export", "import", "erase"], "support.backup"),
    },
}
COMMANDS = [name for commands in HEADINGS.values() for name in commands]


def build_app(names: Collection[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        cls=bare_flags.Group, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )
    app.callback()(_root)
    for heading, commands in HEADINGS.items():
        for name in filter(names.__contains__, commands):
            module = import_module(f"haversack_tools.commands.{commands[name]}")
            function = getattr(module, "import_" if name == "import" else name)
            app.command(name, cls=bare_flags.Command, rich_help_panel=heading)(function)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib import metadata

        out.print(f"haversack {metadata.version('haversack')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Inventory and loot for multiplayer games. Start with `haversack demo`."""


def main() -> None:
    forget_kubernetes_links()
    asked = sys.argv[1] if len(sys.argv) > 1 else ""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # An item's name may be beyond the terminal's encoding.
    try:
        build_app([asked] if asked in COMMANDS else COMMANDS)(prog_name="haversack")
    except Exception as error:
        from haversack_tools.commands.failures import explain  # It knows the errors of every command.

        if not explain(error):
            raise
        sys.exit(1)
