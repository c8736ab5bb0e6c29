"""Turns a sheet's rows into records: mappings with the keys of the pack format."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from haversack_tools.pack.conform import squashed
from haversack_tools.pack.findings import Report, quoted
from haversack_tools.pack.nodes import Node
from haversack_tools.pack.readers.sheet_files import FORMULA_ERROR, UNSAVED_FORMULA, Sheet
from haversack_tools.pack.sheets import spellings, unreal
from haversack_tools.pack.sheets.columns import Column, ColumnReader, Row, column_for
from haversack_tools.pack.sheets.conversions import report_conversions
from haversack_tools.pack.sheets.forms import (
    ID,
    LISTS,
    OWNER,
    PAIRS,
    PRICE_KEYS,
    REFERENCES,
    ROW_NAME,
    TEXTS,
    Form,
)
from haversack_tools.pack.sheets.headers import Header
from haversack_tools.pack.sheets.mapped_rows import MappedRows
from haversack_tools.pack.sheets.mapping import Mapping
from haversack_tools.pack.sheets.rows import RowSorter
from haversack_tools.pack.sheets.spellings import UNKNOWN_NOTATION, Misspelt

_HALVES = {name for names in PAIRS.values() for name in names}
# Most cells: no formula's error, and nothing of Unreal's.
_PLAIN = re.compile(rf"(?!{unreal.NO_REFERENCE}$)[\w .-]+")
_NO_PRICE = re.compile(r"[-–—]+|n/?a|none", re.IGNORECASE)
_DROP_MODES = {"loottableonly": "table_only"}


class RecordReader:
    def __init__(self, sheet: Sheet, header: Header, mapping: Mapping, report: Report) -> None:
        self._sheet = sheet
        self._header = header
        self._mapping = mapping
        self._report = report
        self._columns = ColumnReader(header, mapping, report, typed=sheet.typed)

    def __iter__(self) -> Iterator[Node]:
        sheet, header, mapping, report = self._sheet, self._header, self._mapping, self._report
        body = RowSorter(sheet, header, mapping, report).content()
        if not (body or report.incomplete):
            report.warn(sheet.place, "there are no rows below the header")
        columns = self._columns.of_sheet(sheet.rows[header.row], body)
        if mapping.said.columns or mapping.said.every_row:
            rows = MappedRows(header, columns, mapping, report).of(body)
        else:
            rows = [Row(columns, cells) for cells in body]
        self._read_by_column(rows)
        for row in rows:
            yield self._record(Node({}, row.cells[0].place.whole_row()), row)

    def _read_by_column(self, rows: Sequence[Row]) -> None:
        """Gives the cells the number notation that the sheet shows, and reports a spreadsheet's changes."""
        by_column: dict[Column, list[Node]] = defaultdict(list)
        for row in rows:
            for column, cell in zip(*row, strict=False):
                if column.keys and cell.value != "":
                    by_column[column].append(cell)
        numbers = [
            (cell, column.is_whole)
            for column, cells in by_column.items()
            if not column.is_name
            for cell in cells
            if cell.notation is UNKNOWN_NOTATION
        ]
        texts = {(cell.value, is_whole) for cell, is_whole in numbers if isinstance(cell.value, str)}
        notation = spellings.notation_of(texts, self._sheet.notation)
        for cell, _ in numbers:
            cell.notation = notation
        for column, cells in by_column.items():
            report_conversions(column, cells, self._report)

    def _record(self, record: Node, row: Row) -> Node:
        members = record.members
        elements: dict[tuple[str, int], Row] = {}
        for column, cell in zip(*row, strict=False):
            if column.plain_key and isinstance(cell.value, str) and _PLAIN.fullmatch(cell.value):
                members[column.plain_key] = cell
            elif cell.value in ("", None):
                continue
            elif column.keys is None:
                if not column.header:
                    self._report.warn(cell.place, "this cell is ignored: its column has no header")
            elif column.keys[0] in LISTS and column.keys[2:]:
                element = elements.setdefault((column.keys[0], int(column.keys[1])), Row([], []))
                element.columns.append(column_for(LISTS[column.keys[0]], column.header, column.keys[2:]))
                element.cells.append(cell)
            else:
                self._add_value(record, column, cell)
        if elements:
            self._add_elements(record, elements)
        if not _HALVES.isdisjoint(members):
            self._join_pairs(record)
        return record

    def _add_value(self, record: Node, column: Column, cell: Node) -> None:
        assert column.keys
        try:
            value = self._value(column, cell)
        except Misspelt as misspelt:
            self._report.error(cell.place, f"{column.header}: {misspelt}")
            record.damaged = True
            return
        if value.value != "":
            parent = record
            for key in column.keys[:-1]:
                parent = parent.members.setdefault(key, cell.holding({}))
            if parts := parent.members.get(column.keys[-1]):  # Other columns have given parts of this struct.
                value.members.update(parts.members)
            parent.members[column.keys[-1]] = value

    def _add_elements(self, record: Node, elements: dict[tuple[str, int], Row]) -> None:
        """Adds the lists that have numbered columns. A place with nothing but zeros is an unused one."""
        lists: dict[str, Node] = {}
        for (key, _), row in sorted(elements.items(), key=lambda each: each[0]):
            element = self._record(row.cells[0].holding({}), row)
            record.damaged |= element.damaged
            if any(name == "item" or not _is_zero(each) for name, each in element.members.items()):
                lists.setdefault(key, element.holding([])).elements.append(element)
        for key, found in lists.items():
            if record.members.setdefault(key, found) is not found:
                self._report.error(found.place, f"give {key} in one cell, or in numbered columns, not both")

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
        if column.keys in (ID, OWNER) and (ROW_NAME in self._header.given or column.header == "TableID"):
            return _reference(unreal.simplify(unreal.expand(cell)))
        if column.keys in TEXTS:
            return unreal.simplify(cell)
        if key in PRICE_KEYS and _NO_PRICE.fullmatch(cell.text):
            return cell.holding([] if key in LISTS else None)
        if key == "properties":
            return self._property(cell)
        if key in ("attributes", "set"):
            return self._attribute(cell)
        if "%" in column.header and not (cell.text.endswith("%") or spellings.is_fraction(cell.text)):
            notation = cell.notation if isinstance(cell.value, str) else spellings.POINT
            return Node(f"{cell.text}%", cell.place, notation=notation)
        value = unreal.simplify(unreal.expand(cell))
        if key in ("entries", "materials") or (key in LISTS and any(each.members for each in value.elements)):
            return self._structs(LISTS[key], value)
        if key == "drop_mode" and isinstance(value.value, str):
            mode = value.value.rpartition("::")[2]
            return value.holding(_DROP_MODES.get(squashed(mode), mode))
        return _reference(value) if key in REFERENCES else value

    def _structs(self, form: Form, array: Node) -> Node:
        """Reads a list, such as a table's entries, from one cell that holds an array of structs."""
        structs = [unreal.expand(element) for element in array.elements]
        if not isinstance(array.value, list) or not all(struct.members for struct in structs):
            raise Misspelt("expected an array of structs")
        rows = [Row(self._columns.of_struct(form, each), list(each.members.values())) for each in structs]
        return array.holding(
            [self._record(each.holding({}), row) for each, row in zip(structs, rows, strict=True)]
        )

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


def _is_zero(node: Node) -> bool:
    return (
        all(map(_is_zero, node.elements)) if node.elements else bool(re.fullmatch(r"0[.,]?0*%?", node.text))
    )


def _check_cell(text: str) -> None:
    if text == UNSAVED_FORMULA:
        raise Misspelt("its formula has no saved result; open the workbook in a spreadsheet and save it")
    if FORMULA_ERROR.fullmatch(text):
        raise Misspelt(f"its formula gave the error {quoted(text)}")


def _reference(node: Node) -> Node:
    """Replaces an Unreal asset path, or each in a list, with the id that it names."""
    if isinstance(node.value, list):
        return node.holding([each for element in node.value if (each := _reference(element)).value != ""])
    if not isinstance(node.value, str):
        return node
    return node.holding("" if node.value == unreal.NO_REFERENCE else unreal.asset_name(node.value))
