"""Finds a sheet's header row, and from it the kind of sheet."""

from collections.abc import Sequence
from dataclasses import dataclass

from haversack_tools.pack.conform import squashed
from haversack_tools.pack.findings import Place, Unreadable, quoted
from haversack_tools.pack.readers.sheet_files import ROWS_SEARCHED
from haversack_tools.pack.sheets.advice import likely_column
from haversack_tools.pack.sheets.forms import (
    ENTRIES,
    FOR_PEOPLE,
    FORMS,
    ID,
    ITEMS,
    OWNER,
    ROW_NAME,
    ROW_NAME_HEADER,
    TABLES,
    Form,
    Keys,
)
from haversack_tools.pack.sheets.mapping import Mapping

COLUMNS_LISTED = 12

Rows = Sequence[Sequence[str]]

_NAME = ("name",)
_IN_MANY_FORMS = {ID, ROW_NAME, _NAME, ("tags",), ("weight",)}


@dataclass(frozen=True)
class Header:
    form: Form
    row: int
    """Its index among the sheet's rows."""
    labels: list[str]
    """Each column's name in a mapping."""
    keys: list[Keys | None]
    """For each column; None if the form has no such column, or the mapping says what it is."""
    given: set[Keys]
    """All the keys that the rows can have, the mapping's included."""
    fits: bool


def find_header(rows: Rows, title: str, mapping: Mapping, place: Place) -> Header | None:
    """Returns the row that names the most keys, whatever titles and notes are above it.

    Raises `Unreadable` if that row could head two kinds of sheet.
    """
    fitting = [each for each in _readings(rows, title, mapping) if each.fits]
    if not fitting:
        return None
    best = max(fitting, key=lambda each: (len(each.given), not rows[each.row][0].startswith("#")))
    if mapping.form:
        return best
    return _choose([each for each in fitting if each.row == best.row], title, mapping, place)


def keys_named(rows: Rows, title: str, mapping: Mapping) -> int:
    """Returns how many keys the header names, or 0 if there is none."""
    return max((len(each.given) for each in _readings(rows, title, mapping) if each.fits), default=0)


def missing_header(rows: Rows, title: str, mapping: Mapping) -> str:
    """Says which row comes closest to a header, what it lacks, and the mapping that might cure it."""

    def guesses(header: Header) -> dict[str, str]:
        unknown = [
            label for label, keys in zip(header.labels, header.keys, strict=True) if label and not keys
        ]
        found: dict[str, str] = {}
        for label in unknown:
            column = likely_column(header.form, label)
            if column and header.form.keys_for(column) not in header.given:
                found.setdefault(column, label)
        return {label: column for column, label in found.items()}

    def likeness(header: Header) -> tuple[int, bool]:
        return len(header.given) + len(guesses(header)), header.form.is_suggested_by(title)

    closest = max(_readings(rows, title, mapping), key=likeness, default=None)
    if closest is None:
        return "found no header row, as there are no rows"
    form, labels = closest.form, list(filter(None, closest.labels))
    found = ", ".join(map(quoted, labels[:COLUMNS_LISTED])) + (", …" if labels[COLUMNS_LISTED:] else "")
    cure = mapping.cure(form, columns=guesses(closest) or {"YOUR COLUMN": form.first_column})
    return (
        f"found no header row: the closest has the columns {found}, and a sheet of {form.name} needs "
        f"{form.needs}. Rename the columns, or map them: {cure}"
    )


def _choose(headers: list[Header], title: str, mapping: Mapping, place: Place) -> Header:
    """Returns the one kind that the title or the columns leave, among those that fit a row."""
    read = {each.form: _columns_read(each) for each in headers}
    widest = [each for each in headers if not any(read[each.form] < other for other in read.values())]
    suggested = [form for form in FORMS if form.is_suggested_by(title)]
    named = [each for each in headers if each.form.is_named_by(title) and suggested == [each.form]]
    if named:
        wider = [each for each in widest if OWNER in each.given and read[named[0].form] < read[each.form]]
        left = named + wider
    else:
        left = [each for each in widest if each.form in suggested] or widest
    forms = [each.form for each in left]
    if forms == [ITEMS] and ITEMS not in suggested and left[0].given <= _IN_MANY_FORMS:
        forms += suggested
    if len(forms) > 1:
        kinds = " or of ".join(form.name for form in forms)
        cures = " or ".join(mapping.cure(form) for form in forms)
        raise Unreadable(
            place, f"by its name and columns, this could be a sheet of {kinds}; say which: {cures}"
        )
    return left[0]


def _columns_read(header: Header) -> set[int]:
    """Notes and names suit every kind, but for entries with no table, which are easily taken for items."""
    takes_notes = header.form is not ENTRIES or OWNER in header.given
    return {
        index
        for index, (label, keys) in enumerate(zip(header.labels, header.keys, strict=True))
        if keys or (takes_notes and squashed(label) in FOR_PEOPLE)
    }


def _readings(rows: Rows, title: str, mapping: Mapping) -> list[Header]:
    """Returns each of the top rows as the header of each form."""
    first_column = min((index for row in rows for index, text in enumerate(row) if text), default=0)
    return [
        _as_header(form, index, row, first_column, form is mapping.form or form.is_named_by(title), mapping)
        for index, row in enumerate(rows[:ROWS_SEARCHED])
        for form in ([mapping.form] if mapping.form else FORMS)
    ]


def _as_header(
    form: Form, index: int, row: Sequence[str], first_column: int, titled: bool, mapping: Mapping
) -> Header:
    labels = [text or (ROW_NAME_HEADER if column == first_column else "") for column, text in enumerate(row)]
    keys = [form.keys_for(text) if text else None for text in row]
    row_names = [
        column for column, text in enumerate(row) if text == ROW_NAME_HEADER or squashed(text) == "rowname"
    ]
    rules = mapping.rules_for(labels)
    mapped = {each for rule in rules for each in rule.keys}
    for rule in rules:
        keys[rule.column] = None
    if row_names and len(row_names) < sum(map(bool, row)):
        keys[row_names[0]] = ROW_NAME
    elif first_column < len(row) and _is_row_name(row, keys, mapped, first_column, form, titled):
        keys[first_column] = ROW_NAME
    for rule in rules:
        keys[rule.column] = None
    given = {each for each in keys if each} | mapped
    given |= mapping.constant_keys if given else set()
    names_items = (
        form is TABLES
        and not mapping.form
        and any(ENTRIES.keys_for(text) in (("item",), ("material",)) for text in row)
    )
    fits = not names_items and form.fits({"id" if each == ROW_NAME else each[0] for each in given}, titled)
    return Header(form, index, labels, keys, given, fits)


def _is_row_name(
    row: Sequence[str], keys: list[Keys | None], mapped: set[Keys], column: int, form: Form, titled: bool
) -> bool:
    """Whether a first column headed Name, or not at all, is the key of an Unreal DataTable."""
    text = row[column]
    others = [*filter(None, keys[column + 1 :]), *mapped]
    if not text:
        return bool(others) and (ID not in others or "tableid" in map(squashed, row))
    if squashed(text) != "name":
        return False
    if ID in others:
        return _NAME in others or "TableID" in row or "name" not in form.columns
    return bool(others) or (titled and sum(map(bool, row)) > 1)
