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
    assert ["ring", "4"] in rows(haversack("pity", ada, "ring=4", *service))
    assert json.loads(haversack("pity", ada, "--json", *service)) == loot.get_pity(ada) == {"ring": 4}
