import random

import pytest

from haversack.v1.loot_pb2 import DropRate, GetDropRatesResponse
from haversack_tools.support.rates import FALSE_ALARMS, strays


def rates(draws, *pairs):
    items = [
        DropRate(definition=str(n), draws=seen, expected_draws=due) for n, (seen, due) in enumerate(pairs)
    ]
    return GetDropRatesResponse(draws=draws, items=items)


@pytest.mark.parametrize(
    ("seen", "expected", "is_marked"),
    [
        (1, 0.01, False),
        (3, 0.01, True),
        (1, 0, True),
        (1000, 1000, False),
        (999, 1000, True),
        (0, 2, False),
        (0, 20, True),
        (530, 500, False),
        (560, 500, True),
    ],
)
def test_one_lucky_drop_is_luck_and_an_impossible_one_is_not(seen, expected, is_marked):
    assert bool(strays(rates(1000, (seen, expected)))) == is_marked


def test_fair_tables_are_seldom_marked():
    rng, draws, chances = random.Random(1), 200, [0.5**power for power in range(1, 13)]
    tables = [
        rates(draws, *((sum(rng.random() < p for _ in range(draws)), draws * p) for p in chances))
        for _ in range(300)
    ]
    assert sum(map(bool, map(strays, tables))) <= FALSE_ALARMS * len(tables)
