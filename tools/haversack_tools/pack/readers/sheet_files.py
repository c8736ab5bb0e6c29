"""Reads CSV and TSV files, and arrays of objects, into sheets: rows of cells with no meaning yet."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from haversack_tools.pack.findings import LONGEST_NAME, Place, Unreadable
from haversack_tools.pack.nodes import MOST_VALUES, Node
from haversack_tools.pack.readers.text_file import MOST_BYTES
from haversack_tools.pack.sheets.csv_text import unguarded
from haversack_tools.pack.sheets.spellings import UNKNOWN_NOTATION, Notation

SEPARATORS = ",;\t|"
MOST_COLUMNS = 1000
ROWS_SEARCHED = 30
TOP_CHARACTERS = 100_000
UNSAVED_FORMULA = "#UNSAVED!"
"""Stands in a cell whose formula was saved without its result."""
FORMULA_ERROR = re.compile(r"#(N/A|(REF|DIV/0|VALUE|NUM|NULL|SPILL|CALC|ERROR)!|NAME\?)|Err:\d+")

csv.field_size_limit(MOST_BYTES)  # An Unreal export keeps all of a table's entries in one cell.


@dataclass(frozen=True)
class Sheet:
    title: str
    place: Place
    rows: list[list[Node]]
    """Empty rows are left out, and an empty cell holds ""."""
    notation: Notation = UNKNOWN_NOTATION
    """What to assume if its numbers do not show how they are written."""
    typed: bool = False
    """Its text is known to be text, as in JSON, even where it looks like a number."""
    is_hidden: bool = False
    hidden_rows: frozenset[int] = frozenset()
    hidden_columns: frozenset[int] = frozenset()

    def texts(self) -> list[list[str]]:
        """Returns the text of the top rows, where the header is looked for."""
        top = self.rows[: 2 * ROWS_SEARCHED]
        return [
            [cell.value[:LONGEST_NAME] if isinstance(cell.value, str) else "?" for cell in row] for row in top
        ]


def trimmed(text: str) -> str:
    """Returns a cell without surrounding spaces, visible or not, or the apostrophe that keeps it text."""
    if text.isalnum():
        return text
    if "_x000D_" in text:  # Excel's spelling of a carriage return.
        text = re.sub("_x000D_\n?", "\n", text)
    return unguarded(text.strip().strip("\ufeff\u200b").strip())


def check_size(cells: int, columns: int, place: Place) -> None:
    if cells > MOST_VALUES or columns > MOST_COLUMNS:
        raise Unreadable(
            place, f"a sheet may have {MOST_VALUES:,} cells and {MOST_COLUMNS:,} columns at most"
        )


def read_delimited(text: str, path: Path, keys_named: Callable[[list[list[str]]], int]) -> Sheet:
    """The separator is the one under which `keys_named` finds the best header, or else the commonest."""
    file = str(path)
    if declared := re.match(r'"?sep=(.)"?[,;\t]*(?=\n)', text, re.IGNORECASE):
        separator, text = declared[1], text[declared.end() :]
    else:
        top = text[:TOP_CHARACTERS]
        scores = {each: keys_named(_top_rows(top, each, file)) for each in SEPARATORS}
        scores = scores if any(scores.values()) else {each: top.count(each) for each in SEPARATORS}
        separator = max(scores, key=scores.__getitem__)
    check_size(text.count("\n"), 0, Place(file))
    texts = list(_rows(text, separator, file))  # Whole, so that its size is known to be bearable.
    rows = [
        [Node(each, Place(file, line, column)) for column, each in enumerate(row, 1)] for line, row in texts
    ]
    # Where commas part the cells, a point is the decimal mark unless the numbers show otherwise.
    return Sheet(path.stem, Place(file), rows, Notation(decimal="." if separator == "," else ""))


def _rows(text: str, separator: str, file: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    line, cells = 1, 0
    try:
        for row in reader:
            cells += len(row)
            check_size(cells, len(row), Place(file, line))
            if any(texts := list(map(trimmed, row))):
                yield line, texts
            line = reader.line_num + 1
    except csv.Error:
        raise Unreadable(
            Place(file, line),
            'a quoted cell ends badly; write a " inside it as "", and put nothing after its last "',
        ) from None


def _top_rows(text: str, separator: str, file: str) -> list[list[str]]:
    rows: list[list[str]] = []
    try:
        for _, row in itertools.islice(_rows(text, separator, file), ROWS_SEARCHED):
            rows.append([cell[:LONGEST_NAME] for cell in row[:MOST_COLUMNS]])
    except Unreadable:
        pass  # The rows above the fault may still hold the header.
    return rows


def from_objects(array: Node, title: str) -> Sheet:
    """Makes a sheet of an array of objects, such as a DataTable exported as JSON, whose key is Name."""
    headers: dict[str, Node] = {}
    for row in array.elements:
        if not isinstance(row.value, dict):
            raise Unreadable(row.place, "each row of a JSON array must be an object")
        for key, member in row.value.items():
            headers.setdefault(key, member.holding(key))
    check_size(len(headers) * len(array.elements), len(headers), array.place)
    keys = sorted(headers, key=lambda key: key != "Name")
    rows = [[row.members.get(key) or row.holding("") for key in keys] for row in array.elements]
    return Sheet(
        title, Place(array.place.file), [[headers[key] for key in keys], *rows] if keys else [], typed=True
    )
