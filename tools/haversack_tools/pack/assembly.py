"""Joins a pack's documents and sheets into one tree."""

import re
from itertools import groupby

from haversack_tools.pack.conform import squashed
from haversack_tools.pack.findings import Place, Report, closest, did_you_mean
from haversack_tools.pack.nodes import Node
from haversack_tools.pack.readers.sheet_files import Sheet
from haversack_tools.pack.schema import SCHEMA_KEY, SECTIONS
from haversack_tools.pack.sheets import spellings
from haversack_tools.pack.sheets.forms import ENTRIES, ID, OWNER, PRICES, ROW_NAME, Form
from haversack_tools.pack.sheets.headers import Header
from haversack_tools.pack.sheets.records import RecordReader

MOST_COMPARED = 500

_SERIAL = re.compile(r"\d+|_(.|[ivx]+)$")
_SECTION_REFERRED_TO = {
    **dict.fromkeys(["item", "currency", "guaranteed_items"], "items"),
    **dict.fromkeys(["table", "parents", "also", "modifiers"], "tables"),
}


class Assembly:
    def __init__(self, place: Place, report: Report) -> None:
        self._root = Node({section: Node({}, place) for section in SECTIONS}, place)
        self._report = report
        self._entries: list[tuple[Node, str, Node]] = []
        self._unweighted: list[tuple[Node, Node]] = []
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

    def add_sheet(self, sheet: Sheet, header: Header) -> None:
        form = header.form
        for record in RecordReader(sheet, header, self._report):
            self._records.append(record)
            row_name = record.members.pop(ROW_NAME[0], None)
            if not record.members and not row_name:
                continue
            if form not in (ENTRIES, PRICES):
                self._add_definition(form, record, row_name)
            elif owner := self._owner(sheet, header, record):
                if form is PRICES:
                    self._prices.append((owner, record))
                else:
                    self._add_entry(sheet, header, owner, record)

    def finish(self) -> Node:
        """Adds the entries and prices, and returns the whole pack's node.

        They come last because any file may define their table or vendor.
        """
        for name in ("tables", "vendors"):
            self._squashed_names[name] = {squashed(key): key for key in self._root.members[name].members}
        for record in self._records if self._ids_by_row_name else ():
            self._resolve_row_names(record)
        for (_, part), run in groupby(self._entries, key=lambda each: (each[0].text, each[1])):
            owners, _, rows = zip(*run, strict=True)
            if entries := self._part_of("tables", owners[0], part, []):
                entries.elements.extend(rows)
        for owner, entry in self._unweighted:
            table = self._root.members["tables"].members.get(owner.text)
            if not (table and "pick" in table.members and squashed(table.members["pick"].text) != "weighted"):
                self._report.warn(entry.place, "the weight is empty, and counts as 1")
        for owner, offer in self._prices:
            self._add_price(owner, offer)
        return self._root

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
        self._define(form.name, key.text, record)

    def _owner(self, sheet: Sheet, header: Header, record: Node) -> Node | None:
        """Returns the name of the row's table or vendor: from its column, or else the sheet's title."""
        column = "vendor" if header.form is PRICES else "table"
        if OWNER in header.keys:
            owner = record.members.pop(OWNER[0], None)
            if owner is None:
                self._report.error(record.place, f"this row names no {column}; fill it in on every row")
            return owner
        if sheet.title.casefold() in header.form.titles:
            self._lose(sheet.place, f"add a {column} column, or name the sheet after its {column}")
            return None
        return Node(sheet.title, sheet.place)

    def _add_entry(self, sheet: Sheet, header: Header, table: Node, entry: Node) -> None:
        if ("weight",) in header.keys and not ("weight" in entry.members or entry.damaged):
            self._unweighted.append((table, entry))
        material = entry.members.pop("material", None)
        if material and entry.members.setdefault("item", material) is not material:
            self._report.error(material.place, "give item or material, not both")
        part = "materials" if material or sheet.title.casefold() == "materials" else "entries"
        self._entries.append((table, part, entry))

    def _add_price(self, owner: Node, offer: Node) -> None:
        item = offer.members.pop("item", None)
        if item is None:
            self._report.error(offer.place, "this row names no item")
        elif offers := self._part_of("vendors", owner, "offers", {}):
            vendor = self._root.members["vendors"].members[owner.text]
            currency = offer.members.get("currency")
            if currency and not offers.members:
                vendor.members.setdefault("currency", currency)
            usual = vendor.members.get("currency")
            if currency and usual and currency.text == usual.text:
                del offer.members["currency"]
            if resells := offer.members.pop("resells", None):
                self._set_resells(vendor, resells)
            offers.add(item.text, offer, self._report, "price for")

    def _set_resells(self, vendor: Node, resells: Node) -> None:
        first = vendor.members.setdefault("resells", resells)
        try:
            if spellings.flag(first.text) != spellings.flag(resells.text):
                self._report.error(resells.place, f"resells is the vendor's, and differs from {first.place}")
        except spellings.Misspelt as misspelt:
            self._report.error(resells.place, f"resells: {misspelt}")

    def _part_of(
        self, section: str, owner: Node, part: str, empty: list[Node] | dict[str, Node]
    ) -> Node | None:
        """A table's entries or a vendor's offers. None if the schema is going to refuse their type."""
        definitions = self._root.members[section].members
        name = self._ids_by_row_name.get((section, owner.text), owner.text)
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
                elif key in ("entries", "materials"):
                    self._resolve_row_names(node)
