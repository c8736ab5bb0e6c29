"""The manual's commands that start a game or a long run, as they are written."""

import argparse
import re
import shlex
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from haversack_inventory.settings import InventorySettings
from haversack_loot.settings import LootSettings
from tests.docs import pages

PAGES = [
    "README.md",
    "CONTRIBUTING.md",
    *sorted(f"docs/{page.name}" for page in (pages.ROOT / "docs").glob("*.md")),
]
MAKE_COMMANDS = {
    shlex.join(shlex.split(step.command, comments=True))
    for page in PAGES
    for step in pages.steps(pages.read(page))
    if re.match(r"make \w", step.command)
}


@pytest.fixture
def checkout(tmp_path):
    """The Makefile, with this environment as its .venv, and nothing left to install."""
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        (tmp_path / name).symlink_to(pages.ROOT / name)
    (tmp_path / ".venv").mkdir()
    (tmp_path / ".venv/bin").symlink_to(Path(sys.executable).parent)
    for stamp in (".installed", ".installed-dev"):
        (tmp_path / ".venv" / stamp).touch()
    return tmp_path


def test_make_demo_plays_and_make_run_stays_up(reader, checkout):
    demo, run, _this_suite = pages.steps(pages.read("README.md"))
    reader.run(demo.command)
    stack = reader.open(run.command, [pages.WHATEVER, "Haversack is ready…"])
    reader.run("haversack status")
    assert stack.process.poll() is None


def test_a_new_pack_is_played_and_kept_running(reader):
    init, _check, demo, dev, *_ = pages.steps(pages.read("docs/content.md"))
    (shown,) = pages.steps(pages.read("docs/running.md"))
    assert dev.command.startswith(shown.command)
    reader.run(init.command)
    reader.run(demo.command)
    pages.expect_same_shape(shown.printed, reader.open(dev.command).lines)


class Accepted(Exception):
    pass


@pytest.mark.parametrize("command", sorted(MAKE_COMMANDS))
def test_a_make_command_has_a_target_that_takes_its_arguments(command, checkout, monkeypatch):
    """Most take minutes, so a run of the benchmark or the fault harness ends once it has read its options."""
    asked = [*shlex.split(command), "--dry-run"]
    recipe = subprocess.check_output(asked, cwd=checkout, text=True)
    if "ARGS=" not in command:
        return
    parse = argparse.ArgumentParser.parse_args

    def parse_and_stop(parser):
        raise Accepted(parse(parser, arguments))

    (line,) = [line for line in recipe.splitlines() if line.startswith(".venv/bin/python -m ")]
    _, _, package, *arguments = shlex.split(line)
    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", parse_and_stop)
    with pytest.raises(Accepted):
        import_module(f"{package}.__main__").main()


@pytest.mark.parametrize("kind", [InventorySettings, LootSettings])
@pytest.mark.parametrize("page", ["docs/guarantees.md", "docs/deploy.md"])
def test_both_services_take_every_setting_of_a_pages_block(page, kind, monkeypatch):
    variables = pages.settings(pages.read(page))
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert {f"HAVERSACK_{name.upper()}" for name in kind().model_fields_set} >= variables.keys()
