"""A price is refused for a draw that is sure to be empty, and for no other."""

import math

import pytest

from haversack import errors
from haversack_loot.tables.counters import Counters
from haversack_loot.tables.supply import Supply
from tests.loot.game import Game, won
from tests.loot.rules import Rules
from tests.loot.test_generated_tables import Generator


def once(item, **limit):
    return {"item": item, "limit": {"count": 1, **limit}}


BLANK = {"nothing": True}
INNER = {
    "inner": {"entries": [once("ring")]},
    "pair": {"box": True, "entries": [{"item": "bone", "weight": 2}]},
    "by_twos": {"box": True, "rolls": 2, "entries": [{"item": "bone", "weight": 4}]},
}
# Each table, with the most draws that can give anything.
TABLES = {
    "each": ({"pick": "each", "entries": [once("ring"), once("key")]}, 1),
    "first": ({"pick": "first", "entries": [once("ring"), once("key")]}, 2),
    "weighted": ({"entries": [once("ring"), once("key")]}, 2),
    "shared": ({"entries": [once("ring", counter="c"), once("key", counter="c")]}, 1),
    "nested": ({"entries": [{"table": "inner"}]}, 1),
    "otherwise": ({"entries": [once("ring", otherwise=BLANK)]}, 1),
    "also": ({"also": ["pair"]}, 2),
    "nested_rolls": ({"entries": [{"table": "by_twos"}]}, 2),
    "named_twice": ({"entries": [{"table": "pair"}, {"table": "pair"}]}, 2),
    "hidden": ({"pick": "first", "entries": [once("ring", otherwise=BLANK), {"item": "bone"}]}, 1),
    "capped": ({"box": True, "rolls": 3, "max_drops": 1, "entries": [{"item": "bone", "weight": 3}]}, 3),
    "unique": ({"unique": True, "rolls": 3, "entries": [once("ring"), once("key")]}, 1),
    "unique_by_twos": ({"unique": True, "rolls": 2, "entries": [*map(once, ("ring", "key", "pebble"))]}, 2),
}


def draws_left(rules, stored=None, **context):
    return Supply(rules.ruleset, rules.plan(**context), Counters(stored or {})).draws_left()


def test_every_draw_that_can_give_is_sold_and_one_more_is_refused_and_free(deployment):
    game, cost = Game(deployment), {"cost": [{"item": "gem", "count": 1}]}
    game.loot.publish_tables({"tables": INNER | {name: each | cost for name, (each, _) in TABLES.items()}})
    for name, (_, draws) in TABLES.items():
        ada = game.owner(gem=100)
        with pytest.raises(errors.LimitReached):
            game.loot.grant(ada, table=name, draws=draws + 1)
        roll = game.loot.grant(ada, table=name, draws=draws).roll
        with pytest.raises(errors.LimitReached):
            game.loot.grant(ada, table=name)
        assert all(each.items for each in roll.results), name
        assert game.holdings(ada) == won(roll) | {"gem": 100 - draws}, name


@pytest.mark.parametrize(
    "table",
    [
        {"entries": [once("ring") | {"chance": 0.01}]},
        {"entries": [once("ring")], "chance": 0.5},
        {"entries": [once("ring")], "rolls": [0, 1]},
        {"entries": [once("ring"), BLANK]},
    ],
)
def test_a_limit_that_may_be_missed_bounds_nothing_until_it_is_reached(table):
    rules = Rules(table)
    assert (draws_left(rules), draws_left(rules, {"limit:ring": 1})) == (math.inf, 0)


class SureGenerator(Generator):
    """Makes tables that tend to run out."""

    def entry(self, way, make, below, free_counters, has_limits):
        entry = super().entry(way, make, below, free_counters, has_limits)
        if way != "box" and has_limits and "limit" not in entry:
            otherwise = self.maybe(
                0.2, {"otherwise": self.rng.choice([BLANK, *({"table": t} for t in below)])}
            )
            entry["limit"] = {
                "count": self.rng.randint(1, 3),
                "counter": self.rng.choice("pqrstu"),
            } | otherwise
        return entry | ({"chance": 1} if "chance" in entry and self.rng.random() < 0.8 else {})

    def table(self, make, below=(), *, has_counters=True):
        table = super().table(make, below, has_counters=has_counters)
        table.pop("materials", None)
        return table | {"chance": 1, "rolls": [low := self.rng.randint(1, 3), low + self.rng.randint(0, 1)]}


def test_no_draw_past_the_bound_gives_anything_in_generated_tables():
    bounded = 0
    for seed in range(600):
        rules, context, stored = SureGenerator(seed).game()
        if (left := draws_left(rules, stored, **context)) < math.inf:
            bounded += left > 0
            for roll_seed in range(10):
                late = rules.draws(int(left) + 3, seed=roll_seed, misses=stored, **context)[int(left) :]
                assert not any(each.items or each.materials or each.modifiers for each in late), seed
    assert bounded > 50
