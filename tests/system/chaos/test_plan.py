"""The order of a run's faults."""

from collections import Counter

import pytest

from chaos.plan import plan

REDIS = ["kill-primary", "pause-primary", "move-slots", "hold-slot"]
KINDS = [*REDIS, "kill-loot", "pause-loot", "kill-archiver", "kill-database", "drop-replies"]


@pytest.mark.parametrize("seed", range(5))
def test_the_last_faults_come_in_pairs_that_strike_different_parts(seed):
    apart, mixed = (
        plan(KINDS, ["kill-loot"], count=60, only=[], overlap=each, seed=seed) for each in (0, 0.5)
    )
    assert len(apart) == 60 and mixed[:30] == apart[:30]
    assert Counter(sum(mixed, ())) == Counter(sum(apart, ()))
    pairs = [set(each) for each in mixed if len(each) == 2]
    assert len(pairs) >= 12
    assert all(len(pair) == 2 and not pair <= set(REDIS) for pair in pairs)
    assert {"kill-archiver", "kill-loot"} not in pairs and {"kill-archiver", "kill-database"} not in pairs
