"""The manual's tables and links keep up with the code. tests/docs runs its snippets and commands."""

import inspect
import re

import pytest
import typer

from haversack import ops
from haversack_inventory.settings import InventorySettings
from haversack_loot.settings import LootSettings
from haversack_tools.cli import build_app
from tests.helpers.paths import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")])
MANUAL = "".join(page.read_text() for page in PAGES if page.name != "CHANGELOG.md")


def test_the_sdk_page_gives_every_operations_arguments():
    def signature(function):
        bare = [
            each.replace(default=each.empty, annotation=each.empty)
            for each in inspect.signature(function).parameters.values()
        ]
        return f"`{function.__name__}{inspect.Signature(bare)}`"

    page = (ROOT / "docs" / "sdk.md").read_text()
    builders = [
        each for _, each in inspect.getmembers(ops, inspect.isfunction) if each.__module__ == ops.__name__
    ]
    assert len(builders) > 30
    assert [each for each in map(signature, [*builders, ops.drop_terms, ops.reach]) if each not in page] == []


def test_every_option_of_the_command_is_documented():
    commands = typer.main.get_command(build_app()).commands.values()
    options = {
        name for each in commands for option in each.params for name in option.opts if name[:2] == "--"
    }
    assert len(options) > 40
    assert options - set(re.findall(r"--[a-z-]+", MANUAL)) == set()


def test_every_setting_is_documented():
    names = {
        f"HAVERSACK_{name.upper()}"
        for settings in (InventorySettings, LootSettings)
        for name in settings.model_fields
    }
    assert {name for name in names if name not in MANUAL} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
