"""Decides what each column of a sheet is read as, and names those that may be meant otherwise."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from haversack_tools.pack.conform import squashed
from haversack_tools.pack.findings import Report, quoted
from haversack_tools.pack.nodes import Node
from haversack_tools.pack.sheets import spellings, unreal
from haversack_tools.pack.sheets.advice import likely_column
from haversack_tools.pack.sheets.forms import (
    FOR_PEOPLE,
    ITEMS,
    LISTS,
    PRICE_KEYS,
    REFERENCES,
    SKIPPED_STARTS,
    TEXTS,
    Form,
    Keys,
    pair_or_key,
    snake_case,
)
from haversack_tools.pack.sheets.headers import Header
from haversack_tools.pack.sheets.mapping import SKIP, Mapping, is_pattern

_READ_FURTHER = {"properties", "attributes", "drop_mode", *LISTS, *PRICE_KEYS}
_ODDS = re.compile(r"(drop|loot|spawn)_(weight|chance|rate)")


class Column(NamedTuple):
    header: str
    keys: Keys | None
    """None if it is left out."""
    plain_key: str = ""
    """The one key that a plain cell goes under as it is, if there is such a key."""
    is_name: bool = False
    """Its cells are ids or texts, which say nothing of how the sheet writes numbers."""
    is_whole: bool = False


class Row(NamedTuple):
    columns: list[Column]
    cells: list[Node]


@lru_cache(maxsize=4096)
def column_for(form: Form, header: str, keys: Keys | None) -> Column:
    if not keys:
        return Column(header, None)
    is_plain = len(keys) == 1 and keys[0] not in _READ_FURTHER and "%" not in header
    is_name = keys in TEXTS or (keys[-1] in REFERENCES and keys[0] not in form.free_form)
    return Column(header, keys, keys[0] if is_plain else "", is_name, form.number_type(keys) == "integer")


class ColumnReader:
    def __init__(self, header: Header, mapping: Mapping, report: Report, *, typed: bool) -> None:
        self._header = header
        self._form = header.form
        self._mapping = mapping
        self._report = report
        self._typed = typed
        self._given = {pair_or_key(keys) for keys in header.given}

    def of_sheet(self, headers: Sequence[Node], body: Sequence[Sequence[Node]]) -> list[Column]:
        rules = self._mapping.rules_for(self._header.labels)
        taken = {rule.column for rule in rules if not rule.path or self._form is not ITEMS}
        claimed = {keys: rule.source for rule in rules if not is_pattern(rule.target) for keys in rule.keys}
        claimed |= dict.fromkeys(self._mapping.constant_keys, "every_row")
        for rule in rules:
            if rule.keys and not is_pattern(rule.target) and claimed[rule.keys[0]] != rule.source:
                place = self._mapping.place_of("columns", rule.source)
                self._report.error(place, f"{rule.source!r} and {claimed[rule.keys[0]]!r} mean the same")
        columns: list[Column] = []
        gap = None
        for index, (cell, keys) in enumerate(zip(headers, self._header.keys, strict=True)):
            cells = [row[index] for row in body if index < len(row) and row[index].value not in ("", None)]
            if index in taken:
                columns.append(Column(self._header.labels[index], None))
                continue
            if not (cell.text or cells) and any(column.keys for column in columns):
                gap = None if any(self._header.keys[index:]) else gap or cell
            if keys and self._is_something_else(keys, cell, cells):
                keys = None
            elif not keys and (keys := self._unknown(self._form, cell)) and keys[1:]:
                self._doubt_property(cell, cells, gap)
            columns.append(self._unless_twin(self._form, cell, keys, claimed))
        return columns

    def of_struct(self, form: Form, struct: Node) -> list[Column]:
        claimed: dict[Keys, str] = {}
        headers = [member.holding(unreal.member_name(name)) for name, member in struct.members.items()]
        return [
            self._unless_twin(form, cell, form.keys_for(cell.text) or self._unknown(form, cell), claimed)
            for cell in headers
        ]

    def _unless_twin(self, form: Form, cell: Node, keys: Keys | None, claimed: dict[Keys, str]) -> Column:
        if keys in claimed:
            self._report.error(cell.place, f"columns {claimed[keys]!r} and {cell.text!r} mean the same")
            keys = None
        elif keys:
            claimed[keys] = cell.text
        return column_for(form, cell.text, keys)

    def _is_something_else(self, keys: Keys, header: Node, cells: Sequence[Node]) -> bool:
        """Reports an item's column that is named as a numeric key, and holds only words."""
        if not (self._form is ITEMS and cells and self._form.number_type(keys)):
            return False
        if not all(isinstance(cell.value, str) and cell.value.replace(" ", "").isalpha() for cell in cells):
            return False
        self._report.error(
            cells[0].place,
            f"column {header.text!r} is the key {'.'.join(keys)}, which takes numbers, and it holds "
            f"words such as {quoted(cells[0].value)}; if it is your own data, say so: "
            f"{self._as_property(header.text)}",
        )
        return True

    def _unknown(self, form: Form, header: Node) -> Keys | None:
        text = header.text
        if self._typed and text in form.shape.keys and "object" in form.shape.keys[text].by_type:
            return (text,)
        if not text or text.startswith(SKIPPED_STARTS) or self._mapping.said.others:
            return None
        if form is ITEMS:
            return "properties", snake_case(text)
        if squashed(text) not in FOR_PEOPLE:
            likely = likely_column(form, text)
            hint = f"; did you mean {likely!r}?" if likely else "."
            if form is self._form:
                hint += f" Say what it is: {self._mapping.cure(form, columns={text: likely or SKIP})}"
            self._report.warn(header.place, f"column {text!r} is ignored{hint}")
        return None

    def _doubt_property(self, header: Node, cells: Sequence[Node], gap: Node | None) -> None:
        text = header.text
        read_as = f"column {text!r} is read as the property {snake_case(text)!r}"
        if likely := self._lacks(likely_column(ITEMS, text)):
            self._warn_of_key(header, read_as, text, likely)
        elif _ODDS.fullmatch(snake_case(text)):
            self._report.warn(
                header.place,
                f"{read_as}, and makes nothing drop: odds belong in a sheet of entries, with the columns "
                f"table, item and weight. If the property is meant, say so: {self._as_property(text)}",
            )
        elif gap:
            self._report.warn(
                header.place,
                f"{read_as}, but an empty column sets it apart, like a legend; say which it is: "
                f"{self._mapping.cure(ITEMS, columns={text: SKIP})} or {self._as_property(text)}",
            )
        for path in dict.fromkeys(path for cell in cells[:1] for path in _members(cell, (text,))):
            if likely := self._lacks(likely_column(ITEMS, path[-1], misspelt=False)):
                source = ".".join(path)
                self._warn_of_key(header, f"{source!r} is read as part of a property", source, likely)

    def _lacks(self, column: str | None) -> str | None:
        """Returns a column that a header looks like, unless the sheet has that key anyway."""
        keys = ITEMS.keys_for(column or "")
        return column if keys and keys != ("id",) and pair_or_key(keys) not in self._given else None

    def _warn_of_key(self, header: Node, read_as: str, source: str, likely: str) -> None:
        as_key = self._mapping.cure(ITEMS, columns={source: likely})
        self._report.warn(
            header.place,
            f"{read_as}; did you mean {likely!r}? Say so with {as_key}, "
            f"or map {header.text!r} to properties.{snake_case(header.text)}",
        )

    def _as_property(self, header: str) -> str:
        return self._mapping.cure(ITEMS, columns={header: f"properties.{snake_case(header)}"})


def _members(node: Node, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Yields the path of each member of a struct, at any depth."""
    try:
        members = unreal.expand(node).members
    except spellings.Misspelt:
        return  # It is only text that starts with a bracket.
    for name, member in members.items():
        yield (inner := (*path, unreal.member_name(name)))
        yield from _members(member, inner)
