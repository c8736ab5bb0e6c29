"""The manual's snippets run, and its tables keep up with the code."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from haversack_inventory.settings import InventorySettings
from haversack_loot.settings import LootSettings
from tests.support.services import Services

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    ("page", "prints"), [("docs/sdk.md", "new: wooden_shield"), ("README.md", "ada now holds")]
)
def test_a_pages_python_snippets_run_on_the_sample_game(deployment, page, prints):
    services = Services(deployment)
    env = os.environ | {
        "HAVERSACK_INVENTORY_ADDRESS": services.inventory_service.address,
        "HAVERSACK_LOOT_ADDRESS": services.loot_service.address,
    }
    sample = ROOT / "tools" / "haversack_tools" / "sample"
    subprocess.run([sys.executable, "-m", "haversack_tools", "publish", sample], env=env, check=True)
    program = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))
    result = subprocess.run([sys.executable, "-c", program], env=env, capture_output=True, text=True)
    assert (result.returncode, prints in result.stdout) == (0, True), result.stderr


def test_every_setting_is_documented():
    manual = "".join(page.read_text() for page in PAGES)
    names = {
        f"HAVERSACK_{name.upper()}"
        for settings in (InventorySettings, LootSettings)
        for name in settings.model_fields
    }
    assert {name for name in names if name not in manual} == set()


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
