"""DataTables as Unreal Engine exports them."""

import csv
import io
import json

import pytest

AS_YAML = """
    items:
      Bone: {name: "Bone, old", max_stack: 20, tags: [Item.Bone], properties: {icon: /Game/UI/T_Bone.T_Bone}}
      Sword: {size: [1, 3], notify_on_pickup: true, properties: {grip: {X: 0.5, Y: 2, Z: 0}}}
    tables:
      common: {entries: [{item: Bone, weight: 100}]}
      skeleton:
        name: Skeleton
        parents: [common]
        rolls: [1, 3]
        chance: 0.8
        entries:
          - {item: Sword, weight: 20, chance: 0.5, level_offset: [-2, 2], min_level: 3, max_level: 9,
             required_tags: [Enemy.Elite]}
        materials: [{item: Bone, count: [5, 25]}]
    sources:
      Guard: {table: skeleton, drop_mode: table_only, quantity: 1.5, guaranteed: true, tags: [Enemy.Elite]}
      Altar: {drop_mode: guaranteed_only, level_override: 4, guaranteed_items: [{item: Sword}]}
"""
ELITE = '(GameplayTags=((TagName="Enemy.Elite")),ParentTags=((TagName="Enemy")))'
ITEMS = [
    ["DisplayName", "GridSize", "MaxStackSize", "ItemTags", "bNotifyOnPickup", "Icon", "Grip"],
    [
        *("Bone", 'NSLOCTEXT("DT_Items [4F]", "Bone_Name", "Bone, old")', "(X=1,Y=1)", "20"),
        *('(GameplayTags=((TagName="Item.Bone")))', "False", "/Game/UI/T_Bone.T_Bone", ""),
    ],
    ["Sword", "", "(X=1,Y=3)", "1", "(GameplayTags=)", "True", "", "(X=0.500000,Y=2.000000,Z=0.000000)"],
]
TABLES = [
    [
        "TableID",
        "TableName",
        "BaseDropCountRange",
        "BaseDropChance",
        "ItemEntries",
        "CurrencyEntries",
        "ParentTables",
    ],
    [
        "DA_Common",
        "common",
        "",
        "(X=1,Y=1)",
        "1.000000",
        '((ItemManifest="/Game/I/Bone.Bone",DropWeight=100.000000))',
        "",
        "",
    ],
    [
        *("DA_Skeleton", "skeleton", 'INVTEXT("Skeleton")', "(X=1,Y=3)", "0.800000"),
        "((ItemManifest=/Script/Game.ItemManifestDataAsset'\"/Game/I/Sword.Sword\"',DropWeight=20.000000,"
        "DropChance=0.500000,ItemLevelOffsetRange=(X=-2,Y=2),MinSourceLevel=3,MaxSourceLevel=9,"
        f"RequiredContextTags={ELITE},ForbiddenContextTags=(GameplayTags=)))",
        "((ItemManifest=ItemManifestDataAsset'/Game/I/Bone.Bone',StackRange=(X=5,Y=25)))",
        "(\"/Script/Game.LootTableDataAsset'/Game/L/DA_Common.DA_Common'\")",
    ],
]
SOURCES = [
    [
        "DropMode",
        "LootTable",
        "LevelOverride",
        "SourceContextTags",
        "QuantityMultiplier",
        "bGuaranteedDrop",
        "GuaranteedItemManifest",
    ],
    ["Guard", "LootTableOnly", "/Game/L/DA_Skeleton.DA_Skeleton", "0", ELITE, "1.500000", "True", "None"],
    [
        "Altar",
        "ELootDropMode::GuaranteedOnly",
        "None",
        "4",
        "(GameplayTags=)",
        "1.000000",
        "False",
        "/Game/I/Sword.Sword",
    ],
]


def exported(rows, key_header="---", encoding="utf-16"):
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows([[key_header, *rows[0]], *rows[1:]])
    return text.getvalue().encode(encoding)


@pytest.mark.parametrize("key_header", ["---", "Name", "RowName", ""])
def test_csv_exports_make_the_same_pack_as_yaml(pack, other_pack, key_header):
    pack.write("DT_Things.csv", exported(ITEMS, key_header))
    pack.write("DT_Loot.csv", exported(TABLES, key_header, "utf-8-sig"))
    pack.write("DT_Monsters.csv", exported(SOURCES, key_header))
    assert pack.load().normalised() == other_pack.write("all.yaml", AS_YAML).load().normalised()
    assert pack.warnings() == []


def test_a_json_export_makes_the_same_pack_as_yaml(pack, other_pack):
    common = {"Name": "DA_Common", "TableID": "common", "ItemEntries": ["(ItemManifest=Bone,DropWeight=100)"]}
    sword = {
        "ItemManifest": "/Script/Game.ItemManifestDataAsset'/Game/I/Sword.Sword'",
        "DropWeight": 20,
        "DropChance": 0.5,
        "ItemLevelOffsetRange": {"X": -2, "Y": 2},
        "MinSourceLevel": 3,
        "MaxSourceLevel": 9,
        "RequiredContextTags": {
            "GameplayTags": [{"TagName": "Enemy.Elite"}],
            "ParentTags": [{"TagName": "Enemy"}],
        },
        "ForbiddenContextTags": {"GameplayTags": [], "ParentTags": []},
    }
    skeleton = {
        "Name": "DA_Skeleton",
        "TableID": "skeleton",
        "TableName": 'NSLOCTEXT("a", "b", "Skeleton")',
        "BaseDropCountRange": {"X": 1, "Y": 3},
        "BaseDropChance": 0.8,
        "ItemEntries": [sword],
        "CurrencyEntries": [{"ItemManifest": "/Game/I/Bone.Bone", "StackRange": "(X=5,Y=25)"}],
        "ParentTables": ["/Game/L/DA_Common.DA_Common"],
    }
    pack.write("DT_Loot.json", json.dumps([common, skeleton], indent="\t").encode("utf-16"))
    pack.write("DT_Things.csv", exported(ITEMS)).write("DT_Monsters.csv", exported(SOURCES))
    assert pack.load().normalised() == other_pack.write("all.yaml", AS_YAML).load().normalised()


def test_a_table_of_entries_is_named_after_its_file(pack):
    rows = [["ItemManifest", "DropWeight"], ["NewRow", "/Game/I/Bone.Bone", "7.000000"]]
    (entry,) = (
        pack.with_items("Bone").write("DT_Rat.csv", exported(rows)).load().tables.tables["DT_Rat"].entries
    )
    assert (entry.item, entry.weight) == ("Bone", 7)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("(X=1,Y=3", "the brackets do not match"),
        ("(X=1,Y=3))", "the brackets do not match"),
        ("(X=1,X=3)", "X is given twice"),
        ("(X=1,3)", "mixes named and unnamed"),
        ('(X=",Y=3)', 'a stray "'),
        ("(" * 5000, "nested deeper than the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_struct_is_refused(pack, cell, cause):
    error = pack.write("DT_Items.csv", exported([["GridSize"], ["Sword", cell]])).error()
    assert error.startswith("DT_Items.csv:2 (cell B2): GridSize: ")
    assert cause in error


def test_a_text_from_a_string_table_is_its_key(pack):
    rows = [["DisplayName"], ["Sword", 'LOCTABLE("/Game/ST_Items.ST_Items", "Sword_Name")']]
    assert pack.write("DT_Items.csv", exported(rows)).load().catalog.items["Sword"].name == "Sword_Name"


def test_a_table_with_no_table_id_has_its_rows_name(pack):
    rows = [["TableID", "ItemEntries"], *([name, "None", "((ItemManifest=Bone))"] for name in ("Rat", "Bat"))]
    assert list(pack.with_items("Bone").write("DT_Loot.csv", exported(rows)).load().tables.tables) == [
        "Rat",
        "Bat",
    ]
