"""Turns a sheet's rows into records: mappings with the keys of the pack format."""

import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from haversack_tools.pack.conform import squashed
from haversack_tools.pack.findings import Report, closest, quoted
from haversack_tools.pack.nodes import Node
from haversack_tools.pack.readers.sheet_files import UNSAVED_FORMULA, Sheet
from haversack_tools.pack.sheets import spellings, unreal
from haversack_tools.pack.sheets.forms import (
    ENTRY,
    ID,
    ITEMS,
    OWNER,
    PAIRS,
    ROW_NAME,
    SKIPPED_STARTS,
    Form,
    Keys,
    snake_case,
)
from haversack_tools.pack.sheets.headers import Header
from haversack_tools.pack.sheets.spellings import Misspelt

_TEXTS = {ID, ROW_NAME, OWNER, ("name",)}
_REFERENCES = {"item", "material", "table", "parents", "also", "guaranteed_items", "currency", "modifiers"}
_HALVES = {name for names in PAIRS.values() for name in names}
_FOR_PEOPLE = {"note", "notes", "comment", "comments", "description", "devcomment", "name"}
_TOTALS = {"total", "totals", "sum", "grandtotal", "subtotal"}
_FORMULA_ERROR = re.compile(r"#(N/A|(REF|DIV/0|VALUE|NUM|NULL|SPILL|CALC|ERROR)!|NAME\?)|Err:\d+")
_READ_FURTHER = {"properties", "attributes", "entries", "materials", "drop_mode"}
# Most cells: no formula's error, and nothing of Unreal's.
_PLAIN = re.compile(rf"(?!{unreal.NO_REFERENCE}$)[\w .-]+")
_DROP_MODES = {"loottableonly": "table_only"}


class Column(NamedTuple):
    header: str
    keys: Keys | None
    plain_key: str = ""
    """The one key that a plain cell goes under as it is, if there is such a key."""


class RecordReader:
    def __init__(self, sheet: Sheet, header: Header, report: Report) -> None:
        self._sheet = sheet
        self._header = header
        self._report = report

    def __iter__(self) -> Iterator[Node]:
        header, rows = self._header, self._sheet.rows
        columns = self._columns(header.form, rows[header.row], header.keys)
        self._warn_of_data_above(rows[: header.row], columns)
        body = [row for row in rows[header.row + 1 :] if not _is_remark(row, columns)]
        self._infer_notation(body, columns)
        if not body:
            self._report.warn(self._sheet.place, "there are no rows below the header")
        for row in body:
            place = row[0].place.whole_row()
            if len(row) > len(columns) and any(cell.value != "" for cell in row[len(columns) :]):
                self._report.error(
                    place,
                    f"this row has {len(row)} cells and the header has {len(columns)}; "
                    "put quotes around a value that holds the separator",
                )
                self._report.incomplete = True
            elif row is body[-1] and _is_total(row):
                self._report.warn(place, "skipped this row, which looks like a total")
            else:
                yield self._record(Node({}, place), columns, row)

    def _warn_of_data_above(self, rows: Sequence[Sequence[Node]], columns: Sequence[Column]) -> None:
        """Warns of rows above the header that are too full for a title, and so may be content."""
        full = min(max(sum(bool(column.header) for column in columns), 2), 3)
        for row in rows:
            if sum(cell.value != "" for cell in row) >= full:
                self._report.warn(row[0].place.whole_row(), "skipped this row, which is above the header")

    def _infer_notation(self, body: Sequence[Sequence[Node]], columns: Sequence[Column]) -> None:
        """Gives the cells the number notation that the sheet shows.

        Ids such as 1.1, and texts, do not count.
        """
        telling = [bool(keys and keys not in _TEXTS and keys[0] not in _REFERENCES) for _, keys, _ in columns]
        cells = [cell for row in body for cell in itertools.compress(row, telling)]
        texts = {cell.value for cell in cells if isinstance(cell.value, str)}
        notation = spellings.notation_of(texts, self._sheet.notation)
        for cell in cells:
            cell.notation = notation

    def _columns(self, form: Form, headers: Sequence[Node], keys: Sequence[Keys | None]) -> list[Column]:
        columns: list[Column] = []
        for cell, known in zip(headers, keys, strict=True):
            text = cell.text
            target = known or self._unknown_column(form, text, cell)
            if target and (twin := next((each for each in columns if each.keys == target), None)):
                self._report.error(cell.place, f"columns {twin.header!r} and {text!r} mean the same")
                target = None
            columns.append(Column(text, target, _plain_key(text, target)))
        return columns

    def _unknown_column(self, form: Form, text: str, cell: Node) -> Keys | None:
        if not text or text.startswith(SKIPPED_STARTS):
            return None
        name = snake_case(text)
        bare = snake_case(re.sub(r"\(.*\)|\[.*\]", "", text))
        likely = closest(bare, [each for each in form.columns if each.islower()], likeness=0.8)
        hint = f"; did you mean {likely!r}?" if likely else ""
        if form is ITEMS:
            if likely:
                self._report.warn(cell.place, f"column {text!r} is read as the property {name!r}{hint}")
            return "properties", name
        if squashed(text) not in _FOR_PEOPLE:
            self._report.warn(cell.place, f"column {text!r} is ignored{hint}")
        return None

    def _record(self, record: Node, columns: Sequence[Column], row: Sequence[Node]) -> Node:
        members = record.members
        for column, cell in zip(columns, row, strict=False):
            if column.plain_key and isinstance(cell.value, str) and _PLAIN.fullmatch(cell.value):
                members[column.plain_key] = cell
                continue
            if cell.value in ("", None):
                continue
            if column.keys is None:
                if not column.header:
                    self._report.warn(cell.place, "this cell is ignored: its column has no header")
                continue
            try:
                value = self._value(column, cell)
            except Misspelt as misspelt:
                self._report.error(cell.place, f"{column.header}: {misspelt}")
                record.damaged = True
                continue
            if value.value != "":
                parent = record
                for key in column.keys[:-1]:
                    parent = parent.members.setdefault(key, cell.holding({}))
                parent.members[column.keys[-1]] = value
        if not _HALVES.isdisjoint(members):
            self._join_pairs(record)
        return record

    def _join_pairs(self, record: Node) -> None:
        for key, names in PAIRS.items():
            first, second = (record.members.pop(name, None) for name in names)
            if given := first or second:
                if key in record.members:
                    self._report.error(given.place, f"give {key}, or {' and '.join(names)}, not both")
                first = first or given.holding(1)
                second = second or (given.holding(1) if key == "size" else replace(first))
                record.members[key] = given.holding([first, second])

    def _value(self, column: Column, cell: Node) -> Node:
        assert column.keys
        key = column.keys[0]
        if isinstance(cell.value, str):
            _check_cell(cell.value)
            cell.value = unreal.shown_text(cell.value)
        if column.keys in _TEXTS:
            return unreal.simplify(cell)
        if key == "properties":
            return self._property(cell)
        if key in ("attributes", "set"):
            return self._attribute(cell)
        if "%" in column.header and not cell.text.endswith("%"):
            notation = cell.notation if isinstance(cell.value, str) else spellings.POINT
            return Node(f"{cell.text}%", cell.place, notation=notation)
        value = unreal.simplify(unreal.expand(cell))
        if key in ("entries", "materials"):
            return self._entries(value)
        if key == "drop_mode" and isinstance(value.value, str):
            mode = value.value.rpartition("::")[2]
            return value.holding(_DROP_MODES.get(squashed(mode), mode))
        return _reference(value) if key in _REFERENCES else value

    def _entries(self, array: Node) -> Node:
        """Reads a table's entries from one cell that holds an array of Unreal structs."""
        structs = [unreal.expand(element) for element in array.elements]
        if not isinstance(array.value, list) or not all(struct.members for struct in structs):
            raise Misspelt("expected an array of structs; or give the entries a sheet of their own")
        entries = []
        for struct in structs:
            headers = [member.holding(name) for name, member in struct.members.items()]
            columns = self._columns(ENTRY, headers, [ENTRY.keys_for(name) for name in struct.members])
            entries.append(self._record(struct.holding({}), columns, list(struct.members.values())))
        return array.holding(entries)

    def _attribute(self, cell: Node) -> Node:
        value = unreal.simplify(unreal.expand(cell))
        if isinstance(value.value, str) and not self._sheet.typed:
            if spellings.is_date(value.value):
                raise spellings.date_for_a_range(value.value)
            if ends := spellings.range_ends(value.value):
                return value.holding([value.holding(end) for end in ends])
            return value.holding(spellings.guess(value.value, value.notation))
        return value

    def _property(self, cell: Node) -> Node:
        if isinstance(cell.value, str) and re.match(r'\((\w+=|["(])', cell.value):
            with suppress(Misspelt):  # Then it is only text that starts with a bracket.
                cell = unreal.expand(cell)
        if "GameplayTags" in cell.members or "TagName" in cell.members:
            cell = unreal.simplify(cell)
        if isinstance(cell.value, dict):
            return cell.holding({key: self._property(member) for key, member in cell.value.items()})
        if isinstance(cell.value, list):
            return cell.holding([self._property(element) for element in cell.value])
        value = cell.value
        if isinstance(value, str) and not self._sheet.typed:
            try:
                value = spellings.guess(value, cell.notation)
            except spellings.Ambiguous as ambiguous:
                self._report.warn(cell.place, f"kept as text: {ambiguous}")
        return cell.holding(int(value) if isinstance(value, float) and value.is_integer() else value)


def _plain_key(header: str, keys: Keys | None) -> str:
    return keys[0] if keys and len(keys) == 1 and keys[0] not in _READ_FURTHER and "%" not in header else ""


def _check_cell(text: str) -> None:
    if text == UNSAVED_FORMULA:
        raise Misspelt("its formula has no saved result; open the workbook in a spreadsheet and save it")
    if _FORMULA_ERROR.fullmatch(text):
        raise Misspelt(f"its formula gave the error {quoted(text)}")


def _reference(node: Node) -> Node:
    """Replaces an Unreal asset path, or each in a list, with the id that it names."""
    if isinstance(node.value, list):
        return node.holding([each for element in node.value if (each := _reference(element)).value != ""])
    if not isinstance(node.value, str):
        return node
    return node.holding("" if node.value == unreal.NO_REFERENCE else unreal.asset_name(node.value))


def _is_remark(row: Sequence[Node], columns: Sequence[Column]) -> bool:
    """Whether a row is commented out, or repeats the header, as where two exports were joined."""
    first = row[0].text
    if columns[0].keys in (ID, ROW_NAME, OWNER) and first.startswith(("#", "//")):
        return not _FORMULA_ERROR.fullmatch(first)
    return first == columns[0].header and [cell.text for cell in row] == [each.header for each in columns]


def _is_total(row: Sequence[Node]) -> bool:
    texts = [cell.value for cell in row if isinstance(cell.value, str) and re.search(r"[^\W\d]", cell.value)]
    return len(texts) == 1 and squashed(texts[0]) in _TOTALS and not texts[0].islower()
