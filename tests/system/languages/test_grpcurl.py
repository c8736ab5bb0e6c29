"""The walk-through in docs/clients.md, run in one shell as it is written."""

import json
import os
import re
import signal
import subprocess

from haversack import InventoryView
from haversack_tools.local import conda
from tests.helpers.paths import ROOT
from tests.helpers.waiting import wait_until

MANUAL = (ROOT / "docs" / "clients.md").read_text(encoding="utf-8")
WALK = MANUAL.partition("## A walk with grpcurl")[2].partition("\n## ")[0]
SEPARATOR = "--- next step ---"


def messages_in(text):
    """The JSON messages that grpcurl has printed in full."""
    return [json.loads(each) for each in re.findall(r"^\{$.*?^\}$", text, re.DOTALL | re.MULTILINE)]


def test_the_walk_does_what_the_page_says(game, tmp_path):
    steps = re.findall(r"```sh\n(.*?)```", WALK, re.DOTALL)
    path = f"{conda.program('grpcurl').parent}{os.pathsep}{os.environ['PATH']}"
    transcript = tmp_path / "transcript"
    with (
        transcript.open("w") as file,
        subprocess.Popen(
            ["sh", "-c", f"echo {SEPARATOR}\n".join(steps)],
            env=os.environ | game.environment() | {"PATH": path},
            stdout=file,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as shell,
    ):
        # The last step is a watch, which the reader ends with Ctrl-C.
        try:
            wait_until(
                lambda: '"heartbeat"' in transcript.read_text() or shell.poll() is not None, timeout=60
            )
        finally:
            if shell.poll() is None:
                os.killpg(shell.pid, signal.SIGTERM)

    listed, created, dropped, picked, repeated, refused, watched = transcript.read_text().split(SEPARATOR)

    assert "haversack.v1.InventoryService.Apply" in listed
    assert [each["created"] for each in messages_in(created)] == [True, True]
    (drop,) = messages_in(dropped)[0]["drops"]
    assert messages_in(picked)[0]["picked_up"] == "1"
    first, second = (each["outcome"] for each in messages_in(repeated))
    assert second == first | {"replayed": True}
    shown = re.search(r"```text\n(.*?)```", WALK, re.DOTALL)[1].splitlines()
    assert shown
    assert set(shown) <= set(refused.splitlines())
    events = [event for message in messages_in(watched) for event in message["events"]]
    assert [event["delta"]["revision"] for event in events if "heartbeat" not in event] == ["2", "3"]

    view = InventoryView.from_snapshot(game.inventory.get("grace"))
    assert (view.item(drop["id"]).definition, view.count("gold")) == ("wisp_jar", 125)
