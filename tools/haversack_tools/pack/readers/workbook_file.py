"""Reads the tabs of an xlsx workbook into sheets."""

import datetime
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import openpyxl

from haversack_tools.pack.findings import Place, Report, Unreadable
from haversack_tools.pack.nodes import Node
from haversack_tools.pack.readers.sheet_files import UNSAVED_FORMULA, Sheet, check_size, trimmed
from haversack_tools.pack.readers.text_file import read_bytes
from haversack_tools.pack.sheets.forms import SKIPPED_STARTS

MOST_UNPACKED_BYTES = 64 * 1024 * 1024
# A spreadsheet keeps no more, and silently turns the rest of a long number into zeros.
EXACT_DIGITS = 15


def read_workbook(path: Path, report: Report) -> list[Sheet]:
    data = read_bytes(path)
    place = Place(str(path))
    if not data:
        raise Unreadable(place, "the file is empty; save or export it again, or delete it")
    try:
        _check_unpacked_size(data, place)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About styles and extensions, which do not matter here.
            # One view has the results of formulas, and only the other tells that a result is missing.
            results, formulas = (
                openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=only, keep_links=False)
                for only in (True, False)
            )
            return [
                _sheet(tab, formulas[tab.title], path, report, alone=len(results.worksheets) == 1)
                for tab in results.worksheets
                if not tab.title.startswith(SKIPPED_STARTS)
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


def _sheet(results: Any, formulas: Any, path: Path, report: Report, *, alone: bool) -> Sheet:
    place = Place(str(path), tab=results.title)
    rows = [row for row in _rows(results, formulas, place, report) if any(cell.value != "" for cell in row)]
    width = max(map(len, rows), default=0)
    check_size(width * len(rows), width, place)
    for row in rows:
        row += [Node("", row[0].place._replace(column=index + 1)) for index in range(len(row), width)]
    unnamed = re.fullmatch(r"(sheet|tabelle|feuil|hoja|planilha|лист) ?\d*", results.title, re.IGNORECASE)
    return Sheet(path.stem if alone and unnamed else results.title, place, rows)


def _rows(results: Any, formulas: Any, tab: Place, report: Report) -> Iterator[list[Node]]:
    cells = 0
    for view in (results, formulas):
        view.reset_dimensions()  # Some programs declare a wrong size.
    for line, (row, sources) in enumerate(zip(results.iter_rows(), formulas.iter_rows(), strict=True), 1):
        cells += len(row) or 1
        check_size(cells // 2, 0, tab)  # Styled but empty cells count for half.
        nodes = [
            _node(cell, source, tab._replace(line=line, column=column), report)
            for column, (cell, source) in enumerate(zip(row, sources, strict=True), 1)
        ]
        while nodes and nodes[-1].value == "":
            nodes.pop()
        yield nodes


def _node(cell: Any, source: Any, place: Place, report: Report) -> Node:
    value = cell.value
    if value is None:
        unsaved = source.data_type == "f" and cell.data_type == "n"
        return Node(UNSAVED_FORMULA if unsaved else "", place)
    if isinstance(value, datetime.date | datetime.time):
        return Node(value.isoformat().removesuffix("T00:00:00"), place)
    if isinstance(value, datetime.timedelta):
        return Node(str(value), place)
    if isinstance(value, bool):
        return Node(value, place, str(value).lower())
    if isinstance(value, int | float):
        return _number(value, cell.number_format or "", place, report)
    return Node(trimmed(unicodedata.normalize("NFC", str(value))), place)


def _number(value: float, number_format: str, place: Place, report: Report) -> Node:
    if abs(value) >= 10**EXACT_DIGITS:
        report.warn(place, f"a spreadsheet keeps only {EXACT_DIGITS} digits; format a longer number as text")
    shown = Decimal(f"{value:.{EXACT_DIGITS}g}") if isinstance(value, float) else Decimal(value)
    number = int(shown) if shown == shown.to_integral_value() else float(shown)
    percent = "%" in re.sub(r'"[^"]*"|\\.', "", number_format)
    if percent:
        return Node(number, place, f"{(shown * 100).normalize():f}%")
    return Node(number, place, str(number).zfill(len(number_format) if set(number_format) == {"0"} else 0))
