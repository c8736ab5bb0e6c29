"""CSV and TSV: however a sheet was saved, it means the same, or the message says why not."""

import codecs

import pytest

CLEAN = "id,name,size,max_stack,weight,rarity\nfoil,Épée,1x3,1,1.5,rare\nbone,Bone,1x1,2000,0.25,common\n"
AS_YAML = """
    items:
      foil: {name: Épée, size: [1, 3], weight: 1.5, properties: {rarity: rare}}
      bone: {name: Bone, max_stack: 2000, weight: 0.25, properties: {rarity: common}}
"""
SEMICOLONS = CLEAN.replace(",", ";")
SAVED = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "separator line": "sep=;\n" + SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("2000", "2.000"),
    "thousands commas": CLEAN.replace("2000", '"2,000"'),
    "thousands spaces": CLEAN.replace("2000", "2\xa0000"),
    "whole number with a point": CLEAN.replace("2000", "2000.000000"),
    "exponent": CLEAN.replace("2000", "2.00E+03"),
    "full-width digits": CLEAN.replace("2000", "２０００"),
    "times sign": CLEAN.replace("1x3", "1 × 3"),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "title": "Items of act one,,\nExported,today\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "empty columns": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "spaces": CLEAN.replace(",", " , "),
    "header case": CLEAN.replace(
        "id,name,size,max_stack,weight,rarity", "ID,Name,SIZE,Max Stack,Weight,RARITY"
    ),
    "column order": "".join(",".join(line.split(",")[::-1]) + "\n" for line in CLEAN.splitlines()),
    "comments": CLEAN + "# Later\n#axe,Axe,1x2,1,3,rare\n",
    "joined exports": CLEAN.replace("\nbone", "\n" + CLEAN.partition("\n")[0] + "\nbone"),
    "skipped column": CLEAN.replace("rarity\n", "rarity,_weight\n").replace("rare\n", "rare,9\n"),
    "row of types": CLEAN.replace("\nfoil", "\nstring,string,Size,int,float,Rarity\nfoil"),
    "comment above": "# Rarities: common, rare, epic\n" + CLEAN,
    "subtotal": CLEAN.replace("\nbone", "\nSubtotal,,,1,1.5,\nbone"),
    "total": CLEAN + "Total,,,2001,1.75,\n",
    "separate accents": CLEAN.replace("é", "e\u0301"),
    "UTF-8 with a mark": codecs.BOM_UTF8 + CLEAN.encode(),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_sheet_means_the_same_however_it_was_saved(pack, other_pack, content):
    expected = other_pack.write("items.yaml", AS_YAML).load().normalised()
    assert pack.write("stuff.CSV", content).load().normalised() == expected


@pytest.mark.parametrize("name", ["°½", "łGröße", "§aМеч½", "×2→°", "★★★", "勇者の剣", "Ã©"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("item", ["a", "ab"])  # Only an even number of bytes can pass for UTF-16.
def test_unicode_is_read_as_written_however_unlike_prose_it_is(pack, item, name, encoding):
    loaded = pack.write("items.csv", f"id,name\n{item},{name}\n".encode(encoding)).load()
    assert (loaded.catalog.items[item].name, loaded.warnings) == (name, ())


def test_a_comment_that_names_another_encoding_does_not_outweigh_utf8(pack):
    pack.write("items.csv", "# coding: cp1252\nid,name\nfoil,Épée\n")
    assert pack.load().catalog.items["foil"].name == "Épée"


def test_windows_1252_is_warned_of_with_a_word_to_check(pack):
    assert pack.write("items.csv", CLEAN.encode("cp1252")).warnings() == [
        "items.csv:2: read as Windows-1252; if 'Épée' looks wrong, save it as UTF-8"
    ]


def entry(pack, column, cell):
    pack.with_items("bone").write("drops.csv", f"table;item;{column}\nt;bone;{cell}\n")
    return pack


@pytest.mark.parametrize(
    ("column", "cell", "key", "value"),
    [
        ("chance", "80%", "chance", 0.8),
        ("chance", "0,7 %", "chance", 0.007),
        ("Chance (%)", "0.5", "chance", 0.005),
        ("chance", "0,125", "chance", 0.125),
        ("chance", "1/128", "chance", 1 / 128),
        ("chance", "1 in 50", "chance", 0.02),
        ("chance", "1 in 1,000", "chance", 0.001),
        ("Chance (%)", "1/4", "chance", 0.25),
        ("count", "0-2", "count", (0, 2)),
        ("count", "3", "count", (3, 3)),
        ("count", "1-3", "count", (1, 3)),
        ("count", "1 – 3", "count", (1, 3)),
        ("count", "1..3", "count", (1, 3)),
        ("count", "1 to 3", "count", (1, 3)),
        ("count", "[1, 3]", "count", (1, 3)),
        ("min count;max count", "2;5", "count", (2, 5)),
        ("min count;max count", "2;", "count", (2, 2)),
        ("level_offset", "-2-2", "level_offset", (-2, 2)),
        ("level_offset", "'-3..-1", "level_offset", (-3, -1)),
        ("level_offset", "−1", "level_offset", (-1, -1)),
        ("required_tags", "A.B, C | D", "required_tags", ["A.B", "C", "D"]),
    ],
)
def test_spellings(pack, column, cell, key, value):
    assert getattr(entry(pack, column, cell).load().tables.tables["t"].entries[0], key) == value


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        *(
            ("count", date, "is a date")
            for date in ["03-Jan", "3. Mrz", "1/3/2026", "2026-01-03", "Jan-50", "1/3"]
        ),
        ("weight", "1,250", "could mean 1.25 or 1250"),
        ("weight", "1.250", "could mean 1.25 or 1250"),
        ("count", "1,000", "could mean 1 or 1000"),
        ("count", "1,3", "expected a whole number"),
        ("count", "3-1", "runs backwards"),
        ("weight", "80%", "not a percentage"),
        ("chance", "3/2", "is no chance from 0 to 1"),
        ("chance", "0/0", "is no chance from 0 to 1"),
        ("chance", "Jan-50", "or 1 in 50"),
        ("chance", "80", "for a percentage write 80%"),
        ("weight", "#REF!", "its formula gave the error"),
        ("weight", "NaN", "expected a number"),
        ("weight", "1e999", "too large"),
        ("attributes.power", "05-Sep", "is a date"),
    ],
)
def test_a_doubtful_cell_is_named_with_its_cause(pack, column, cell, cause):
    error = entry(pack, column, cell).error()
    assert error.startswith("drops.csv:2 (cell C2): ")
    assert cause in error


def test_a_whole_number_with_three_decimals_is_not_guessed_at(pack):
    assert "could mean 5 or 5000" in pack.write("items.csv", "id,max_stack\ngold,5.000\n").error()


def test_an_id_is_no_evidence_of_the_decimal_mark(pack):
    assert "could mean 1.25 or 1250" in pack.write("items.csv", "id;weight\n1.1;1,250\n").error()


def test_content_above_the_header_is_warned_of(pack):
    pack.write("items.csv", "Act one\nbone,Bone,20\nid,name,max_stack\nring,Ring,1\n")
    assert pack.warnings() == ["items.csv:2: skipped this row, which is above the header"]


def test_one_offers_currency_is_not_taken_for_the_vendors(pack):
    pack.with_items("bone", "pearl").write(
        "p.csv", "vendor,item,price,currency\nv,pearl,9,\nv,bone,1,pearl\n"
    )
    assert pack.error() == "p.csv:2 (cell A2): vendors.v: currency is missing"


def test_five_kinds_of_sheet_make_the_same_pack_as_yaml(pack, other_pack):
    pack.write("a.csv", "id,width,height,container.kind,container.size\nbone\ngold\nbag,2,,Grid,3x4\n")
    pack.write("b.tsv", "id\tname\trolls\tchance\tparents\nboss\tBoss\t1-3\t80%\tbase\n")
    pack.write(
        "c.csv",
        """
        table,item,subtable,material,nothing,weight,pity.counter,pity.certain_at,attributes.edge,notes
        base,bone,,,,3,,,0.0-1.0,for everyone
        boss,bag,,,,1,bags,10,keen,
        boss,,gems,,,2,,,,
        boss,,,,x,4,,,,
        boss,,,gold,,5,,,,
        """,
    )
    pack.write("more/gems.csv", "item,weight\ngold,7\n")
    pack.write("d.csv", "id,table,drop mode,quantity,guaranteed_items\nking,boss,Both,150%,bag|gold x2-5\n")
    pack.write("e.csv", "vendor,item,buy_price,currency,resells\nsmith,bone,3,gold,yes\nsmith,bag,9,bone,\n")
    other_pack.write(
        "all.yaml",
        """
        items: {bone: {}, gold: {}, bag: {size: [2, 1], container: {size: [3, 4]}}}
        tables:
          base: {entries: [{item: bone, weight: 3, attributes: {edge: [0.0, 1.0]}}]}
          gems: {entries: [{item: gold, weight: 7}]}
          boss:
            {name: Boss, rolls: [1, 3], chance: 0.8, parents: [base], materials: [{item: gold, weight: 5}],
             entries: [{item: bag, pity: {counter: bags, certain_at: 10}, attributes: {edge: keen}},
                       {table: gems, weight: 2}, {nothing: true, weight: 4}]}
        sources:
          king: {table: boss, quantity: 1.5, guaranteed_items: [{item: bag}, {item: gold, count: [2, 5]}]}
        vendors:
          smith:
            currency: gold
            resells: true
            offers: {bone: {buy_price: 3}, bag: {buy_price: 9, currency: bone}}
        """,
    )
    assert pack.load().normalised() == other_pack.load().normalised()
    assert pack.warnings() == []
    low, high = pack.load().tables.tables["base"].entries[0].attributes["edge"].range
    assert isinstance(low, float) and isinstance(high, float)


def test_other_columns_of_an_item_sheet_become_properties(pack):
    pack.write(
        "items.csv", "id,Drop Level,code,quest,properties.UI,_draft,blurb\n007,12,0042,TRUE,1.5,x,(old)\n"
    )
    properties = pack.load().catalog.items["007"].properties
    assert properties == {"drop_level": 12, "code": "0042", "quest": True, "UI": 1.5, "blurb": "(old)"}


def test_a_column_that_looks_misspelt_is_warned_of(pack):
    pack.write("items.csv", "id,max_stak\nbone,5\n").write("t.csv", "table,item,wieght\nt,bone,5\n")
    assert pack.warnings() == [
        "items.csv:1 (cell B1): column 'max_stak' is read as the property 'max_stak'; "
        "did you mean 'max_stack'? Say so with sheets: {items.csv: {kind: items, columns: "
        "{max_stak: max_stack}}}, or map 'max_stak' to properties.max_stak",
        "t.csv:1 (cell C1): column 'wieght' is ignored; did you mean 'weight'? "
        "Say what it is: sheets: {t.csv: {kind: entries, columns: {wieght: weight}}}",
    ]


def test_a_slip_in_the_table_column_does_not_pass_in_silence(pack):
    pack.with_items("bone").write(
        "a.csv", "table,item\nskeleton,bone\nskeletn,bone\ntier_1,bone\ntier_2,bone\n"
    )
    assert pack.warnings() == [
        "a.csv:3 (cell A3): this starts a new table 'skeletn'; did you mean 'skeleton'?"
    ]
    assert "also spelt 'skeleton'" in pack.write("b.csv", "table,item\nSkeleton,bone\n").error()


def test_an_empty_weight_is_warned_of(pack):
    assert entry(pack, "weight", "").warnings() == ["drops.csv:2: the weight is empty, and counts as 1"]


def test_so_is_an_empty_chance_where_there_are_no_weights(pack):
    assert entry(pack, "chance", "").warnings() == ["drops.csv:2: the chance is empty, and counts as 100%"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,name\nbone,Bone, small\n", "x.csv:2: this row has 3 cells and the header has 2"),
        ('id,name\nbone,"Bone\nring,Ring\n', "x.csv:2: a quoted cell ends badly"),
        ("id,name\n,Bone\n", "x.csv:2: this row has no id"),
        ("id,max_stack,Max Stack\nbone,1,2\n", "x.csv:1 (cell C1): columns 'max_stack' and 'Max Stack' mean"),
        ("id,size,width\nbone,1x2,1\n", "x.csv:2 (cell C2): give size, or width and height, not both"),
        ('id,name\na,"two\nlines"\nb,\na,\n', "x.csv:5: duplicate item 'a'; the first is at x.csv:2"),
        ("table,item\n,bone\n", "x.csv:2: this row names no table"),
        ("table,itme\nt,bone\n", "columns: {itme: item}"),
        ("", "x.csv: the file is empty"),
        ("id,name\nmech,Меч героя\n".encode("cp1251"), "x.csv:2: the encoding is not UTF-8"),
        ("id,name\nken,勇者の剣\n".encode("shift_jis"), "x.csv:2: the encoding is not UTF-8"),
        ("id,name\na,é\n".encode() + "b,é\n".encode("cp1252"), "x.csv:3: the encoding is not UTF-8"),
        ("id,name\nab,剣、盾\n".encode("shift_jis"), "x.csv:2: the encoding is not UTF-8"),
        (CLEAN.encode("utf-16")[:-1], "or the text is damaged"),
        (codecs.BOM_UTF8 + CLEAN.encode("cp1252"), "x.csv:2: the encoding is not UTF-8"),
        ("id,name\na,b\0c\n", "x.csv:2: this line holds a NUL character"),
    ],
)
def test_a_broken_sheet_is_refused_with_its_place(pack, content, message):
    assert message in pack.write("x.csv", content).error()


LOOT_AS_YAML = """
    tables:
      wolf:
        pick: each
        max_drops: 2
        cost: [{item: gem, count: 160}]
        from: 2027-01-08T18:00Z
        entries:
          - {item: gem, chance: 0.05, count: [0, 2], source_level: true, until: 2027-01-10T00:00:00Z}
          - item: sword
            modifiers: affixes
            limit: {count: 1, per_seconds: 86400, otherwise: {item: gem, count: 10}}
            pity: {counter: a, certain_at: 9, resets: [a]}
      prizes: {box: true, entries: [{item: gem, weight: 5}]}
      affixes:
        entries:
          - {modifier: keen, weight: 3, set: {edge: [1, 9], kind: fine}, unset: [dull, bent]}
          - {weight: 2, increment: {plus: {by: -1, at_least: 0}, heat: [1, 3]}}
          - {weight: 1, destroy: true}
"""


def test_every_loot_key_has_a_column(pack, other_pack):
    pack.with_items("gem", "sword").write(
        "tables.csv",
        "id,pick,max_drops,cost,from,box\nwolf,Each,2,gem x 160,2027-01-08 19:00+01:00,\nprizes,,,,,yes\n",
    )
    pack.write(
        "drops.csv",
        "table,item,weight,chance,count,source_level,until,modifiers,limit,limit.per_seconds,"
        "limit.otherwise.item,limit.otherwise.count,pity.counter,pity.certain_at,pity.resets\n"
        "wolf,gem,,5%,0-2,yes,2027-01-10T00:00Z\nwolf,sword,,,,,,affixes,1,86400,gem,10,a,9,a\nprizes,gem,5\n",
    )
    pack.write(
        "rolled.csv",
        "table,modifier,weight,set.edge,set.kind,unset,increment.plus,increment.plus.at_least,increment.heat,destroy\n"
        "affixes,keen,3,1-9,fine,dull; bent\naffixes,,2,,,,-1,0,1-3\naffixes,,1,,,,,,,yes\n",
    )
    expected = other_pack.with_items("gem", "sword").write("loot.yaml", LOOT_AS_YAML).load()
    assert (pack.load().tables, pack.warnings()) == (expected.tables, [])


def test_an_items_sheet_whose_properties_have_the_names_of_loot_keys_is_still_one(pack):
    pack.write("items.csv", "item_id,name,weight,slots,from,limit\nsword,Sword,2,3,forge,1\n")
    assert pack.load().catalog.items["sword"].properties == {"slots": 3, "from": "forge", "limit": 1}


def test_a_time_without_a_zone_is_refused(pack):
    assert "could be in any time zone" in entry(pack, "until", "2027-01-08 18:00").error()


def test_slots_cannot_be_opened_on_an_item_that_has_none_closed(pack):
    pack.with_items("bone").write("drops.csv", "table,item,modifiers,slots\nt,bone,sockets,\nsockets,,,1-3\n")
    assert "these open slots, and 'bone' has no closed_slots" in pack.error()


@pytest.mark.parametrize(
    ("rows", "prices"),
    [
        ('vendor,item,price\nv,bone,"1,250"\nv,ring,"12,000"', [1250, 12000]),
        ('vendor,item,price\nv,ring,"12,000"', [12000]),
        ("vendor;item;price\nv;bone;1.250\nv;ring;12.000", [1250, 12000]),
    ],
)
def test_a_mark_in_a_whole_number_parts_its_thousands(pack, rows, prices):
    pack.with_items("bone", "ring", "gold").write("v.yaml", "vendors: {v: {currency: gold}}").write(
        "p.csv", rows
    )
    assert [offer.buy_price for offer in pack.load().catalog.vendors["v"].offers.values()] == prices


@pytest.mark.parametrize("none", ["-", "—", "N/A", "n/a"])
def test_a_dash_for_a_price_means_not_traded(pack, none):
    rows = f"v,bone,9,{none},{none},gold\nv,ring,{none},1,,\nv,gold,{none},{none},{none},"
    pack.with_items("bone", "ring", "gold").write(
        "p.csv", f"vendor,item,buy_price,sell_price,barter,currency\n{rows}"
    )
    offers = pack.load().catalog.vendors["v"].offers
    assert {item: (each.buy_price, each.sell_price) for item, each in offers.items()} == {
        "bone": (9, None),
        "ring": (None, 1),
    }


@pytest.mark.parametrize(
    "sheet",
    [
        'id,inputs,tools,outputs\nforge,"tag:Fuel x3, ore",hammer,sword\xa0x2',
        "Recipe,inputs.1.tag,inputs.1.count,inputs.2.item,inputs.3.item,inputs.3.count,tool,result\n"
        "forge,Fuel,3,ore,,0,hammer,sword x2",
    ],
)
def test_recipes_can_be_a_sheet(pack, other_pack, sheet):
    items = "items: {coal: {tags: [Fuel]}, ore: {}, hammer: {}, sword: {}}\n"
    recipe = "{inputs: [{tag: Fuel, count: 3}, ore], tools: [hammer], outputs: [{item: sword, count: 2}]}"
    expected = other_pack.write("a.yaml", f"{items}recipes: {{forge: {recipe}}}").load()
    assert pack.write("a.yaml", items).write("smithy.csv", sheet).load() == expected


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("items.txt", "id\tmax_stack\tcontainer.kind\naxe\t1\tlist\n"),
        ("game.json", '{"items": [{"id": "axe", "container": {"kind": "list"}}]}'),
        ("game.json", '{"weapons": [{"id": "axe", "container": {"kind": "list"}}]}'),
        ("game.yaml", "items: [{id: axe, container: {kind: list}}]"),
    ],
)
def test_text_files_and_arrays_under_a_key_are_sheets(pack, other_pack, name, content):
    pack.write("readme.txt", "Ask first, please.\n\nOdds live in the workbook.\nThanks\n")
    assert (
        pack.write(name, content).load()
        == other_pack.write("a.yaml", "items: {axe: {container: {kind: list}}}").load()
    )
