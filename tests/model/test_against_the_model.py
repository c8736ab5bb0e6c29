"""Random transactions, over real gRPC and real Redis, against the model in reference/.

The run is the same each time. For other and longer ones:

    HAVERSACK_MODEL_SEED=7 HAVERSACK_MODEL_SCALE=10 pytest tests/model -s
"""

import os
import sys
from contextlib import closing
from random import Random

import pytest
from hypothesis import HealthCheck, Phase, Verbosity, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from haversack import Inventory
from haversack.v1 import operations_pb2 as pb
from tests.helpers.deployment import Deployment
from tests.model import invariants
from tests.model.catalog import CATALOG
from tests.model.catalog_changes import changed_catalog, renamed, with_periods
from tests.model.game import Game
from tests.model.proposer import Proposer
from tests.model.tally import Tally

SEED = int(os.environ.get("HAVERSACK_MODEL_SEED", "0"))
SCALE = int(os.environ.get("HAVERSACK_MODEL_SCALE", "1"))
STEPS_IN_GAME = 100

pytestmark = pytest.mark.timeout(600 * SCALE)

OPERATIONS = {field.name for field in pb.Operation.DESCRIPTOR.fields}
REASONS = """
    SAME_ITEM ITEM_NOT_FOUND CONTAINER_NOT_FOUND CONTENT_NOT_FOUND ALREADY_APPLIED NO_ROOM OCCUPIED
    INVALID_POSITION NOT_ACCEPTED TOO_HEAVY NOT_ENOUGH NOT_STACKABLE STACK_FULL NOT_COVERING
    WRONG_CONTAINER_KIND BAG_CYCLE ITEM_BOUND ACCESS_DENIED RESERVED OUT_OF_REACH NOT_TRADED
    ATTRIBUTE_OUT_OF_RANGE STALE_CLAIM REVISION_MISMATCH EXPECTATION_FAILED PRICE_CHANGED LIMIT_REACHED
    OWNER_FROZEN
"""
FEATURES = (
    *("several operations", "made_by", "left over", "overflow", "into a bag", "dry run", "repeat"),
    *("made with contents", "part attached", "the server's act", *pb.Authority.keys()),
)
TIMED_FEATURES = (
    *("item expired", "worn or active item expired", "bag spilled", "full bag ended on the ground"),
    *("drop despawned", "taken after a reservation lapsed", "kept apart by expiry", "timed stacks merged"),
    *("owner's lifetime changed", "owner expired", "expiry with no call", "moved when due"),
)


class Playing(RuleBasedStateMachine):
    """Hypothesis draws each game's seed and no more: it favours simple choices, which are seldom legal."""

    def __init__(self, inventory, clock, tally, game_numbers, chance_of_new_catalog):
        super().__init__()
        self.game = Game(inventory, clock, CATALOG, tally)
        self.game_numbers = game_numbers
        self.chance_of_new_catalog = chance_of_new_catalog

    @initialize(game_seed=st.uuids())
    def set_the_scene(self, game_seed):
        # Seeds are numbered as they come, so that the games do not shift with Hypothesis's release or with
        # the constants that it finds in the source, and so that it can play a failed game again.
        number = self.game_numbers.setdefault(game_seed, len(self.game_numbers))
        self.random = Random(f"{SEED} {self.chance_of_new_catalog} {number}")
        self.proposer = Proposer(self.random)
        self.game.set_the_scene()

    @rule()
    def transact(self):
        game, random = self.game, self.random
        if random.random() < self.chance_of_new_catalog:
            game.publish(changed_catalog(random))
        game.play(self.proposer.transaction(game.content, game.owners), rehearse=random.random() < 0.12)
        if random.random() < 0.03:
            game.repeat(*random.choice(game.history))

    @invariant()
    def no_id_is_in_two_places(self):
        invariants.check_no_id_is_in_two_places(self.game.snapshots.values())

    def teardown(self):
        try:
            if not sys.exception():  # After a failure the snapshots are stale, and would only hide it.
                if self.game.history:
                    self.game.end_with_time(self.random)
                self.game.check_records()
        finally:
            self.game.close()


def play(inventory, clock, *, games, chance_of_new_catalog=0):
    tally, game_numbers = Tally(), {}

    @seed(SEED)
    def machine():
        return Playing(inventory, clock, tally, game_numbers, chance_of_new_catalog)

    # A failure shows the owners and the one transaction that matters, so there is no shrinking.
    options = settings(
        max_examples=games * SCALE,
        stateful_step_count=STEPS_IN_GAME,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        print_blob=False,
        verbosity=Verbosity.quiet,
        suppress_health_check=list(HealthCheck),
    )
    try:
        run_state_machine_as_test(machine, settings=options)
    except Exception as failure:
        failure.add_note(f"Repeat with HAVERSACK_MODEL_SEED={SEED} HAVERSACK_MODEL_SCALE={SCALE}")
        raise
    print(tally)
    return tally


def rarer_than(least, counts, names):
    return {name: counts[name] for name in names if counts[name] < least}


def test_the_service_does_what_the_model_does(inventory, deployment):
    tally = play(inventory, deployment, games=22)

    assert not rarer_than(15, tally.accepted, OPERATIONS)
    assert not rarer_than(3, tally.refused, OPERATIONS - {"claim"})
    assert not rarer_than(1, tally.reasons, REASONS.split())
    assert not rarer_than(15, tally.features, FEATURES)
    assert not rarer_than(
        3, tally.features, [*TIMED_FEATURES, "headroom with a destination", "a new item's container"]
    )


def test_a_content_change_keeps_every_item_and_the_rules_hold_after_it(inventory, deployment):
    tally = play(inventory, deployment, games=4, chance_of_new_catalog=0.15)

    assert not rarer_than(30, tally.features, ["catalog", "item moved by a refit", "compared with the model"])


def test_stock_returns_and_limits_begin_again_as_in_the_model(inventory, deployment):
    tally, proposer = Tally(), Proposer(Random(SEED))
    for _ in range(2 * SCALE):
        with closing(Game(inventory, deployment, with_periods(), tally)) as game:
            for _ in range(12):
                game.play(proposer.shopping(game.content, game.owners), rehearse=False)
            game.check_records()

    assert not rarer_than(3, tally.features, ["restocked", "limit began again"])
    assert tally.reasons["LIMIT_REACHED"]


def test_a_game_plays_on_across_a_rename_with_requests_that_use_the_old_ids(redis_url, tmp_path):
    tally, proposer = Tally(), Proposer(Random(SEED))
    with (
        Deployment(redis_url, tmp_path) as own,  # A rename is for good.
        Inventory(own.start("inventory").address, timeout=30) as inventory,
        closing(Game(inventory, own, CATALOG, tally)) as game,
    ):
        game.set_the_scene()
        for step in range(2 * STEPS_IN_GAME * SCALE):
            if step == STEPS_IN_GAME // 2:
                game.publish(renamed("coin", "ore", "dart", "pouch", "key", "gun"))
            game.play(proposer.transaction(game.content, game.owners), rehearse=False)
        game.check_records()

    assert not rarer_than(20, tally.features, ["item renamed", "compared with the model"])
