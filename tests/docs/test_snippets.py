"""The Python and the `haversack` commands on the manual's pages, run as they are written."""

import re
import shutil
import subprocess
import sys

import pytest
from openpyxl import Workbook

from haversack import Credentials, Inventory, ops
from haversack_tools.pack import SAMPLE
from tests.docs import pages
from tests.helpers.sample_game import TOKENS


@pytest.fixture
def fresh(game):
    """The game, without the owners that the pages name."""
    for owner in ("ada", "bob", "crypt", "smith"):
        game.inventory.erase_owner(owner)
        game.loot.erase_player(owner)
    return game


@pytest.fixture
def shell(fresh, tmp_path):
    """Runs a page's command as an admin, and returns the lines that it printed."""
    env = pages.shell_environment(fresh.environment() | {"HAVERSACK_TOKEN": TOKENS["admin"]})

    def run(command, status=0):
        done = subprocess.run(
            command, shell=True, cwd=tmp_path, env=env, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == status, f"{command}\n{done.stdout}{done.stderr}"
        return done.stdout.splitlines()

    return run


@pytest.fixture
def inventory(game):
    """A game server's client, whose name shows in the history."""
    with Inventory(
        game.inventory.address, credentials=Credentials(token=TOKENS["game"]), timeout=30
    ) as client:
        yield client


def commands(page, *names):
    found = [
        step
        for step in pages.steps(pages.read(f"docs/{page}"))
        if re.match(rf"haversack ({'|'.join(names)})\b", step.command)
    ]
    assert {step.command.split()[1] for step in found} == set(names)
    return found


@pytest.mark.parametrize(
    ("names", "prints"),
    [
        (["README.md", "docs/ledger.md"], "ada now holds"),
        (["docs/sdk.md", "docs/inventory.md"], "new: wooden_shield"),
        (["docs/cursor.md"], "sell 6 gold"),
        (["docs/loot-calls.md"], "legendary"),
    ],
    ids=["README", "sdk", "cursor", "loot"],
)
def test_a_pages_python_runs_on_the_sample_game(fresh, names, prints):
    program = "\n".join(block for name in names for block in pages.blocks(pages.read(name), "python"))
    env = pages.shell_environment(fresh.environment())
    done = subprocess.run([sys.executable, "-c", program], env=env, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert prints in done.stdout


def test_the_odds_on_the_loot_page_are_the_real_ones(shell, tmp_path):
    (tmp_path / "tools").symlink_to(pages.ROOT / "tools")
    shutil.copytree(SAMPLE, tmp_path / "before")
    edited = shutil.copytree(SAMPLE, tmp_path / "after") / "loot.yaml"
    edited.write_text(edited.read_text().replace("star_opal, weight: 1,", "star_opal, weight: 2,"))
    (recipes := tmp_path / "recipes").mkdir()
    for number, block in enumerate(
        pages.blocks(pages.read("docs/loot.md").partition("## Recipes")[2], "yaml")
    ):
        (recipes / f"{number}.yaml").write_text(block)
    shell("haversack check recipes --strict")
    for step in commands("loot.md", "odds", "simulate", "diff"):
        pages.expect(step.printed, iter(shell(step.command)))
    assert (tmp_path / "loot-box.svg").read_text("utf-8") == pages.read("docs/loot-box.svg")


def test_a_new_pack_is_checked_published_and_taken_back(shell, game):
    init, check, *_, publish, republish = commands("content.md", "init", "check", "publish", "republish")
    for step in (init, check, publish):
        pages.expect_same_shape(step.printed, shell(step.command))
    assert "blacksmith" not in game.inventory.get_catalog().templates
    pages.expect_same_shape(republish.printed, shell(republish.command))
    assert "blacksmith" in game.inventory.get_catalog().templates


def test_status_and_gifts(shell, game):
    game.inventory.create("ada", "player")
    for step in commands("commands.md", "status", "give"):
        pages.expect_same_shape(step.printed, shell(step.command))
    held = {
        (item.definition, item.count, item.position.container) for item in game.inventory.get("ada").items
    }
    assert {("gold", 600, "wallet"), ("iron_sword", 1, "mail")} <= held


def test_the_faults_on_the_content_page_are_reported_as_shown(shell, tmp_path):
    pack = tmp_path / "my_game"
    pack.mkdir()
    (pack / "items.csv").write_text("id,name,width,height,max_stak\nherb,Herb,1,1,5\n")
    (pack / "loot.yaml").write_text(
        "tables:\n  swamp:\n    entries:\n" + "      - item: herb\n" * 8 + "      - item: hreb\n"
    )
    book = Workbook()
    book.active.title = "Drops"
    for row in [
        ["table", "item", "weight", "count"],
        *[["eel", "herb", 1, 1]] * 5,
        ["eel", "herb", 1, "3..1"],
    ]:
        book.active.append(row)
    book.save(pack / "game.xlsx")
    *_, check = commands("content.md", "check")
    assert shell(f"{check.command} 2>&1", status=1) == check.printed


def test_watch_prints_a_gift_as_shown(fresh, inventory):
    (watch,) = commands("commands.md", "watch")
    inventory.create("ada", "player")
    inventory.create("crypt", "zone")
    env = pages.shell_environment(fresh.environment())
    with subprocess.Popen(
        watch.command.split(), env=env, stdout=subprocess.PIPE, encoding="utf-8"
    ) as process:
        try:
            pages.expect_same_shape(watch.printed[:2], process.stdout)
            gift = ops.add("jade", 2), ops.remove(ops.of("gold", 30))
            inventory.apply("ada", *gift, request_id="gift-1", note="ticket 4417")
            pages.expect_same_shape(watch.printed[2:], process.stdout)
        finally:
            process.terminate()


def test_the_audit_reports_a_duplicate_as_shown(shell, game):
    for owner in list(game.inventory.list_owners()):
        game.inventory.erase_owner(owner)
    for owner in ("ada", "bob", "crypt", "smith"):
        game.inventory.create(owner, "zone")
    (sword,) = game.inventory.apply("ada", ops.add("iron_sword", to=ops.point("ground", 0, 0))).delta.added
    backup = game.inventory.export_owner("ada")
    game.inventory.apply(
        "ada", ops.exchange(give=sword, give_to=ops.point("ground", 0, 0)), counterparty="bob"
    )
    game.inventory.import_owner(backup, overwrite=True, force=True)
    (audit,) = commands("support.md", "audit")
    pages.expect_same_shape(audit.printed, shell(audit.command, status=1))


def test_a_lost_sword_is_traced_and_restored(shell, inventory):
    for owner, template in (("ada", "player"), ("bob", "player"), ("crypt", "zone")):
        inventory.create(owner, template)
    (sword,) = inventory.apply("ada", ops.add("iron_sword")).delta.added
    inventory.apply("ada", ops.exchange(give=sword, authority="agreed"), counterparty="bob")
    inventory.apply("bob", ops.remove(sword), note="salvaged")
    entries = {}
    for owner, to in (("ada", "bag"), ("crypt", ops.point("ground", 0, 0))):
        inventory.apply(owner, ops.add("jade", to=to))
        inventory.apply(owner, ops.remove(ops.of("jade")))
        entries[owner] = next(inventory.history(owner)).id

    recent, in_march, trail, *restores = commands("support.md", "history", "trail", "restore")
    assert sword.id in "".join(shell(recent.command))
    assert shell(in_march.command) == []
    pages.expect_same_shape(trail.printed, shell(re.sub(r"\w+$", sword.id, trail.command)))
    for step in restores:
        shell(step.command.replace("ENTRY", entries[step.command.split()[2]]))
    jades = [item.position.container for item in inventory.get("ada").items if item.definition == "jade"]
    assert jades == ["bag", "stash"]


def test_the_questions_across_owners_are_answered_as_shown(shell, game, inventory):
    for owner in list(game.inventory.list_owners()):
        game.inventory.erase_owner(owner)
    for owner in ("ada", "bob"):
        inventory.create(owner, "player")
    game.loot.grant("ada", table="loot_box", draws=100)
    for step in commands("support.md", "economy", "holders", "rates"):
        shown, printed = ([line.split() for line in lines] for lines in (step.printed, shell(step.command)))
        heading = next(words for words in shown if words[0] in ("Item", "Owner"))
        assert printed[printed.index(heading) + 1][0] in ("gold", "ada", "bob", "health_potion")


def test_a_backup_rolls_one_player_back(shell, game):
    before = game.inventory.create("ada", "player")
    *_, everything, one, check, add_missing, roll_back = commands("backup.md", "export", "import")
    for step in (everything, one, check):
        shell(step.command)
    game.inventory.apply("ada", ops.add("jade"))
    shell(add_missing.command, status=1)  # All that the file holds is there already.
    shell(roll_back.command)
    assert [item.id for item in game.inventory.get("ada").items] == [item.id for item in before.items]
