"""What `check` finds, and the commands `check`, `schema` and `init`."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from haversack import limits
from haversack_tools.pack import SAMPLE, PackError, load_pack


def test_every_error_is_reported_at_once_and_none_twice(pack):
    pack.write("items.csv", "id,max_stack\nbone,lots\nsword,1\nring,0\n")
    pack.write(
        "loot.yaml",
        """
        items:
          sword: {}
        tables:
          a:
            parents: [b]
            entries:
              - {item: bone, count: [3, 1]}
              - {item: swrod, wieght: 2}
              - {itme: ring}
              - {item: ring, chance: 1.5}
          b: {parents: [a]}
        templates:
          player: {containers: {bag: {kind: gird}}, items: [{item: rign}]}
        """,
    )
    errors = pack.errors()
    (cycle,) = (error for error in errors if "cycle" in error)
    assert cycle.endswith(("a → b → a", "b → a → b"))
    assert [error for error in errors if error != cycle] == [
        "items.csv:2 (cell B2): max_stack: expected a whole number, not 'lots'",
        "items.csv:4 (cell B4): items.ring.max_stack: must be greater than or equal to 1, not 0",
        "loot.yaml:2: duplicate item 'sword'; the first is at items.csv:3",
        "loot.yaml:7: tables.a.entries.count: the range runs backwards: 3 is above 1",
        "loot.yaml:8: tables.a.entries.item: there is no item 'swrod'; did you mean 'sword'?",
        "loot.yaml:8: unknown key 'wieght'; did you mean 'weight'?",
        "loot.yaml:9: unknown key 'itme'; did you mean 'item'?",
        "loot.yaml:10: tables.a.entries.chance: must be from 0 to 1, not 1.5; for a percentage write 1.5%",
        "loot.yaml:13: templates.player.containers.bag.kind: must be 'grid', 'list', 'ground', 'equipment' "
        "or 'hotbar', not 'gird'; did you mean 'grid'?",
        "loot.yaml:13: templates.player.items.item: there is no item 'rign'; did you mean 'ring'?",
    ]


def test_what_refers_to_a_faulty_definition_is_not_blamed(pack):
    pack.write("loot.yaml", "tables: {t: {entries: [{item: bag}, {item: gold, count: 5000}]}}")
    pack.write("items.yaml", "items: {bag: {max_stack: 2, container: {}}, gold: {max_stak: 5000}}")
    assert [error.partition(":")[0] for error in pack.errors()] == ["items.yaml", "items.yaml"]
    assert pack.write("items.yaml", "items: {").error().startswith("items.yaml:")


def test_a_roll_that_could_pass_the_limits_is_an_error(pack):
    pack.with_items("sword").write("t.yaml", "tables:\n  t: {rolls: 500, entries: [{item: sword, count: 3}]}")
    assert pack.error().startswith("t.yaml:2: tables.t: a roll ")


def test_a_pack_too_large_to_publish_fails_the_check_and_still_has_odds(haversack, pack):
    items = {"tome": {"properties": {"lore": "x" * limits.CONTENT_BYTES}}}
    pack.write("a.json", json.dumps({"items": items, "tables": {"t": {"entries": [{"item": "tome"}]}}}))
    assert "the catalog would take 15,72" in haversack("check", pack.path, status=1).stderr
    assert json.loads(haversack("odds", pack.path, "t", "--json").stdout)["items"]["tome"]["chance"] == 1


def test_an_entry_that_can_never_drop_is_a_warning(pack):
    pack.with_items("bone").write("t.csv", "table,item,weight\nt,bone,1\nt,bone,0\n")
    assert pack.warnings() == ["t.csv:3: tables.t.entries: it can never drop: its weight is 0"]


def test_a_recipe_that_needs_a_tag_which_no_item_has_is_a_warning(pack):
    pack.write("items.csv", "id,tags\nmint,Item.Herb.Mint\n")
    inputs = "[{tag: item.herb}, {tag: Item.Hreb}]"
    pack.write("r.yaml", f"recipes:\n  tea: {{inputs: {inputs}, outputs: [{{item: mint}}]}}\n")
    assert pack.warnings() == [
        "r.yaml:2: recipes.tea.inputs.tag: it can never be crafted: no item has the tag 'Item.Hreb';"
        " did you mean 'Item.Herb'?"
    ]


SAMPLE_FILES = {path.name: path.read_text(encoding="utf-8") for path in sorted(SAMPLE.glob("*.*"))}
SLIPS = ["", "\n", "-", ",", ":", "[]", "{}", '"', "(", "%", "0", "null", "true", "1e99", "x", " ", "[[1]]"]


@settings(max_examples=120, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.data())
def test_a_damaged_pack_is_loaded_or_refused_with_a_place_and_never_crashes(pack, data):
    name = data.draw(st.sampled_from(list(SAMPLE_FILES)))
    text = SAMPLE_FILES[name]
    start = data.draw(st.integers(0, len(text)))
    damaged = text[:start] + data.draw(st.sampled_from(SLIPS)) + text[start + data.draw(st.integers(0, 8)) :]
    for each, content in (SAMPLE_FILES | {name: damaged}).items():
        pack.write(each, content.encode())
    try:
        findings = pack.load().warnings
    except PackError as refusal:
        findings = refusal.findings
        assert any(finding.severity == "error" for finding in findings)
    assert all(finding.place.file != str(pack.path) for finding in findings)


def test_check_prints_errors_as_plain_text_and_fails(haversack, pack):
    pack.write("a.json", '{"items": {"[bold]\\u001b[2J": {}}}')
    said = haversack("check", pack.path, status=1)
    assert said.stdout == ""
    assert "a.json:1: error: items.[bold]\ufffd[2J: an id may not hold" in said.stderr
    assert said.stderr.endswith("Found 1 error.\n")


def test_check_names_a_missing_or_empty_pack(haversack, pack):
    assert "nowhere: error: there is no such file or folder" in haversack("check", "nowhere", status=1).stderr
    assert "found no content" in haversack("check", pack.path, status=1).stderr


def test_warnings_fail_only_a_strict_check_and_stay_out_of_the_json(haversack, pack):
    pack.write("items.csv", "id,max_stak\nbone,5\n")
    said = haversack("check", pack.path, "--json")
    assert json.loads(said.stdout)["items"]["bone"]["max_stack"] == 1
    assert "warning" in said.stderr
    assert "--strict allows none" in haversack("check", pack.path, "--strict", status=1).stderr


def test_the_normalised_pack_is_a_pack_that_means_the_same(pack):
    normalised = load_pack(SAMPLE).normalised()
    assert pack.write("all.json", json.dumps(normalised)).load().normalised() == normalised


def test_init_writes_a_clean_pack_with_its_schema_and_overwrites_nothing(haversack):
    haversack("init", "game")
    folder = haversack.folder / "game"
    assert haversack("check", "game", "--strict").stdout.startswith("OK: 5 items")
    schema = json.loads(haversack("schema").stdout)
    assert json.loads((folder / "schema.json").read_text()) == schema
    assert {"items", "templates", "tables", "sources"} < schema["properties"].keys()
    assert "Not a percentage" in schema["$defs"]["Entry"]["properties"]["weight"]["description"]

    (folder / "loot.yaml").write_text("mine")
    assert "game is not empty" in haversack("init", "game", status=1).stderr
    assert (folder / "loot.yaml").read_text() == "mine"


GUN = """
items:
  scope: {tags: [Optic]}
  gun: {containers: {mods: {kind: equipment, slots: {optic: [Optic]}}}}
"""


def test_a_slot_that_nothing_fits_draws_a_warning(pack):
    (warning,) = pack.write("a.yaml", GUN.replace("optic: [Optic]", "optic: [Optc]")).warnings()
    assert warning.endswith("nothing fits this slot: no item has the tag 'Optc'; did you mean 'Optic'?")


@pytest.mark.parametrize(
    "section",
    [
        "templates: {t: {containers: {bag: {}}, items: [%s]}}",
        "recipes: {r: {inputs: [scope], outputs: [%s]}}",
        "tables: {t: {entries: [%s]}}",
        "sources: {s: {guaranteed_items: [%s]}}",
    ],
)
@pytest.mark.parametrize(
    ("contents", "cause"), [("scope x2", "these do not fit in 'gun'"), ("scop", "did you mean 'scope'?")]
)
def test_bad_contents_are_named_wherever_they_are(pack, section, contents, cause):
    assert cause in pack.write("a.yaml", GUN + section % f"{{item: gun, contents: [{contents}]}}").error()


@pytest.mark.parametrize(
    ("items", "cause"),
    [
        ("{a: {renamed_from: [b]}, b: {renamed_from: [a]}}", "the renames make a loop"),
        ("{a: {renamed_from: [b]}, b: {max_stack: 5}}", "differs from this one in max_stack"),
        ("{a: {renamed_from: [c]}, b: {renamed_from: [c]}}", "'a' is renamed from 'c' too"),
    ],
)
def test_bad_renames_are_named(pack, items, cause):
    assert cause in pack.write("a.yaml", f"items: {items}").errors()[0]


def test_sheets_have_columns_for_limits_barter_and_contents(pack):
    pack.write("a.yaml", GUN + "vendors: {v: {currency: coin}}")
    pack.write("items.csv", "id,max_stack,max_owned,renamed_from\ncoin,99,50,penny\n")
    header = "vendor,item,price,barter,endless,contents,limit.count,limit.per_seconds"
    pack.write("prices.csv", f'{header}\nv,gun,5,"coin x3, scope",yes,scope,2,60\n')
    catalog = pack.load().catalog
    offer, coin = catalog.vendors["v"].offers["gun"], catalog.items["coin"]
    assert [(each.item, each.count) for each in (*offer.price, *offer.contents)] == [
        ("coin", 3),
        ("scope", 1),
        ("scope", 1),
    ]
    assert (offer.buy_price, offer.limit.count, coin.max_owned, coin.renamed_from) == (5, 2, 50, ["penny"])
