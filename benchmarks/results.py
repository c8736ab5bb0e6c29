"""What a row of the benchmark is, and what it finds."""

import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from benchmarks.load import Sample
from benchmarks.session import Session


@dataclass(frozen=True)
class Finding:
    shown: str
    """The figure as the table has it."""
    value: float | None = None
    """The figure that the target is about."""
    flaw: str = ""
    """Why it misses the target, whatever the figure."""
    samples: dict[str, Sample] = field(default_factory=dict)
    details: dict[str, float] = field(default_factory=dict)


NOT_ASKED_FOR = Finding("not run")
"""The report leaves its row out."""


@dataclass(frozen=True)
class Target:
    wording: str
    """With {} for the bound."""
    at_least: float = -math.inf
    at_most: float = math.inf

    def __str__(self) -> str:
        return self.wording.format(
            f"≤ {self.at_most:g}" if self.at_most < math.inf else f"≥ {self.at_least:g}"
        )

    def is_met_by(self, finding: Finding) -> bool:
        if finding.flaw or finding.value is None:
            return False
        return self.at_least <= finding.value <= self.at_most


@dataclass(frozen=True)
class Row:
    name: str
    work: str
    target: Target | None
    run: Callable[[Session], Awaitable[Finding]]
