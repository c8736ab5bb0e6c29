"""A feed reader's copy: what it has been sent since the last judgement, less what it had to drop."""

from collections.abc import Callable, Hashable
from typing import Any

from chaos.checker.verdict import Promise, Verdict


class FeedCopy:
    def __init__(self, verdict: Verdict, field: str, key_of: Callable[[Any], Hashable]) -> None:
        """`field` is the one in which a record has what happened. `key_of` tells two of those apart."""
        self._verdict = verdict
        self._field = field
        self._key_of = key_of
        self._messages: list[Any] = []
        self._judged_token, self._judged_position = "", 0

    @property
    def token(self) -> str:
        """Where to resume."""
        return str(self._messages[-1].resume_token) if self._messages else self._judged_token

    @property
    def position(self) -> int:
        """That of the last record."""
        positions = (each.records[-1].position for each in reversed(self._messages) if each.records)
        return int(next(positions, self._judged_position))

    def hear(self, message: Any) -> None:
        self._messages.append(message)

    def go_back(self) -> None:
        """Drops the last message, whose token the feed has refused."""
        problem = f"the feed has lost {self.token}, though Redis was trimmed up to there"
        self._verdict.expect(Promise.REMEMBERED, self._messages, problem)
        if self._messages:
            self._messages.pop()
        else:
            self._judged_token, self._judged_position = "", 0

    def take(self) -> list[Any]:
        """Returns what happened and was not undone, in the feed's order, and forgets it."""
        expect, position = self._verdict.expect, self._judged_position
        standing: dict[Hashable, Any] = {}
        for record in (record for message in self._messages for record in message.records):
            problem = f"the feed gave position {record.position} after {position}"
            expect(Promise.REMEMBERED, record.position > position, problem)
            position, kind = record.position, record.WhichOneof("record")
            if kind == self._field:
                key = self._key_of(happening := getattr(record, kind))
                expect(Promise.REMEMBERED, key not in standing, f"the feed gave {key} twice")
                standing[key] = happening
            elif kind == "undone":
                key = self._key_of(record.undone)
                self._verdict.undone += 1
                problem = f"the feed undid {key}, which did not stand"
                expect(Promise.REMEMBERED, standing.pop(key, None) == record.undone, problem)
            else:
                expect(Promise.REMEMBERED, kind == "publication", f"the feed has a record of kind {kind}")
        self._judged_token, self._judged_position, self._messages = self.token, position, []
        return list(standing.values())
