"""What the checker has found."""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum

EXAMPLES_KEPT = 5


class Promise(Enum):
    CONSERVED = "No item is duplicated or lost"
    ATOMIC = "A transaction happens whole or not at all"
    MIRRORED = "A watcher's copy equals the server's"
    FAIR = "The odds shown are the odds rolled"
    KEPT = "A content change destroys nothing"
    REMEMBERED = "Nothing is forgotten"


@dataclass
class Verdict:
    duplicated: int = 0
    lost: int = 0
    forgotten: int = 0
    """Acknowledged gains, losses and rolls that the ledger or its feed lacks."""
    undone: int = 0
    """Records that a feed took back, which is no fault."""
    checks: Counter[Promise] = field(default_factory=Counter)
    breaches: Counter[Promise] = field(default_factory=Counter)
    examples: dict[Promise, list[str]] = field(default_factory=lambda: {promise: [] for promise in Promise})

    def expect(self, promise: Promise, holds: object, otherwise: str) -> None:
        self.checks[promise] += 1
        if not holds:
            self.breaches[promise] += 1
            if len(self.examples[promise]) < EXAMPLES_KEPT:
                self.examples[promise].append(otherwise)
