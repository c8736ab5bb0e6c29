"""A sheet that could mean two things is named, and the cure in the message works as it is pasted."""

import pytest

CHANCES = "table,item,chance\ngoblin,gold,100%\ngoblin,herb,25%\ngoblin,sword,5%\n"


@pytest.fixture
def game(pack):
    return pack.with_items("gold", "herb", "sword", "iron_crown")


def entries(pack):
    return {name: [each.item for each in table.entries] for name, table in pack.load().tables.tables.items()}


@pytest.mark.parametrize("pick", ["each", "weighted"])
def test_chances_without_weights_need_the_tables_pick(game, pick):
    error = game.write("drops.csv", CHANCES).error()
    assert error.startswith("drops.csv:2 (cell C2): ") and "pick: each or pick: weighted" in error
    for cure in (
        f"tables: {{goblin: {{pick: {pick}}}}}",
        f"sheets: {{drops.csv: {{kind: entries, every_row: {{pick: {pick}}}}}}}",
    ):
        assert game.write("cure.yaml", cure).load().tables.tables["goblin"].pick == pick


def test_rows_that_disagree_on_their_tables_pick_are_refused(game):
    game.write("drops.csv", "table,item,pick\nt,gold,each\nt,herb,first\n")
    assert game.error().startswith("drops.csv:3 (cell C3): pick holds for all its rows")


def test_a_copy_of_a_sheet_is_named_once_and_other_levels_are_no_copy(game):
    rows = "table,item,min_level\ngoblin,sword,1\ngoblin,herb,1\n"
    assert game.write("drops.csv", rows).write("drops2.csv", rows.replace(",1", ",20")).warnings() == []
    (warning,) = game.write("drops3.csv", rows).warnings()
    assert warning.startswith("drops3.csv:2: the table 'goblin' gets 'sword' from drops.csv:2 too")


@pytest.mark.parametrize(
    ("name", "header", "kinds"),
    [
        ("stuff", "item_id,name,weight,slots,limit", "items or of entries"),
        ("stuff", "id,max_stack,table", "items or of sources"),
        ("stuff", "item,count,price", "entries or of prices"),
        ("monster_items", "table,item_id,weight", "items or of entries"),
        ("recipes", "id,needs,makes", "items or of recipes"),
        ("DT_Shop", "---,Goods,Cost", "items or of prices"),
        ("DT_Loot", "---,Things", "items or of entries"),
    ],
)
def test_a_sheet_that_could_be_of_two_kinds_names_both(pack, name, header, kinds):
    row = ",".join(["1"] * len(header.split(",")))
    assert f"could be a sheet of {kinds}; say which" in pack.write(f"{name}.csv", f"{header}\n{row}").error()


@pytest.mark.parametrize(
    ("name", "sheet", "section"),
    [
        ("item_drops", "table,item_id,weight\nx,gold,1", "tables"),
        ("stuff", "table,item_id,name,weight\nx,gold,Gold,1", "tables"),
        ("loot", "item_id,name,max_stack\nx,X,1", "items"),
        ("crafting_materials", "id,name\nx,X", "items"),
        ("item_prices", "vendor,item_id,price,currency\nx,herb,1,gold", "vendors"),
        ("monsters", "id,name,guaranteed_items\nx,X,gold", "sources"),
        ("modifiers", "table,modifier,set.edge\nx,keen,1", "tables"),
    ],
)
def test_columns_that_suit_one_kind_best_settle_it(game, name, sheet, section):
    assert "x" in game.write(f"{name}.csv", sheet).load().normalised()[section]


@pytest.mark.parametrize(
    ("header", "cell", "key", "value"),
    [
        ("Stack Limit", "20", "max_stack", 20),
        ("Max Count", "20", "max_stack", 20),
        ("SizeX", "2", "size", (2, 1)),
        ("Grid Height", "3", "size", (1, 3)),
        ("Weight (kg)", "1.5", "weight", 1.5),
        ("Data", '"(Rules=(MaxStackSize=20))"', "max_stack", 20),
    ],
)
def test_a_column_that_looks_like_a_key_is_named(pack, header, cell, key, value):
    (warning,) = pack.write("items.csv", f"id,{header}\nherb,{cell}\n").warnings()
    assert warning.startswith("items.csv:1 (cell B1): ")
    assert (getattr(pack.cure(warning).load().catalog.items["herb"], key), pack.warnings()) == (value, [])


def test_a_look_alike_beside_the_key_itself_is_a_property(pack):
    assert pack.write("items.csv", "id,max_stack,Stackable,Haystack\nherb,20,TRUE,1\n").warnings() == []


def test_an_items_own_data_under_the_name_of_a_key_is_named(pack):
    error = pack.write("items.csv", "id,Size\nsword,Large\n").error()
    assert pack.cure(error).load().catalog.items["sword"].properties == {"size": "Large"}


def test_odds_in_an_items_sheet_are_named(pack):
    (warning,) = pack.write("items.csv", "id,Drop Weight\nsword,5\n").warnings()
    assert "makes nothing drop" in warning and pack.cure(warning).warnings() == []


@pytest.mark.parametrize("separator", ",;\t")
def test_a_missing_header_is_told_with_the_columns_and_the_cure(game, separator):
    rows = "monster,item,drop rate,qty\ngoblin,sword,0.01,1\norc,gold,0.9,50\n"
    error = game.write("drops.csv", rows.replace(",", separator)).error()
    assert "'monster', 'item', 'drop rate', 'qty', and a sheet of entries needs table and item" in error
    (gold,) = game.cure(error).load().tables.tables["orc"].entries
    assert (gold.chance, gold.count) == (0.9, (50, 50))


def test_row_names_may_hide_a_table(game):
    error = game.write(
        "DT_Loot.csv", "---,ItemId,Weight\nrat_herb,herb,1\nold_king_iron_crown,iron_crown,1\n"
    ).error()
    assert entries(game.cure(error, 0)) == {"DT_Loot": ["herb", "iron_crown"]}
    assert entries(game.cure(error, 1)) == {"rat": ["herb"], "old_king": ["iron_crown"]}


@pytest.mark.parametrize("names", [("NewRow", "NewRow_0"), ("1", "2"), ("Herb", "IronCrown")])
def test_plain_row_names_hide_none(game, names):
    game.write("DT_Rat.csv", "---,Item,Weight\n{},herb,1\n{},iron_crown,1\n".format(*names))
    assert entries(game) == {"DT_Rat": ["herb", "iron_crown"]}


@pytest.mark.parametrize(
    ("rows", "line"),
    [
        ("id,name,damage\naxe,Axe,1\nid,name,heals\nred,Red,5", 3),
        ("id,name,damage\naxe,Axe,1\ntable,item,weight\nt,axe,5", 3),
        ("id,damage\naxe,1\nid,name,max_stack\nred,Red,5", 3),
    ],
)
def test_a_second_header_is_refused(pack, rows, line):
    assert pack.write("items.csv", rows).error().startswith(f"items.csv:{line}: this row is a second header")


@pytest.mark.parametrize(
    "rows",
    ["axe,Axe,\nPotions,,\nred,Red,", "Axe,Axe,\n--- Potions,,\nRed,Red,", "Axe,Axe,1\nPotions,,\nRed,Red,5"],
)
def test_a_section_title_is_named(pack, rows):
    (warning,) = pack.write("items.csv", f"id,name,max_stack\n{rows}").warnings()
    assert warning.startswith("items.csv:3 (cell A3): ") and "could be a section's title" in warning
    lines = rows.splitlines()
    pack.write("items.csv", f"id,name,max_stack\n{lines[0]}\n# {lines[1]}\n{lines[2]}")
    assert (len(pack.load().catalog.items), pack.warnings()) == (2, [])


def test_a_row_that_only_may_be_a_header_is_warned_of_and_a_table_named_table_is_not(pack):
    pack.write("items.csv", "id,name,type\ntable,Table,Item\nHeals,ID,\n5,red,\n")
    assert pack.warnings() == ["items.csv:3: this row is read as content, but could be a second header"]


def test_a_legend_beside_the_items_is_named(pack):
    (warning,) = pack.write("items.csv", "id,name,,Colour\naxe,Axe,,grey\n").warnings()
    assert pack.cure(warning, 0).load().catalog.items["axe"].properties == {}
    assert pack.cure(warning, 1).load().catalog.items["axe"].properties == {"colour": "grey"}


def test_a_string_named_string_is_not_dropped_as_a_row_of_types(pack):
    (warning,) = pack.write("items.csv", "id,name\nstring,String\naxe,Axe\n").warnings()
    assert list(pack.load().catalog.items) == ["string", "axe"]
    assert list(pack.cure(warning).load().catalog.items) == ["axe"]


@pytest.mark.parametrize("cell", ["6.91752907917072E+018", '"1,23457E+11"', "1E+05"])
def test_an_id_that_has_become_an_exponent_is_refused(pack, cell):
    assert "long number, losing digits" in pack.write("items.csv", f"id,name\n{cell},Axe\n").error()


@pytest.mark.parametrize(
    ("rows", "named"),
    [
        ("01-Mar,1", 1),
        ("a,03-Jan", 1),
        ("a,1.23457E+11", 1),
        ("a,2026-01-03\nb,20-40", 1),
        ("a,2026-01-03\nb,2026-02-01", 0),
        ("marble-1,1\n35:14,2\n1.2.3,3\n12E3,4", 0),
    ],
)
def test_other_cells_that_may_have_been_converted_are_warned_of(pack, rows, named):
    assert len(pack.write("items.csv", f"id,data\n{rows}\n").warnings()) == named


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("items.xml", "<items/>"),
        ("drops.txt", "who\twhat\nrat\tbone\n"),
        ("drops.txt", "id\nмеч героя\n".encode("cp1251")),
        ("more.json", '{"version": 3, "items": [{"id": "axe"}]}'),
    ],
)
def test_nothing_that_looks_like_content_is_passed_over_in_silence(game, name, content):
    (warning,) = game.write(name, content).warnings()
    assert warning.startswith(name)
