"""xlsx workbooks."""

import datetime
import zipfile

import openpyxl

from haversack_tools.pack.readers.workbook_file import MOST_UNPACKED_BYTES


def save(pack, formats=(), **tabs):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in tabs.items():
        tab = book.create_sheet(title)
        for row in rows:
            tab.append(row)
    for cell, number_format in dict(formats).items():
        tab[cell].number_format = number_format
    book.save(pack.path / "game.xlsx")
    return pack


def test_each_tab_is_a_sheet_and_notes_are_passed_over(pack, other_pack):
    save(
        pack,
        Readme=[["Ask before changing the odds"]],
        _scratch=[["id"], ["draft"]],
        Items=[[], [None, "Our items"], [None, "ID", "Size", "Equippable"], [None, 1001, "2x3", False]],
        Drops=[["Table", "Item", "Weight", "Chance", "Count"], ["t", 1001, 0.1 + 0.2, 0.8, "1-3"]],
        formats={"D2": "0%"},
    )
    pack.write("~$game.xlsx", b"a spreadsheet's lock file")
    other_pack.write(
        "game.yaml",
        """
        items: {1001: {size: [2, 3], equippable: false}}
        tables: {t: {entries: [{item: 1001, weight: 0.3, chance: 0.8, count: [1, 3]}]}}
        """,
    )
    assert pack.load().normalised() == other_pack.load().normalised()
    assert pack.warnings() == []


def test_a_percent_column_is_not_divided_twice(pack):
    rows = [["table", "item", "chance %"], ["t", "bone", 0.8], ["t", "bone", 12.125]]
    save(pack.with_items("bone"), Drops=rows, formats={"C2": "0.0%"})
    assert [entry.chance for entry in pack.load().tables.tables["t"].entries] == [0.8, 0.12125]


def test_faults_are_named_by_tab_and_cell(pack):
    rows = [
        ["table", "item", "count", "weight"],
        ["t", "bone", datetime.datetime(2026, 1, 3), 1],
        ["t", "bone", 1, "=1+1"],
        ["t", "bone", 1, "#DIV/0!"],
        ["t", "bone", 1, 0.5],
    ]
    date, formula, error, percent = save(pack.with_items("bone"), Drops=rows, formats={"D5": "0%"}).errors()
    assert date.startswith("game.xlsx:Drops!C2: count: '2026-01-03' is a date")
    assert formula.startswith("game.xlsx:Drops!D3: weight: its formula has no saved result")
    assert error == "game.xlsx:Drops!D4: weight: its formula gave the error '#DIV/0!'"
    assert percent.startswith("game.xlsx:Drops!D5: weight: a weight is not a percentage")


def test_a_table_that_is_not_understood_is_warned_of(pack):
    save(pack, Items=[["id"], ["bone"]], Drops=[["monster", "thing"], ["rat", "bone"]])
    (warning,) = pack.warnings()
    assert warning.startswith("game.xlsx:Drops: skipped this tab")


def test_a_zip_bomb_is_refused_before_it_is_unpacked(pack):
    with zipfile.ZipFile(pack.path / "game.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(MOST_UNPACKED_BYTES + 1))
    assert pack.error() == "game.xlsx: unpacked, it is larger than the limit of 64 MiB"


def test_a_damaged_workbook_is_refused(pack):
    whole = (save(pack, Items=[["id"], ["bone"]]).path / "game.xlsx").read_bytes()
    assert pack.write("game.xlsx", whole[:-100]).error().startswith("game.xlsx: not an xlsx workbook")
