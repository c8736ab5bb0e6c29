"""The log and the feed hold just the rolls that clients were given. They replay, and follow odds and pity."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from chaos.checker.feed import FeedCopy
from chaos.checker.verdict import Promise, Verdict
from chaos.content import CERTAIN_AT, LIMITED_ITEM, MOST_WON, PITIED_ITEM, PITY_COUNTER
from haversack.v1 import loot_pb2 as pb

# With the slack for small samples, honest rolls stray this far less than once in a billion runs.
DEVIATIONS, SLACK = 7, 10


def _closing_of(roll: pb.RollRecord) -> str:
    return f"roll {roll.id} ({pb.RollStatus.Name(roll.status)})"


class Rolls:
    def __init__(self, verdict: Verdict) -> None:
        self._verdict = verdict
        self._given: dict[str, dict[str, pb.RollRecord]] = defaultdict(dict)
        self.feed = FeedCopy(verdict, "roll", _closing_of)
        self._unfed: dict[str, pb.RollRecord] = {}
        self._misses: Counter[str] = Counter()
        self._limited: Counter[str] = Counter()
        self._hits: Counter[str] = Counter()
        self._mean_hits: dict[str, float] = defaultdict(float)

    def acknowledged(self, roll: pb.RollRecord) -> None:
        self._given[roll.player or roll.receiver][roll.id] = self._unfed[roll.id] = roll

    def judge_feed(self) -> None:
        """The feed must be read through. A roll that was in doubt counts with its last status."""
        expect, due, self._unfed = self._verdict.expect, self._unfed, {}
        fed = {roll.id: roll for roll in self.feed.take()}
        for roll in fed.values():
            if roll.id in due or roll.status != pb.ROLL_STATUS_VOIDED:
                problem = f"the feed has {_closing_of(roll)}, which is not what {roll.request_id} was given"
                expect(Promise.REMEMBERED, due.get(roll.id) == roll, problem)
        lacking = sorted(due.keys() - fed.keys())
        self._verdict.forgotten += len(lacking)
        expect(Promise.REMEMBERED, not lacking, f"the feed lacks {len(lacking)} rolls, such as {lacking[:3]}")

    def judge_log(self, owner: str, oldest_first: Iterable[pb.RollRecord], pity: Mapping[str, int]) -> None:
        """Takes the rolls logged since the last time, and the owner's counters now."""
        expect, given = self._verdict.expect, self._given.pop(owner, {})
        for roll in oldest_first:
            if roll.status == pb.ROLL_STATUS_VOIDED:
                expect(Promise.FAIR, not roll.results, f"voided roll {roll.id} shows its result")
                continue
            status = pb.RollStatus.Name(roll.status)
            problem = f"roll {roll.id} of {owner} ({status}) is not one that {roll.request_id} was given"
            expect(Promise.FAIR, given.pop(roll.id, None) == roll, problem)
            if roll.player:
                self._follow_pity(roll)
                self._limited[owner] += sum(
                    item.definition == LIMITED_ITEM for each in roll.results for item in each.items
                )
        won, counted = self._limited[owner], pity.get(f"limit:{LIMITED_ITEM}", 0)
        expect(
            Promise.FAIR,
            counted == won <= MOST_WON,
            f"{owner} has won {won} {LIMITED_ITEM}, counted as {counted}",
        )
        expect(Promise.FAIR, not given, f"the log of {owner} lacks {sorted(given)}")
        stored = pity.get(PITY_COUNTER, 0)
        expect(
            Promise.FAIR,
            stored == self._misses[owner],
            f"{owner} has pity {stored}, not {self._misses[owner]}",
        )
        self._misses[owner] = stored

    def _follow_pity(self, roll: pb.RollRecord) -> None:
        expect, misses = self._verdict.expect, self._misses[roll.player]
        problem = f"roll {roll.id} did not start from the {misses} misses of {roll.player}"
        expect(Promise.FAIR, roll.pity_before.get(PITY_COUNTER) == misses, problem)
        for result in roll.results:
            misses = 0 if any(item.definition == PITIED_ITEM for item in result.items) else misses + 1
            expect(Promise.FAIR, misses < CERTAIN_AT, f"roll {roll.id} missed what pity made certain")
        expect(
            Promise.FAIR, roll.pity_after.get(PITY_COUNTER) == misses, f"roll {roll.id} miscounted its misses"
        )
        self._misses[roll.player] = misses

    def judge_replay(self, roll: pb.RollRecord, replay: pb.RollResponse) -> None:
        is_same = list(replay.results) == list(roll.results) and dict(replay.pity) == dict(roll.pity_after)
        self._verdict.expect(Promise.FAIR, is_same, f"roll {roll.id} replays differently")

    def count(self, roll: pb.RollRecord, shown: pb.GetOddsResponse) -> None:
        """For a table without pity, whose draws are independent."""
        for result in roll.results:
            self._hits.update({item.definition for item in (*result.items, *result.materials)})
            for odds in shown.items:
                self._mean_hits[odds.definition] += odds.chance

    def judge_odds(self) -> None:
        for definition in sorted({*self._hits, *self._mean_hits}):
            hits, mean = self._hits[definition], self._mean_hits[definition]
            is_near = abs(hits - mean) <= DEVIATIONS * math.sqrt(mean) + SLACK
            self._verdict.expect(
                Promise.FAIR, is_near, f"{definition} fell {hits} times; the odds say {mean:.0f}"
            )
