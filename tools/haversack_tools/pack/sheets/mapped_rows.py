"""Follows a mapping's rules through a sheet's rows: into structs and arrays, and through patterns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from haversack_tools.pack.conform import squashed
from haversack_tools.pack.findings import LONGEST_NAME, Report, did_you_mean, quoted
from haversack_tools.pack.nodes import Node
from haversack_tools.pack.readers.sheet_files import check_size
from haversack_tools.pack.sheets import unreal
from haversack_tools.pack.sheets.columns import Column, Row, column_for
from haversack_tools.pack.sheets.forms import ITEMS, Keys
from haversack_tools.pack.sheets.headers import Header
from haversack_tools.pack.sheets.mapping import EACH, GAP, SKIP, Mapping, Rule, is_pattern
from haversack_tools.pack.sheets.spellings import POINT, Misspelt

Value = tuple[Rule, str, Node]
"""A rule, the column or pattern that it fills, and what it found."""


class MappedRows:
    def __init__(self, header: Header, columns: Sequence[Column], mapping: Mapping, report: Report) -> None:
        self._form = header.form
        self._labels = header.labels
        self._columns = columns
        self._mapping = mapping
        self._report = report
        self._rules = mapping.rules_for(header.labels)
        self._found: set[str] = set()
        self._lacking: dict[str, Node] = {}
        """By a rule's source, a value in which its path ended early."""
        self._passed_over: dict[str, Node] = {}
        self._cells = 0

    def of(self, body: Sequence[Sequence[Node]]) -> list[Row]:
        rows: list[Row] = []
        for cells in body:
            try:
                rows += self._rows_of(cells)
            except Misspelt as misspelt:
                self._report.error(cells[0].place.whole_row(), str(misspelt))
                self._report.incomplete = True
        self._report_loose_ends()
        return rows

    def _rows_of(self, cells: Sequence[Node]) -> Iterator[Row]:
        """An array whose target is no list makes a row for each of its elements."""
        shared: list[Value] = []
        arrays: list[list[Value]] = []
        for rule in self._rules:
            if rule.target == SKIP or rule.column >= len(cells):
                continue
            found = self._follow(rule, cells[rule.column], rule.path)
            if EACH in rule.path and (EACH not in rule.target or is_pattern(rule.target)):
                arrays.append([(rule, rule.target, each) for each in found])
            elif is_pattern(rule.target):
                shared += [(rule, rule.target, each) for each in found]
            else:
                shared += [(rule, rule.target.replace(EACH, str(n)), each) for n, each in enumerate(found, 1)]
        if len(set(map(len, arrays))) > 1:
            raise Misspelt("the arrays that are mapped to rows differ in length")
        for elements in zip(*arrays, strict=True) if arrays else [()]:
            yield self._row(cells, [*shared, *elements])

    def _row(self, cells: Sequence[Node], values: Sequence[Value]) -> Row:
        row = Row(list(self._columns[: len(cells)]), [replace(cell) for cell in cells[: len(self._columns)]])

        def add(header: str, column: str, cell: Node) -> None:
            header += " (%)" if "%" in column and "%" not in header else ""
            row.columns.append(column_for(self._form, header, self._form.keys_for(column)))
            row.cells.append(cell)

        for column, text in self._mapping.said.every_row.items():
            add(column, column, Node(text, self._mapping.place_of("every_row", column), notation=POINT))
        for rule, target, cell in sorted(values, key=lambda value: is_pattern(value[1])):
            header = ".".join((self._labels[rule.column], *rule.path))
            if not is_pattern(target):
                add(header, target, replace(cell))
            elif cell.text:
                for column, text in self._split(cell.text, target, row).items():
                    add(header, column, cell.holding(text))
        self._cells += len(row.cells)
        check_size(self._cells, 0, cells[0].place.whole_row())
        return row

    def _split(self, text: str, pattern: str, row: Row) -> dict[str, str]:
        """Returns the columns that a pattern fills. A gap whose column the row has must equal that."""
        known: dict[Keys | None, str] = {
            column.keys: unreal.asset_name(unreal.simplify(unreal.expand(cell)).text)
            for column, cell in zip(*row, strict=True)
            if column.keys and column.keys[0] != "properties"
        }
        pieces: list[str | None] = []
        gaps = []
        for index, piece in enumerate(GAP.split(pattern)):
            given = known.get(self._form.keys_for(piece)) if index % 2 and piece else None
            if index % 2 and not given:
                gaps.append(piece)
                pieces.append(None)
            else:
                pieces.append(re.escape(given or piece))
        early, late = (
            re.fullmatch("".join(gap if piece is None else piece for piece in pieces), text)
            if len(text) <= LONGEST_NAME
            else None
            for gap in ("(.+?)", "(.+)")
        )
        if not (early and late):
            raise Misspelt(f"{quoted(text)} does not match the pattern {pattern!r}")
        first, last = (
            {n: part for n, part in zip(gaps, m.groups(), strict=True) if n} for m in (early, late)
        )
        if first != last:
            raise Misspelt(f"by the pattern {pattern!r}, {quoted(text)} could mean {first} or {last}")
        return first

    def _follow(self, rule: Rule, node: Node, path: tuple[str, ...]) -> list[Node]:
        if not path:
            self._found.add(rule.source)
            return [node]
        node, step = unreal.expand(node), path[0]
        if node.value in ("", None, [], {}):
            return [] if EACH in path else [node.holding("")]
        if step == EACH and isinstance(node.value, list | dict):
            pairs = [node.holding([each.holding(name), each]) for name, each in node.members.items()]
            return [found for each in node.elements or pairs for found in self._follow(rule, each, path[1:])]
        members = {str(number): each for number, each in enumerate(node.elements, 1)}
        members |= {unreal.member_name(name): each for name, each in node.members.items()}
        self._note_passed_over(rule, rule.path[: len(rule.path) - len(path)], members)
        for name, member in members.items():
            if squashed(name) == squashed(step):
                return self._follow(rule, member, path[1:])
        self._lacking[rule.source] = node
        return [] if EACH in path else [node.holding("")]

    def _note_passed_over(self, rule: Rule, above: tuple[str, ...], members: dict[str, Node]) -> None:
        taken = {
            squashed(each.path[len(above)])
            for each in self._rules
            if each.column == rule.column and each.path[:-1][: len(above)] == above and each.path
        }
        for name, member in members.items():
            if squashed(name) not in taken:
                self._passed_over.setdefault(".".join((self._labels[rule.column], *above, name)), member)

    def _report_loose_ends(self) -> None:
        """Reports the rules that found nothing, and the members that no rule takes."""
        mapping, bound = self._mapping, {rule.source for rule in self._rules}
        for source in mapping.said.columns:
            place = mapping.place_of("columns", source)
            if source not in bound:
                hint = did_you_mean(source.partition(".")[0], self._labels)
                self._report.error(place, f"{mapping.name} has no column {source!r}{hint}")
            elif source not in self._found and (node := self._lacking.get(source)):
                there = f"an array, whose elements are {EACH}" if node.elements else quoted(node.plain())
                self._report.error(
                    place, f"no row of {mapping.name} has {source!r}; {node.place} has {there}"
                )
        if self._form is not ITEMS and not mapping.said.others:  # An item keeps the struct as a property.
            for source, node in self._passed_over.items():
                cure = mapping.cure(self._form, columns={source: SKIP})
                self._report.warn(node.place, f"{source!r} is ignored; map it, or say that is right: {cure}")
