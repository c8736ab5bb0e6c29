"""The roller, the odds and the worst case agree on seeded tables that mix all the keys."""

import math
import random
from collections import Counter

import pytest

from haversack_loot.messages import roll_results
from haversack_loot.odds import Sample, before_next_draw, odds_of, tagger
from haversack_loot.tables.fields import time_as_text
from haversack_loot.tables.worst_case import WorstCases
from tests.loot.rules import Rules

DRAWS, SEEDS = 2500, range(90)
NOW_MS = 1_800_000_000_000
EARLIER, LATER = time_as_text(NOW_MS - 60_000), time_as_text(NOW_MS + 60_000)
WINDOWS = [{"from": EARLIER}, {"until": LATER}, {"from": LATER}, {"until": EARLIER}]
TAGS = tagger(["Rare", "Rare.Very"], {"a": ["rare.very"], "b": ["Rare"], "m": ["Rare"]})


class Generator:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.counters = []

    def maybe(self, chance, keys):
        return keys if self.rng.random() < chance else {}

    def item(self):
        low = self.rng.randint(0, 1)
        affixed = {"modifiers": "affixes", "level_offset": [-self.rng.randint(0, 5), 1]}
        return {"item": self.rng.choice("abcde"), "count": [low, self.rng.randint(1, 4)]} | self.maybe(
            0.2, affixed
        )

    def modifier(self):
        effects = [{"set": {"x": [1, 9]}}, {"increment": {"y": 1}}, {"unset": ["x"]}, {"slots": [0, 2]}]
        return self.rng.choice([*effects, *effects, {"destroy": True}]) | self.maybe(
            0.5, {"modifier": "named"}
        )

    def prize(self, make, below):
        return self.rng.choice(
            [make(), make(), make(), make(), {"nothing": True}, *({"table": t} for t in below)]
        )

    def entry(self, way, make, below, free_counters, has_limits):
        rng, entry = self.rng, self.prize(make, below)
        entry |= rng.choice([{}, {}, {}, {"min_level": 5}, {"forbidden_tags": ["T"]}, rng.choice(WINDOWS)])
        if way == "box":
            return entry | {"weight": rng.choice([0, 1, 1, 2, 3])}
        entry |= self.maybe(0.2, {"luck_factor": rng.uniform(-1, 2)})
        is_tried = way in ("each", "first")
        entry |= (
            {"chance": rng.choice([1, 0.6, 0.2])} if is_tried else {"weight": rng.choice([0, 1, 1, 2, 5.5])}
        )
        if free_counters and way != "unique" and rng.random() < 0.3:
            pity = {"counter": free_counters.pop(), "certain_at": rng.randint(2, 4)}
            pity |= self.maybe(0.5, {"starts_at": 2, "step": 0.15}) | self.maybe(
                0.4, {"resets": self.counters[:1]}
            )
            self.counters.append(pity["counter"])
            entry["pity"] = pity
        elif not is_tried:
            entry |= self.maybe(0.3, {"chance": 0.6})
        if has_limits and rng.random() < 0.2:
            counter, period = rng.choice([("ever", 0), ("daily", 86400)])
            otherwise = self.maybe(0.5, {"otherwise": self.prize(make, below)})
            entry["limit"] = {
                "count": rng.randint(1, 2),
                "counter": counter,
                "per_seconds": period,
            } | otherwise
        return entry

    def table(self, make, below=(), *, has_counters=True):
        rng = self.rng
        way = rng.choice(["weighted", "weighted", "unique", "each", "first", *["box"] * has_counters])
        free_counters = rng.sample("xy", 2) if has_counters else []
        table = {
            "rolls": sorted([rng.randint(0, 1), rng.randint(1, 2)]),
            "chance": rng.choice([1, 0.7]),
            "entries": [
                self.entry(way, make, below, free_counters, has_counters) for _ in range(rng.randint(2, 4))
            ],
        }
        table |= {way: True} if way in ("unique", "box") else {"pick": way}
        if make == self.item:
            table |= self.maybe(
                0.4, {"materials": [{"item": rng.choice("am"), "chance": 0.4}], "material_rolls": [0, 2]}
            )
        return (
            table
            | self.maybe(0.3, {"max_drops": rng.randint(1, 3)})
            | self.maybe(0.1, rng.choice(WINDOWS[:3]))
        )

    def game(self):
        """Returns the rules, a context, and a player's counters or None."""
        rng = self.rng
        make = rng.choice([self.item] * 4 + [self.modifier])
        main = self.table(make, ["middle", "leaf"]) | self.maybe(0.4, {"also": ["beside"]})
        rules = Rules(
            main | self.maybe(0.3, {"parents": ["shared"]}),
            shared={"entries": [make()]},
            beside=self.table(make, ["leaf"]),
            middle=self.table(make, ["leaf"]),
            leaf=self.table(make, has_counters=rng.random() < 0.5),
            affixes=self.table(self.modifier, ["more"], has_counters=False),
            more=self.table(self.modifier, has_counters=False),
        )
        context = {
            "level": rng.choice([1, 7]),
            "tags": rng.choice([(), ("t.u",)]),
            "quantity": rng.choice([1, 0.6, 1.5]),
            "luck": rng.choice([0, 1.5, -0.7]),
            "guaranteed": rng.random() < 0.3,
            "time_ms": NOW_MS,
        }
        stored = {name: rng.randint(0, 2) for name in ("x", "y", *rules.ruleset.limits)}
        stored["limit:daily:until"] = NOW_MS // 1000 + rng.choice([0, 1])
        return rules, context, rng.choice([None, stored])


@pytest.mark.parametrize("seed", SEEDS)
def test_the_roller_agrees_with_the_odds(seed):
    rules, context, stored = Generator(seed).game()
    plan = rules.plan(**context)
    roller, sample, squares = rules.roller(seed, stored, **context), Sample(TAGS), Counter()
    for _ in range(DRAWS):
        squares.update({outcome: count**2 for outcome, count in sample.add(roller.draw()).items()})
        before_next_draw(roller, rules.ruleset.needs(plan).pity, stored)
    exact, seen = odds_of(rules.ruleset, plan, stored, tags_of=TAGS), sample.odds()

    def close_to(expected, variance):
        return pytest.approx(expected, abs=4.5 * math.sqrt(max(0, variance) / DRAWS) + 3 / DRAWS)

    assert not exact.estimated_from
    assert set(seen.outcomes) <= set(exact.outcomes)
    assert seen.nothing == close_to(exact.nothing, exact.nothing * (1 - exact.nothing))
    for outcome in exact.outcomes:
        chance, mean = exact.of(outcome)
        variance = max(squares[outcome] / DRAWS - seen.of(outcome).mean ** 2, mean**2 / chance - mean**2)
        assert seen.of(outcome).chance == close_to(chance, chance * (1 - chance)), outcome
        assert seen.of(outcome).mean == close_to(mean, variance), outcome


@pytest.mark.parametrize("seed", SEEDS)
def test_a_roll_stays_within_its_worst_case_and_replays_from_the_counters_that_it_used(seed):
    rules, context, stored = Generator(seed).game()
    plan, stored = rules.plan(**context), stored or {}
    worst = WorstCases(rules.ruleset.tables, dict.fromkeys("abcdem", 1)).of_roll(
        "main", plan.context.quantity, draws=3
    )
    for roll_seed in range(30):
        results, after = roll_results(rules.ruleset, plan, roll_seed, stored, 3)
        before = {name: stored.get(name, 0) for name in after}
        assert roll_results(rules.ruleset, plan, roll_seed, before, 3) == (results, after)
        assert sum(item.count for each in results for item in (*each.items, *each.materials)) <= worst.stacks
