import math
import sys
import threading
from itertools import permutations

import pytest

from haversack_loot import odds as odds_package
from haversack_loot.odds import Sample
from haversack_loot.odds.budget import STEPS, Abandoned, Budget, TooLarge
from haversack_loot.odds.markov import stationary
from haversack_loot.tables.context import Context
from haversack_loot.tables.counters import Counters
from haversack_loot.tables.ruleset import Plan, Ruleset
from haversack_loot.tables.schema import Tables
from haversack_loot.tables.supply import Supply
from tests.loot.rules import Rules, weighted

WISH = {
    "item": "five",
    "weight": 0.6,
    "pity": {"counter": "5", "starts_at": 74, "step": 0.06, "certain_at": 90},
}
FOUR_STAR = {"item": "four", "weight": 5.1, "pity": {"counter": "4", "certain_at": 10}}


def test_weights_are_shares_of_their_sum():
    odds = Rules({"entries": weighted(bone=100, sword=20, ring=5)}).odds()
    assert [(item, round(each.chance, 12)) for item, each in odds.items.items()] == [
        ("bone", 0.8),
        ("sword", 0.16),
        ("ring", 0.04),
    ]
    assert odds.nothing == 0


def test_the_desert_pyramid_chest_has_the_odds_that_minecrafts_wiki_gives():
    treasure = [
        {"item": "bone", "weight": 25, "count": [4, 6]},
        {"item": "spider_eye", "weight": 25, "count": [1, 3]},
        {"item": "saddle", "weight": 20},
        {"item": "gold_ingot", "weight": 15, "count": [2, 7]},
        {"item": "all_the_rest", "weight": 132},
        {"nothing": True, "weight": 15},
    ]
    debris = [{"item": item, "count": [1, 8]} for item in ("bone", "gunpowder", "flesh", "string", "sand")]
    odds = Rules(
        {"rolls": [2, 4], "entries": treasure, "also": ["debris"]}, debris={"rolls": 4, "entries": debris}
    ).odds()
    published = {
        "bone": (70.8, 5.216),
        "sand": (59.0, 3.6),
        "spider_eye": (28.7, 0.647),
        "saddle": (23.5, 0.259),
        "gold_ingot": (18.0, 0.873),
    }
    for item, figures in published.items():
        assert (round(odds.of(item).chance * 100, 1), round(odds.of(item).mean, 3)) == figures


@pytest.mark.parametrize("others", [weighted(three=99.4), [FOUR_STAR, *weighted(three=94.3)]])
def test_the_well_known_wish_banner_gives_1_605_percent_in_the_long_run(others):
    assert round(Rules({"entries": [WISH, *others]}).chances()["five"] * 100, 3) == 1.605


def test_a_ten_pull_with_two_counters_is_exact():
    rules = Rules({"rolls": 10, "entries": [WISH, FOUR_STAR, *weighted(three=94.3)]})
    assert rules.odds().of("five").mean == pytest.approx(0.16052, abs=1e-5)
    assert rules.chances({"5": 80})["five"] == 1
    assert rules.chances({})["five"] == pytest.approx(1 - 0.994**10)


def test_nothing_counts_both_phases_of_chance():
    odds = Rules({"rolls": 2, "chance": 0.5, "entries": [{"item": "a", "chance": 0.5}]}).odds()
    assert (odds.nothing, *odds.of("a")) == pytest.approx((0.75**2, 1 - 0.75**2, 0.5))


def test_a_tiny_chance_keeps_its_digits():
    chances = Rules({"rolls": 3, "entries": weighted(junk=10**9, grail=1e-9)}).chances()
    assert chances["grail"] == pytest.approx(3e-18, rel=1e-9, abs=0)


@pytest.mark.parametrize("picks", [2, 3, 4, 5])
def test_a_unique_table_agrees_with_listing_every_order(picks):
    entries = [("a", 5, 0.5), ("a", 2, 0.25), ("b", 2, 1), ("a", 2, 0.75), ("c", 1, 1)]
    expected = dict.fromkeys("abc", 0)
    for order in permutations(entries, picks):
        likelihood, left = 1, 12
        for _, weight, _ in order:
            likelihood, left = likelihood * weight / left, left - weight
        for item in expected:
            expected[item] += likelihood * (1 - math.prod(1 - c for name, _, c in order if name == item))
    table = [{"item": item, "weight": weight, "chance": chance} for item, weight, chance in entries]
    assert Rules({"unique": True, "rolls": picks, "entries": table}).chances() == pytest.approx(
        expected, rel=1e-11
    )


def test_a_unique_table_of_hundreds_of_weights_is_exact():
    entries = [{"item": f"i{n}", "weight": n} for n in range(1, 301)]
    total = sum(range(1, 301))
    first_or_second = 1 / total + sum(n / total / (total - n) for n in range(2, 301))
    assert Rules({"unique": True, "rolls": 2, "entries": entries}).chances()["i1"] == pytest.approx(
        first_or_second, rel=1e-11
    )
    assert sum(Rules({"unique": True, "rolls": 10, "entries": entries}).chances().values()) == pytest.approx(
        10, rel=1e-11
    )


def test_a_unique_table_with_weights_far_apart_is_exact():
    chances = Rules({"unique": True, "rolls": 2, "entries": weighted(a=10**9, b=3e-9, c=1e-9)}).chances()
    assert chances == pytest.approx({"a": 1, "b": 0.75, "c": 0.25}, rel=1e-11)


def test_a_table_17_deep_is_exact_although_it_has_131072_paths():
    tables = {
        f"t{depth}": {"entries": [{"table": f"t{depth + 1}"}] * 2 + [{"nothing": True}]}
        for depth in range(17)
    }
    rules = Rules(**tables, t17={"entries": weighted(grail=1)})
    assert rules.chances(origin=("table", "t0")) == pytest.approx({"grail": (2 / 3) ** 17})


def test_a_table_of_10000_entries_is_exact():
    rules = Rules({"rolls": 2, "entries": [{"item": f"i{n}", "weight": n} for n in range(1, 10_001)]})
    chances = rules.chances()
    assert len(chances) == 10_000
    assert chances["i10000"] == pytest.approx(1 - (1 - 10_000 / 50_005_000) ** 2)


def test_a_unique_table_of_10000_entries_in_a_few_tiers_is_exact():
    entries = [{"item": f"i{n}", "weight": 1 + n % 3} for n in range(10_000)]
    assert sum(Rules({"unique": True, "rolls": 5, "entries": entries}).chances().values()) == pytest.approx(5)


def test_a_table_too_large_for_an_exact_answer_is_labelled_as_an_estimate():
    entries = [{"item": f"i{n}", "weight": 1000 + n} for n in range(4000)]
    odds = Rules({"unique": True, "rolls": 40, "entries": entries}).odds()
    assert odds.estimated_from >= 1000
    assert sum(each.mean for each in odds.items.values()) == pytest.approx(40)
    assert sum(odds.of(f"i{n}").mean for n in range(2000)) == pytest.approx(40 / 3, abs=0.5)


def test_tables_rolled_together_on_one_counter_are_exact():
    table = {
        "entries": [{"item": "a", "weight": 1e-9, "pity": {"counter": "c", "certain_at": 4}}, {"item": "b"}]
    }
    rules = Rules(table | {"also": ["again"]}, again=table)
    assert rules.chances()["a"] == pytest.approx(0.5)
    assert (rules.chances({"c": 1})["a"], rules.chances({"c": 2})["a"]) == (pytest.approx(2e-9), 1)


def banner(*others):
    tier = {"table": "fives", "weight": 0.6, "pity": WISH["pity"]}
    fifty_fifty = [{"item": "featured", "pity": {"counter": "50", "certain_at": 2}}, {"item": "standard"}]
    fours = [{"item": "four", "pity": {"counter": "40", "certain_at": 2}}, {"item": "other four"}]
    return Rules({"entries": [tier, *others]}, fives={"entries": fifty_fifty}, fours={"entries": fours})


@pytest.mark.parametrize(
    "others",
    [
        weighted(three=99.4),
        [{"table": "fours", "weight": 5.1, "pity": FOUR_STAR["pity"]}, *weighted(three=94.3)],
    ],
    ids=["alone", "beside a second tier with its own"],
)
def test_with_a_fifty_fifty_the_featured_prize_is_two_thirds_of_1_605_percent(others):
    chances = banner(*others).chances()
    assert round((chances["featured"] + chances["standard"]) * 100, 3) == 1.605
    assert chances["featured"] == pytest.approx(2 * chances["standard"])
    assert banner(*others).chances({"5": 89, "50": 1}) == {"featured": 1}


def test_rows_at_100_25_and_5_percent_drop_on_their_own():
    rows = [{"item": "a"}, {"item": "b", "chance": 0.25}, {"item": "c", "chance": 0.05}]
    rules = Rules({"pick": "each", "entries": rows})
    assert rules.chances() == pytest.approx({"a": 1, "b": 0.25, "c": 0.05})
    assert Rules({"pick": "each", "entries": rows[1:]}).odds().nothing == pytest.approx(0.7125)
    only_the_first = sum(len(draw.items) == 1 for draw in rules.draws(20_000))
    assert only_the_first / 20_000 == pytest.approx(0.7125, abs=0.01)


def test_a_cap_takes_from_what_is_listed_last():
    rules = Rules(
        {"pick": "each", "max_drops": 6, "entries": [{"table": "items"}, {"table": "runes"}]},
        items={"rolls": 5, "entries": [{"item": "item", "weight": 3}, {"nothing": True}]},
        runes={"rolls": 3, "entries": [{"item": "rune", "weight": 3}, {"nothing": True}]},
    )

    def binomial(tries, hits):
        return math.comb(tries, hits) * 0.75**hits * 0.25 ** (tries - hits)

    runes = sum(binomial(5, i) * binomial(3, r) * min(r, 6 - i) for i in range(6) for r in range(4))
    assert (rules.odds().of("rune").mean, rules.odds().of("item").mean) == pytest.approx((runes, 3.75))


def test_several_picks_from_a_box_are_hypergeometric():
    rules = Rules({"box": True, "rolls": 10, "entries": weighted(grand=1, rare=9, common=90)})
    assert rules.chances()["rare"] == pytest.approx(1 - math.comb(91, 10) / math.comb(100, 10))
    assert rules.chances({"box:main:common": 60})["grand"] == pytest.approx(10 / 40)
    assert "grand" not in rules.chances({"box:main:grand": 1})


def test_a_ten_pull_with_pity_over_a_thousand_different_weights_is_exact():
    commons = [{"item": f"i{n}", "weight": n / 5000} for n in range(1, 1001)]
    rules = Rules({"rolls": 10, "entries": [WISH, FOUR_STAR, *commons]})
    chances, seen = rules.chances(), Sample()
    for draw in rules.draws(5000):
        seen.add(draw)
    top = [f"i{n}" for n in range(901, 1001)]
    assert sum(map(chances.get, top)) == pytest.approx(sum(seen.odds().of(i).chance for i in top), rel=0.04)


def test_a_long_run_that_depends_on_how_it_began_is_not_called_exact():
    either_for_good = {"start": {"a": 0.5, "b": 0.5}, "a": {"a": 1.0}, "b": {"b": 1.0}}
    with pytest.raises(TooLarge):
        stationary(either_for_good, ["a", "start", "b"], Budget(STEPS))


PITIED = [
    {"item": "a", "weight": 1, "pity": {"counter": "one", "starts_at": 40, "step": 0.05, "certain_at": 60}},
    {"item": "b", "weight": 9, "pity": {"counter": "other", "certain_at": 10}},
    {"item": "c", "weight": 90},
]
WIDE = [{"item": f"item-{n}", "weight": n} for n in range(1, 5001)]
COSTLY = {
    "500 picks with pity": {"top": {"rolls": 500, "entries": PITIED}},
    "400 unique picks": {"top": {"rolls": 400, "unique": True, "entries": WIDE[:500]}},
    "one wide table, nested 5,000 times": {
        "top": {"entries": [{"table": "wide"}] * 5000},
        "wide": {"entries": WIDE},
    },
    "20 picks from a box of 500": {"top": {"rolls": 20, "box": True, "entries": WIDE[:500]}},
    "5,000 rows under a cap": {
        "top": {
            "pick": "each",
            "max_drops": 50,
            "entries": [{"item": e["item"], "chance": 0.01} for e in WIDE],
        }
    },
    "500 limits": {"top": {"rolls": 5, "entries": [each | {"limit": {"count": 1}} for each in WIDE[:500]]}},
    "modifiers at a million levels": {
        "top": {"entries": [{"item": "a", "level_offset": [0, 10**6], "modifiers": "affixes"}]},
        "affixes": {"entries": [{"set": {"x": n}} for n in range(100)]},
    },
    "1,000 picks from 5,000 weights": {"top": {"rolls": [1, 1000], "chance": 0.5, "entries": WIDE}},
}


class CountingLines:
    def __init__(self):
        self.lines = 0

    def __call__(self, frame, event, argument):
        self.lines += 1
        return self


@pytest.mark.parametrize("kind", COSTLY)
def test_the_work_of_any_odds_stays_within_the_budget_and_ends_when_it_is_told_to(kind, monkeypatch):
    """At a tenth of the real budget, since counting is slow. A step is a few lines of Python."""
    monkeypatch.setattr(odds_package, "STEPS", STEPS // 10)
    ruleset, plan, stop = Ruleset(Tables(tables=COSTLY[kind])), Plan("top", Context()), threading.Event()
    Supply(ruleset, plan, Counters({})).draws_left()
    counter, before = CountingLines(), sys.gettrace()
    sys.settrace(counter)
    try:
        odds = odds_package.odds_of(ruleset, plan, None, stop)
    finally:
        sys.settrace(before)
    assert odds.items and counter.lines < 30 * STEPS // 10
    stop.set()
    with pytest.raises(Abandoned):
        odds_package.odds_of(ruleset, plan, None, stop)


@pytest.mark.parametrize("way", [{}, {"pick": "first"}, {"unique": True}, {"max_drops": 1}])
def test_an_entry_that_names_a_box_with_no_entries_has_no_share(way):
    rules = Rules({"entries": [{"table": "box"}, {"item": "x"}], **way}, box={"box": True})
    assert rules.chances() == {"x": 1}
    assert all(draw.items for draw in rules.draws(50))
