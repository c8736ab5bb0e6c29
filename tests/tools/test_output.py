"""What reaches a terminal or a CSV file."""

import io
import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest
from rich.table import Table
from rich.text import Text

from haversack.v1 import state_pb2 as pb
from haversack.values import cell
from haversack.view import InventoryView
from haversack_tools.pack import SAMPLE
from haversack_tools.pack.sheets.csv_text import csv_safe
from haversack_tools.text import terminal
from haversack_tools.text.drawing import GridPicture
from haversack_tools.text.terminal import SafeConsole, plain_table, print_table


def printed(renderable, encoding="utf-8"):
    file = io.TextIOWrapper(io.BytesIO(), encoding=encoding)
    SafeConsole(file=file, width=80, color_system=None).print(renderable)
    file.seek(0)
    return [line.rstrip() for line in file]


def test_a_users_text_is_never_markup_and_never_a_control_sequence():
    name = "[red]:skull:[/b]\x1b[2J\x9b\u202e"
    table = Table.grid()
    table.add_row(name)
    for renderable in (name, Text(name), table):
        assert printed(renderable) == ["[red]:skull:[/b]\ufffd[2J\ufffd\ufffd"]


def test_a_tables_rows_are_aligned_text_and_never_cut_or_wrapped(monkeypatch):
    monkeypatch.setattr(terminal, "out", SafeConsole(file=io.StringIO(), width=10, color_system=None))
    table = plain_table(["[b]Item"], ["Count"])
    table.add_row("[red]:skull: of old\x1b", "1")
    table.add_row("勇者の剣", "1,000,000")
    table.add_row("(total)")
    print_table(table)
    assert terminal.out.file.getvalue().splitlines() == [
        "[b]Item                    Count",
        "[red]:skull: of old\ufffd           1",
        "勇者の剣               1,000,000",
        "(total)",
    ]


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1"])
def test_text_in_a_csv_stays_text(formula):
    assert csv_safe(formula) == f"'{formula}"


@pytest.mark.parametrize("text", ["1-3", "007", "1e5", "TRUE", "1.50", "80%", "3 Jan", "12:30", "1" * 16])
def test_text_that_a_spreadsheet_would_convert_is_guarded_and_comes_back(text, pack):
    assert csv_safe(text) == f"'{text}"
    pack.write("items.csv", f"id,name\nsword,{csv_safe(text)}\n")
    assert pack.load().catalog.items["sword"].name == text


def test_plain_text_goes_into_a_csv_unchanged_and_guarded_text_comes_back(pack):
    plain = ["Sword +1", "1001", "9mm", "Trueshot", "'Tis"]
    assert list(map(csv_safe, plain)) == plain
    pack.write("items.csv", f"id,name\nsword,{csv_safe('+1 Sword')}\n")
    assert pack.load().catalog.items["sword"].name == "+1 Sword"


@pytest.fixture
def picture():
    snapshot = pb.Snapshot(
        containers=[
            pb.Container(id="bag", spec=pb.ContainerSpec(kind=pb.CONTAINER_KIND_GRID, width=4, height=2))
        ],
        items=[
            pb.Item(id="1", definition="scythe", count=1, position=cell("bag", 0, 0, rotation=1)),
            pb.Item(id="2", definition="shard", count=12, position=cell("bag", 0, 1)),
            pb.Item(id="3", definition="shield", count=300, position=cell("bag", 3, 0)),
        ],
        definitions={
            "scythe": pb.ItemRules(name="Scythe", width=2, height=3, shape=["##", "#.", "#."]),
            "shard": pb.ItemRules(name="Bone Shard", width=1, height=1),
            "shield": pb.ItemRules(name="Big Shield", width=1, height=1),
        },
    )
    return GridPicture(InventoryView.from_snapshot(snapshot), "bag")


def test_a_grid_is_drawn_with_each_items_outline(picture):
    assert printed(picture) == [
        "╭──────────────┬────╮",
        "│ Sc           │ Bi │",
        "├────┬────╮    ├────┤",
        "│BS12│ ·  │    │ ·  │",
        "╰────┴────┴────┴────╯",
        "Sc Scythe   Bi Big Shield ×300   BS Bone Shard ×12",
    ]


def test_a_grid_is_drawn_in_ascii_where_the_terminal_has_nothing_else(picture):
    assert printed(picture, "ascii")[2:4] == ["+----+----+    +----+", "|BS12| .  |    | .  |"]


def test_simulate_shows_a_progress_bar_on_a_terminal_and_never_in_piped_output(haversack):
    run = ["simulate", SAMPLE, "skeleton_common", "--draws", 1000, "--seed", 1]
    haversack.env["TERM"] = "xterm"
    piped = haversack(*run)
    assert (piped.stderr, "1,000 draws of" in piped.stdout, "Rolling" in piped.stdout) == ("", True, False)

    screen, device = pty.openpty()
    with haversack.start(*run, stdout=subprocess.PIPE, stderr=device) as process:
        os.close(device)
        shown = b""
        with suppress(OSError):  # Linux says so when the other end has closed.
            while more := os.read(screen, 4096):
                shown += more
        os.close(screen)
        assert process.stdout.read() == piped.stdout
    assert re.search("Rolling.*━.*100%", shown.decode())
