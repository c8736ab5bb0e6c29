"""The economy, the content and its icons, over HTTP."""

import csv
import io
import json

import pytest

from haversack_kit.ledger import DAY_MS
from haversack_tools.console.icons import Icons
from tests.helpers import databases


def test_supply_is_carried_over_quiet_days_and_across_a_rename(game):
    today = game.deployment.now_ms() // DAY_MS
    totals = [
        ("old", 40, 1, "add", 100),
        ("old", 5, 2, "buy", -30),
        ("new", 3, 1, "loot", 8),
        ("new", 3, 1, "add", 1),
    ]
    for name, ago, *rest in totals:
        databases.execute(
            game.deployment.ledger_url(), f"INSERT INTO inventory_totals VALUES {(name, today - ago, *rest)}"
        )
    flows = game.get("flows", ids='["new", "old"]', days=30)
    last = flows["days"].index(today * DAY_MS) + 1
    assert flows["supply"][last - 7 : last] == [100, 70, 70, 79, 79, 79, 79]
    assert [(each["cause"], sum(each["amounts"])) for each in flows["sources"]] == [("loot", 8), ("add", 1)]
    assert flows["sinks"][0]["amounts"][last - 6] == 30
    (old,) = [each for each in game.get("economy", days=30)["items"] if each["definition"] == "old"]
    assert (old["supply"][0], old["supply"][-1], old["made"], old["lost"], old["sink"]) == (
        100,
        70,
        0,
        30,
        "buy",
    )


def test_rates_mark_what_a_fixed_seed_does(game):
    ada = game.new("corpse")
    for seed in range(8):
        game.loot.grant(ada, table="gems", draws=25, seed=seed)
    assert not any(each["strays"] for each in game.get("rates", kind="table", name="gems")["items"])
    seed = next(
        each
        for each in range(999)
        if game.loot.roll(table="gems", seed=each).results[0].items[0].definition == "star_opal"
    )
    for _ in range(40):
        game.loot.grant(ada, table="gems", seed=seed)
    rates = game.get("rates", kind="table", name="gems")
    assert (rates["draws"], [each["definition"] for each in rates["items"] if each["strays"]]) == (
        240,
        ["garnet", "star_opal"],
    )


def test_a_table_lists_inherited_entries_and_an_item_what_names_it(game):
    table = game.get("table", kind="source", name="skeleton")
    potion = next(each for each in table["entries"] if each["definition"] == "health_potion")
    assert (potion["weight"], potion["share"], potion["parent"]) == (
        25,
        pytest.approx(25 / 253),
        "common_drops",
    )
    assert {each["name"] for each in game.get("table", kind="table", name="affixes")["used_by"]} == {
        "blade_modifiers",
        "reforge",
    }
    dagger = game.get("item", item="bone_dagger")
    assert (dagger["origins"], [each["name"] for each in dagger["recipes"]]) == (
        [{"kind": "table", "name": "wight"}],
        ["bone_dagger"],
    )
    for origin in game.get("origins")["origins"]:
        assert "keys" in game.get("table", kind=origin["kind"], name=origin["name"])
    for item in game.get("content")["items"]:
        assert "keys" in game.get("item", item=item["id"])


def test_any_two_versions_are_compared_and_the_export_keeps_names_as_text(game):
    catalog, tables = game.inventory.get_catalog().sections(), json.loads(game.loot.get_tables().tables_json)
    catalog["items"]["jade"]["name"] = "=1+1"
    game.inventory.publish_catalog(catalog, note="a new name")
    for weight in (21, 81):
        tables["tables"]["gems"]["entries"][2]["weight"] = weight
        game.loot.publish_tables(tables)
    versions = game.get("versions")["versions"]
    assert [(each["catalog"], each["tables"]) for each in versions] == [
        (2, 3),
        (2, 2),
        (2, 1),
        (1, 1),
        (1, 0),
    ]
    assert versions[2]["note"] == "a new name"

    moved = game.get("difference", old_catalog=1, old_tables=1, new_catalog=2, new_tables=3)
    assert [(each["name"], each["keys"]) for each in moved["changes"]] == [
        ("jade", [["name", "Jade", "=1+1"]]),
        ("gems", [["entries.star_opal.weight", "1", "81"]]),
    ]
    assert ["5%", "81%"] in [each["chance"] for each in moved["odds"] if each["name"] == "gems"]
    assert {each["verb"] for each in game.get("difference", new_catalog=1)["changes"]} == {"adds"}

    rows = list(csv.DictReader(io.StringIO(game.get("disclosure", kind="table", name="gems")["csv"])))
    assert [(row["name"], row["chance_percent"]) for row in rows] == [
        ("Star Opal", "81"),
        ("Garnet", "12"),
        ("'=1+1", "7"),
    ]


def test_a_table_of_modifiers_is_used_by_a_source_whose_guaranteed_item_draws_it(game):
    tables = json.loads(game.loot.get_tables().tables_json)
    tables["sources"]["armoury"] = {
        "guaranteed_items": [{"item": "iron_sword", "modifiers": "blade_modifiers"}]
    }
    game.loot.publish_tables(tables)
    users = game.get("table", kind="table", name="blade_modifiers")["used_by"]
    assert {"kind": "source", "name": "armoury"} in users


def test_every_item_of_the_sample_has_an_icon_at_an_address_that_only_a_visitor_knows(game):
    icons = {item["id"]: item["icon"] for item in game.get("content")["items"]}
    assert all(icons.values())
    answer = game.call("GET", icons["gold"], role=None)
    assert (answer.headers["content-type"], answer.text[:4]) == ("image/svg+xml", "<svg")
    assert {
        game.call("GET", f"icons/{guess}").status_code for guess in ("gold.svg", "gold", "..%2Floot.yaml")
    } == {404}


def test_an_icon_is_found_by_its_property_in_any_form_or_by_the_items_id(tmp_path):
    for name in (
        "UI/Weapons/T_Sword.PNG",
        "a/ring.png",
        "b/ring.webp",
        "potion.v2.png",
        "notes.txt",
        ".git/key.png",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "link.png").symlink_to(tmp_path / "notes.txt")
    wanted = {
        "Texture2D'/Game/UI/Weapons/T_Sword.T_Sword'": "T_Sword.PNG",
        "Assets\\ui\\t_sword.tga": "T_Sword.PNG",
        "res://b/ring.png": "ring.webp",
        "ring": "ring.png",
        "potion.v2.png": "potion.v2.png",
    } | dict.fromkeys(["notes.txt", "key", "link", "", 7])
    icons = Icons(tmp_path)
    addresses = icons.addresses(
        {str(each): {"properties": {"icon": each}} for each in wanted} | {"T_SWORD": {"properties": {}}}
    )
    names = {item: icons._files[address.removeprefix("icons/")].name for item, address in addresses.items()}
    assert names == {item: name for item, name in wanted.items() if name} | {"T_SWORD": "T_Sword.PNG"}
