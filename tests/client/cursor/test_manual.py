"""The page that maps names must not outlive them."""

import re

import haversack
from haversack import cursor
from haversack.v1 import inventory_pb2, loot_pb2, operations_pb2, state_pb2
from tests.helpers.paths import ROOT

DOCS = ROOT / "docs"
NAMES = (
    vars(loot_pb2)
    | vars(state_pb2)
    | vars(operations_pb2)
    | vars(inventory_pb2)
    | vars(cursor)
    | {name: getattr(haversack, name) for name in (*haversack.__all__, "cursor")}
)


def has_member(parent, name):
    if hasattr(parent, "DESCRIPTOR"):
        return name in parent.DESCRIPTOR.fields_by_name
    return hasattr(parent, name) or name in getattr(parent, "__annotations__", ())


def test_every_counterpart_of_an_unreal_name_exists():
    counterparts = "\n".join(re.findall(r"^\|.+?\|(.+)\|$", (DOCS / "unreal.md").read_text("utf-8"), re.M))
    named = {pair for pair in re.findall(r"`(\w+)\.(\w+)`", counterparts) if pair[0] != "properties"}
    assert len(named) > 60
    assert [pair for pair in named if not has_member(NAMES[pair[0]], pair[1])] == []
