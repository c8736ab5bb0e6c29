"""`haversack export` and `import`."""

import copy
import gzip
import io
import json

import pytest

from haversack import Inventory, errors, ops
from haversack_tools.commands.support import shared
from haversack_tools.support import export_file
from haversack_tools.text.terminal import SafeConsole
from tests.helpers.world import CATALOG
from tests.tools.support.game import HERE, TABLES, Game


@pytest.fixture
def file(tmp_path):
    (tmp_path / "backups").mkdir()
    return tmp_path / "backups" / "backup.jsonl"


@pytest.fixture
def exported(game, haversack, file):
    game.ada.using(once_key="quest").add("sword", attributes={"name": "Ægis\u2028"})
    game.loot.grant("ada", table="wish", once_key="gift")
    assert "4 owners, the loot data of 1 player and 2 content versions" in haversack("export", file)
    return file


def test_a_whole_game_moves_to_an_empty_deployment_with_every_content_version(deployment, haversack, file):
    old = Game(deployment).publish().start_over()
    old.loot.grant("ada", table="wish", once_key="gift")
    old.ada.using(once_key="quest").add("sword")
    arrowless = copy.deepcopy(CATALOG)
    del (
        arrowless["items"]["arrow"],
        arrowless["recipes"]["arrows"],
        arrowless["vendors"]["gunsmith"]["offers"]["case"],
    )
    arrowless["items"]["bolt"] = {}
    old.inventory.publish_catalog(arrowless)
    old.loot.publish_tables({"tables": {"wish": {"entries": [{"item": "bolt"}]}}})
    old.loot.drop("cave", HERE, table="wish", player="ada", once_key="boss")
    haversack("export", file, at=old)
    before = game_state(old)
    old.redis.delete(*deployment.keys())

    assert "publish the pack first" in haversack("import", file, "--owner", "ada", at=old, status=1)
    assert haversack("import", file, at=old).splitlines() == [
        "Content: 4 versions published.",
        "Owners: 4 added.",
        "Loot data: 2 added.",
    ]
    haversack("ledger", "--adopt", at=old)

    assert game_state(old) == before
    assert "2 matched" in haversack("replay", "ada", at=old)
    assert old.loot.grant("ada", table="wish", once_key="gift").replayed
    with pytest.raises(errors.AlreadyApplied):
        old.ada.using(once_key="quest").add("sword")
    haversack("audit", at=old)
    assert "version 2 would supersede the content" in haversack("import", file, status=1)


def game_state(game):
    return (
        [
            [(item.id, item.count, item.position) for item in game.items(each)]
            for each in (game.ada, game.cave)
        ],
        game.loot.get_pity("ada"),
        list(game.loot.list_rolls("ada")),
        [(game.inventory.get_catalog(version), game.loot.get_tables(version)) for version in (1, 2)],
    )


def test_an_import_leaves_those_that_exist_alone(game, haversack, exported):
    game.ada.add("gold")
    game.inventory.delete("bob")
    printed = haversack("import", exported, status=1)
    assert (
        "Owners: 1 added, 3 left alone (ada, cat, cave).\nLoot data: 0 added, 1 left alone (ada)." in printed
    )
    assert (game.count(game.ada, "gold"), game.items(game.bob)) == (1, [])


def test_one_owner_is_rolled_back_from_a_whole_backup(game, haversack, exported):
    for owner in (game.ada, game.bob, game.cat):
        game.loot.grant(owner.id, table="wish")
    printed = haversack("import", exported, "--owner", "ada", "--owner", "bob", "--overwrite")
    assert "2 replaced" in printed
    assert [game.count(owner, "arrow") for owner in (game.ada, game.bob, game.cat)] == [1, 0, 1]
    assert [game.loot.get_pity(name) for name in ("ada", "bob", "cat")] == [{"ring": 1}, {}, {"ring": 1}]
    assert "nothing of 'eve'" in haversack("import", exported, "--owner", "eve", status=1)


def test_other_content_under_the_same_number_stops_an_import_before_it_begins(game, haversack, exported):
    records = list(export_file.read(exported))
    (tables,) = [record for record in records if record.kind == "tables"]
    tables.data["content"] = {"tables": {"wish": TABLES["tables"]["wish"]}}
    export_file.write(exported, records)
    game.inventory.delete("bob")
    before = game.raw()
    assert f":{tables.line}: tables version 1 is other content" in haversack("import", exported, status=1)
    assert game.raw() == before
    assert "1 added" in haversack("import", exported, "--no-content", "--overwrite")


def test_a_record_that_the_service_refuses_is_named_by_its_line_and_the_rest_goes_in(
    game, haversack, exported
):
    records = list(export_file.read(exported))
    (ada,) = [record for record in records if (record.kind, record.name) == ("owner", "ada")]
    del ada.data["records"]["c:bag"]
    export_file.write(exported, records)
    printed = haversack("import", exported, "--overwrite", status=1)
    assert f"{exported}:{ada.line}: the exported owner 'ada' is damaged" in printed
    assert "3 replaced, 1 refused" in printed


def test_the_loot_data_of_a_refused_owner_is_not_rolled_back(game, haversack, exported):
    records = list(export_file.read(exported))
    (ada,) = [record for record in records if (record.kind, record.name) == ("owner", "ada")]
    del ada.data["records"]["c:bag"]
    export_file.write(exported, records)
    game.loot.grant("ada", table="wish")
    printed = haversack("import", exported, "--overwrite", status=1)
    assert (game.count(game.ada, "arrow"), game.loot.get_pity("ada")) == (2, {"ring": 2})
    assert "the loot data of 'ada' stays as it is" in printed


def test_an_owner_does_not_go_back_without_a_trading_partner_whose_copy_is_damaged(game, haversack, exported):
    records = list(export_file.read(exported))
    (bob,) = [record for record in records if (record.kind, record.name) == ("owner", "bob")]
    del bob.data["records"]["c:bag"]
    export_file.write(exported, records)
    game.ada.using(counterparty="bob").exchange(give=ops.of("arrow", 1), authority="agreed")
    printed = haversack("import", exported, "--overwrite", status=1)
    assert "'ada' has traded since the export: gave 1 arrow to 'bob'" in printed
    assert (game.count(game.ada, "arrow"), game.count(game.bob, "arrow")) == (0, 1)


def without_line(number):
    return lambda lines: lines[: number - 1] + lines[number:]


FAULTS = {
    ":8: the file has been cut short": lambda lines: lines[:-1],
    ":8: the line has been cut short": lambda lines: [*lines[:7], lines[7][:500]],
    ":8: 7 records were written, not 6": without_line(5),
    ":1: this is not a file": without_line(1),
    ":1: it is in format 3": lambda lines: [lines[0].replace(b'"format":2', b'"format":3'), *lines[1:]],
    ":3: the record does not match its checksum": lambda lines: [
        line.replace(b"sword", b"sw\xffrd") for line in lines
    ],
    ":4: owner 'ada' is here twice": lambda lines: lines[:3] + lines[2:],
    ":10: there is more after the end": lambda lines: lines + lines,
    ":2: the line is not JSON": lambda lines: [lines[0], b"oops\n", *lines[1:]],
    ":2: the line is not a JSON object": lambda lines: [lines[0], b"[]\n", *lines[1:]],
    ":2: there is no kind of record": lambda lines: [lines[0], b'{"kind":[]}\n', *lines[1:]],
    " is compressed": lambda lines: [gzip.compress(b"".join(lines))],
}


def test_a_faulty_file_is_refused_by_its_line_before_anything_is_stored(game, haversack, exported):
    lines, before = exported.read_bytes().splitlines(keepends=True), game.raw()
    for complaint, spoil in FAULTS.items():
        exported.write_bytes(b"".join(spoil(lines)))
        assert f"{exported}{complaint}" in haversack("import", exported, "--overwrite", status=1)
    assert game.raw() == before


def test_a_file_survives_windows_and_reformatting(exported):
    records = [record[:2] for record in export_file.read(exported)]
    lines = [json.dumps(json.loads(line), ensure_ascii=False) for line in exported.read_bytes().splitlines()]
    for encoding in ("utf-8-sig", "utf-16"):
        exported.write_bytes("\r\n\r\n".join(lines).encode(encoding))
        assert [record[:2] for record in export_file.read(exported)] == records


def test_a_failed_export_leaves_the_earlier_file_and_no_other(haversack, exported, monkeypatch):
    earlier = exported.read_bytes()
    assert "--force" in haversack("export", exported, status=1)
    assert "anything of 'eve'" in haversack("export", exported, "--force", "--owner", "eve", status=1)

    def fail(*_, **__):
        raise errors.Unavailable("gone")

    monkeypatch.setattr(Inventory, "export_owner", fail)
    haversack("export", exported, "--force", status=1)
    assert ([*exported.parent.iterdir()], exported.read_bytes()) == ([exported], earlier)


def test_one_owner_is_exported_without_content(haversack, exported):
    haversack("export", exported, "--force", "--owner", "ada")
    assert [(each.kind, each.name) for each in export_file.read(exported)] == [
        ("player", "ada"),
        ("owner", "ada"),
    ]
    assert "is whole: 1 owner" in haversack("import", exported, "--check")


def test_a_terminal_gets_a_progress_bar(monkeypatch):
    screen = io.StringIO()
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(shared, "err", SafeConsole(file=screen, force_terminal=True, width=100))
    with shared.progress_bar() as progress:
        assert list(progress("abc", "Exporting owners", 3)) == ["a", "b", "c"]
    assert "Exporting owners" in screen.getvalue()
