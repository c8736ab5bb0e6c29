"""Takes each request's final answer to the parts of the checker that need it."""

from collections.abc import Sequence
from dataclasses import dataclass

from chaos.checker.commits import Commits
from chaos.checker.holdings import Effect, Holdings
from chaos.checker.ledger import NO_REQUEST, Ledger
from chaos.checker.rolls import Rolls
from chaos.checker.verdict import Promise, Verdict
from chaos.content import RESTOCKED, VENDOR, first_id
from haversack.v1 import errors_pb2, loot_pb2
from haversack.v1.inventory_pb2 import Outcome, Transaction
from haversack.v1.state_pb2 import Snapshot

Request = Transaction | loot_pb2.DropRequest | loot_pb2.PickupRequest | loot_pb2.GrantRequest
Answer = (
    Outcome | loot_pb2.DropResponse | loot_pb2.PickupResponse | loot_pb2.GrantResponse | errors_pb2.Refusal
)

# What honest play can run into. Any other refusal is the service's fault.
FAIR_REFUSALS = {
    errors_pb2.REASON_INVALID_POSITION,
    errors_pb2.REASON_ITEM_NOT_FOUND,
    errors_pb2.REASON_LIMIT_REACHED,
    errors_pb2.REASON_NO_ROOM,
    errors_pb2.REASON_NOT_ENOUGH,
    errors_pb2.REASON_OCCUPIED,
    errors_pb2.REASON_OWNER_FROZEN,
    errors_pb2.REASON_TOO_HEAVY,
}


@dataclass(frozen=True, slots=True)
class Move:
    request: Request
    effects: Sequence[Effect] = ()
    """What the request means, worked out before it is sent. Only a roll's loot is taken from the answer."""


class Records:
    def __init__(self, verdict: Verdict, snapshots: Sequence[Snapshot]) -> None:
        self.verdict = verdict
        self.holdings = Holdings(verdict, snapshots)
        self.commits = Commits(verdict, snapshots)
        self.rolls = Rolls(verdict)
        self.ledger = Ledger(verdict, snapshots)
        self.accepted = self.refused = 0

    @property
    def transactions(self) -> int:
        return self.accepted + self.refused

    def add_answer(self, move: Move, answer: Answer) -> None:
        request_id = move.request.request_id
        if isinstance(answer, errors_pb2.Refusal):
            self.refused += 1
            problem = f"{request_id} got {errors_pb2.Reason.Name(answer.reason)}: {answer.message}"
            self.verdict.expect(Promise.ATOMIC, answer.reason in FAIR_REFUSALS and answer.message, problem)
            return
        self.accepted += 1
        self._book(request_id, move.effects)
        if isinstance(answer, loot_pb2.DropResponse):
            self._book_rolls(request_id, answer.rolls)
            self.commits.acknowledged(request_id, ())
            return
        if isinstance(answer, loot_pb2.GrantResponse):
            self._book_rolls(request_id, [answer.roll])
        outcome = answer if isinstance(answer, Outcome) else answer.outcome
        deltas = (outcome.delta, outcome.counterparty_delta)
        self.commits.acknowledged(request_id, (delta for delta in deltas if delta.revision))

    def _book(self, request_id: str, effects: Sequence[Effect]) -> None:
        effects = [(owner, first_id(definition), gain) for owner, definition, gain in effects]
        # An inspection waits until the vendor has made up for all that it sold.
        restocks = [(VENDOR, RESTOCKED, -each[2]) for each in effects if each[:2] == (VENDOR, RESTOCKED)]
        self.holdings.book([*effects, *restocks])
        self.ledger.acknowledged(request_id, effects)
        self.ledger.acknowledged(NO_REQUEST, restocks)

    def _book_rolls(self, request_id: str, rolls: Sequence[loot_pb2.RollRecord]) -> None:
        for roll in rolls:
            self.rolls.acknowledged(roll)
            loot = (item for result in roll.results for item in (*result.items, *result.materials))
            made = [each for item in loot for each in (item, *item.contents)]
            self._book(request_id, [(roll.receiver, item.definition, item.count or 1) for item in made])
