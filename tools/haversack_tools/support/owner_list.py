"""Reads a list of owners: one id on each line, or a sheet with a column of them."""

import re
from pathlib import Path

from haversack.errors import BadRequest, LimitExceeded
from haversack_kit import checks
from haversack_tools.pack.conform import squashed
from haversack_tools.pack.findings import Place, Report, Unreadable, quoted
from haversack_tools.pack.readers.sheet_files import read_delimited
from haversack_tools.pack.readers.text_file import decode_text

HEADINGS = ("owner", "ownerid", "player", "playerid", "id")
"""In order of preference, without letter case or what stands between the words."""


def read_owner_list(data: bytes, file: str) -> list[str]:
    """Returns each id once, in order, or raises `Unreadable` with the place and the cause."""
    if data.startswith(b"PK\x03\x04"):
        raise Unreadable(Place(file), "this is a workbook; save the list as CSV")
    sheet = read_delimited(
        decode_text(data, file, Report()), Path(file), lambda top: _header(top) is not None
    )
    first, column = _header(sheet.texts()) or (-1, 0)
    width = len(sheet.rows[first]) if first >= 0 else 1
    owners: dict[str, None] = {}
    for row in sheet.rows[first + 1 :]:
        if stray := [cell for cell in row[width:] if cell.value]:
            advice = 'head the column of ids "owner", and put an id that holds a separator in quotes'
            raise Unreadable(stray[0].place, f"no heading says what this cell is; {advice}")
        cell = row[column] if column < len(row) else row[0]
        if column >= len(row) or not cell.value:
            raise Unreadable(cell.place.whole_row(), "this row has no owner")
        owners[_checked(str(cell.value), cell.place)] = None
    if not owners:
        raise Unreadable(Place(file), "it lists no owners")
    return list(owners)


def _header(rows: list[list[str]]) -> tuple[int, int] | None:
    """Returns the row and the column of the heading. Further down, a lone word is somebody's id."""
    for number, row in enumerate(rows):
        names = [squashed(cell) for cell in row]
        if found := [each for each in HEADINGS if each in names and (not number or sum(map(bool, row)) > 1)]:
            return number, names.index(found[0])
    return None


def _checked(owner: str, place: Place) -> str:
    if re.fullmatch(r"\d([.,]\d+)?E\+\d+", owner):
        raise Unreadable(
            place, f"a spreadsheet has rounded this id to {quoted(owner)}; import the column as text"
        )
    try:
        return checks.identifier(owner, "the id")
    except (BadRequest, LimitExceeded) as error:
        raise Unreadable(place, error.message) from None
