"""The loops that make money or items from nothing, and warnings that a pack accepts."""

import itertools
import json
import random
import re

import pytest

from haversack_tools.pack.loops import MOST_LOOPS, find_loops

ITEMS = """
items:
  gold: {max_stack: 1000000000}
  gem: {}
  iron: {tags: [Metal.Iron]}
  nail: {max_stack: 99}
  slag: {}
  crate: {container: {kind: list}}
"""


def economy(pack, recipes="", **vendors):
    offers = "".join(f"  {name}: {{currency: gold, offers: {{{each}}}}}\n" for name, each in vendors.items())
    return pack.write("a.yaml", f"{ITEMS}recipes: {{{recipes}}}\nvendors:\n{offers}")


def paths(pack):
    return sorted(re.search(r"a loop makes (.*)\. A round", each)[1] for each in pack.warnings())


def test_a_loop_is_told_with_its_place_its_path_and_its_figures(pack):
    recipe = "nails: {inputs: [{tag: Metal, count: 2}], outputs: [nail x3]}"
    assert economy(pack, recipe, smith="iron: {buy_price: 2}", fence="nail: {sell_price: 5}").warnings() == [
        "a.yaml:11: vendors.fence.offers.nail: a loop makes gold from nothing: buy iron from smith → "
        "craft nails → sell nail to fence. A round gains 11 gold "
        "(2 × buy for 2 gold; 1 × craft 3 nail from 2 of metal; 3 × sell for 5 gold)"
    ]


@pytest.mark.parametrize(
    ("recipes", "offers", "path"),
    [
        ("", "iron: {buy_price: 2, sell_price: 5}", "gold from nothing: buy iron from v → sell iron to v"),
        (
            "",
            "iron: {buy_price: 999999999, sell_price: 1000000000}",
            "gold from nothing: buy iron from v → sell iron to v",
        ),
        (
            "",
            "iron: {buy_price: 0, limit: {count: 1, per_seconds: 60}}",
            "iron from nothing: buy iron from v",
        ),
        ("grow: {inputs: [nail], outputs: [nail x2]}", "", "nail from nothing: craft grow"),
        (
            "a: {inputs: [iron], outputs: [nail x3]}, b: {inputs: [nail x3], outputs: [iron, slag]}",
            "",
            "slag from nothing: craft a → craft b",
        ),
        (
            "",
            "gem: {buy_price: 10}, iron: {price: [gem], sell_price: 11}",
            "gold from nothing: buy gem from v → buy iron from v → sell iron to v",
        ),
        (
            "",
            "crate: {buy_price: 9, endless: true, contents: [nail x2]}, nail: {sell_price: 5}",
            "gold and crate from nothing: buy crate from v → sell nail to v",
        ),
    ],
)
def test_each_kind_of_loop_is_found(pack, recipes, offers, path):
    (found,) = paths(economy(pack, recipes, v=offers))
    made, _, steps = found.partition(" from nothing: ")
    assert (set(made.split(" and ")), steps) == (
        set(path.split(" from nothing")[0].split(" and ")),
        path.split(": ")[1],
    )


@pytest.mark.parametrize(
    ("recipes", "offers"),
    [
        ("", "iron: {buy_price: 5, sell_price: 5}"),
        ("", "iron: {buy_price: 1000000000, sell_price: 1000000000}, nail: {sell_price: 1000000000}"),
        ("", "iron: {buy_price: 0, limit: {count: 1}}"),
        ("", "iron: {buy_price: 2, currency: gem}, nail: {price: [iron], sell_price: 500}"),
        ("n: {inputs: [iron, gem], outputs: [nail]}", "iron: {buy_price: 2}, nail: {sell_price: 500}"),
        ("n: {inputs: [iron x3], outputs: [nail]}", "iron: {buy_price: 2}, nail: {sell_price: 6}"),
        ("a: {inputs: [iron], outputs: [nail x3]}, b: {inputs: [nail x3], outputs: [iron]}", ""),
    ],
)
def test_what_uses_something_up_or_only_breaks_even_is_no_loop(pack, recipes, offers):
    assert economy(pack, recipes, v=offers).warnings() == []


def test_loops_that_share_a_step_are_each_shown_and_what_free_money_buys_is_not(pack):
    economy(
        pack,
        a="iron: {buy_price: 2}, nail: {buy_price: 1}",
        b="iron: {buy_price: 3}",
        c="iron: {sell_price: 5}",
    )
    assert paths(pack) == [f"gold from nothing: buy iron from {each} → sell iron to c" for each in "ab"]
    economy(pack, a="iron: {sell_price: 4}", b="iron: {sell_price: 5}", c="iron: {buy_price: 2}")
    assert paths(pack) == [f"gold from nothing: buy iron from c → sell iron to {each}" for each in "ab"]


def test_the_search_says_when_it_stops(pack):
    offers = {f"i{number}": {"buy_price": 1, "sell_price": 2} for number in range(MOST_LOOPS + 1)}
    content = {
        "items": {name: {} for name in ("gold", *offers)},
        "vendors": {"v": {"currency": "gold", "offers": offers}},
    }
    warnings = pack.write("a.json", json.dumps(content)).warnings()
    assert len(warnings) == MOST_LOOPS + 1 and any("there may be more" in each for each in warnings)


@pytest.mark.parametrize("seed", range(4))
def test_whatever_trying_every_small_mix_finds_the_search_finds_too(seed):
    chance, with_loops = random.Random(seed), 0

    def left_over(effects, times):
        return [sum(effects[index].get(good, 0) * often for index, often in times) for good in "abcd"]

    for _ in range(25):
        effects = [
            dict(zip(chance.sample("abcd", 2), (-chance.randint(1, 3), chance.randint(1, 3)), strict=True))
            for _ in range(5)
        ]
        loops = find_loops(effects)
        for loop in loops:
            left = left_over(effects, loop.items())
            assert min(left) > -1e-9 and max(left) > 1e-9
        for mix in itertools.product(range(4), repeat=5):
            left = left_over(effects, list(enumerate(mix)))
            if min(left) >= 0 and max(left) > 0:
                assert any(mix[index] for loop in loops for index in loop)
        with_loops += bool(loops)
    assert 0 < with_loops < 25


def test_a_pack_accepts_the_warnings_that_it_means_and_no_others(pack):
    economy(pack, v="iron: {buy_price: 2, sell_price: 5}, gem: {buy_price: 2, sell_price: 5}")
    pack.write("b.yaml", "accept: [buy iron from v → sell iron to v]")
    assert paths(pack) == ["gold from nothing: buy gem from v → sell gem to v"]
    assert economy(pack, v="").warnings() == [
        "b.yaml:1: no warning has the words 'buy iron from v → sell iron to v'; take them out of accept"
    ]


def test_neither_an_error_nor_everything_can_be_accepted(pack):
    assert (
        "there is no item"
        in pack.write("a.yaml", "accept: [there is no item]\ntables: {t: {entries: [{item: x}]}}").error()
    )
    assert "at least 8 characters" in pack.write("a.yaml", "accept: [a]").error()
