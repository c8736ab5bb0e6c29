from collections import Counter
from statistics import fmean

import pytest

from haversack.errors import ContentNotFound
from haversack_loot.tables.modifiers import Modifier, Step, applied
from haversack_loot.tables.roller import derived_seed
from haversack_loot.tables.weighted import DeckCache
from tests.loot.rules import HIGHEST, LOWEST, Rules, names, weighted


@pytest.mark.parametrize("uniform", [LOWEST, HIGHEST])
@pytest.mark.parametrize("entries", [weighted(never=0, always=1), weighted(always=1, never=0)])
def test_weight_zero_is_never_picked(entries, uniform):
    assert names(Rules({"entries": entries}).at(uniform)) == ["always"]


@pytest.mark.parametrize("entries", [[], weighted(a=0, b=0), [{"item": "a", "min_level": 9}]])
def test_no_eligible_entry_is_an_empty_result(entries):
    (draw,) = Rules({"entries": entries, "rolls": 2}).draws(1)
    assert (draw.items, draw.total_rolls) == ([], 2)


@pytest.mark.parametrize(
    ("count", "lowest", "highest"), [([99, 100], 99, 100), ([10, 10], 10, 10), (7, 7, 7)]
)
def test_a_count_range_includes_both_ends(count, lowest, highest):
    rules = Rules({"entries": [{"item": "a", "count": count}]})
    assert (rules.at(LOWEST)[0].amount, rules.at(HIGHEST)[0].amount) == (lowest, highest)


@pytest.mark.parametrize("uniform", [LOWEST, HIGHEST])
@pytest.mark.parametrize("chance", [0, 1])
def test_chance_zero_is_never_and_one_is_always(chance, uniform):
    assert len(Rules({"entries": [{"item": "a", "chance": chance}]}).at(uniform)) == chance
    assert len(Rules({"entries": [{"item": "a"}], "chance": chance}).at(uniform)) == chance


@pytest.mark.parametrize("quantity", [0, 0.2, 1.5, 2])
def test_a_fraction_of_the_multiplier_is_the_chance_of_one_more_roll(quantity):
    rules = Rules({"entries": [{"item": "a"}]})
    assert fmean(len(d.items) for d in rules.draws(5000, quantity=quantity)) == pytest.approx(
        quantity, abs=0.03
    )
    assert rules.odds(quantity=quantity).of("a").mean == pytest.approx(quantity)


def test_guaranteed_skips_the_tables_chance_and_nothing_else():
    rules = Rules(
        {"chance": 0, "entries": [{"item": "sure"}, {"item": "unsure", "chance": 0}, {"table": "inner"}]},
        inner={"chance": 0, "entries": [{"item": "nested"}]},
    )
    assert rules.seen() == set()
    assert rules.seen(guaranteed=True) == {"sure"}


@pytest.mark.parametrize(("level", "seen"), [(2, set()), (3, {"a", "b"}), (5, {"a", "b"}), (6, {"b"})])
def test_level_bounds_are_inclusive_and_max_level_zero_is_none(level, seen):
    entries = [{"item": "a", "min_level": 3, "max_level": 5}, {"item": "b", "min_level": 3, "max_level": 0}]
    assert Rules({"entries": entries}).seen(level=level) == seen


@pytest.mark.parametrize(
    ("tags", "drops"),
    [
        (("Enemy.Boss", "Night"), True),
        (("enemy.boss.DRAGON", "night"), True),
        (("Enemy", "Night"), False),
        (("Enemy.Bossy", "Night"), False),
        (("Enemy.Boss",), False),
        (("Enemy.Boss", "Night", "Zone.Town.Inn"), False),
    ],
)
def test_an_entry_needs_all_its_required_tags_and_no_forbidden_one(tags, drops):
    entry = {"item": "a", "required_tags": ["Enemy.Boss", "Night"], "forbidden_tags": ["Zone.Town"]}
    assert bool(Rules({"entries": [entry]}).seen(tags=tags)) == drops


def test_filters_apply_before_the_pick():
    seasons = [{"item": name, "weight": 40, "required_tags": [name]} for name in ("summer", "winter")]
    rules = Rules({"entries": [{"item": "common", "weight": 20}, *seasons]})
    assert rules.chances(tags=("summer",)) == pytest.approx({"summer": 2 / 3, "common": 1 / 3})
    assert all(draw.items for draw in rules.draws(200, tags=("summer",)))


def test_one_context_never_gets_the_deck_cached_for_another(monkeypatch):
    monkeypatch.setattr(DeckCache, "CAPACITY", 500)
    entries = [
        {"item": "low", "max_level": 4},
        {"item": "mid", "min_level": 4, "max_level": 7, "forbidden_tags": ["X"]},
        {"item": "lucky", "luck_factor": 1, "required_tags": ["Y"]},
        {"item": "junk", "luck_factor": -0.5},
    ]
    rules = Rules({"entries": entries})
    for level in range(1, 10):
        for tags in [(), ("x",), ("y.z",), ("x", "y")]:
            for luck in (0, -0.5, -1, 1, 2, -3):
                context = rules.plan(level=level, tags=tags, luck=luck).context
                expected = [entry for entry in rules.ruleset.tables["main"].entries if context.admits(entry)]
                assert rules.ruleset.entries("main", context).entries == expected


def test_item_level_is_the_sources_plus_an_offset_and_at_least_one():
    rules = Rules({"entries": [{"item": "a", "level_offset": [-2, 2]}]})
    assert {draw.items[0].level for draw in rules.draws(200, level=10)} == {8, 9, 10, 11, 12}
    assert {draw.items[0].level for draw in rules.draws(200, level=1)} == {1, 2, 3}
    assert Rules({"entries": [{"item": "a", "level": 4}]}).at(LOWEST, level=30)[0].level == 4


@pytest.mark.parametrize(
    ("asks", "level"), [({}, 1), ({"source_level": True}, 12), ({"level_offset": 1}, 13), ({"level": 4}, 4)]
)
def test_an_item_that_stacks_takes_the_sources_level_only_if_its_entry_asks(asks, level):
    rules = Rules({"entries": [{"item": "potion", **asks}]}, stackable=["potion"])
    assert rules.at(LOWEST, level=12)[0].level == level


def test_a_table_inherits_each_ancestors_entries_once_and_nothing_else():
    rules = Rules(
        {"parents": ["b", "c"], "entries": weighted(own=1)},
        b={"parents": ["d"], "rolls": 5, "chance": 0.1, "also": ["extra"]},
        c={"parents": ["d"]},
        d={"entries": weighted(shared=1), "materials": weighted(ore=1)},
        extra={"entries": weighted(extra=1)},
    )
    assert rules.chances() == pytest.approx({"own": 0.5, "shared": 0.5, "ore": 1})


def test_materials_ignore_the_tables_chance_and_the_multiplier_and_are_level_one():
    rules = Rules({"chance": 0, "entries": weighted(a=1), "materials": weighted(ore=1), "material_rolls": 2})
    (draw,) = rules.draws(1, quantity=5, level=40)
    assert (draw.items, draw.total_rolls) == ([], 5)
    assert [(each.item, each.level) for each in draw.materials] == [("ore", 1), ("ore", 1)]


def test_a_nested_table_is_rolled_in_full_but_also_takes_the_multiplier():
    rules = Rules(
        {"entries": [{"table": "inner"}], "also": ["beside"]},
        inner={"rolls": 2, "entries": weighted(nested=1), "materials": weighted(ore=1)},
        beside={"chance": 0, "entries": weighted(extra=1)},
    )
    (draw,) = rules.draws(1, quantity=3, guaranteed=True)
    assert Counter(names(draw.items + draw.materials)) == {"nested": 6, "ore": 3, "extra": 3}
    assert draw.total_rolls == 6


def test_a_unique_table_never_repeats_an_entry_however_skewed_its_weights():
    rules = Rules({"unique": True, "rolls": 9, "entries": weighted(a=10**9, b=1, c=1e-9)})
    assert all(sorted(names(draw.items)) == ["a", "b", "c"] for draw in rules.draws(50))


def test_a_unique_entry_is_spent_even_when_nothing_comes_of_it():
    entries = [{"nothing": True, "weight": 1000}, {"item": "a", "weight": 1000, "chance": 0}, {"item": "b"}]
    assert all(
        names(d.items) == ["b"] for d in Rules({"unique": True, "rolls": 3, "entries": entries}).draws(50)
    )


def test_luck_shifts_weights_and_never_below_zero():
    rules = Rules({"entries": [{"item": "rare", "luck_factor": 1}, {"item": "junk", "luck_factor": -0.5}]})
    assert rules.chances(luck=1) == pytest.approx({"rare": 0.8, "junk": 0.2})
    assert (names(rules.at(0.79, luck=1)), names(rules.at(0.81, luck=1))) == (["rare"], ["junk"])
    assert (rules.seen(luck=5), rules.seen(luck=-1)) == ({"rare"}, {"junk"})


def test_attributes_come_from_values_ranges_and_weighted_lists():
    prefixes = [{"value": "Dull", "weight": 0}, {"value": "Keen", "weight": 3}, {"value": "Cruel"}]
    attributes = {"damage": [5, 7], "speed": [1, 1.5], "prefix": prefixes, "cursed": False}
    rules = Rules({"entries": [{"item": "a", "attributes": attributes}]})
    rolled = [draw.items[0].attributes for draw in rules.draws(2000)]
    assert {(each["damage"], each["cursed"]) for each in rolled} == {(5, False), (6, False), (7, False)}
    assert all(isinstance(each["speed"], float) and 1 <= each["speed"] <= 1.5 for each in rolled)
    assert fmean(each["prefix"] == "Keen" for each in rolled) == pytest.approx(0.75, abs=0.03)
    assert rules.at(LOWEST)[0].attributes["prefix"] == "Keen"


@pytest.mark.parametrize(
    ("mode", "items"), [("both", ["key", "a"]), ("table_only", ["a"]), ("guaranteed_only", ["key"])]
)
def test_a_sources_drop_mode_chooses_what_drops(mode, items):
    chest = {"table": "main", "drop_mode": mode, "guaranteed_items": [{"item": "key"}]}
    rules = Rules({"entries": weighted(a=1)}, sources={"chest": chest})
    assert names(rules.at(LOWEST, origin=("source", "chest"))) == items


def test_a_source_adds_its_settings_to_the_callers_context():
    boss = {"table": "main", "level_override": 20, "tags": ["Boss"], "quantity": 2, "guaranteed": True}
    main = {"chance": 0, "entries": [{"item": "a", "required_tags": ["Boss", "Night"]}]}
    rolled = Rules(main, sources={"boss": boss}).at(
        LOWEST, origin=("source", "boss"), level=3, tags=("Night",), quantity=1.5
    )
    assert [each.level for each in rolled] == [20, 20, 20]


def test_a_pool_is_found_by_the_nearest_tag_at_or_above_the_one_given():
    pools = {"Era": {"table": "main"}, "Era.Ancient": {"table": "old"}}
    rules = Rules({"entries": weighted(any=1)}, old={"entries": weighted(relic=1)}, pools=pools)
    assert rules.seen(origin=("pool", "era.ANCIENT.Egypt")) == {"relic"}
    assert rules.seen(origin=("pool", "Era.Modern")) == {"any"}
    with pytest.raises(ContentNotFound, match="no pool 'Eras'"):
        rules.plan(("pool", "Eras"))


STARS = [
    {"item": "five", "weight": 1, "pity": {"counter": "five", "starts_at": 5, "step": 0.2, "certain_at": 9}},
    {"item": "four", "weight": 9, "pity": {"counter": "four", "certain_at": 3}},
    {"item": "three", "weight": 90},
]


def test_hard_pity_hits_on_the_very_try_and_resets_only_its_own_counter():
    roller = Rules({"entries": STARS}).roller(misses={"five": 8, "four": 2})
    assert (names(roller.draw().items), roller.counters) == (["five"], {"five": 0, "four": 3})
    assert Rules({"entries": STARS}).chances(roller.counters) == pytest.approx({"five": 0.01, "four": 0.99})


@pytest.mark.parametrize(("misses", "share"), [(3, 0.01), (4, 0.21), (5, 0.41), (7, 0.81), (8, 1), (50, 1)])
def test_soft_pity_adds_a_step_for_each_try_from_starts_at(misses, share):
    rules = Rules({"entries": STARS})
    assert rules.chances({"five": misses})["five"] == pytest.approx(share)
    assert names(rules.at(share - 1e-9, {"five": misses})) == ["five"]
    assert share == 1 or names(rules.at(share + 1e-9, {"five": misses})) != ["five"]


@pytest.mark.parametrize(
    "table", [{"chance": 0, "entries": STARS}, {"entries": [STARS[0] | {"min_level": 9}]}]
)
def test_a_roll_in_which_the_entry_could_not_be_picked_is_no_try(table):
    roller = Rules(table).roller(misses={"five": 2})
    roller.draw()
    assert roller.counters["five"] == 2


def test_a_hit_clears_the_counters_that_it_resets():
    five = STARS[0] | {"pity": STARS[0]["pity"] | {"resets": ["four"]}}
    roller = Rules({"entries": [five, *STARS[1:]]}).roller(misses={"five": 8, "four": 2})
    assert (names(roller.draw().items), roller.counters) == (["five"], {"five": 0, "four": 0})


def test_a_nested_tables_pity_moves_only_when_that_table_is_picked():
    rules = Rules({"entries": [{"table": "tier"}, {"item": "junk"}]}, tier={"entries": STARS})
    roller = rules.roller(misses={"five": 0, "four": 0})
    for _ in range(50):
        before = dict(roller.counters)
        assert (names(roller.draw().items) == ["junk"]) == (roller.counters == before)


def test_first_stops_at_the_entry_that_passes_and_each_goes_on():
    entries = [{"item": "a", "chance": 0.2}, {"item": "b", "chance": 0.6}, {"item": "c"}]
    assert [names(Rules({"pick": "first", "entries": entries}).at(u)) for u in (0.1, 0.5, 0.9)] == [
        ["a"],
        ["b"],
        ["c"],
    ]
    assert names(Rules({"pick": "each", "entries": entries}).at(0.5)) == ["b", "c"]


def test_a_cap_counts_stacks_in_order_and_ends_the_whole_draw():
    entries = [
        {"item": "none", "count": 0},
        {"item": "a", "count": 500},
        {"table": "inner"},
        STARS[0] | {"weight": 1},
    ]
    main = {
        "pick": "each",
        "max_drops": 3,
        "entries": entries,
        "materials": weighted(ore=1),
        "also": ["inner"],
    }
    roller = Rules(main, inner={"rolls": 5, "entries": weighted(b=1)}).roller(misses={"five": 2})
    draw = roller.draw()
    assert (names(draw.items), draw.materials, roller.counters) == (["a", "b", "b"], [], {"five": 2})


def test_a_limit_with_a_period_begins_again_on_the_stroke():
    rules = Rules(
        {"entries": [{"item": "a", "limit": {"count": 2, "per_seconds": 60, "otherwise": {"item": "b"}}}]}
    )
    counters, given = {}, []
    for time_ms in (60_000, 61_000, 119_999, 120_000, 120_001, 179_999):
        roller = rules.roller(misses=counters, time_ms=time_ms)
        given += names(roller.draw().items)
        counters |= roller.counters
    assert ("".join(given), counters) == ("aabaab", {"limit:a": 2, "limit:a:until": 180})


def test_an_entry_that_names_a_closed_table_or_an_empty_box_is_not_eligible():
    rules = Rules(
        {"entries": [{"table": "event"}, {"table": "box"}, {"item": "usual"}]},
        event={"from": "2030-01-01T00:00Z", "until": "2030-01-01T00:01Z", "entries": weighted(egg=1)},
        box={"box": True, "entries": weighted(prize=1)},
    )
    opens_ms = 1_893_456_000_000
    for time_ms, is_open in ((opens_ms - 1, False), (opens_ms, True), (opens_ms + 60_000, False)):
        assert rules.chances({}, time_ms=time_ms)["usual"] == pytest.approx(1 / 3 if is_open else 1 / 2)
    assert rules.chances({"box:box:prize": 1}, time_ms=1) == {"usual": 1}


def test_modifiers_go_by_the_items_level_and_leave_the_rest_of_a_seeds_result_alone():
    sword = {"item": "sword", "level_offset": [-3, 3], "attributes": {"edge": [1, 99]}}
    affixes = {
        "entries": [{"set": {"low": True}, "max_level": 9}, {"increment": {"edge": 100}, "min_level": 10}]
    }
    plain = Rules({"rolls": 3, "entries": [sword]}).draws(20, level=10)
    affixed = Rules({"rolls": 3, "entries": [sword | {"modifiers": "m"}]}, m=affixes).draws(20, level=10)
    for was, now in zip(
        *([each for draw in draws for each in draw.items] for draws in (plain, affixed)), strict=True
    ):
        change = {"low": True} if was.level < 10 else {"edge": was.attributes["edge"] + 100}
        assert (now.level, now.attributes) == (was.level, was.attributes | change)


@pytest.mark.parametrize(
    ("before", "step", "after"),
    [
        (9, Step("x", 3, None, 10), 10),
        (12, Step("x", 3, None, 10), 12),
        (12, Step("x", -1, None, 10), 11),
        (1, Step("x", -3, 0.5, None), 1),
        (1, Step("x", 0.5), 1.5),
        (2**53 - 2, Step("x", 5), 2**53 - 1),
    ],
)
def test_an_increment_stops_at_its_bound(before, step, after):
    assert repr(applied({"x": before}, [Modifier("", (), {}, [step], False)])) == repr({"x": after})


def test_a_seeds_result_under_the_later_keys_never_changes():
    affixes = {
        "rolls": [1, 2],
        "entries": [{"set": {"x": [1, 99]}}, {"increment": {"y": [0.5, 1.5]}, "slots": [0, 3]}],
    }
    rows = [
        {"item": "sword", "chance": 0.7, "modifiers": "affixes"},
        {"table": "box", "chance": 0.9},
        {"table": "tier", "chance": 0.5, "pity": {"counter": "tier", "certain_at": 2}},
        {"item": "gold", "count": [0, 9], "limit": {"count": 2, "otherwise": {"item": "dust"}}},
    ]
    rules = Rules(
        {"pick": "each", "rolls": 3, "max_drops": 9, "entries": rows},
        affixes=affixes,
        box={"box": True, "entries": weighted(grand=1, common=3)},
        tier={"pick": "first", "entries": [{"item": "a", "chance": 0.5}, {"item": "b"}]},
    )
    summary = [(each.item, each.amount, *each.attributes.values()) for each in rules.roller(7).draw().items]
    assert summary == [
        ("sword", 1, 2.742666404443801, 1),
        ("common", 1),
        ("b", 1),
        ("gold", 3),
        ("sword", 1, 1.1264756743472577, 1),
        ("grand", 1),
        ("a", 1),
        ("sword", 1, 14),
        ("common", 1),
    ]


def test_a_seeds_result_never_changes():
    """Logged rolls are replayed by later releases. If this fails, mend the roller and not the figures."""
    sword = {"item": "sword", "weight": 30, "chance": 0.8, "level_offset": [-2, 2], "luck_factor": 0.5}
    sword["attributes"] = {"edge": [1, 99], "speed": [0.5, 1.5], "kind": [{"value": "a"}, {"value": "b"}]}
    rules = Rules(
        {
            "rolls": [2, 4],
            "chance": 0.9,
            "entries": [*STARS[:2], sword, {"table": "gems", "weight": 20}, {"nothing": True, "weight": 5}],
            "materials": [{"item": "gold", "count": [5, 25], "chance": 0.9}],
            "also": ["gems"],
        },
        gems={"unique": True, "rolls": [1, 2], "entries": weighted(ruby=50, opal=2, jade=1)},
    )

    def summary(seed):
        roller = rules.roller(seed, {"five": 3}, level=10, luck=0.5, quantity=1.25)
        draw = roller.draw()
        parts = [f"{r.amount} {r.item} L{r.level} {list(r.attributes.values()) or ''}" for r in draw.items]
        return [*map(str.strip, parts), [r.amount for r in draw.materials], draw.total_rolls, roller.counters]

    assert {seed: summary(seed) for seed in PINNED} == PINNED
    assert derived_seed(1, "ada") == 17377273156205793074


PINNED = {
    0: [
        "1 sword L10 [90, 'b', 0.7818378443997038]",
        "1 ruby L10",
        "1 four L10",
        "1 ruby L10",
        "1 four L10",
        "1 ruby L10",
        [7],
        6,
        {"five": 8, "four": 0},
    ],
    7: [
        "1 sword L8 [43, 'a', 0.5907130133438651]",
        "1 ruby L10",
        "1 four L10",
        "1 ruby L10",
        "1 opal L10",
        "1 jade L10",
        [13],
        6,
        {"five": 6, "four": 0},
    ],
    18446744073709551615: [
        "1 ruby L10",
        "1 opal L10",
        "1 ruby L10",
        "1 jade L10",
        "1 ruby L10",
        [19],
        5,
        {"five": 5, "four": 2},
    ],
}
