"""What every command shares: safe output, and a failure that needs no traceback."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment, Segments
from rich.style import Style
from rich.table import Column, Table
from rich.text import Text

# Terminal escapes, and the marks that reverse the direction of what follows.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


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


def plain_table(labels: Sequence[str], figures: Sequence[str]) -> Table:
    """Returns a table without borders: columns of labels, to the left, and then of figures, to the right."""
    columns = [*map(Column, labels), *(Column(heading, justify="right") for heading in figures)]
    return Table(*columns, box=None, padding=(0, 3, 0, 0), pad_edge=False)


def print_table(table: Table) -> None:
    """Prints each row whole, whatever the terminal's width, and with no spaces at its end."""
    lines = out.render_lines(table, out.options.update_width(sys.maxsize), pad=False)
    heading, *rows = ("".join(segment.text for segment in line).rstrip() + "\n" for line in lines)
    out.print(Segments([Segment(heading, Style(bold=True)), Segment("".join(rows))]), crop=False)


def print_json(value: object) -> None:
    """Prints JSON for programs to read: never wrapped, and in ASCII whatever the locale."""
    print(json.dumps(value, indent=2))


def counted(number: int, noun: str) -> str:
    """Returns a number with its noun, such as "1 item" or "2,000 items"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
