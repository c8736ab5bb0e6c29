"""The whole harness, against a copy of the inventory service with one safeguard broken."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import haversack_inventory
from chaos.checker.verdict import Promise
from tests.helpers.paths import ROOT

pytestmark = pytest.mark.chaos


def run_with(tmp_path, fault, file=None, sound="", broken="", topology="single"):
    """The exit status, the promises reported broken, and the items duplicated."""
    package = shutil.copytree(Path(haversack_inventory.__file__).parent, tmp_path / "haversack_inventory")
    if file:
        source = (package / file).read_text()
        assert source.count(sound) == 1, f"{file} has changed; break it some other way"
        (package / file).write_text(source.replace(sound, broken))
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
    last_line = result.stdout.splitlines()[-1]
    totals = re.fullmatch(
        r"[\d,]+ transactions, \d faults, ([\d,]+) items duplicated, [\d,]+ items lost", last_line
    )
    breached = {promise for promise in Promise if f"BROKEN {promise.value}" in result.stdout}
    return result.returncode, breached, int(totals[1].replace(",", ""))


def test_an_unbroken_copy_passes_the_same_faults(tmp_path):
    assert run_with(tmp_path, ["drop-replies", "lose-messages"]) == (0, set(), 0)


def test_without_receipts_the_checker_finds_duplicates(tmp_path):
    sabotage = "lua/state/receipts.lua", "key and store.receipt(key)", "nil"
    status, breached, duplicated = run_with(tmp_path, ["drop-replies"], *sabotage)
    assert (status, Promise.CONSERVED in breached, duplicated > 0) == (1, True, True)


def test_when_gap_repair_skips_deltas_the_checker_finds_wrong_mirrors_and_nothing_else(tmp_path):
    sabotage = "watch/watcher.py", "for packed in reading.deltas", "for packed in reading.deltas[-1:]"
    assert run_with(tmp_path, ["lose-messages"], *sabotage) == (1, {Promise.MIRRORED}, 0)


def test_without_the_lock_the_checker_finds_damage_on_a_cluster(tmp_path):
    sabotage = "lua/state/working_copy.lua", "store.is_locked(keys)", "false"
    status, breached, _ = run_with(tmp_path, ["repeat-requests"], *sabotage, topology="cluster")
    assert (status, Promise.CONSERVED in breached) == (1, True)
