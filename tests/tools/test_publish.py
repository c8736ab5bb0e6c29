"""`publish` and `republish`, against running services."""

import pytest

from haversack import Inventory, Loot, errors, ops
from haversack_tools.pack.publishing import Publication
from tests.helpers.deployment import Deployment
from tests.helpers.services import Services as BothServices
from tests.helpers.waiting import wait_until
from tests.tools.support.game import command


def game(item):
    return f"items: {{{item}: {{}}}}\ntables: {{t: {{entries: [{{item: {item}}}]}}}}"


class Services:
    def __init__(self, deployment, haversack):
        self.inventory_service = inventory = deployment.start("inventory")
        self.loot_service = deployment.start("loot", inventory_address=inventory.address)
        self.inventory = deployment.enter_context(Inventory(inventory.address))
        self.loot = deployment.enter_context(Loot(self.loot_service.address))
        haversack.env["HAVERSACK_INVENTORY_ADDRESS"] = inventory.address
        haversack.env["HAVERSACK_LOOT_ADDRESS"] = self.loot_service.address

    def versions(self):
        return self.inventory.get_catalog().version, self.loot.get_tables().version

    def drop(self):
        return self.loot.roll(table="t").results[0].items[0].definition


@pytest.fixture
def services(deployment, haversack):
    return Services(deployment, haversack)


def test_publishing_and_going_back(haversack, services, pack):
    said = haversack("publish", pack.write("game.yaml", game("bone")).path)
    assert said.stdout.splitlines()[-1] == "Published catalog version 1 (new) and tables version 1 (new)."
    assert haversack("publish", pack.path).stdout.count("version 1 (unchanged)") == 2

    haversack("publish", pack.write("game.yaml", game("ring")).path)
    wait_until(lambda: services.drop() == "ring")

    haversack("republish", "--catalog", 1, "--tables", 1)
    assert services.versions() == (3, 3)
    wait_until(lambda: services.drop() == "bone")
    items = services.inventory.get_catalog().items
    assert (items["bone"]["retired"], items["ring"]["retired"]) == (False, True)

    assert "there is no version 9" in haversack("republish", "--catalog", 2, "--tables", 9, status=1).stderr
    assert services.versions() == (3, 3)


def test_a_publish_that_cannot_finish_changes_nothing(haversack, services, pack):
    pack.write("game.yaml", "items: {bone: {}}\ntables: {t: {entries: [{item: ring}]}}")
    assert "game.yaml:2: error" in haversack("publish", pack.path, status=1).stderr

    pack.write("game.yaml", game("bone"))
    for option in ("--replaces-catalog", "--replaces-tables"):
        assert "(VERSION_CONFLICT)" in haversack("publish", pack.path, option, 4, status=1).stderr
    assert services.versions() == (0, 0)

    services.loot_service.stop()
    assert services.loot_service.address in haversack("publish", pack.path, "--timeout", 0.2, status=1).stderr
    assert services.inventory.get_catalog().version == 0


def test_a_second_replica_of_each_service_follows_with_no_restart(haversack, deployment, services, pack):
    """Only numbers change: an unknown name or a new owner would make a replica look for new content."""

    def publish(count):
        content = f"""
            items: {{coin: {{max_stack: {count}}}}}
            templates: {{player: {{containers: {{bag: {{}}}}}}}}
            tables: {{purse: {{entries: [{{item: coin, count: {count}}}]}}}}
            """
        haversack("publish", pack.write("game.yaml", content).path)

    def served():
        stacks = inventory.apply("ada", ops.add("coin", 2), dry_run=True).delta.added
        return stacks[0].count, loot.roll(table="purse").results[0].items[0].count

    publish(1)
    services.inventory.create("ada", "player")
    inventory = deployment.enter_context(Inventory(deployment.start("inventory").address))
    loot = deployment.enter_context(
        Loot(deployment.start("loot", inventory_address=inventory.address).address)
    )
    assert served() == (1, 1)

    publish(2)
    wait_until(lambda: served() == (2, 2))


LIVE = """
    items: {bone: {}, pouch: {container: {}}}
    templates:
      player: {containers: {bag: {}, stash: {}, gear: {kind: equipment, slots: {head: [], feet: []}}}}
      zone: {}
    tables:
      t: {entries: [{item: bone, pity: {counter: rare, certain_at: 60}}]}
      spare: {}
    sources: {wolf: {table: t}, bear: {table: t}}
    pools: {Era.Old: {table: t}}
    """
REMOVALS = {
    "1 template: zone": ("      zone: {}\n", ""),
    "1 container: player.stash": ("stash: {}, ", ""),
    "1 container: inside pouch": ("{container: {}}", "{}"),
    "1 slot: player.gear.feet": (", feet: []", ""),
    "1 table: spare": ("      spare: {}\n", ""),
    "1 source: bear": (", bear: {table: t}", ""),
    "1 pool: era.old": ("Era.Old", "Era.New"),
    "1 pity counter: rare": ("rare", "epic"),
}


@pytest.fixture
def live(services, pack, monkeypatch, capsys):
    """The command, in this process, on a game that has LIVE published."""
    run = command(services, monkeypatch, capsys)
    run("publish", pack.write("game.yaml", LIVE).path, "--origin", "ours")
    return run


def test_each_kind_of_removal_is_named_and_refused_unless_it_is_allowed(live, services, pack):
    for removal, edit in REMOVALS.items():
        pack.write("game.yaml", LIVE.replace(*edit))
        assert f"  removes {removal}\n" in live("publish", pack.path, status=1)
    assert services.versions() == (1, 1)
    assert "tables version 2 (new)" in live("publish", pack.path, "--allow-removal")
    assert "  removes 1 pity counter: epic\n" in live("republish", "--tables", 1, status=1)


def test_one_sheet_of_a_pack_is_refused_and_a_players_things_stay_where_they_are(live, services, other_pack):
    services.inventory.create("ada", "player")
    services.inventory.apply(
        "ada", ops.add("bone", to="stash"), ops.add("pouch", to=ops.slot("gear", "head"))
    )
    before = services.inventory.get("ada")
    said = live("publish", other_pack.write("items.csv", "id,name\nbone,Bone\n").path / "items.csv", status=1)
    assert "removes 2 templates: player, zone" in said and "--allow-removal" in said
    assert (services.versions(), services.inventory.get("ada"), services.drop()) == ((1, 1), before, "bone")


def test_a_dry_run_prints_the_change_and_publishes_nothing(live, services, pack):
    assert (
        live("publish", pack.path, "--dry-run") == "It is the same as what is live. Nothing was published.\n"
    )
    pack.write("game.yaml", LIVE.replace("pouch: {container: {}}", "ring: {}").replace("60", "50"))
    assert live("publish", pack.path, "--dry-run").splitlines() == [
        "Compared with version 1 of the catalog, this",
        "  adds 1 item: ring",
        "  retires 1 item: pouch",
        "Compared with version 1 of the tables, this",
        "  changes 1 table: t",
        "Nothing was published.",
    ]
    assert services.versions() == (1, 1)


@pytest.mark.parametrize(
    "edit", [("bone: {}", "bone: {weight: %d}"), ("60", "6%d")], ids=["catalog", "tables"]
)
def test_of_two_who_publish_at_once_the_later_is_refused(live, services, pack, edit):
    def compared(number):
        own = pack.write("game.yaml", LIVE.replace(edit[0], edit[1] % number)).load()
        return Publication(services.inventory, services.loot, own.catalog, own.tables)

    first, second = compared(1), compared(2)
    first.send()
    before = services.versions()
    with pytest.raises(errors.VersionConflict, match="someone else has just published"):
        second.send()
    assert services.versions() == before


def test_a_job_replaces_only_what_came_from_its_own_origin(live, services, pack, other_pack):
    job = (
        "publish",
        pack.write("game.yaml", LIVE.replace("60", "61")).path,
        "--origin",
        "ours",
        "--same-origin",
    )
    assert "tables version 2 (new)" in live(*job)
    live("publish", other_pack.write("game.yaml", LIVE.replace("60", "62")).path)
    assert "Kept the live content: version 3 of the tables was published from elsewhere" in live(*job)
    assert services.versions() == (1, 3)


def test_a_game_whose_retired_items_were_forgotten_is_exported_and_imported(live, pack, tmp_path, redis_url):
    live("publish", pack.write("game.yaml", LIVE.replace("bone: {}", "bone: {}, wrong: {}")).path)
    assert "removes 1 retired item" not in live("republish", "--catalog", 1)
    assert "removes 1 retired item: wrong" in live("republish", "--catalog", 1, "--forget-retired")
    live("export", tmp_path / "all.jsonl")
    with Deployment(redis_url, tmp_path) as deployment:
        other = BothServices(deployment)
        live("import", tmp_path / "all.jsonl", at=other)
        assert ["wrong" in other.inventory.get_catalog(n).items for n in (1, 2, 3, 4)] == [
            False,
            True,
            True,
            False,
        ]


def test_forgetting_an_item_that_is_still_live_is_a_removal(live, services, pack):
    live("publish", pack.write("game.yaml", LIVE.replace("bone: {}", "bone: {}, wrong: {}")).path)
    back = "republish", "--catalog", 1
    assert "  retires 1 item: wrong\n" in live(*back, "--dry-run")
    said = live(*back, "--forget-retired", status=1)
    assert "  removes 1 item: wrong\n" in said and "retires" not in said
    live(*back, "--forget-retired", "--allow-removal")
    assert "wrong" not in services.inventory.get_catalog().items


def test_a_rename_is_no_removal_and_cannot_be_republished_across(haversack, services, pack):
    haversack("publish", pack.write("game.yaml", game("bone")).path)
    pack.write("game.yaml", game("rib").replace("rib: {}", "rib: {renamed_from: [bone]}"))
    assert "renames 1 item: bone to rib" in haversack("publish", pack.path).stdout
    assert "has been renamed to 'rib'" in haversack("republish", "--catalog", 1, status=1).stderr
