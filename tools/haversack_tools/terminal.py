"""What every command shares: safe output, the usual arguments, and a failure that needs no traceback."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment
from rich.text import Text

from haversack import Inventory, Loot

# Terminal escapes, and the marks that reverse the direction of what follows.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")

DEFAULT_INVENTORY = Inventory.default_address
DEFAULT_LOOT = Loot.default_address

PackPath = Annotated[
    Path, typer.Argument(metavar="PACK", help="A folder of content files, or one file.", show_default=False)
]
InventoryAddress = Annotated[
    str,
    typer.Option(
        "--inventory",
        envvar="HAVERSACK_INVENTORY_ADDRESS",
        metavar="HOST:PORT",
        help="The inventory service.",
    ),
]
LootAddress = Annotated[
    str,
    typer.Option("--loot", envvar="HAVERSACK_LOOT_ADDRESS", metavar="HOST:PORT", help="The loot service."),
]


class CommandFailed(Exception):
    """Ends the command with this message and exit status 1."""


class SafeConsole(Console):
    """Prints text as it is: never as markup, never with control characters. Colour comes from `Text`."""

    def __init__(self, **options: Any) -> None:
        super().__init__(markup=False, emoji=False, highlight=False, **options)

    def render_str(self, text: str, **options: Any) -> Text:
        """Cleans a string early, so that a table measures what will be printed."""
        return super().render_str(_printable(text), **options)

    def render(self, renderable: RenderableType, options: ConsoleOptions | None = None) -> Iterable[Segment]:
        for segment in super().render(renderable, options):
            yield segment if segment.control else Segment(_printable(segment.text), segment.style)


def _printable(text: str) -> str:
    return _CONTROL.sub("\ufffd", text)


out = SafeConsole()
err = SafeConsole(stderr=True, soft_wrap=True)


def print_json(value: object) -> None:
    """For programs to read: never wrapped, and in ASCII whatever the locale."""
    print(json.dumps(value, indent=2))


def csv_safe(text: str) -> str:
    """Text for a CSV cell. A leading apostrophe stops a spreadsheet from running it as a formula."""
    return (
        f"'{text}" if text.startswith(_FORMULA_STARTS) or text.lstrip().startswith(_FORMULA_STARTS) else text
    )


def counted(number: int, noun: str) -> str:
    """Such as "1 item" or "2,000 items"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
