"""Finds a pack's files, and hands each to the reader for its ending."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from haversack_tools.pack.assembly import Assembly
from haversack_tools.pack.conform import conform
from haversack_tools.pack.directions import Directions
from haversack_tools.pack.findings import Place, Report, Unreadable
from haversack_tools.pack.nodes import Node
from haversack_tools.pack.readers.json_file import read_json
from haversack_tools.pack.readers.sheet_files import Sheet, from_objects, read_delimited
from haversack_tools.pack.readers.text_file import read_text
from haversack_tools.pack.schema import SCHEMA_KEY, SECTIONS, shape_of
from haversack_tools.pack.sheets.forms import FORM_OF_KIND, FORMS
from haversack_tools.pack.sheets.headers import find_header, keys_named, missing_header
from haversack_tools.pack.sheets.mapping import SKIP, Mapping, Mappings
from haversack_tools.pack.sheets.rows import without_skipped
from haversack_tools.pack.validation import sound_part

WORKBOOKS = (".xlsx", ".xlsm")
DELIMITED = (".csv", ".tsv", ".txt")
ENDINGS = (".yaml", ".yml", ".json", *DELIMITED, *WORKBOOKS)
NOT_READ = (
    *(".xls", ".xlsb", ".ods", ".fods", ".numbers", ".gsheet", ".tab", ".psv", ".cdb"),
    *(".xml", ".toml", ".json5", ".jsonc", ".jsonl", ".ndjson", ".uasset", ".asset", ".tres"),
)
"""Endings of files that may well be content."""
SCHEMA_ENDING = "schema.json"
MOST_FILES = 10_000

# Hidden files, drafts, and the lock files that spreadsheets keep beside an open workbook.
_SKIPPED_STARTS = (".", "_", "~")


def pack_files(pack: Path) -> list[Path]:
    """Lists a pack's files in the same order on every system, as that order decides what a seed rolls."""
    if not pack.is_dir():
        return [pack]
    found: list[Path] = []
    visited = set()
    for folder, folders, names in os.walk(pack, followlinks=True, onerror=_raise):
        if (real := os.path.realpath(folder)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith(_SKIPPED_STARTS))
        found += [Path(folder, name) for name in names if _is_content(name.lower())]
        if len(found) > MOST_FILES:
            raise Unreadable(Place(str(pack)), f"a pack may have {MOST_FILES:,} files at most")
    return sorted(found, key=lambda path: path.parts)


def read_pack(pack: Path, report: Report) -> Node:
    if not pack.exists():
        raise Unreadable(Place(str(pack)), "there is no such file or folder")
    return _PackReader(pack, report).read()


def _is_content(name: str) -> bool:
    skipped = name.startswith(_SKIPPED_STARTS) or name == SCHEMA_ENDING or name.endswith(f".{SCHEMA_ENDING}")
    return name.endswith(ENDINGS + NOT_READ) and not skipped


def _raise(error: OSError) -> None:
    raise Unreadable(Place(str(error.filename)), f"cannot read the folder: {error.strerror}")


@contextmanager
def _reporting(report: Report) -> Iterator[None]:
    try:
        yield
    except Unreadable as unreadable:
        report.error(unreadable.place, str(unreadable))
        report.incomplete = True


class _PackReader:
    def __init__(self, pack: Path, report: Report) -> None:
        self._place = Place(str(pack))
        self._folder = pack if pack.is_dir() else pack.parent
        self._files = pack_files(pack)
        self._report = report
        self._assembly = Assembly(self._place, report)
        self._found_content = False
        # Documents are parsed first, because any of them may say how a sheet is to be read.
        # That includes skipping another document, whose faults then do not count.
        faults = {path: Report() for path in self._files}
        self._documents = {path: self._parse(path, faults[path]) for path in self._files}
        self._mappings = self._take_directions()
        for path in self._files:
            if not self._is_skipped(path):
                report.include(faults[path])

    def read(self) -> Node:
        for path in self._files:
            with _reporting(self._report):
                self._read_file(path)
        if not (self._found_content or self._report.failed):
            self._report.error(self._place, f"found no content; a pack's files end in {', '.join(ENDINGS)}")
        if not self._report.incomplete:
            self._mappings.report_unused(self._report)
        return self._assembly.finish()

    def _parse(self, path: Path, report: Report) -> list[Node]:
        ending = path.suffix.lower()
        with _reporting(report):
            if ending == ".json":
                return [read_json(read_text(path, report), str(path), report)]
            if ending not in DELIMITED + WORKBOOKS + NOT_READ:
                from haversack_tools.pack.readers.yaml_file import read_yaml  # PyYAML is slow to import.

                return read_yaml(read_text(path, report), str(path), report) or [Node(None, self._place)]
        return []

    def _take_directions(self) -> Mappings:
        sheets, accept = Node({}, self._place), Node([], self._place)
        for document in (each for documents in self._documents.values() for each in documents):
            for name in Directions.model_fields.keys() & document.members.keys():
                part = document.holding({name: document.members.pop(name)})
                conform(part, shape_of(), self._report)
                section = part.members.get(name) or part.holding(None)
                if name == "accept":
                    accept.elements.extend(section.elements)
                elif isinstance(section.value, dict):
                    for key, mapping in section.members.items():
                        sheets.add(key, mapping, self._report, "sheet")
                else:
                    self._report.error(section.place, "sheets must be a mapping from each sheet's name")
        names = set(sheets.members)
        directions = sound_part(
            Directions, Node({"sheets": sheets, "accept": accept}, self._place), self._report
        )
        if names != directions.sheets.keys() or any(each.damaged for each in sheets.members.values()):
            self._report.incomplete = True
        self._report.accepted = {each.text: each.place for each in accept.elements}
        return Mappings(directions.sheets, sheets)

    def _mapping(self, path: Path, part: str = "") -> Mapping:
        return self._mappings.of(path.relative_to(self._folder).as_posix(), part)

    def _is_skipped(self, path: Path, part: str = "") -> bool:
        return self._mapping(path, part).said.kind == SKIP

    def _read_file(self, path: Path) -> None:
        ending, mapping = path.suffix.lower(), self._mapping(path)
        if ending in WORKBOOKS:
            self._read_workbook(path)
        elif mapping.said.kind == SKIP:
            return
        elif ending in NOT_READ:
            self._report.warn(
                Place(str(path)),
                "this kind of file is not read; save it as xlsx, CSV, JSON or YAML, or start its name with _",
            )
        elif ending == ".txt" and not mapping.form:
            self._read_possible_notes(path, mapping)
        elif ending in DELIMITED:
            self._add_sheet(self._delimited(path, mapping, self._report), mapping)
        for document in self._documents[path]:
            self._add_document(document, path)

    def _delimited(self, path: Path, mapping: Mapping, report: Report) -> Sheet:
        return read_delimited(
            read_text(path, report), path, lambda rows: keys_named(rows, path.stem, mapping)
        )

    def _read_possible_notes(self, path: Path, mapping: Mapping) -> None:
        """Reads a text file that has a header. One of prose is passed over, and any other is named."""
        try:
            sheet = self._delimited(path, mapping, Report())
        except Unreadable as unreadable:
            self._warn_of_skipping(Place(str(path)), "file", str(unreadable))
            return
        rows = without_skipped(sheet, mapping).texts()
        if keys_named(rows, sheet.title, mapping):
            self._add_sheet(self._delimited(path, mapping, self._report), mapping)
        elif len(rows) > 1 and len(rows[-1]) > 1 and len(set(map(len, rows[len(rows) // 2 - 1 :]))) == 1:
            self._warn_of_skipping(sheet.place, "file", missing_header(rows, sheet.title, mapping))

    def _tabs(self, path: Path) -> list[Sheet]:
        """Returns the tabs to read. A skipped workbook is opened too, as a tab may have its own mapping."""
        from haversack_tools.pack.readers.workbook_file import read_workbook  # openpyxl is slow to import.

        wanted: dict[str, bool] = {}
        try:
            return read_workbook(path, lambda tab: wanted.setdefault(tab, not self._is_skipped(path, tab)))
        except Unreadable:
            if self._is_skipped(path) and not any(wanted.values()):
                return []
            raise

    def _read_workbook(self, path: Path) -> None:
        """Tabs of notes are passed over, but one tab must be a sheet."""
        notes, has_sheet = [], False
        for tab in self._tabs(path):
            mapping = self._mapping(path, tab.place.tab)
            rows = without_skipped(tab, mapping).texts()
            if not (mapping.form or keys_named(rows, tab.title, mapping)):
                if not tab.is_hidden:
                    notes.append((tab, missing_header(rows, tab.title, mapping)))
                continue
            has_sheet = True
            if not tab.is_hidden or mapping.said.hidden == "read":
                with _reporting(self._report):
                    self._add_sheet(tab, mapping)
            elif not mapping.said.hidden:
                self._warn_of_skipping(
                    tab.place, "tab", f"it is hidden; to read it, say {mapping.cure(hidden='read')}"
                )
        tabular = [
            (tab, cause) for tab, cause in notes if any(sum(map(bool, row)) > 1 for row in tab.texts())
        ]
        if notes and not has_sheet:
            tab, cause = (tabular or notes)[0]
            raise Unreadable(tab.place, cause)
        for tab, cause in tabular:
            self._warn_of_skipping(tab.place, "tab", cause)

    def _warn_of_skipping(self, place: Place, what: str, cause: str) -> None:
        self._report.warn(place, f"skipped this {what} (start its name with _ to say that is right): {cause}")

    def _add_document(self, document: Node, path: Path) -> None:
        """An array of objects is a sheet, as a whole file or, as Unity needs it, under a key."""
        self._found_content = True
        if isinstance(document.value, list) and path.suffix.lower() == ".json":
            self._add_sheet(from_objects(document, path.stem), self._mapping(path))
            return
        arrays = [name for name, member in document.members.items() if _is_sheet(name, member)]
        for name in arrays:
            title = name if any(form.is_suggested_by(name) for form in FORMS) or arrays[1:] else path.stem
            array, mapping = document.members.pop(name), self._mapping(path, name)
            if mapping.said.kind != SKIP:
                with _reporting(self._report):
                    self._add_sheet(from_objects(array, title), mapping)
        for name, member in list(document.members.items()) if arrays else ():
            if not (name in (*SECTIONS, SCHEMA_KEY) or name.startswith("_") or member.members):
                self._report.warn(
                    document.members.pop(name).place, f"skipped {name!r}, which is no section or sheet"
                )
        self._assembly.add_document(document)

    def _add_sheet(self, sheet: Sheet, mapping: Mapping) -> None:
        self._found_content = True
        if mapping.report_faults(self._report):
            self._report.incomplete = True
            return
        sheet = without_skipped(sheet, mapping)
        header = find_header(sheet.texts(), sheet.title, mapping, sheet.place)
        if header is None:
            raise Unreadable(sheet.place, missing_header(sheet.texts(), sheet.title, mapping))
        self._assembly.add_sheet(sheet, header, mapping)


def _is_sheet(name: str, member: Node) -> bool:
    could_be = not name.startswith("_") and (name in FORM_OF_KIND or name not in SECTIONS)
    return could_be and bool(member.elements) and all(isinstance(row.value, dict) for row in member.elements)
