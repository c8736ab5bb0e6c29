"""The committed vectors, read as docs/clients.md describes them, against the SDK and the service."""

import json
import os
import re
import subprocess
import sys

import pytest
from google.protobuf.json_format import MessageToDict, ParseDict

from haversack import Catalog, InventoryView
from haversack.cursor import Action, Gesture, resolve
from haversack.v1.operations_pb2 import Reach
from haversack.v1.state_pb2 import Cause, Delta, Position, Snapshot
from haversack.view import BrokenChain
from tests.helpers.paths import ROOT

CLICKS, DELTAS = (
    json.loads((ROOT / "vectors" / name).read_bytes()) for name in ("clicks.json", "deltas.json")
)

# A click or a drag chooses its operation so that it never meets these. `merge_into` and the like can.
ONLY_IN_NAMED_MOVES = {"NOT_COVERING", "NOT_STACKABLE", "SAME_ITEM", "STACK_FULL"}


def each_case(vectors):
    return pytest.mark.parametrize("case", vectors["cases"], ids=lambda case: case["name"])


def view_of(snapshot):
    return InventoryView.from_snapshot(ParseDict(snapshot, Snapshot()))


@each_case(CLICKS)
def test_a_gesture_resolves_as_its_vector_says(case):
    given = case["gesture"]
    gesture = Gesture(
        given["kind"],
        given.get("item", ""),
        ParseDict(given["to"], Position()),
        given.get("fromOwner", ""),
        given.get("toOwner", ""),
        ParseDict(given["reach"], Reach()) if "reach" in given else None,
        given.get("count", 0),
    )
    other = CLICKS["owners"].get(gesture.from_owner or gesture.to_owner)
    move = resolve(
        gesture,
        view_of(CLICKS["owners"][case["player"]]),
        other and view_of(other),
        catalog=Catalog(1, templates={}, recipes={}, **CLICKS["catalog"]),
        now_ms=int(CLICKS["nowMs"]),
    )
    found = {
        "action": move.action,
        "reason": move.reason,
        "item": move.item and move.item.id,
        "occupant": move.occupant and move.occupant.id,
        "counterparty": move.counterparty,
        "price": move.price and str(move.price),
        "currency": move.currency,
        "operation": move.operation and MessageToDict(move.operation),
    }
    assert {name: value for name, value in found.items() if value} == case["expect"]


@each_case(DELTAS)
def test_deltas_lead_to_the_servers_snapshot(case):
    view, broken_at = view_of(case["before"]), None
    for index, delta in enumerate(case["deltas"]):
        try:
            view = view.after(ParseDict(delta, Delta()))
        except BrokenChain:
            broken_at = index
            break
    assert broken_at == case.get("brokenAt")
    assert view.to_snapshot() == ParseDict(case["after"], Snapshot())


def test_the_clicks_cover_every_action_and_every_reason_in_the_cursors_manual():
    manual = (ROOT / "docs" / "cursor.md").read_text(encoding="utf-8")
    tables = manual.partition("## Resolution")[2].partition("Only the server judges")[0]
    reasons = set(re.findall(r"`([A-Z_]+)`", tables)) - ONLY_IN_NAMED_MOVES
    expected = [case["expect"] for case in CLICKS["cases"]]
    assert {each["action"] for each in expected} == set(Action)
    assert {each["reason"] for each in expected if "reason" in each} == reasons | {"OWNER_NOT_FOUND"}


def test_the_deltas_cover_every_field_every_cause_and_a_broken_chain():
    deltas = [delta for case in DELTAS["cases"] if "brokenAt" not in case for delta in case["deltas"]]
    assert {name for delta in deltas for name in delta} == {
        each.json_name for each in Delta.DESCRIPTOR.fields
    }
    assert {delta["cause"] for delta in deltas} == set(Cause.keys()) - {"CAUSE_UNSPECIFIED"}
    assert any("brokenAt" in case for case in DELTAS["cases"])


def test_the_service_still_gives_these_answers(redis_url):
    command = [sys.executable, ROOT / "scripts" / "vectors.py", "--check"]
    result = subprocess.run(command, env=os.environ | {"HAVERSACK_REDIS_URL": redis_url}, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
