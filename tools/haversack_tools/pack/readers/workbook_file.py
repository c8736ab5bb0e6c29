"""Reads the tabs of an xlsx workbook into sheets."""

import bisect
import datetime
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

import openpyxl

from haversack_tools.pack.findings import Place, Unreadable
from haversack_tools.pack.nodes import Node
from haversack_tools.pack.readers.sheet_files import UNSAVED_FORMULA, Sheet, check_size, trimmed
from haversack_tools.pack.readers.tab_layout import Layout
from haversack_tools.pack.readers.text_file import EMPTY_FILE, read_bytes
from haversack_tools.pack.sheets.forms import SKIPPED_STARTS

MOST_UNPACKED_BYTES = 64 * 1024 * 1024
# A spreadsheet keeps no more, and silently turns the rest of a long number into zeros.
EXACT_DIGITS = 15
# The formats that Excel gives to a 1-3 or a 1/50 that it has taken for a date.
_SHORT_DATES = {"d-mmm": "%d-%b", "mmm-yy": "%b-%y"}


def read_workbook(path: Path, is_wanted: Callable[[str], bool]) -> list[Sheet]:
    """Returns the tabs whose titles are wanted."""
    data = read_bytes(path)
    place = Place(str(path))
    if not data:
        raise Unreadable(place, EMPTY_FILE)
    try:
        _check_unpacked_size(data, place)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About styles and extensions, which do not matter here.
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            return [
                _sheet(tab, path, alone=len(book.worksheets) == 1)
                for tab in book.worksheets
                if not tab.title.startswith(SKIPPED_STARTS) and is_wanted(tab.title)
            ]
    except Unreadable:
        raise
    except Exception as error:  # openpyxl lets the errors of zipfile, XML and its own code through.
        cause = f"{type(error).__name__}: {error}"
        raise Unreadable(
            place, f"not an xlsx workbook, or a damaged or password-protected one ({cause})"
        ) from None


def _check_unpacked_size(data: bytes, place: Place) -> None:
    """Refuses a workbook that declares too large a size. zipfile never unpacks more than is declared."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
            raise Unreadable(
                place, f"unpacked, it is larger than the limit of {MOST_UNPACKED_BYTES >> 20} MiB"
            )


def _sheet(tab: Any, path: Path, *, alone: bool) -> Sheet:
    place = Place(str(path), tab=tab.title)
    layout = Layout(tab, place)
    rows = [row for row in _rows(tab, layout, place) if row]
    width = max(map(len, rows), default=0)
    check_size(width * len(rows), width, place)
    for row in rows:
        row += [Node("", row[0].place._replace(column=index + 1)) for index in range(len(row), width)]
    _fill_merged(rows, layout, place)
    unnamed = re.fullmatch(r"(sheet|tabelle|feuil|hoja|planilha|лист) ?\d*", tab.title, re.IGNORECASE)
    return Sheet(
        path.stem if alone and unnamed else tab.title,
        place,
        [row for row in rows if any(cell.value != "" for cell in row)],
        is_hidden=tab.sheet_state != "visible",
        hidden_rows=layout.hidden_rows,
        hidden_columns=layout.hidden_columns,
    )


def _fill_merged(rows: list[list[Node]], layout: Layout, place: Place) -> None:
    """Gives every part of a merged cell the value that it shows. A title across a row stays one cell."""
    lines, filled = [row[0].place.line for row in rows], 0
    for left, top, right, bottom in layout.merged:
        covered = rows[bisect.bisect_left(lines, top) : bisect.bisect_right(lines, bottom)]
        if not covered or left > len(covered[0]):
            continue
        check_size(filled := filled + len(covered) * (min(right, len(covered[0])) - left + 1), 0, place)
        first = covered[0][left - 1]
        if first.place.line != top:
            first = first.holding("")
        if len(covered) == 1 and all(cell.value == "" or cell is first for cell in covered[0]):
            continue
        for row in covered:
            row[left - 1 : right] = [replace(first, place=cell.place) for cell in row[left - 1 : right]]


def _rows(tab: Any, layout: Layout, place: Place) -> Iterator[list[Node]]:
    cells = 0
    tab.reset_dimensions()  # Some programs declare a wrong size.
    for line, row in enumerate(tab.iter_rows(), 1):
        cells += len(row) or 1
        check_size(cells // 2, 0, place)  # Styled but empty cells count for half.
        nodes = [
            _node(cell, (line, column) in layout.formulas, place._replace(line=line, column=column))
            for column, cell in enumerate(row, 1)
        ]
        while nodes and nodes[-1].value == "":
            nodes.pop()
        yield nodes


def _node(cell: Any, is_formula: bool, place: Place) -> Node:
    value = cell.value
    if value is None:
        return Node(UNSAVED_FORMULA if is_formula and cell.data_type == "n" else "", place)
    if isinstance(value, datetime.date) and (short := _SHORT_DATES.get(cell.number_format)):
        return Node(value.strftime(short), place)
    if isinstance(value, datetime.date | datetime.time):
        return Node(value.isoformat().removesuffix("T00:00:00"), place)
    if isinstance(value, datetime.timedelta):
        return Node(str(value), place)
    if isinstance(value, bool):
        return Node(value, place, str(value).lower())
    if isinstance(value, int | float):
        return _number(value, cell.number_format or "", place)
    return Node(trimmed(unicodedata.normalize("NFC", str(value))), place)


def _number(value: float, number_format: str, place: Place) -> Node:
    shown = Decimal(f"{value:.{EXACT_DIGITS}g}") if isinstance(value, float) else Decimal(value)
    number = int(shown) if shown == shown.to_integral_value() else float(shown)
    if abs(value) >= 10**EXACT_DIGITS:  # As a spreadsheet shows it, which is reported where it matters.
        return Node(number, place, f"{value:.{EXACT_DIGITS - 1}E}")
    percent = "%" in re.sub(r'"[^"]*"|\\.', "", number_format)
    if percent:
        return Node(number, place, f"{(shown * 100).normalize():f}%")
    return Node(number, place, str(number).zfill(len(number_format) if set(number_format) == {"0"} else 0))
