"""The checks that keep the contract can fail. `make lint` runs them on the real thing."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scripts import sdk_names
from tests.helpers.paths import ROOT


@pytest.mark.parametrize(
    ("after", "is_a_break"),
    [
        ("add(item, count=, *, to=)", False),
        ("add(item=, count=, level=, *, to=, note=)", False),
        ("add(item, count=, to=)", False),
        ("add(item, count, *, to=)", True),
        ("add(item, level=, count=, *, to=)", True),
        ("add(item, *, count=, to=)", True),
        ("add(thing, count=, *, to=)", True),
        ("add(item, count=)", True),
        ("add(item, count=, *, to=, note)", True),
        ("add", True),
        ("put(item, count=, *, to=)", True),
    ],
)
def test_a_changed_function_is_a_break_only_if_an_old_call_could_fail(after, is_a_break):
    found = sdk_names.breaks(sdk_names.read("add(item, count=, *, to=)"), sdk_names.read(after))
    assert bool(list(found)) == is_a_break


@pytest.mark.parametrize(("after", "is_a_break"), [("Cursor.busy", False), ("Cursor.busy()", True)])
def test_a_property_may_not_become_a_method(after, is_a_break):
    found = sdk_names.breaks(sdk_names.read("Cursor.busy"), sdk_names.read(after))
    assert bool(list(found)) == is_a_break


def test_a_class_method_is_listed_with_its_parameters():
    assert sdk_names.current_surface()["haversack.InventoryView.from_snapshot"] == ["snapshot"]


def test_the_sdks_names_include_methods_fields_errors_and_limits():
    names = [
        "Inventory.apply",
        "AsyncLoot.drop",
        "events.ItemChanged.before",
        "errors.NoRoom",
        "limits.SLOTS",
    ]
    assert {f"haversack.{name}" for name in names} <= sdk_names.current_surface().keys()


def test_a_renumbered_field_is_a_break(tmp_path):
    shutil.copytree(ROOT / "protos", tmp_path / "protos")
    shutil.copy(ROOT / "buf.yaml", tmp_path)
    proto = tmp_path / "protos/haversack/v1/inventory.proto"
    proto.write_text(proto.read_text().replace("bool created = 2;", "bool created = 20;"))
    command = [Path(sys.executable).with_name("buf"), "breaking", "--against", ROOT / "contract/protos.binpb"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, '"created"' in result.stdout) == (100, True)
