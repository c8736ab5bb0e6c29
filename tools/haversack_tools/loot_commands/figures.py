"""Odds as people read them."""

import math
from collections.abc import Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.segment import Segment, Segments
from rich.style import Style

from haversack_loot.context import Context
from haversack_tools.terminal import out

DIGITS = 4


def number(value: float, digits: int = DIGITS) -> str:
    """To so many significant digits, but never with an exponent, nor with whole units lost."""
    if value == 0:
        return "0"
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(value))))
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def percent(chance: float) -> str:
    """Only a certainty reads 100%."""
    text = number(100 * chance)
    return ">99.99%" if text == "100" and chance < 1 else f"{text}%"


def one_in(chance: float) -> str:
    if chance == 1:
        return "always"
    return f"1 in {number(1 / chance, 3)}" if chance > 1e-300 else "never"


def describe(context: Context) -> str:
    parts = [f"level {context.level}"]
    if context.tags:
        parts.append(f"tags {' '.join(context.tags)}")
    if context.quantity != 1:
        parts.append(f"quantity {context.quantity:g}")
    if context.luck:
        parts.append(f"luck {context.luck:g}")
    if context.guaranteed:
        parts.append("guaranteed")
    return ", ".join(parts)


def estimate_notice(draws: int) -> str:
    return (
        f"An estimate from {draws:,} draws: there is no exact answer at a bearable cost. "
        "Items that never came up are missing."
    )


class Grid:
    """Columns of labels and then of figures. Rich's tables would take seconds over 10,000 rows."""

    def __init__(self, labels: Sequence[str], figures: Sequence[str]) -> None:
        self._label_columns = len(labels)
        self._rows = [(*labels, *figures)]

    def add_row(self, *cells: str) -> None:
        self._rows.append(cells)

    def print(self) -> None:
        widths = [max(map(cell_len, column)) for column in zip_longest(*self._rows, fillvalue="")]
        heading, *body = (self._line(row, widths) for row in self._rows)
        out.print(
            Segments(
                [Segment(f"{heading}\n", Style(bold=True)), Segment("".join(f"{line}\n" for line in body))]
            ),
            crop=False,
        )

    def _line(self, cells: Sequence[str], widths: Sequence[int]) -> str:
        padded = []
        for column, (cell, width) in enumerate(zip(cells, widths, strict=False)):
            gap = " " * (width - cell_len(cell))
            padded.append(cell + gap if column < self._label_columns else gap + cell)
        return "   ".join(padded).rstrip()
