"""Joins a pack's documents and sheets into one tree."""

import re
from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

from haversack_tools.pack.conform import squashed
from haversack_tools.pack.entry_checks import Copies, check_chances, check_empty_odds
from haversack_tools.pack.findings import Place, Report, closest, did_you_mean, quoted
from haversack_tools.pack.nodes import Node
from haversack_tools.pack.readers.sheet_files import Sheet
from haversack_tools.pack.schema import SCHEMA_KEY, SECTIONS
from haversack_tools.pack.sheets import spellings
from haversack_tools.pack.sheets.forms import (
    ENTRIES,
    ID,
    LISTS,
    OWNER,
    PRICE_KEYS,
    PRICES,
    ROW_NAME,
    TABLES,
    Form,
)
from haversack_tools.pack.sheets.headers import Header
from haversack_tools.pack.sheets.mapping import Mapping
from haversack_tools.pack.sheets.records import RecordReader

MOST_COMPARED = 500

_SERIAL = re.compile(r"\d+|_(.|[ivx]+)$")
_UNNAMED_ROW = re.compile(r"(new)?(row|entry|drop)?\d*")
_SECTION_REFERRED_TO = {
    **dict.fromkeys(["item", "currency", "guaranteed_items"], "items"),
    **dict.fromkeys(["table", "parents", "also", "modifiers"], "tables"),
}


class _Entry(NamedTuple):
    table: Node
    part: str
    row: Node
    odds_column: str
    """The sheet's column for the odds: weight, else chance, else none."""


class Assembly:
    def __init__(self, place: Place, report: Report) -> None:
        self._root = Node({section: Node({}, place) for section in SECTIONS}, place)
        self._report = report
        self._entries: list[_Entry] = []
        self._sheet_entries: dict[str, list[Node]] = {}
        """By table, the entries that come from sheets."""
        self._prices: list[tuple[Node, Node]] = []
        self._records: list[Node] = []
        self._ids_by_row_name: dict[tuple[str, str], str] = {}
        self._squashed_names: dict[str, dict[str, str]] = {}

    def add_document(self, document: Node) -> None:
        if document.value is not None and not isinstance(document.value, dict):
            self._lose(document.place, f"a file must be a mapping with the sections {', '.join(SECTIONS)}")
        for name, section in document.members.items():
            if name == SCHEMA_KEY or name.startswith("_"):
                continue
            if name not in SECTIONS:
                hint = did_you_mean(name, SECTIONS) or f"; the sections are {', '.join(SECTIONS)}"
                self._lose(section.place, f"unknown section {name!r}{hint}")
            elif section.value is not None and not isinstance(section.value, dict):
                self._lose(section.place, f"{name} must be a mapping from each id to its definition")
            else:
                for key, definition in section.members.items():
                    self._define(name, key, definition)

    def add_sheet(self, sheet: Sheet, header: Header, mapping: Mapping) -> None:
        form = header.form
        row_names: dict[str, Node] = {}
        for record in RecordReader(sheet, header, mapping, self._report):
            self._records.append(record)
            row_name = record.members.pop(ROW_NAME[0], None)
            if not record.members and not row_name:
                continue
            if form not in (ENTRIES, PRICES):
                self._add_definition(form, record, row_name)
            elif owner := self._owner(sheet, header, mapping, record):
                if row_name and _says_more(row_name, record):
                    row_names[row_name.text] = row_name
                if form is PRICES:
                    self._prices.append((owner, record))
                else:
                    self._add_entry(sheet, header, mapping, owner, record)
        if len(row_names) > 1 and OWNER not in header.given:
            self._refuse_row_names(sheet, header, mapping, next(iter(row_names.values())))

    def finish(self) -> Node:
        """Adds the entries and prices, and returns the whole pack's node.

        They come last because any file may define their table or vendor.
        """
        for name in ("tables", "vendors"):
            self._squashed_names[name] = {squashed(key): key for key in self._root.members[name].members}
        for record in self._records if self._ids_by_row_name else ():
            self._resolve_row_names(record)
        self._add_entries()
        for owner, offer in self._prices:
            self._add_price(owner, offer)
        return self._root

    def _add_entries(self) -> None:
        tables, copies = self._root.members["tables"].members, Copies(self._report)
        for (_, part), run in groupby(self._entries, key=lambda each: (each.table.text, each.part)):
            added = list(run)
            if entries := self._part_of("tables", added[0].table, part, []):
                name = self._id_of("tables", added[0].table)
                for each in added:
                    self._lift("pick", each.row, tables[name])
                    copies.check(name, part, each.row)
                    entries.elements.append(each.row)
                if part == "entries":
                    self._sheet_entries.setdefault(name, []).extend(each.row for each in added)
        for each in self._entries:
            if each.odds_column and (table := tables.get(self._id_of("tables", each.table))):
                check_empty_odds(table, each.row, each.odds_column, self._report)
        for name, rows in self._sheet_entries.items():
            check_chances(name, tables[name], rows, self._report)

    def _id_of(self, section: str, owner: Node) -> str:
        return self._ids_by_row_name.get((section, owner.text), owner.text)

    def _lose(self, place: Place, message: str) -> None:
        self._report.error(place, message)
        self._report.incomplete = True

    def _define(self, section: str, key: str, definition: Node) -> None:
        self._root.members[section].add(key, definition, self._report, section.removesuffix("s"))

    def _add_definition(self, form: Form, record: Node, row_name: Node | None) -> None:
        key = record.members.pop(ID[0], row_name)
        if key is None:
            self._lose(record.place, "this row has no id")
            return
        if row_name:
            self._ids_by_row_name[form.name, row_name.text] = key.text
        if form is TABLES and "entries" in record.members:
            self._sheet_entries.setdefault(key.text, []).extend(record.members["entries"].elements)
        self._define(form.name, key.text, record)

    def _owner(self, sheet: Sheet, header: Header, mapping: Mapping, record: Node) -> Node | None:
        """Returns the name of the row's table or vendor: from its column, or else the sheet's title."""
        column = header.form.first_column
        if OWNER in header.given:
            owner = record.members.pop(OWNER[0], None)
            if owner is None:
                self._report.error(record.place, f"this row names no {column}; fill it in on every row")
            return owner
        if sheet.title.casefold() in header.form.titles:
            cure = mapping.cure(header.form, every_row={column: "NAME"})
            self._lose(
                sheet.place, f"add a {column} column, or name the sheet after its {column}, or: {cure}"
            )
            return None
        return Node(sheet.title, sheet.place)

    def _refuse_row_names(self, sheet: Sheet, header: Header, mapping: Mapping, row_name: Node) -> None:
        form, label = header.form, header.labels[header.keys.index(ROW_NAME)]
        column = form.first_column
        pattern = "{" + column + "}_{item}"
        self._report.error(
            row_name.place,
            f"the rows have names such as {quoted(row_name.text)}, and no {column} column: they could all be "
            f"of the {column} {sheet.title!r}, or each name its own. Say which: "
            f"{mapping.cure(form, every_row={column: sheet.title})} or, with a pattern that suits the names, "
            f"{mapping.cure(form, columns={label: pattern})}",
        )

    def _add_entry(self, sheet: Sheet, header: Header, mapping: Mapping, table: Node, entry: Node) -> None:
        material = entry.members.pop("material", None)
        if material and entry.members.setdefault("item", material) is not material:
            self._report.error(material.place, "give item or material, not both")
        is_material = material or (mapping.said.kind or sheet.title.casefold()) == "materials"
        part = "materials" if is_material else "entries"
        odds_column = next((key for key in ("weight", "chance") if (key,) in header.given), "")
        self._entries.append(_Entry(table, part, entry, odds_column))

    def _add_price(self, owner: Node, offer: Node) -> None:
        item = offer.members.pop("item", None)
        prices = [offer.members[key].value for key in PRICE_KEYS if key in offer.members]
        if item is None:
            self._report.error(offer.place, "this row names no item")
        elif prices and all(price in (None, []) for price in prices):
            return  # Dashes say that it is not traded at all.
        elif offers := self._part_of("vendors", owner, "offers", {}):
            vendor = self._root.members["vendors"].members[owner.text]
            currency = offer.members.get("currency")
            if currency and not offers.members:
                vendor.members.setdefault("currency", currency)
            usual = vendor.members.get("currency")
            if currency and usual and currency.text == usual.text:
                del offer.members["currency"]
            self._lift("resells", offer, vendor)
            offers.add(item.text, offer, self._report, "price for")

    def _lift(self, key: str, row: Node, owner: Node) -> None:
        """Moves a key from a row to its table or vendor. All the rows that give it must agree."""
        if said := row.members.pop(key, None):
            first = owner.members.setdefault(key, said)
            read: Callable[[str], object] = spellings.flag if key == "resells" else squashed
            try:
                if read(first.text) != read(said.text):
                    self._report.error(
                        said.place, f"{key} holds for all its rows, and differs from {first.place}"
                    )
            except spellings.Misspelt as misspelt:
                self._report.error(said.place, f"{key}: {misspelt}")

    def _part_of(
        self, section: str, owner: Node, part: str, empty: list[Node] | dict[str, Node]
    ) -> Node | None:
        """A table's entries or a vendor's offers. None if the schema is going to refuse their type."""
        definitions = self._root.members[section].members
        name = self._id_of(section, owner)
        if name not in definitions:
            self._check_new_name(section, name, owner.place)
        definition = definitions.setdefault(name, owner.holding({}))
        if definition.value is None:
            definition.value = {}
        found = definition.members.setdefault(part, owner.holding(empty))
        if found.value is None:
            found.value = empty
        return found if type(found.value) is type(empty) else None

    def _check_new_name(self, section: str, name: str, place: Place) -> None:
        """Reports a new table's or vendor's name that looks like a misspelling of another."""
        kind, names = section.removesuffix("s"), self._root.members[section].members
        twin = self._squashed_names[section].setdefault(squashed(name), name)
        if twin != name and re.findall(r"\d+", twin) == re.findall(r"\d+", name):
            self._report.error(place, f"the {kind} {name!r} is also spelt {twin!r}; use one spelling")
        elif len(names) <= MOST_COMPARED:
            # Names in a series, such as tier_1 and tier_2, are alike on purpose.
            others = [each for each in names if _SERIAL.sub("", each) != _SERIAL.sub("", name)]
            if likely := closest(name, others, likeness=1 - 1.1 / max(len(name), 6)):
                self._report.warn(place, f"this starts a new {kind} {name!r}; did you mean {likely!r}?")

    def _resolve_row_names(self, record: Node) -> None:
        """Replaces references to Unreal row names with those rows' ids.

        Unreal refers to a row by its name, even where the row has an id of its own, such as TableID.
        """
        for key, member in record.members.items():
            for node in member.elements or [member]:
                if isinstance(node.value, str) and key in _SECTION_REFERRED_TO:
                    section = _SECTION_REFERRED_TO[key]
                    if node.value not in self._root.members[section].members:
                        node.value = self._ids_by_row_name.get((section, node.value), node.value)
                elif key in LISTS:
                    self._resolve_row_names(node)


def _says_more(row_name: Node, record: Node) -> bool:
    """Whether a row's name is neither a serial number nor that of its item, and so may name its owner."""
    name = squashed(row_name.text)
    prize = record.members.get("item") or record.members.get("material") or record.members.get("modifier")
    return not (_UNNAMED_ROW.fullmatch(name) or (prize and name.rstrip("0123456789") in squashed(prize.text)))
