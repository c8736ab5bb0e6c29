"""Draws a grid container in the terminal, with an outline around each item and a legend below."""

import itertools
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

from rich.columns import Columns
from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from haversack.v1.state_pb2 import Item
from haversack.view import InventoryView

CELL_WIDTH = 4
COLOURS = ("cyan", "green", "yellow", "magenta", "bright_blue", "bright_red")

# By the lines that meet: 1 up, 2 right, 4 down and 8 left.
_CORNERS = " ╵╶╰╷│╭├╴╯─┴╮┤┬┼"
_IN_ASCII = str.maketrans({**dict.fromkeys("╵╶╰╷╭├╴╯┴╮┤┬┼", "+"), "│": "|", "─": "-", "·": ".", "×": "x"})
_OUTSIDE = "outside"


def describe(view: InventoryView, item: Item) -> str:
    """Returns an item's name and count, such as "Bone Shard ×3"."""
    name = view.rules(item).name or item.definition
    return name if item.count == 1 else f"{name} ×{item.count:,}"


@dataclass(frozen=True)
class GridPicture:
    """A grid and its legend, for `console.print`. It reads as well without colour."""

    view: InventoryView
    container: str

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        symbols = self._symbols()
        for line in self._lines(symbols):
            line.rstrip()
            if options.ascii_only:
                line.plain = line.plain.translate(_IN_ASCII)
            line.no_wrap, line.overflow = True, "ellipsis"
            yield line
        yield Columns(self._legend(symbols, "x" if options.ascii_only else "×"), padding=(0, 3))

    def _lines(self, symbols: dict[str, str]) -> Iterator[Text]:
        spec = self.view.containers[self.container].spec
        labels = {self._label_cell(item): item for item in self.view.items(self.container)}
        for y in range(spec.height + 1):
            edges, cells = Text(), Text()
            for x in range(spec.width + 1):
                edges.append(self._corner(x, y), "dim")
                edges.append(("─" if self._differ((x, y - 1), (x, y)) else " ") * CELL_WIDTH, "dim")
                cells.append("│" if self._differ((x - 1, y), (x, y)) else " ", "dim")
                if item := labels.get((x, y)):
                    cells.append(_label(symbols[item.definition], item.count), _style(item))
                else:
                    cells.append(("" if self._occupant(x, y) else "·").center(CELL_WIDTH), "dim")
            yield edges
            if y < spec.height:
                yield cells

    def _occupant(self, x: int, y: int) -> str | None:
        spec = self.view.containers[self.container].spec
        if not (0 <= x < spec.width and 0 <= y < spec.height):
            return _OUTSIDE
        item = self.view.item_at(self.container, x, y)
        return item.id if item else None

    def _differ(self, first: tuple[int, int], second: tuple[int, int]) -> bool:
        return self._occupant(*first) != self._occupant(*second)

    def _corner(self, x: int, y: int) -> str:
        """The joint at the top left of a cell."""
        clockwise = [(x - 1, y - 1), (x, y - 1), (x, y), (x - 1, y), (x - 1, y - 1)]
        arms = (self._differ(*neighbours) for neighbours in itertools.pairwise(clockwise))
        return _CORNERS[sum(arm << bit for bit, arm in enumerate(arms))]

    def _label_cell(self, item: Item) -> tuple[int, int]:
        return min(self.view.cells(item), key=lambda cell: cell[::-1])

    def _symbols(self) -> dict[str, str]:
        """Two letters for each definition, from its name where they are still free."""
        symbols: dict[str, str] = {}
        for definition in sorted({item.definition for item in self.view.items(self.container)}):
            words = re.findall("[A-Za-z]+", self.view.definitions[definition].name) or [definition]
            letters = re.sub("[^A-Za-z]", "", "".join(words)) or "x"
            first = letters[0].upper()
            seconds = [*(word[0].upper() for word in reversed(words[1:])), *letters[1:].lower()]
            choices = (first + str(second) for second in itertools.chain(seconds, itertools.count(2)))
            symbols[definition] = next(symbol for symbol in choices if symbol not in symbols.values())
        return symbols

    def _legend(self, symbols: dict[str, str], times: str) -> Iterator[Text]:
        held = {item.definition: item for item in self.view.items(self.container)}
        for definition, item in held.items():
            items = self.view.items(self.container)
            total = sum(each.count for each in items if each.definition == definition)
            name = self.view.rules(item).name or definition
            yield Text.assemble(
                (symbols[definition], _style(item)), f" {name}", f" {times}{total:,}" * (total > 1)
            )


def _label(symbol: str, count: int) -> str:
    """Returns a cell's text: the symbol, and the count if it fits. The legend always has the count."""
    full = f"{symbol}{count:>{max(CELL_WIDTH - len(symbol), 0)}}"
    return (full if count > 1 and len(full) <= CELL_WIDTH else symbol[:CELL_WIDTH]).center(CELL_WIDTH)


def _style(item: Item) -> str:
    return f"bold {COLOURS[zlib.crc32(item.definition.encode()) % len(COLOURS)]}"
