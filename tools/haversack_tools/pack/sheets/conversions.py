"""Names the ids and properties that a spreadsheet has turned into a date or an exponent.

A key that takes a number or a range refuses a date by its type. These have no type to go by.
"""

import re
from collections.abc import Sequence

from haversack_tools.pack.findings import Report, quoted
from haversack_tools.pack.nodes import Node
from haversack_tools.pack.sheets.columns import Column
from haversack_tools.pack.sheets.spellings import range_ends

_MONTH = "(Jan|Feb|M[aä]r|Mrz|Apr|Ma[iy]|Jun|Jul|Aug|Sep|O[ck]t|Nov|De[cz])"
_CONVERTED = re.compile(
    r"(?P<exponent>-?\d([.,]\d+)?E\+\d{2,3})"
    rf"|(?P<short_date>\d\d?(-|\. ){_MONTH}(-\d\d)?|{_MONTH}[- ]\d\d)"
    r"|(?P<date>\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4})"
)
_CURE = "format the column as text, and type it again"


def report_conversions(column: Column, cells: Sequence[Node], report: Report) -> None:
    """Reports the cells of one column that look like a spreadsheet's date or exponent."""
    is_id = column.is_name and column.keys != ("name",)
    if not (column.is_name or (column.keys and column.keys[0] == "properties")):
        return
    found = [(cell, match.lastgroup) for cell in cells if (match := _CONVERTED.fullmatch(cell.text))]
    # Among other dates or words, a whole date is likely to be meant.
    has_numbers = found and any(cell.text.isdigit() or range_ends(cell.text) for cell in cells)
    for cell, kind in found:
        said = f"{column.header}: {quoted(cell.text)}"
        if kind == "exponent":
            tell = report.error if is_id else report.warn
            tell(cell.place, f"{said} is what a spreadsheet makes of a long number, losing digits; {_CURE}")
        elif kind == "short_date" or is_id or has_numbers:
            report.warn(cell.place, f"{said} is a date, which a spreadsheet makes of 1-3 or MAR1; {_CURE}")
