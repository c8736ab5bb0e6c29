"""A watcher's copy of one owner, kept by the rules of docs/calls.md."""

from chaos.checker.holdings import totals
from chaos.checker.verdict import Promise, Verdict
from haversack.v1.state_pb2 import CAUSE_REFIT, Delta, Snapshot


class Mirror:
    def __init__(self, verdict: Verdict, snapshot: Snapshot) -> None:
        self._verdict = verdict
        self.owner = snapshot.owner
        self.replace(snapshot)

    def replace(self, snapshot: Snapshot) -> None:
        self.commit_id = snapshot.commit_id
        self.items = {item.id: item for item in snapshot.items}
        self._containers = {container.id: container for container in snapshot.containers}
        self._definitions = dict(snapshot.definitions)
        self._info = snapshot.info

    def apply(self, delta: Delta) -> None:
        problem = f"a watcher of {self.owner} got {delta.commit_id} straight after {self.commit_id}"
        self._verdict.expect(Promise.MIRRORED, delta.parent_commit_id == self.commit_id, problem)
        before_refit = totals(self.items.values()) if delta.cause == CAUSE_REFIT else None
        self.commit_id = delta.commit_id
        for item_id in delta.removed:
            self.items.pop(item_id, None)
        for item in (*delta.added, *delta.changed):
            self.items[item.id] = item
        for container_id in delta.removed_containers:
            self._containers.pop(container_id, None)
        for container in delta.containers:
            self._containers[container.id] = container
        self._definitions.update(delta.definitions)
        if delta.HasField("info"):
            self._info = delta.info
        if before_refit is not None:
            is_whole = totals(self.items.values()) == before_refit
            self._verdict.expect(
                Promise.KEPT, is_whole, f"refit {delta.commit_id} changed what {self.owner} has"
            )

    def judge(self, snapshot: Snapshot) -> None:
        is_equal = (
            self.commit_id == snapshot.commit_id
            and self.items == {item.id: item for item in snapshot.items}
            and self._containers == {container.id: container for container in snapshot.containers}
            and all(self._definitions.get(name) == rules for name, rules in snapshot.definitions.items())
            and self._info == snapshot.info
        )
        problem = (
            f"a copy of {self.owner} at {self.commit_id} differs from the server's at {snapshot.commit_id}"
        )
        self._verdict.expect(Promise.MIRRORED, is_equal, problem)
