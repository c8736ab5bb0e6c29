"""The waits that `simulate` reports, and the changes that `diff` must not miss."""

import json
from xml.etree import ElementTree

import pytest

from haversack_tools.commands.loot import chart

ITEMS = "items: {bone: {}, gem: {}, ring: {}}\n"


def simulate(haversack, pack, table, *options):
    pack.write("a.yaml", f"{ITEMS}tables: {{t: {table}}}")
    return haversack("simulate", pack.path, "t", "--item", "gem", "--seed", 1, *options).stdout


def test_players_who_never_get_the_item_count_in_the_sentence_and_the_chart(haversack, pack, tmp_path):
    run = haversack, pack, "{chance: 0.01, entries: [{item: gem}]}", "-n", 20_000, "--per-player", 10
    tries = json.loads(simulate(*run, "--json"))["tries"]
    share = sum(tries["counts"].values()) / 2000
    assert share == pytest.approx(1 - 0.99**10, abs=0.02)

    said = simulate(*run, "--chart", tmp_path / "chart.svg")

    assert f"Draws until gem: {100 * share:.4g}% of 2,000 players got it in their 10 draws.\n" in said
    assert tries["players"] == 2000
    curve = ElementTree.parse(tmp_path / "chart.svg").getroot()[-1].attrib["d"]
    height = float(curve.rpartition("V")[2].partition("H")[0])
    assert (chart.BOTTOM - height) / (chart.BOTTOM - chart.TOP) == pytest.approx(share, abs=0.001)


@pytest.mark.parametrize(("draws", "players"), [(34, 3), (7, 1)], ids=["one is cut short", "only one"])
def test_each_whole_player_counts_once_at_its_first_hit(haversack, pack, draws, players):
    every_third = "{entries: [{item: bone}, {item: gem, weight: 1e-15, pity: {counter: c, certain_at: 3}}]}"
    run = haversack, pack, every_third, "-n", draws, "--per-player", 10
    assert json.loads(simulate(*run, "--json"))["tries"]["counts"] == {"3": players}
    assert f"got it in their {min(draws, 10)} draws, half within 3, nine in ten within 3." in simulate(*run)


@pytest.fixture
def moves(haversack, pack, other_pack):
    """Returns the old and the new chance of all that moves in table t, as OLD|NEW goes from old to new."""

    def compare(template, old, new, *options):
        pack.write("a.yaml", template.replace("OLD|NEW", old))
        other_pack.write("a.yaml", template.replace("OLD|NEW", new))
        said = json.loads(haversack("diff", pack.path, other_pack.path, "t", "--json", *options).stdout)
        return {
            name: pytest.approx((move["old"]["chance"], move["new"]["chance"]))
            for change in said["changes"]
            for name, move in change["items"].items()
        }

    return compare


RETAGGED = """
    items: {bone: {tags: [OLD|NEW]}, gem: {tags: [Rare]}}
    tables: {t: {entries: [{item: bone, weight: 3}, {item: gem}]}}
"""


def test_retagging_an_item_moves_the_odds_of_the_tag(moves):
    assert moves(RETAGGED, "Junk", "Rare.Very", "--item-tag", "Rare") == {"any Rare": (0.25, 1)}
    assert moves(RETAGGED, "Junk", "Relic", "--item-tag", "Rare") == {}


def test_an_item_tag_is_refused_only_if_neither_pack_has_it(moves, haversack, pack, other_pack):
    assert moves(RETAGGED, "Junk", "Relic", "--item-tag", "Relic", "--item-tag", "Junk") == {
        "any Relic": (0, 0.75),
        "any Junk": (0.75, 0),
    }
    refusal = haversack("diff", pack.path, other_pack.path, "--item-tag", "Relik", status=1).stderr
    assert "did you mean 'Relic'?" in refusal


def test_making_an_item_stack_moves_the_odds_of_modifiers_that_need_a_level(moves):
    content = """
        items: {gem: {max_stack: OLD|NEW}}
        tables:
          t: {entries: [{item: gem, modifiers: cuts}]}
          cuts: {entries: [{modifier: fine, min_level: 5, set: {cut: 1}}]}
    """
    assert moves(content, "1", "9") == {"gem with fine": (1, 0)}


def test_a_nested_entrys_tag_is_tried_with_that_of_the_entry_above_it(moves):
    """All three tags together would shut the outer entry out."""
    content = """
        items: {bone: {}, gem: {}}
        tables:
          t:
            entries:
              - {table: inner, required_tags: [A], forbidden_tags: [C]}
              - {item: bone, required_tags: [C]}
          inner: {entries: [{item: gem, required_tags: [B], chance: OLD|NEW}]}
    """
    assert moves(content, "0.5", "0.25") == {"gem": (0.5, 0.25)}


def test_the_tags_of_entries_that_compete_are_tried_together(moves):
    content = """
        items: {bone: {}, gem: {}}
        tables:
          t: {entries: [{item: bone, required_tags: [A]}, {item: gem, required_tags: [B], weight: OLD|NEW}]}
    """
    assert moves(content, "1", "3") == {"gem": (0.5, 0.75), "bone": (0.5, 0.25)}
