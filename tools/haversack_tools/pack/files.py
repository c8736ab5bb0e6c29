"""Finds a pack's files, and hands each to the reader for its ending."""

import os
from pathlib import Path

from haversack_tools.pack.assembly import Assembly
from haversack_tools.pack.findings import Place, Report, Unreadable
from haversack_tools.pack.nodes import Node
from haversack_tools.pack.readers.json_file import read_json
from haversack_tools.pack.readers.sheet_files import Sheet, from_json_rows, read_delimited
from haversack_tools.pack.readers.text_file import read_text
from haversack_tools.pack.sheets.headers import find_header, missing_header

ENDINGS = (".yaml", ".yml", ".json", ".csv", ".tsv", ".xlsx", ".xlsm")
OTHER_WORKBOOKS = (".xls", ".xlsb", ".ods", ".numbers")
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
    assembly = Assembly(Place(str(pack)), report)
    if not pack.exists():
        raise Unreadable(Place(str(pack)), "there is no such file or folder")
    files = pack_files(pack)
    if not any(path.suffix.lower() in ENDINGS for path in files):
        raise Unreadable(Place(str(pack)), f"found no content; a pack's files end in {', '.join(ENDINGS)}")
    for path in files:
        try:
            _read_file(path, assembly, report)
        except Unreadable as unreadable:
            report.error(unreadable.place, str(unreadable))
            report.incomplete = True
    return assembly.finish()


def _is_content(name: str) -> bool:
    skipped = name.startswith(_SKIPPED_STARTS) or name == SCHEMA_ENDING or name.endswith(f".{SCHEMA_ENDING}")
    return name.endswith(ENDINGS + OTHER_WORKBOOKS) and not skipped


def _raise(error: OSError) -> None:
    raise Unreadable(Place(str(error.filename)), f"cannot read the folder: {error.strerror}")


def _read_file(path: Path, assembly: Assembly, report: Report) -> None:
    ending = path.suffix.lower()
    if ending in OTHER_WORKBOOKS:
        report.warn(Place(str(path)), "this kind of workbook is not read; save it as xlsx or CSV")
    elif ending in (".xlsx", ".xlsm"):
        from haversack_tools.pack.readers.workbook_file import read_workbook  # openpyxl is slow to import.

        _add_sheets(read_workbook(path, report), path, assembly, report)
    elif ending in (".csv", ".tsv"):
        _add_sheets([read_delimited(read_text(path, report), path)], path, assembly, report)
    elif ending == ".json":
        document = read_json(read_text(path, report), str(path), report)
        if isinstance(document.value, list):
            _add_sheets([from_json_rows(document, path)], path, assembly, report)
        else:
            assembly.add_document(document)
    else:
        from haversack_tools.pack.readers.yaml_file import read_yaml  # Other packs need not wait for PyYAML.

        for document in read_yaml(read_text(path, report), str(path), report):
            assembly.add_document(document)


def _add_sheets(sheets: list[Sheet], path: Path, assembly: Assembly, report: Report) -> None:
    """Adds a file's sheets to the pack. Tabs of notes are skipped, but one sheet must hold content."""
    headers = [find_header(sheet.texts(), sheet.title) for sheet in sheets]
    if not any(headers):
        raise Unreadable(Place(str(path)), missing_header([row for each in sheets for row in each.texts()]))
    for sheet, header in zip(sheets, headers, strict=True):
        if header:
            assembly.add_sheet(sheet, header)
        elif any(sum(map(bool, row)) > 1 for row in sheet.texts()):
            cause = missing_header(sheet.texts())
            report.warn(
                sheet.place, f"skipped this tab (start its name with _ to say that is right): {cause}"
            )
