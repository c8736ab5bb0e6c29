"""Random transactions."""

from collections import Counter
from functools import partial
from typing import NamedTuple

from haversack import ops
from haversack.v1.inventory_pb2 import Transaction
from tests.model.lifetimes import BRIEF
from tests.model.proposals import Proposals
from tests.model.reference.refusal import Refusal
from tests.model.reference.timing import after
from tests.model.reference.transaction import Run

TRIES = 6

# How often each operation comes, by the kind of counterparty.
ALONE = {
    "add": 9,
    "remove": 3,
    "place": 6,
    "swap": 4,
    "displace": 4,
    "merge": 3,
    "split": 3,
    "transfer": 6,
    "sort": 3,
    "update": 3,
    "equip": 5,
    "unequip": 2,
    "select": 2,
    "cycle": 1.5,
    "event": 1,
    "craft": 2,
    "mark_seen": 2.5,
    "expect": 2,
    "configure": 4,
    "claim": 1,
}
WITH_ANOTHER = ALONE | {"exchange": 90, "event": 14, "buy": 1, "sell": 1}
WITH_A_VENDOR = ALONE | {"exchange": 20, "buy": 60, "sell": 60}


class Proposer:
    """Makes transactions for one game. Blind chance would mostly meet the same few refusals, so each
    operation is the pick of several tries on the model.
    """

    def __init__(self, random):
        self.random = random
        self.verdicts_so_far = Counter()

    def transaction(self, content, owners):
        """Without a request id. `owners` is by id, in the order of the cast."""
        random = self.random
        [owner] = random.choices(list(owners.values()), weights=(12, 6, 1, 1, 0.3))
        [other] = random.choices([*owners.values(), None], weights=(2, 2, 3.5, 1.5, 3, 14))
        other = None if other is owner else other
        weights = ALONE if other is None else WITH_A_VENDOR if other.vendor else WITH_ANOTHER
        operations = self._operations(partial(Run, content, owner, other), list(owners), weights)
        transaction = Transaction(owner=owner.id, counterparty=other and other.id, operations=operations)
        transaction.server_act = random.random() < (0.7 if owner.frozen or (other and other.frozen) else 0.02)
        if random.random() < 0.04:
            transaction.once_key = random.choice(("quest", "order", "gift"))
        if random.random() < 0.04:
            transaction.expected_revision = owner.revision + random.choice((0, 0, 0, 0, -1, 1))
        if random.random() < 0.08:
            transaction.claim = max(owner.claim + random.choice((0, 0, 0, 0, 0, 0, -1, 1)), 0)
        return transaction

    def shopping(self, content, owners):
        """Returns a transaction in which a player only buys and sells."""
        *players, _, _, shop = owners.values()
        player = self.random.choice(players)
        operations = self._operations(
            partial(Run, content, player, shop), list(owners), {"buy": 8, "sell": 1}
        )
        return Transaction(owner=player.id, counterparty=shop.id, operations=operations)

    def _operations(self, begin, owner_ids, weights):
        random, operations, so_far = self.random, [], begin()
        length = random.choice((1, 1, 2, 2, 3, 4))
        for kind in random.choices(list(weights), list(weights.values()), k=length):
            proposals = Proposals(random, so_far, owner_ids)
            tries = (_try(begin(), [*operations, proposals.operation(kind)]) for _ in range(TRIES))
            chosen = self._rarest(kind, tries) if random.random() < 0.2 else _first_accepted(tries)
            if chosen.run and _spills_several_bags(chosen.run):
                break
            operations, so_far = chosen.operations, chosen.run or so_far
            if chosen.reasons and random.random() < 0.7:
                break
        return operations or [ops.mark_seen()]

    def _rarest(self, kind, tries):
        chosen = min(
            tries, key=lambda each: self.verdicts_so_far[kind, each.reasons] + 5 * (not each.reasons)
        )
        self.verdicts_so_far[kind, chosen.reasons] += 1
        return chosen


class Try(NamedTuple):
    operations: list
    run: Run | None
    reasons: frozenset


def _try(run, operations):
    try:
        return Try(operations, run.perform(operations), frozenset())
    except Refusal as refusal:
        return Try(operations, None, frozenset(refusal.reasons))


def _spills_several_bags(run):
    """Their order in overflow would go by the service's random ids, and the game would not repeat."""
    return any(
        sum(item.expires == after(BRIEF) and bool(item.contents()) for item in owner.items()) > 1
        for owner in (run.owner, run.other)
        if owner
    )


def _first_accepted(tries):
    for each in tries:
        if not each.reasons:
            break
    return each
