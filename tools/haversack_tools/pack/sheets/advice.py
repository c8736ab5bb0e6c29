"""What a column that is no key may have been meant as, and the mapping that would say so.

These guesses only ever go into messages. They never decide how a sheet is read.
"""

import json
import re
from functools import lru_cache

from haversack_tools.pack.findings import closest
from haversack_tools.pack.sheets.forms import Form, snake_case

_GRID = "(size|grid|slots?|cells?|dimensions?)_?"
_PART = {
    "item": "^(item|thing|reward|drop|product)(_(name|id|row|handle|class))?$",
    "count": "qty|num|count|amount",
}
# By form, each column with the headers that mean it, in snake case. The first match counts.
_LOOK_ALIKES = {
    "items": {
        "max_stack": r"stack(able|s)?(_|$)|^max_(count|amount|quantity|qty)$",
        "width": rf"{_GRID}(x|w|width)$",
        "height": rf"{_GRID}(y|h|height)$",
        "size": r"^(grid|item|inventory|slot)_(size|dimensions)$|^(dimensions|footprint)$",
        "weight": r"^(item_|unit_)?(weight|mass)(_(kg|g|lbs?))?$",
        "binds": r"soul_?bound|^bind_(on|type)",
        "lifetime_seconds": r"^(lifetime|shelf_life)",
        "id": r"^(key|code|identifier|item)$",
    },
    "entries": {
        "table": r"^(monster|enemy|mob|npc|boss|creature|chest|source|group)",
        "chance": r"rate|prob|percent|odds|chance",
        "weight": "weight",
        "min_count": "^min(_(qty|num|amount|quantity))?$",
        "max_count": "^max(_(qty|num|amount|quantity))?$",
        **_PART,
    },
    "prices": {
        "vendor": r"^(shop|merchant|store|npc|trader)",
        "sell_price": "sell|value",
        "buy_price": "buy|cost|price",
        "item": _PART["item"],
    },
    "recipes": {"inputs": "ingredient|input|material|require", "outputs": "result|output|product|crafted"},
}


@lru_cache(maxsize=4096)
def likely_column(form: Form, header: str, *, misspelt: bool = True) -> str | None:
    """Returns the form's column that a header is another word for or, with `misspelt`, a slip of."""
    bare = snake_case(re.sub(r"\(.*\)|\[.*\]", "", header))
    for column, pattern in _LOOK_ALIKES.get(form.name, {}).items():
        if re.search(pattern, bare):
            return column
    known = [each for each in form.columns if each.islower()] if misspelt else []
    return closest(bare, known, likeness=0.75 if len(bare) == 4 else 0.8)


def mapping_text(sheet: str, **keys: object) -> str:
    """Returns a `sheets` section on one line, to be pasted into a YAML file."""
    return f"sheets: {_flow({sheet: keys})}"


def _flow(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(each)}" for key, each in value.items()) + "}"
    if isinstance(value, str) and re.fullmatch(r"[^\W\d]([\w ./*-]*\w)?", value):
        return value
    return json.dumps(value, ensure_ascii=False)
