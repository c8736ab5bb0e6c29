"""Short ways to build tables and roll them without a service."""

from collections import defaultdict

from haversack_loot.odds import odds_of
from haversack_loot.tables.context import Context
from haversack_loot.tables.counters import Counters
from haversack_loot.tables.roller import Roller
from haversack_loot.tables.ruleset import Ruleset
from haversack_loot.tables.schema import Tables

LOWEST, HIGHEST = 0.0, 1 - 2**-53


class EveryItem(defaultdict):
    """A catalog that has every item, with stacks of 100."""

    def __init__(self):
        super().__init__(lambda: 100)

    def __contains__(self, _):
        return True

    def get(self, item, _=None):
        return self[item]


class Rules:
    """Rolls the table "main", unless told otherwise. Other keywords are the context."""

    def __init__(self, main=None, *, sources=None, pools=None, stackable=(), **others):
        tables = others if main is None else {"main": main, **others}
        content = Tables.model_validate({"tables": tables, "sources": sources or {}, "pools": pools or {}})
        assert [str(problem) for problem in content.problems(EveryItem())] == []
        self.ruleset = Ruleset(content, stackable)

    def plan(self, origin=("table", "main"), **context):
        return self.ruleset.plan(*origin, Context(**context))

    def roller(self, seed=1, misses=None, **context):
        return Roller.seeded(self.ruleset, self.plan(**context), seed, misses)

    def draws(self, count, **options):
        roller = self.roller(**options)
        return [roller.draw() for _ in range(count)]

    def seen(self, **options):
        """Every item that turns up in 300 draws."""
        return {rolled.item for draw in self.draws(300, **options) for rolled in draw.items}

    def at(self, uniform, misses=None, **context):
        """The items of a draw in which every random number is `uniform`."""
        counters, always = Counters(misses or {}), lambda: uniform
        return Roller(self.ruleset, self.plan(**context), counters, always, always).draw().items

    def odds(self, misses=None, **context):
        return odds_of(self.ruleset, self.plan(**context), misses)

    def chances(self, misses=None, **context):
        odds = self.odds(misses, **context)
        assert not odds.estimated_from
        return {item: figures.chance for item, figures in odds.items.items()}


def weighted(**weights):
    return [{"item": item, "weight": weight} for item, weight in weights.items()]


def names(rolled):
    return [each.item for each in rolled]
