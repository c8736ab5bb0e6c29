"""The sample game shows every feature, and keeps doing so as the format grows."""

from collections import defaultdict

from pydantic import BaseModel

from haversack_tools.pack import SAMPLE, load_pack
from haversack_tools.pack.editor_schema import json_schema

SET_BY_THE_SERVICE = {"retired"}


def keys_used(value, found):
    if isinstance(value, BaseModel):
        fields = type(value).model_fields
        found[type(value).__name__] |= {fields[key].alias or key for key in value.model_fields_set}
        value = dict(value)
    for part in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        keys_used(part, found)
    return found


def test_the_sample_uses_every_key_of_the_format_and_draws_no_warning():
    pack = load_pack(SAMPLE)
    used = keys_used([pack.catalog, pack.tables], defaultdict(set))
    # These share their keys with a model that is checked: an entry, or a starting item.
    variants = {"Material", "GuaranteedItem", "Prize", "NewItem"}
    variants.add("SheetMapping")  # It says how to read a file, and is no part of a game.
    unused = {
        name: keys
        for name, model in json_schema()["$defs"].items()
        if name not in variants
        and (keys := model.get("properties", {}).keys() - used[name] - SET_BY_THE_SERVICE)
    }
    assert unused == {}
    assert pack.warnings == ()
