"""A studio's own exports, read unchanged through the pack's `sheets` section."""

import json

import pytest

from tests.tools.test_unreal import exported

GUID = "_5_" + "9F0C" * 8
EXPECTED = """
    tables:
      wolf: {pick: each, entries: [{item: Bone, chance: 0.25, count: [1, 3]}, {item: Gold, count: 5}]}
    vendors:
      smith:
        currency: Gold
        offers: {Sword: {buy_price: 1250, endless: true}, Bone: {buy_price: 3, endless: true}}
    recipes:
      Sword: {inputs: [Bone x4, Gold], outputs: [Sword]}
"""


def handle(row):
    return f'(DataTable="/Script/Engine.DataTable\'/Game/DT_Items.DT_Items\'",RowName="{row}")'


def drop(item, percent, least, most):
    return f"(Item{GUID}={handle(item)},Percent={percent:f},Amount=(Least={least},Most={most}))"


STRUCTS = {
    "DT_Loot.csv": exported(
        [["Drops"], ["wolf", f"({drop('Bone', 25, 1, 3)},{drop('Gold', 100, 5, 5)})"], ["rat", ""]]
    ),
    "DT_Shop.csv": exported(
        [["Greeting", "Goods", "Costs"], ["smith", "Hello", '("Sword","Bone")', "(1250,3)"]]
    ),
    "DT_Craft.csv": exported([["Needs"], ["Sword", '(("Bone", 4),("Gold", 1))']]),
    "map.yaml": """
        sheets:
          DT_Loot.csv:
            kind: entries
            columns:
              "---": table
              Drops.*.Item: item
              Drops.*.Percent: chance %
              Drops.*.Amount.Least: min_count
              Drops.*.Amount.Most: max_count
            every_row: {pick: each}
          DT_Shop.csv:
            kind: prices
            columns: {"---": vendor, Goods.*: item, Costs.*: buy_price}
            every_row: {currency: Gold, endless: true}
            others: skip
          DT_Cr*:
            kind: recipes
            columns: {"---": [id, outputs.1.item], Needs.*.1: inputs.*.item, Needs.*.2: inputs.*.count}
    """,
}
NUMBERED = {
    "data/loot.csv": """
        Monster;Item A;Rate A;Count A;Item B;Rate B;Count B;Item C;Rate C
        Who;First;Chance;How many;Second;Chance;How many;Third;Chance
        wolf;Bone;25;1-3;Gold;100;5;None;0,0
    """,
    "data/game.json": json.dumps(
        {
            "stock": [{"key": "smith/Sword", "cost": 1250}, {"key": "smith/Bone", "cost": 3}],
            "crafts": [{"makes": "Sword", "needs": {"Bone": 4, "Gold": 1}}],
            "quests": [{"id": "first"}],
        }
    ),
    "data/old.csv": "no content",
    "map.yaml": """
        sheets:
          data/old.csv: {kind: skip}
          data/loot.csv:
            kind: tables
            skip_rows: [2]
            every_row: {pick: each}
            columns:
              {Monster: id, Item A: entries.1.item, Rate A: entries.1.chance %, Count A: entries.1.count,
               Item B: entries.2.item, Rate B: entries.2.chance %, Count B: entries.2.count,
               Item C: entries.3.item, Rate C: entries.3.chance %}
          data/game.json:quests: {kind: skip}
          data/game.json:stock:
            kind: prices
            columns: {key: "{vendor}/{item}", cost: price}
            every_row: {currency: Gold, endless: yes}
          data/game.json:crafts:
            kind: recipes
            columns: {makes: [id, outputs], needs.*.1: inputs.*.item, needs.*.2: inputs.*.count}
    """,
}


@pytest.mark.parametrize("files", [STRUCTS, NUMBERED], ids=["structs", "numbered"])
def test_loot_shop_and_recipe_exports_make_the_same_pack_as_yaml(pack, other_pack, files):
    for name, content in files.items():
        pack.write(name, content)
    expected = other_pack.with_items("Bone", "Gold", "Sword").write("a.yaml", EXPECTED).load()
    assert pack.with_items("Bone", "Gold", "Sword").load() == expected


def mapped(pack, mapping, rows='Key,Drops\na_b_c,"((Item=Bone,Rate=0.5))"\n'):
    return pack.with_items("Bone").write("x.csv", rows).write("map.yaml", f"sheets:\n  {mapping}")


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (
            "Key: table, Drops.*.Item: itme",
            "map.yaml:2: a sheet of entries has no column 'itme'; did you mean 'item'?",
        ),
        ("Key: table, Drops.*.Item: item, Drop: weight", "x.csv has no column 'Drop'; did you mean 'Drops'?"),
        ("Key: table, Drops.*.Item: item, Drops.*.Rat: chance", "no row of x.csv has 'Drops.*.Rat'"),
        ("Key: table, Drops.Item: item", "has an array, whose elements are *"),
        ("Key: table, Drops.*.*: item", "has more than one *"),
        ("Key: table, Drops.*.Item: item, Drops.*.Rate: item", "mean the same"),
        ("Key: '{table}_*', Drops.*.Item: item", "could mean {'table': 'a'} or {'table': 'a_b'}"),
        ("Key: '{table}_{item}', Drops.*.Item: item", "x.csv:2: 'a_b_c' does not match the pattern"),
        ("Key: '{table}***', Drops.*.Item: item", "3 gaps at most"),
        ("Key: table", "a sheet of entries needs table and item"),
    ],
)
def test_a_mapping_that_does_not_suit_its_sheet_is_refused(pack, columns, message):
    assert message in "\n".join(mapped(pack, f"x.csv: {{kind: entries, columns: {{{columns}}}}}").errors())


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ("y.csv: {kind: items}", "map.yaml:2: the pack has no sheet 'y.csv'; did you mean 'x.csv'?"),
        ("x.csv: {kind: itms}", "did you mean 'items'?"),
        ("x.csv: {colums: {}}", "did you mean 'columns'?"),
        ("x.csv: {columns: {a: b}}", "need the sheet's kind"),
        ("x.csv: {kind: items, columns: {Hue: Colour}}", "for a property write properties.colour"),
        ("x.csv: {kind: recipes, columns: {Hue: inputs.*.item}}", "needs a * in 'Hue' too"),
        ("- x.csv", "sheets must be a mapping"),
    ],
)
def test_a_faulty_mapping_is_refused(pack, mapping, message):
    assert message in mapped(pack, mapping, "id,Hue\naxe,red\n").error()


def test_a_member_that_no_rule_takes_is_named(pack):
    (warning,) = mapped(pack, "x.csv: {kind: entries, columns: {Key: table, Drops.*.Item: item}}").warnings()
    assert warning.startswith("x.csv:2 (cell B2): 'Drops.*.Rate' is ignored")


def test_arrays_side_by_side_must_be_of_one_length(pack):
    mapping = "x.csv: {kind: entries, columns: {A.*: item, B.*: weight}}"
    assert "differ in length" in mapped(pack, mapping, 'A,B\n(Bone),"(1,2)"\n').error()


def test_a_row_that_starts_with_the_name_of_a_key_is_no_header(pack):
    mapped(pack, "x.csv: {kind: entries, columns: {A: table, B: item}}", "A,B\nmaterial,Bone\n")
    assert list(pack.load().tables.tables) == ["material"]


@pytest.mark.parametrize("name", ["other.json", "other.yaml", "other.xlsx"])
def test_a_skipped_file_may_be_malformed(pack, name):
    pack.with_items("gem").write(name, "{ not: [content")
    assert pack.error().startswith(name)
    pack.write("map.yaml", f"sheets: {{{name}: {{kind: skip}}}}")
    assert (pack.warnings(), list(pack.load().catalog.items)) == ([], ["gem"])
