"""History and the feed each hold every acknowledged gain and loss once, and nothing else.

Every request carries its id as its note, which each of its entries repeats. Gains and losses are kept
apart, so that a trade of gold for gold must show both.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from chaos.checker.feed import FeedCopy
from chaos.checker.holdings import Effect, totals
from chaos.checker.verdict import Promise, Verdict
from chaos.content import first_id
from haversack.v1.economy_pb2 import EconomyDay, Holding
from haversack.v1.history_pb2 import HISTORY_KIND_RENAMED, HISTORY_KIND_RENAMED_AWAY, HistoryEntry
from haversack.v1.state_pb2 import Snapshot

# Starting items and a vendor's new stock come with no note.
NO_REQUEST = ""
RENAMINGS = (HISTORY_KIND_RENAMED_AWAY, HISTORY_KIND_RENAMED)


class Change(NamedTuple):
    request: str
    owner: str
    definition: str
    is_gain: bool

    def __str__(self) -> str:
        what = f"{self.owner}'s {'gain' if self.is_gain else 'loss'} of {self.definition}"
        return f"{what} by {self.request or 'no request'}"


class Ledger:
    def __init__(self, verdict: Verdict, snapshots: Iterable[Snapshot]) -> None:
        self._verdict = verdict
        self.feed = FeedCopy(verdict, "entry", lambda entry: f"entry {entry.id} of {entry.owner}")
        self._due: Counter[Change] = Counter()
        self._accepted: set[str] = set()
        self._held: dict[str, Counter[str]] = {}
        for snapshot in snapshots:
            self.acknowledged(
                NO_REQUEST, [(snapshot.owner, *each) for each in totals(snapshot.items).items()]
            )

    @property
    def definitions(self) -> list[str]:
        return sorted(self._held)

    def acknowledged(self, request: str, effects: Iterable[Effect]) -> None:
        self._accepted.add(request)
        for owner, definition, gain in effects:
            self._due[Change(request, owner, definition, gain > 0)] += abs(gain)
            self._held.setdefault(definition, Counter())[owner] += gain

    def judge(self, histories: Mapping[str, Sequence[HistoryEntry]]) -> None:
        """Takes each owner's entries since the last time, oldest first. The feed must be read through."""
        fed = self.feed.take()
        listed = [entry for entries in histories.values() for entry in entries]
        self._verdict.forgotten += len(self._lacking("history", listed) | self._lacking("the feed", fed))
        by_owner: dict[str, list[HistoryEntry]] = {owner: [] for owner in histories}
        for entry in fed:
            by_owner.setdefault(entry.owner, []).append(entry)
        for owner, entries in by_owner.items():
            is_same = _requested(entries) == _requested(histories.get(owner, ()))
            self._verdict.expect(Promise.REMEMBERED, is_same, f"the feed and the history of {owner} differ")
        self._due.clear()
        self._accepted.clear()

    def _lacking(self, view: str, entries: Sequence[HistoryEntry]) -> set[Change]:
        """Judges one view of the ledger, and returns the changes of which it has too little."""
        expect = self._verdict.expect
        recorded: Counter[Change] = Counter()
        for entry in entries:
            problem = f"{view} has {entry.note} for {entry.owner}, which no client was told had happened"
            expect(Promise.REMEMBERED, not entry.note or entry.note in self._accepted, problem)
            if entry.amount and entry.kind not in RENAMINGS:
                change = Change(entry.note, entry.owner, first_id(entry.item.definition), entry.amount > 0)
                recorded[change] += abs(entry.amount)
        made_by_renames = sum(entry.amount for entry in entries if entry.kind in RENAMINGS)
        expect(
            Promise.REMEMBERED, not made_by_renames, f"{view} has renames that add up to {made_by_renames}"
        )
        for change in self._due | recorded:
            has, due = recorded[change], self._due[change]
            expect(Promise.REMEMBERED, has == due, f"{view} has {has} for {change}, and should have {due}")
        return set(self._due - recorded)

    def judge_holders(self, definition: str, holdings: Iterable[Holding]) -> None:
        listed = sorted((each.owner, each.count) for each in holdings)
        due = sorted((owner, count) for owner, count in self._held[definition].items() if count)
        problem = f"the holders of {definition} are wrong about {sorted(set(listed) ^ set(due))}"
        self._verdict.expect(Promise.REMEMBERED, listed == due, problem)

    def judge_economy(self, days: Iterable[EconomyDay]) -> None:
        """Takes every day of every definition, oldest first."""
        supplies: Counter[str] = Counter()
        for definition, supply in {day.definition: day.supply for day in days}.items():
            supplies[first_id(definition)] += supply
        for definition in sorted({*supplies, *self._held}):
            supply, due = supplies.get(definition, 0), self._held.get(definition, Counter()).total()
            problem = f"the economy has a supply of {supply} {definition}, and should have {due}"
            self._verdict.expect(Promise.REMEMBERED, supply == due, problem)


def _requested(entries: Iterable[HistoryEntry]) -> list[HistoryEntry]:
    """Leaves out a refit's splits, which may come between the reading of one view and of the other."""
    return [entry for entry in entries if entry.note or entry.amount]
