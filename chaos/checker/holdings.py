"""Each owner holds what it began with, plus what its acknowledged requests asked for, and nothing else."""

from collections import Counter
from collections.abc import Iterable

from chaos.checker.verdict import Promise, Verdict
from chaos.content import first_id
from haversack.v1.state_pb2 import Item, Snapshot

Effect = tuple[str, str, int]
"""An owner, a definition, and how many it gains."""


def totals(items: Iterable[Item]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for item in items:
        counts[first_id(item.definition)] += item.count
    return counts


class Holdings:
    def __init__(self, verdict: Verdict, snapshots: Iterable[Snapshot]) -> None:
        self._verdict = verdict
        self._due = {snapshot.owner: totals(snapshot.items) for snapshot in snapshots}

    def book(self, effects: Iterable[Effect]) -> None:
        for owner, definition, gain in effects:
            self._due[owner][definition] += gain

    def judge(self, snapshots: Iterable[Snapshot]) -> None:
        """Goes on from what is really there, so that each fault is counted once."""
        holders: dict[str, str] = {}
        for snapshot in snapshots:
            owner, held = snapshot.owner, totals(snapshot.items)
            due, self._due[owner] = self._due[owner], held
            for definition in sorted({*held, *due}):
                surplus = held[definition] - due[definition]
                self._verdict.duplicated += max(surplus, 0)
                self._verdict.lost += max(-surplus, 0)
                problem = f"{owner} holds {held[definition]} {definition}, and should hold {due[definition]}"
                self._verdict.expect(Promise.CONSERVED, not surplus, problem)
            for item in snapshot.items:
                problem = f"item {item.id} is in both {holders.get(item.id)} and {owner}"
                self._verdict.expect(Promise.CONSERVED, item.id not in holders, problem)
                holders[item.id] = owner
