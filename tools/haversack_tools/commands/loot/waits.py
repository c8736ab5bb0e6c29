"""How many draws it took to get one item, in a simulation."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate

from haversack_tools.text.figures import percent
from haversack_tools.text.terminal import counted


@dataclass
class Waits:
    """One player's waits from hit to hit or, with `draws_each`, each player's wait for a first hit."""

    item: str
    draws_each: int = 0
    """The draws that each player makes. 0 means that one player makes them all."""
    players: int = 0
    """Those who have made all of `draws_each`, with a hit or without."""
    counts: Counter[int] = field(default_factory=Counter)
    """By its length in draws, how often a wait ended in a hit."""
    _drawn: int = 0
    _first_hit: int = 0

    def add_draw(self, *, is_hit: bool) -> None:
        self._drawn += 1
        if is_hit and not self._first_hit:
            self._first_hit = self._drawn
        if self._drawn == (self.draws_each or self._first_hit):
            if self._first_hit:
                self.counts[self._first_hit] += 1
            self.players += bool(self.draws_each)
            self._drawn = self._first_hit = 0

    def shares(self) -> list[tuple[int, float]]:
        """Returns each length of wait, shortest first, with the share who had the item by then."""
        lengths, everyone = sorted(self.counts), self.players or self.counts.total()
        so_far = accumulate(self.counts[length] for length in lengths)
        return [(length, hits / everyone) for length, hits in zip(lengths, so_far, strict=True)]

    def __str__(self) -> str:
        shares = self.shares()
        half, most = (
            next((length for length, share in shares if share >= wanted), 0) for wanted in (0.5, 0.9)
        )
        if self.draws_each:
            lucky = f"{percent(shares[-1][1] if shares else 0)} of {counted(self.players, 'player')}"
            parts = [f"{lucky} got it in their {counted(self.draws_each, 'draw')}"]
            parts += [f"{who} within {n:,}" for who, n in (("half", half), ("nine in ten", most)) if n]
            return f"Draws until {self.item}: {', '.join(parts)}."
        if not shares:
            return f"{self.item} never dropped."
        return (
            f"Draws until {self.item}: half got it within {half:,}, nine in ten within {most:,}, "
            f"and the longest wait was {max(self.counts):,}."
        )
