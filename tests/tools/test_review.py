"""`diff` over a whole pack, `versions` and `pull`, and the news of a version."""

import json
import shlex

import pytest

from haversack import Inventory, Mirror, errors, events, ops
from haversack_tools.pack import SAMPLE, load_pack
from tests.docs import pages
from tests.helpers.waiting import wait_until
from tests.tools.test_publish import Services

OLD = """
    items:
      gold: {max_stack: 999}
      sword: {tags: [Weapon], properties: {icon: a.png}}
      herb: {max_stack: 30}
      relic: {}
      pouch: {container: {size: [2, 2]}}
    templates:
      player: {containers: {bag: {size: [9, 9]}, belt: {kind: list}}}
      mule: {}
    recipes: {brew: {inputs: [herb x2], outputs: [relic]}}
    vendors: {smith: {currency: gold, offers: {sword: {buy_price: 24, sell_price: 7}}}}
    tables:
      t: {entries: [{item: gold}, {item: sword, pity: {counter: rare, certain_at: 9}}]}
"""
NEW = """
    items:
      gold: {max_stack: 999}
      sword: {size: [1, 3], tags: [Weapon], properties: {icon: b.png}}
      mint: {max_stack: 30, renamed_from: [herb]}
      pouch: {container: {size: [2, 1]}}
      gem: {max_stack: 5}
    templates:
      player: {containers: {bag: {size: [9, 9]}}}
    recipes: {brew: {inputs: [mint x2], outputs: [gem]}}
    vendors: {smith: {currency: gold, offers: {sword: {buy_price: 24, sell_price: 700}}}}
    tables:
      t: {entries: [{item: sword}, {item: gold}]}
"""


@pytest.fixture
def services(deployment, haversack):
    return Services(deployment, haversack)


def test_diff_covers_the_whole_pack(haversack, pack, other_pack):
    sides = pack.write("a.yaml", OLD).path, other_pack.write("a.yaml", NEW).path
    lines = [line.strip() for line in haversack("diff", *sides).stdout.splitlines()]
    moves = "what no longer fits moves to a free place, or else to overflow"
    assert set(lines) >= {
        "renames item herb to mint",
        "adds item gem: {name: gem, max_stack: 5}",
        "size: [1, 1] → [1, 3]",
        "properties.icon: a.png → b.png",
        "retires item relic",
        "containers.belt: {kind: list} → none",
        "removes template mule",
        "outputs.gem: none → {item: gem}",
        "offers.sword.sell_price: 7 → 700",
        "entries.(order): [gold, sword] → [sword, gold]",
        "removes pity counter rare",
        f"item sword: covers other cells: {moves}",
        "item sword: sells to smith for 700 gold in place of 7 gold",
        "item herb: becomes mint",
        "item relic: is retired: owners keep theirs, and it works as before",
        f"item pouch: the container contents changes in size: {moves}",
        "template player: each loses the container belt: "
        "what is in it moves to a free place, or else to overflow",
        "pity counter rare: every player's count starts again",
    }
    assert not any("item gold" in line for line in lines)
    said = json.loads(haversack("diff", *sides, "--json").stdout)
    keys = {"offers.sword.sell_price": {"old": 7, "new": 700}}
    assert {"verb": "changes", "kind": "vendor", "name": "smith", "keys": keys} in said["content"]
    (loop,) = said["loops"]
    assert "buy sword from smith → sell sword to smith" in loop and loop in lines
    assert haversack("diff", sides[1], sides[1]).stdout == "No odds change.\n"


def test_diff_counts_what_is_held_and_takes_any_version(haversack, services, pack, other_pack):
    haversack("publish", pack.write("a.yaml", OLD).path)
    for owner, herbs in (("ada", 40), ("bob", 2)):
        services.inventory.create(owner, "player")
        services.inventory.apply(owner, ops.add("herb", herbs))
    assert haversack("diff", pack.path).stdout == "No odds change.\n"
    against_live = haversack("diff", other_pack.write("a.yaml", NEW).path).stdout
    assert "item herb (42 held by 2 owners): becomes mint" in against_live
    assert "item relic (nobody holds any): is retired" in against_live

    haversack("publish", other_pack.path, "--allow-removal")
    assert haversack("diff", "@catalog=1,tables=1", "@live").stdout == against_live
    only_tables = json.loads(haversack("diff", "@live", "@tables=1", "--json").stdout)["content"]
    assert {each["kind"] for each in only_tables} == {"table", "pity counter"}
    assert "there is no version 9" in haversack("diff", "@catalog=9", status=1).stderr
    assert "expected a pack, @live" in haversack("diff", "@3", status=1).stderr


def test_diff_says_when_there_is_no_ledger_to_count_from(haversack, deployment, pack, other_pack):
    deployment.new_ledger = lambda folder, name: "none"
    Services(deployment, haversack)
    haversack("publish", pack.write("a.yaml", OLD).path)
    said = haversack("diff", other_pack.write("a.yaml", NEW).path)
    assert "keeps no ledger" in said.stderr and "item herb: becomes mint" in said.stdout


def test_any_version_is_pulled_as_the_pack_that_it_was(haversack, services, pack):
    assert "nothing has been published" in haversack("pull", "none", status=1).stderr
    haversack("publish", SAMPLE)
    awkward = ["1e3", "007", "no", "null", "~", "", " a: b #c", "a\nb", "\xa0é", "1-3", 1e-7, 2.0, True, None]
    items = {"1e3": {"properties": {"all": awkward}}, "0x10": {"name": "1.50"}}
    haversack("publish", pack.write("a.json", json.dumps({"items": items})).path, "--allow-removal")

    haversack("pull", "first", "--catalog", 1, "--tables", 1)
    assert load_pack(haversack.folder / "first") == load_pack(SAMPLE)
    haversack("pull", "live")
    assert load_pack(haversack.folder / "live") == pack.load()
    assert haversack("publish", "live").stdout.count("(unchanged)") == 2
    assert "live is not empty" in haversack("pull", "live", status=1).stderr


def test_versions_says_who_published_what_and_why(haversack, services, pack):
    assert haversack("versions").stdout == "Nothing has been published.\n"
    haversack("publish", pack.write("a.yaml", OLD).path, "--note", "two\nlines", "--origin", "ci")
    said = json.loads(haversack("versions", "--json").stdout)
    for (only,) in (said["catalog"], said["tables"]):
        assert (only["version"], only["origin"], only["note"]) == ("1", "ci", "two\nlines")
    _, *rows = haversack("versions").stdout.splitlines()
    assert [row.split()[2:] for row in rows] == [[part, "1", "(live)", "ci", "two", "lines"] for part in said]


def test_followers_hear_each_new_version_once_across_a_restart(deployment, services):
    inventory, loot = services.inventory, services.loot

    def publish(count):
        inventory.publish_catalog({"items": {"gold": {"max_stack": count}}}, note=f"v{count}")
        loot.publish_tables({"tables": {"t": {"rolls": count}}}, note=f"v{count}")

    publish(1)
    publish(2)
    feeds = [iter(client.versions(after=1, follow=True)) for client in (inventory, loot)]
    assert [next(feed).note for feed in feeds] == ["v2", "v2"]
    publish(3)
    assert [next(feed).version for feed in feeds] == [3, 3]

    services.loot_service.stop()
    port = int(services.loot_service.address.rpartition(":")[2])
    deployment.start("loot", port=port, inventory_address=inventory.address)
    publish(4)
    assert [next(feed).version for feed in feeds] == [4, 4]
    with pytest.raises(errors.FeedPositionLost):
        list(inventory.versions(after=5))


def test_a_mirror_hears_of_a_new_catalog(deployment):
    service = deployment.start("inventory", heartbeat_seconds=0.1)
    with Inventory(service.address) as inventory:
        inventory.publish_catalog({"templates": {"player": {}}})
        inventory.create("ada", "player")
        with Mirror(inventory, ["ada"]) as mirror:
            heard = []
            mirror.on(events.CatalogChanged, lambda event: heard.append(event.version))
            assert mirror.catalog_version == 1
            inventory.publish_catalog({"templates": {"player": {}, "mule": {}}})
            wait_until(lambda: heard)
            mirror.follow("bob")
            assert (heard, mirror.catalog_version) == ([2], 2)


def test_the_designers_walk_goes_as_the_manual_shows(haversack, services):
    walk = pages.read("docs/content.md").partition("## Files")[0]
    init, check, _, _, publish, warn, *review = pages.steps(walk)
    folder = haversack.folder / "my_game"

    def run(step):
        said = haversack(*shlex.split(step.command, comments=True)[1:])
        pages.expect_same_shape(step.printed, (said.stderr + said.stdout).splitlines())

    def edit(name, old, new):
        (folder / name).write_text((folder / name).read_text().replace(old, new))

    for step in (init, check, publish):
        run(step)
    for player in ("ada", "bob"):
        services.inventory.create(player, "player")
    (folder / "prices.csv").write_text(pages.blocks(walk, "csv")[0])
    run(warn)
    edit("prices.csv", "700", "7")
    edit("items.csv", "1,1,5,", "1,1,3,")
    edit("loot.yaml", "weight: 2,", "weight: 4,")
    for step in review:
        run(step)
