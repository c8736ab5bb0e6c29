import copy
import csv
import io
import json
import re
import sys
from xml.etree import ElementTree

import pytest

from haversack import ops
from haversack_tools import cli
from haversack_tools.pack import SAMPLE
from tests.loot.game import HERE

AWKWARD = "=[bold]<b>&"
PACK = {
    "items": {
        "bone": {},
        "sword": {"name": "Rusty, Old"},
        "ring": {},
        "unused": {},
        AWKWARD: {"name": "@risk"},
    },
    "tables": {
        "skeleton": {
            "entries": [
                {"item": "bone", "weight": 100},
                {"item": "sword", "weight": 20, "min_level": 3},
                {"item": "ring", "weight": 5, "required_tags": ["Elite"], "luck_factor": 1},
            ]
        },
        "wish": {
            "entries": [
                {"item": AWKWARD, "pity": {"counter": "star", "certain_at": 2}},
                {"nothing": True},
            ]
        },
    },
    "sources": {"captain": {"table": "skeleton", "level_override": 9, "tags": ["Elite"]}},
}


@pytest.fixture
def haversack(monkeypatch, capsys):
    """Runs the command, checks its exit status, and returns its output; or on failure, its error."""

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["haversack", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            cli.main()
        printed = capsys.readouterr()
        assert ending.value.code == status, printed.err
        return printed.err if status else printed.out

    return run


@pytest.fixture
def pack(tmp_path):
    return write(tmp_path / "pack.json", PACK)


def write(path, content):
    path.write_text(json.dumps(content))
    return path


def rows(text):
    return [re.split(r"\s{2,}", line.strip()) for line in text.splitlines()]


def chances(document):
    return {item: pytest.approx(figures["chance"]) for item, figures in document["items"].items()}


def test_odds_prints_chance_one_in_n_and_mean(haversack, pack):
    printed = rows(haversack("odds", pack, "skeleton", "--level", 3, "--tag", "elite", "--entries"))
    assert ["sword", "16%", "1 in 6.25", "0.16"] in printed
    assert ["ring", "5", "4%", "100%"] in printed
    assert ["(total)", "125"] in printed


def test_odds_as_json_for_a_source_with_quantity_and_luck(haversack, pack):
    document = json.loads(haversack("odds", pack, "captain", "--quantity", 0.5, "--luck", 5, "--json"))
    assert list(document) == ["items", "nothing"]
    assert document["items"]["ring"] == pytest.approx({"chance": 0.1, "mean": 0.1})
    assert document["nothing"] == pytest.approx(0.5)


def test_odds_with_pity_are_for_the_long_run_or_the_counters_given(haversack, pack):
    assert chances(json.loads(haversack("odds", pack, "wish", "--json"))) == {AWKWARD: 2 / 3}
    assert chances(json.loads(haversack("odds", pack, "wish", "--json", "--pity", "star=1"))) == {AWKWARD: 1}
    assert "long run" in haversack("odds", pack, "wish")


def test_a_sweep_joins_levels_with_equal_odds(haversack, pack):
    printed = rows(haversack("odds", pack, "skeleton", "--levels", "1-60"))
    assert [row[:3] for row in printed if len(row) == 5][1:] == [
        ["1-2", "bone", "100%"],
        ["3-60", "bone", "83.33%"],
    ]
    levels = json.loads(haversack("odds", pack, "skeleton", "--levels", "2-3", "--json"))["levels"]
    assert (chances(levels["2"]), chances(levels["3"])) == ({"bone": 1}, {"bone": 5 / 6, "sword": 1 / 6})


def test_what_drops_this_names_every_origin_and_what_it_takes(haversack, pack):
    printed = haversack("odds", pack, "--item", "ring")
    assert ["source captain", "9 (fixed)", "4%", "1 in 25", "0.04"] in rows(printed)
    assert ["table skeleton", "1", "0%", "never", "0"] in rows(printed)
    assert ("needs: tag Elite" in printed, "wish" in printed) == (True, False)
    assert haversack("odds", pack, "--item", "unused") == "Nothing drops unused.\n"


def test_the_disclosure_table_keeps_text_as_text(haversack, pack):
    (row,) = csv.DictReader(io.StringIO(haversack("odds", pack, "wish", "--csv")))
    assert (row["item"], row["name"], row["chance_percent"], row["one_in"]) == (
        f"'{AWKWARD}",
        "'@risk",
        "66.666667",
        "1.5",
    )
    assert AWKWARD in haversack("odds", pack, "wish")


def test_an_estimate_is_labelled_in_every_format(haversack, tmp_path):
    items = {f"i{n}": {} for n in range(1500)}
    entries = [{"item": item, "weight": 100 + n} for n, item in enumerate(items)]
    big = write(
        tmp_path / "big.json",
        {"items": items, "tables": {"t": {"unique": True, "rolls": 90, "entries": entries}}},
    )
    for form, label in [
        ((), "An estimate from"),
        (("--json",), '"estimated_from"'),
        (("--csv",), "estimated from"),
    ]:
        assert label in haversack("odds", big, "t", *form)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["skeletn"], "did you mean 'skeleton'"),
        (["--item", "rign"], "did you mean 'ring'"),
        ([], "name a TABLE"),
        (["skeleton", "--levels", "9-1"], "a rising range"),
        (["skeleton", "--levels", "1-99999"], "the limit is 1,000"),
        (["skeleton", "--json", "--csv"], "only one of --json and --csv"),
        (["skeleton", "--quantity", "nan"], "finite"),
        (["skeleton", "--quantity", "1001"], "the limit is 1,000"),
        (["skeleton", "--tag", "two words"], "joined by dots"),
        (["wish", "--pity", "stra=3"], "did you mean 'star'"),
        (["wish", "--pity", "star"], "such as five_star=73"),
    ],
)
def test_a_bad_question_gets_its_cause(haversack, pack, arguments, cause):
    assert cause in haversack("odds", pack, *arguments, status=1)


def test_simulate_sets_the_rollers_counts_beside_the_odds_and_draws_a_chart(haversack, pack, tmp_path):
    run = ["simulate", pack, "wish", "--draws", 3000, "--seed", 1]
    document = json.loads(haversack(*run, "--json", "--chart", tmp_path / "chart.svg"))
    seen = document["seen"]["items"][AWKWARD]["chance"]
    assert seen == pytest.approx(2 / 3, abs=0.03)
    assert list(document["tries"]["counts"]) == ["1", "2"]
    (row,) = (row for row in rows(haversack(*run)) if row[0] == AWKWARD)
    assert (row[1], row[3]) == (f"{round(seen * 3000):,}", "66.67%")
    assert AWKWARD in [element.text for element in ElementTree.parse(tmp_path / "chart.svg").iter()]
    assert "must end in .svg" in haversack(*run, "--chart", tmp_path / "chart.png", status=1)


def test_diff_finds_a_change_that_shows_only_at_some_level_and_tag(haversack, pack, tmp_path):
    changed = copy.deepcopy(PACK)
    changed["tables"]["skeleton"]["entries"][2] |= {"weight": 30, "min_level": 3}
    del changed["tables"]["wish"]
    new = write(tmp_path / "new.json", changed)

    skeleton, captain, wish = json.loads(haversack("diff", pack, new, "--json"))["changes"]
    ring = skeleton["items"]["ring"]
    assert (ring["level"], ring["tags"]) == (3, ["Elite"])
    assert (ring["old"]["chance"], ring["new"]["chance"]) == pytest.approx((0.04, 0.2))
    assert (captain["source"], captain["items"]["ring"]["level"], wish["status"]) == ("captain", 9, "removed")
    assert ["ring", "level 3, tags Elite", "4% → 20%", "0.04 → 0.2"] in rows(haversack("diff", pack, new))
    assert haversack("diff", pack, pack) == "No odds change.\n"


def test_the_sample_games_origins_all_have_exact_odds(haversack):
    for name in ("skeleton", "barrow_king", "crypt_chest", "loot_box", "Era.Frost"):
        document = json.loads(haversack("odds", SAMPLE, name, "--json"))
        assert document["items"]
        assert "estimated_from" not in document


def test_a_log_is_exported_and_replayed_and_a_doctored_record_is_caught(
    haversack, game, loot, zone, ada, tmp_path
):
    service = "--loot", game.loot_service.address
    loot.set_pity(ada, {"ring": 3})
    granted = loot.grant(ada, table="wish", draws=3, cost=ops.of("gem", 1)).roll
    loot.drop(
        zone, HERE, table="skeleton", level=12, quantity=2.5, party=[ada, f"{ada}-friend"], personal=True
    )
    loot.spawn(zone, HERE, "key", player=ada)

    assert "1 × pebble, 1 × ring, 1 × pebble" in haversack("rolls", ada, *service)
    assert f"{granted.id}  matches" in haversack("replay", ada, granted.id, *service)
    assert "2 matched, 0 differed, 1 had nothing" in haversack("replay", ada, *service)

    export = tmp_path / "rolls.jsonl"
    export.write_text(haversack("rolls", ada, "--jsonl", *service))
    assert json.loads(export.read_text().splitlines()[-1])["seed"] == str(granted.seed)
    assert "2 matched" in haversack("replay", "--file", export, *service)
    export.write_text(export.read_text().replace('"definition": "ring"', '"definition": "pebble"'))
    assert "1 differed" in haversack("replay", "--file", export, *service, status=1)
    for not_a_roll in ("[1]", "[]", "{}"):
        export.write_text(f"\n{not_a_roll}\n")
        assert "rolls.jsonl:2: not a roll" in haversack("replay", "--file", export, *service, status=1)


def test_support_reads_and_sets_pity(haversack, game, loot, ada):
    service = "--loot", game.loot_service.address
    assert ["ring", "misses since the last hit", "4"] in rows(haversack("pity", ada, "ring=4", *service))
    assert json.loads(haversack("pity", ada, "--json", *service)) == loot.get_pity(ada) == {"ring": 4}


def test_support_reads_and_resets_limits_and_boxes(haversack, game, loot, ada):
    service = "--loot", game.loot_service.address
    loot.grant(ada, table="prizes", draws=12)
    loot.grant(ada, table="rationed")
    printed = rows(haversack("pity", ada, *service))
    assert ["box:prizes:ring", "prizes taken", "1"] in printed
    assert ["limit:ring", "hits, until 2069-12-07 00:00:00 UTC", "1"] in printed
    assert "are at 0" in haversack("pity", ada, "box:prizes=0", "limit:ring=0", *service)
    assert "2 matched" in haversack("replay", ada, *service)


def test_the_disclosure_table_states_pity_limits_and_windows(haversack):
    def disclosed(*options):
        return {
            row["item"]: row
            for row in csv.DictReader(io.StringIO(haversack("odds", SAMPLE, *options, "--csv")))
        }

    assert disclosed("vigil")["warden_signet"]["terms"] == (
        "vigil_rings: pity vigil, certain on try 30, a hit resets vigil_gem; "
        "pity vigil_signet, certain on try 2; at most 2 for each player, then 20 × frost_fragment"
    )
    assert "5 points more on each try from try 40" in disclosed("loot_box")["dawnbringer"]["terms"]
    assert disclosed("fortunes")["star_opal"]["terms"] == "4 in a box of 20, drawn without replacement"
    wight = disclosed("wight", "--at", "2027-09-25T12:00Z", "--item-tag", "Rarity.Epic")
    assert wight["rye_loaf"]["terms"].startswith("from 2027-09-24T18:00Z until 2027-09-27T06:00Z")
    assert wight["crypt_key"]["terms"].startswith("at most 1 for each player every day")
    assert (
        wight["any Rarity.Epic"]["chance_percent"],
        wight["runeblade with slots 1..2"]["chance_percent"],
    ) == ("10", "3")
    assert (wight["rye_loaf"]["valid_until"], "lantern_token" in wight) == ("2027-09-26T00:00Z", False)


def test_odds_for_a_half_empty_box_and_for_modifiers(haversack):
    document = json.loads(haversack("odds", SAMPLE, "fortunes", "--pity", "box:fortunes:gold=15", "--json"))
    assert chances(document) == {"star_opal": 0.8, "warden_signet": 0.2}
    shattered = json.loads(haversack("odds", SAMPLE, "temper", "--json"))["modifiers"][-1]
    assert (shattered["modifier"], shattered["chance"]) == ("shattered", pytest.approx(0.1))
    assert "did you mean 'Rarity.Epic'" in haversack(
        "odds", SAMPLE, "wight", "--item-tag", "Rarity.Epik", status=1
    )
    assert "any time zone" in haversack("odds", SAMPLE, "wight", "--at", "2027-09-25", status=1)


def test_simulate_lets_a_box_run_out_for_each_player(haversack):
    run = json.loads(haversack("simulate", SAMPLE, "fortunes", "-n", 2000, "--per-player", 20, "--json"))
    assert run["seen"]["items"]["warden_signet"]["chance"] == 0.05
    assert max(map(int, run["tries"]["counts"])) <= 20


def test_diff_shows_a_later_window_a_modifier_a_limit_and_a_price(haversack, tmp_path):
    def version(name, *, egg, keen, limit, price):
        entries = [
            {"item": "bone", "weight": egg, "from": "2999-01-01T00:00Z"},
            {"item": "sword", "modifiers": "affixes", "limit": {"count": limit}},
        ]
        tables = {
            "t": {"entries": entries, "cost": [{"item": "ring", "count": price}]},
            "affixes": {"entries": [{"modifier": "keen", "chance": keen, "set": {"edge": 1}}]},
        }
        return write(tmp_path / f"{name}.json", {"items": PACK["items"], "tables": tables})

    old, new = (
        version("old", egg=1, keen=0.5, limit=1, price=1),
        version("new", egg=3, keen=0.1, limit=2, price=5),
    )
    printed = haversack("diff", old, new, "t")
    assert ["bone", "level 1, at 2999-01-01T00:00Z", "50% → 75%", "0.5 → 0.75"] in rows(printed)
    assert ["sword with keen", "50% → 10%"] in [row[::2] for row in rows(printed)]
    assert "sword: at most 1 for each player → at most 2 for each player" in printed
    assert "(the price): 1 × ring → 5 × ring" in printed
