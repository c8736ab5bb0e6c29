"""The whole harness, against a copy of the inventory service and the kit with one safeguard broken."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

import haversack_inventory
import haversack_kit
from chaos.checker.verdict import Promise
from tests.helpers.paths import ROOT

pytestmark = pytest.mark.chaos

DRAIN = "haversack_kit/ledger/drain.py"
NEW_ENTRIES = "sorted(new, key=lambda entry: entry.id)"


class Report(NamedTuple):
    status: int
    breached: set[Promise]
    duplicated: int = 0
    forgotten: int = 0


def run_with(tmp_path, fault, file=None, sound="", broken="", topology="single", may_stop=False):
    for package in (haversack_inventory, haversack_kit):
        shutil.copytree(Path(package.__file__).parent, tmp_path / package.__name__)
    if file:
        source = (tmp_path / file).read_text()
        assert source.count(sound) == 1, f"{file} has changed; break it some other way"
        (tmp_path / file).write_text(source.replace(sound, broken))
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    options = ["--topology", topology, "--seed", "1", "--transactions", "0", "--only", *fault]
    result = subprocess.run(
        [sys.executable, "-m", "chaos", *options],
        cwd=ROOT,
        env=os.environ | {"PYTHONPATH": path, "TMPDIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    print(result.stdout, result.stderr)
    last_line = result.stdout.splitlines()[-1].removeprefix("UNFINISHED: " if may_stop else "")
    totals = re.fullmatch(
        r"[\d,]+ transactions, \d faults, ([\d,]+) items duplicated, [\d,]+ items lost, ([\d,]+) forgotten",
        last_line,
    )
    breached = {promise for promise in Promise if f"BROKEN {promise.value}" in result.stdout}
    return Report(result.returncode, breached, *(int(each.replace(",", "")) for each in totals.groups()))


def test_an_unbroken_copy_passes_the_same_faults(tmp_path):
    assert run_with(tmp_path, ["drop-replies", "lose-messages", "fail-over-database"]) == Report(0, set())


def test_without_receipts_the_checker_finds_duplicates(tmp_path):
    sabotage = "haversack_inventory/lua/state/receipts.lua", "key and store.receipt(key)", "nil"
    status, breached, duplicated, _ = run_with(tmp_path, ["drop-replies"], *sabotage)
    assert (status, Promise.CONSERVED in breached, duplicated > 0) == (1, True, True)


def test_when_gap_repair_skips_deltas_the_checker_finds_wrong_mirrors_and_nothing_else(tmp_path):
    sabotage = (
        "haversack_inventory/watch/watcher.py",
        "for packed in reading.deltas",
        "for packed in reading.deltas[-1:]",
    )
    assert run_with(tmp_path, ["lose-messages"], *sabotage) == Report(1, {Promise.MIRRORED})


def test_without_the_lock_the_checker_finds_damage_on_a_cluster(tmp_path):
    sabotage = "haversack_inventory/lua/state/working_copy.lua", "store.is_locked(keys)", "false"
    # Crossed commits can leave an owner unreadable, which stops the run after the damage is found.
    status, breached, *_ = run_with(
        tmp_path, ["repeat-requests"], *sabotage, topology="cluster", may_stop=True
    )
    assert (status, Promise.CONSERVED in breached) == (1, True)


def test_when_the_drain_skips_entries_the_checker_finds_them_forgotten(tmp_path):
    sabotage = DRAIN, NEW_ENTRIES, f"[each for each in {NEW_ENTRIES} if each.digest % 50]"
    status, breached, _, forgotten = run_with(tmp_path, ["publish-content"], *sabotage)
    assert (status, Promise.REMEMBERED in breached, forgotten > 0) == (1, True, True)
    assert breached <= {Promise.REMEMBERED, Promise.FAIR}  # The roll log is in the ledger too.


def test_when_the_drain_writes_entries_twice_the_checker_fails_though_nothing_is_forgotten(tmp_path):
    sabotage = (
        DRAIN,
        NEW_ENTRIES,
        NEW_ENTRIES.replace("new", "new + [each for each in new if each.digest % 50 == 0]"),
    )
    status, breached, _, forgotten = run_with(tmp_path, ["publish-content"], *sabotage)
    assert (status, Promise.REMEMBERED in breached, forgotten) == (1, True, 0)


def test_without_the_pause_a_failover_of_the_database_is_found_to_lose_entries(tmp_path):
    sabotage = DRAIN, "self._pause_seconds = pause_seconds", "self._pause_seconds = 0"
    status, breached, *_ = run_with(tmp_path, ["fail-over-database"], *sabotage)
    assert (status, Promise.REMEMBERED in breached) == (1, True)
