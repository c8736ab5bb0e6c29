"""What every command shares: safe output, and a failure that needs no traceback."""

import json
import re
from collections.abc import Iterable, Sequence
from itertools import repeat, zip_longest
from typing import Any

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment, Segments
from rich.style import Style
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


class TextTable:
    """Columns of labels and then of figures. Rich's tables would take seconds over 10,000 rows."""

    def __init__(self, labels: Sequence[str], figures: Sequence[str]) -> None:
        self._label_columns = len(labels)
        self._rows = [(*labels, *figures)]

    def add_row(self, *cells: str) -> None:
        self._rows.append(cells)

    def print(self) -> None:
        columns = zip_longest(*self._rows, fillvalue="")
        padded = [_padded(cells, to_left=index < self._label_columns) for index, cells in enumerate(columns)]
        heading, *body = ("   ".join(row).rstrip() for row in zip(*padded, strict=True))
        out.print(
            Segments(
                [Segment(f"{heading}\n", Style(bold=True)), Segment("".join(f"{line}\n" for line in body))]
            ),
            crop=False,
        )


def _padded(cells: Sequence[str], *, to_left: bool) -> list[str]:
    text = "".join(cells)
    if text.isascii() and text.isprintable():  # Then each character takes one column.
        return list(map(str.ljust if to_left else str.rjust, cells, repeat(max(map(len, cells)))))
    widths = list(map(cell_len, cells))
    widest = max(widths)
    gaps = zip(cells, (" " * (widest - width) for width in widths), strict=True)
    return [cell + gap if to_left else gap + cell for cell, gap in gaps]


def print_json(value: object) -> None:
    """Prints JSON for programs to read: never wrapped, and in ASCII whatever the locale."""
    print(json.dumps(value, indent=2))


def counted(number: int, noun: str) -> str:
    """Returns a number with its noun, such as "1 item" or "2,000 items"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
