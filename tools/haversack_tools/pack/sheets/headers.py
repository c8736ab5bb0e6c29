"""Finds a sheet's header row, and from it the kind of sheet."""

from collections.abc import Sequence
from dataclasses import dataclass

from haversack_tools.pack.conform import squashed
from haversack_tools.pack.findings import closest
from haversack_tools.pack.sheets.forms import ENTRIES, FORMS, ID, PRICES, ROW_NAME, TABLES, Form, Keys

ROWS_SEARCHED = 30
NO_HEADER = (
    "found no header row; items, tables and sources need an id column, entries need table and item, "
    "and prices need vendor, item and buy_price or sell_price"
)

_NAME = ("name",)
_IN_MANY_FORMS = {ID, ROW_NAME, _NAME, ("tags",)}
# An items sheet may well have these words as properties, so they say nothing of a sheet's kind.
_COMMON_WORDS = {"box", "cost", "destroy", "from", "limit", "modifier", "modifiers", "pick", "slots", "until"}
_TITLE_SCORE = 2.5


@dataclass(frozen=True)
class Header:
    form: Form
    row: int
    """Its index among the sheet's rows."""
    keys: list[Keys | None]
    """For each column; None if the form has no such column."""
    score: float


def find_header(rows: Sequence[Sequence[str]], title: str) -> Header | None:
    """Finds the header: the row that best suits a form, whatever titles and notes are above it."""
    top = rows[: 2 * ROWS_SEARCHED]
    first_column = min((index for row in top for index, text in enumerate(row) if text), default=0)
    candidates = [
        header
        for index, row in enumerate(rows[:ROWS_SEARCHED])
        for form in FORMS
        if (header := _as_header(form, index, row, first_column, title))
    ]
    return max(candidates, key=lambda header: header.score, default=None)


def missing_header(rows: Sequence[Sequence[str]]) -> str:
    """Says why `find_header` found none."""
    for text in (text for row in rows[:ROWS_SEARCHED] for text in row):
        match = closest(text, ["id", "item", "table", "vendor", "buy_price"], likeness=0.75)
        if match and squashed(match) != squashed(text):
            return f"{NO_HEADER}; is {text!r} meant to be {match!r}?"
    return NO_HEADER


def _as_header(form: Form, index: int, row: Sequence[str], first_column: int, title: str) -> Header | None:
    keys = [form.keys_for(text) if text else None for text in row]
    titled = form.is_named_by(title)
    if form is TABLES and any(ENTRIES.keys_for(text) in (("item",), ("material",)) for text in row):
        return None
    row_names = [column for column, text in enumerate(row) if text == "---" or squashed(text) == "rowname"]
    if row_names and len(row_names) < sum(map(bool, row)):
        keys[row_names[0]] = ROW_NAME
    elif first_column < len(row) and _is_row_name(row, keys, first_column, form, titled):
        keys[first_column] = ROW_NAME
    known = {each for each in keys if each}
    if not form.fits({"id" if each == ROW_NAME else each[0] for each in known}, titled):
        return None
    telling = [each for each in known if form is PRICES or each[0] not in _COMMON_WORDS]
    score = sum(1 if each in _IN_MANY_FORMS else 1.5 for each in telling) + _TITLE_SCORE * titled
    return Header(form, index, keys, score)


def _is_row_name(row: Sequence[str], keys: list[Keys | None], column: int, form: Form, titled: bool) -> bool:
    """Whether a first column headed Name, or not at all, is the key of an Unreal DataTable."""
    text = row[column]
    others = [each for each in keys[column + 1 :] if each]
    if not text:
        return bool(others) and (ID not in others or "tableid" in map(squashed, row))
    if squashed(text) != "name":
        return False
    if ID in others:
        return _NAME in others or "TableID" in row or "name" not in form.columns
    return bool(others) or (titled and sum(map(bool, row)) > 1)
