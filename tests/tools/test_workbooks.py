"""xlsx workbooks."""

import datetime
import zipfile

import openpyxl
import pytest

from haversack_tools.pack.readers.workbook_file import MOST_UNPACKED_BYTES


def save(pack, formats=(), arrange=None, **tabs):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in tabs.items():
        tab = book.create_sheet(title)
        for row in rows:
            tab.append(row)
    for cell, number_format in dict(formats).items():
        tab[cell].number_format = number_format
    if arrange:
        arrange(tab)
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
    rows = [["table", "item", "chance %", "pick"], ["t", "bone", 0.8, "each"], ["t", "bone", 12.125]]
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


DROPS = [["table", "item", "weight", "chance"], ["t", "sword", 1, 0.01], ["t", "herb", 99, 0.5]]


def drops(pack):
    return [(each.item, each.weight, each.chance) for each in pack.load().tables.tables["t"].entries]


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_tab_is_left_out_and_named(pack, state):
    old = [DROPS[0], ["t", "gem", 50]]
    save(
        pack.with_items("sword", "herb", "gem"),
        Drops=DROPS,
        Old=old,
        arrange=lambda tab: setattr(tab, "sheet_state", state),
    )
    (warning,) = pack.warnings()
    assert warning.startswith("game.xlsx:Old: skipped this tab") and len(drops(pack)) == 2
    assert (len(drops(pack.cure(warning))), pack.warnings()) == (3, [])
    pack.write("cure.yaml", "sheets: {game.xlsx: {hidden: skip}}")
    assert (len(drops(pack)), pack.warnings()) == (2, [])


@pytest.mark.parametrize(
    ("dimension", "key", "place", "without"),
    [
        ("row_dimensions", 2, "2:2", [("herb", 99, 0.5)]),
        ("column_dimensions", "D", "D1", [("sword", 1, 1), ("herb", 99, 1)]),
    ],
)
def test_a_hidden_row_or_column_could_mean_two_things(pack, dimension, key, place, without):
    save(
        pack.with_items("sword", "herb"),
        Drops=DROPS,
        arrange=lambda tab: setattr(getattr(tab, dimension)[key], "hidden", True),
    )
    error = pack.error()
    assert error.startswith(f"game.xlsx:Drops!{place}: ")
    assert drops(pack.cure(error, 0)) == [("sword", 1, 0.01), ("herb", 99, 0.5)]
    assert drops(pack.cure(error, 1)) == without


def test_rows_that_a_filter_hides_are_content(pack):
    def show_only_herbs(tab):
        tab.auto_filter.ref = "A1:D3"
        tab.auto_filter.add_filter_column(1, ["herb"])
        tab.row_dimensions[2].hidden = True

    assert len(drops(save(pack.with_items("sword", "herb"), Drops=DROPS, arrange=show_only_herbs))) == 2


@pytest.mark.parametrize("column", range(4))
def test_a_merged_cell_is_in_every_row_that_it_covers(pack, column):
    letter = "ABCD"[column]
    save(
        pack.with_items("sword", "herb"),
        Drops=DROPS,
        arrange=lambda tab: tab.merge_cells(f"{letter}2:{letter}4"),
    )
    second = [*DROPS[2][:column], DROPS[1][column], *DROPS[2][column + 1 :]]
    assert (drops(pack), pack.warnings()) == ([tuple(DROPS[1][1:]), tuple(second[1:])], [])


def test_a_cell_merged_across_fills_its_columns_unless_it_is_a_title(pack):
    def merge(tab):
        for cells in ("A1:C1", "A3:C3", "B4:C4"):
            tab.merge_cells(cells)

    save(pack, Items=[["Act one"], ["id", "width", "height"], ["Shields"], ["targe", 2]], arrange=merge)
    (warning,) = pack.warnings()
    assert warning.startswith("game.xlsx:Items!A3: 'Shields' is read as one of the items, but could be")
    assert pack.load().catalog.items["targe"].size == (2, 2)


def test_excels_carriage_return_parts_a_list(pack):
    save(pack, Items=[["id", "tags"], ["axe", "Item.Tool_x000D_\nItem.Weapon_x000D_"]])
    assert pack.load().catalog.items["axe"].tags == ["Item.Tool", "Item.Weapon"]


def test_an_id_or_a_property_that_the_spreadsheet_has_converted_is_named(pack):
    rows = [["id", "damage"], ["axe", datetime.datetime(2026, 1, 3)]]
    (warning,) = save(pack, Items=rows, formats={"B2": "d-mmm"}).warnings()
    assert warning.startswith("game.xlsx:Items!B2: damage: '03-Jan' is a date")
    assert "long number, losing digits" in save(pack, Items=[["id"], [6917529079170720000]]).error()
