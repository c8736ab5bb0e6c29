"""An owner's past holds each acknowledged request once, and no refused one.

Totals alone would miss a repeated move, or a duplicate and a loss that cancel. Every request carries its
id as its note, which each of its deltas repeats.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from chaos.checker.verdict import Promise, Verdict
from haversack.v1.state_pb2 import Delta, Snapshot


class Commit(NamedTuple):
    id: str
    parent: str
    request: str


class Commits:
    def __init__(self, verdict: Verdict, snapshots: Iterable[Snapshot]) -> None:
        self._verdict = verdict
        self._judged_to = {snapshot.owner: (snapshot.revision, snapshot.commit_id) for snapshot in snapshots}
        self._seen: dict[str, dict[str, Commit]] = defaultdict(dict)
        self._acknowledged: dict[str, dict[int, Commit]] = defaultdict(dict)
        self._accepted: set[str] = set()

    def saw(self, delta: Delta) -> Commit:
        """A watcher may see a commit that a failover then undoes, so this alone promises nothing."""
        commit = Commit(delta.commit_id, delta.parent_commit_id, delta.note)
        self._seen[delta.owner][commit.id] = commit
        return commit

    def acknowledged(self, request: str, deltas: Iterable[Delta]) -> None:
        self._accepted.add(request)
        for delta in deltas:
            commit = self.saw(delta)
            first = self._acknowledged[delta.owner].setdefault(delta.revision, commit)
            problem = (
                f"{first.request} and {request} were both given revision {delta.revision} of {delta.owner}"
            )
            self._verdict.expect(Promise.CONSERVED, first is commit, problem)

    def judge(self, snapshots: Iterable[Snapshot]) -> None:
        """Every request must have had its final answer."""
        for snapshot in snapshots:
            self._judge_past(snapshot)
            self._judged_to[snapshot.owner] = snapshot.revision, snapshot.commit_id
        self._accepted.clear()

    def _judge_past(self, snapshot: Snapshot) -> None:
        """Walks back from the present. Where no client saw a commit, it resumes at an acknowledged one."""
        owner, expect = snapshot.owner, self._verdict.expect
        seen, acknowledged = self._seen.pop(owner, {}), self._acknowledged.pop(owner, {})
        first_revision, first_id = self._judged_to[owner]
        requests: set[str] = set()
        at: str | None = snapshot.commit_id
        for revision in range(snapshot.revision, first_revision, -1):
            if promised := acknowledged.pop(revision, None):
                at = at or promised.id
                expect(Promise.CONSERVED, at == promised.id, f"{owner} has lost {promised.request}")
            commit = seen.get(at or "")
            if commit and (request := commit.request):
                expect(Promise.CONSERVED, request not in requests, f"{request} changed {owner} twice")
                expect(
                    Promise.ATOMIC, request in self._accepted, f"{request} was refused, but changed {owner}"
                )
                requests.add(request)
            at = commit.parent if commit else None
        expect(Promise.CONSERVED, at in (None, first_id), f"{owner} no longer follows from {first_id}")
        for promised in acknowledged.values():
            expect(Promise.CONSERVED, False, f"{owner} has lost {promised.request}")
