"""What docs/content.md, sheets.md and loot.md say about packs agrees with the product."""

import json
import re

import yaml

from haversack_tools.pack import SAMPLE
from haversack_tools.pack.editor_schema import json_schema
from haversack_tools.pack.sheets.forms import FORMS
from tests.helpers.paths import ROOT

MANUAL = "".join((ROOT / "docs" / page).read_text(encoding="utf-8") for page in ("content.md", "sheets.md"))
LOOT_MANUAL = (ROOT / "docs" / "loot.md").read_text(encoding="utf-8")


def test_the_examples_together_are_a_clean_pack(pack):
    examples = re.findall(r"```(yaml|csv) ?(\S*)\n(.*?)```", MANUAL.partition("## Files")[2], re.DOTALL)
    for number, (kind, name, text) in enumerate(examples):
        pack.write(name or f"example{number}.{kind}", text)
    assert pack.warnings() == []
    assert pack.load().catalog.items["reed_hat"].properties == {"drop_level": 7}
    assert [entry.weight for entry in pack.load().tables.tables["eel"].entries] == [12.5, 2, 5]
    assert [entry.chance for entry in pack.load().tables.tables["leech"].entries] == [0.25, 1]


def test_the_loot_examples_fit_into_the_sample_game(pack):
    read = yaml.safe_load
    examples = re.findall(r"```yaml\n(.*?)```", LOOT_MANUAL.partition("## Recipes")[0], re.DOTALL)
    table, entries, sources, pity = map(read, examples)
    loot = read((SAMPLE / "loot.yaml").read_bytes()) | sources
    loot["tables"] |= table["tables"] | {"boss_hoard": {"entries": entries}, "loot_box": pity}
    pack.write("loot.json", json.dumps(loot))
    for name in ("items.csv", "gear.yaml"):
        pack.write(name, (SAMPLE / name).read_bytes())
    assert pack.warnings() == []
    assert sum(entry.weight for entry in pack.load().tables.tables["skeleton_common"].entries) == 145


def test_every_key_of_the_format_is_documented():
    keys = {key for model in json_schema()["$defs"].values() for key in model.get("properties", ())}
    assert {key for key in keys if f"`{key}`" not in MANUAL + LOOT_MANUAL} == set()


def test_every_unreal_property_maps_to_the_key_beside_it():
    table = MANUAL.partition("| Sheet | Unreal property | Key |\n|---|---|---|\n")[2].partition("\n\n")[0]
    forms = {form.name: form for form in FORMS}
    assert table
    for row in table.splitlines():
        sheet, properties, keys = row.split("|")[1:4]
        if sheet.strip():
            form = forms[sheet.strip()]
        read_as = [form.keys_for(name) for name in re.findall(r"`(\w+)`", properties)]
        assert read_as == [(key,) for key in re.findall(r"`(\w+)`", keys)]


def test_the_schema_for_editors_describes_own_and_inherited_keys():
    models = json_schema()["$defs"]
    assert models["Item"]["properties"]["max_stack"]["description"] == "The most in one stack."
    assert models["Material"]["properties"]["count"]["description"].startswith("How many: ")
    assert models["Entry"]["properties"]["required_tags"]["default"] == []
