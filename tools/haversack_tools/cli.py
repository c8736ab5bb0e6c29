"""The `haversack` command."""

import io
import sys
from importlib import metadata
from typing import Annotated

import typer
from rich.text import Text

from haversack.credentials import BadCredentials
from haversack.errors import HaversackError
from haversack_tools.commands import console, content, demo, dev, loot, operate, support
from haversack_tools.pack import PackError
from haversack_tools.processes import StartFailed
from haversack_tools.terminal import CommandFailed, err, out

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _show_version(wanted: bool) -> None:
    if wanted:
        out.print(f"haversack {metadata.version('haversack')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Inventory and loot for multiplayer games. Start with `haversack demo`."""


for commands in (demo, dev, console, operate, content, loot, support):
    commands.register(app)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # An item's name may be beyond the terminal's encoding.
    try:
        app(prog_name="haversack")
    except PackError as error:
        content.print_refusal(error)
        sys.exit(1)
    except (CommandFailed, BadCredentials, StartFailed, HaversackError, OSError) as error:
        err.print(Text.assemble(("error: ", "bold red"), _describe(error)))
        sys.exit(1)
    except UnicodeEncodeError as error:  # Python lets such bytes into an argument, and protobuf does not.
        err.print(Text.assemble(("error: ", "bold red"), f"{error.object!a} is not valid UTF-8"))
        sys.exit(1)


def _describe(error: Exception) -> str:
    if isinstance(error, HaversackError):
        return f"{error.message} ({error.reason})"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)
