"""The answer to a question about odds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self


class ItemOdds(NamedTuple):
    chance: float = 0
    """The chance of at least one."""
    mean: float = 0


@dataclass(frozen=True)
class Odds:
    items: dict[str, ItemOdds]
    """The likeliest first."""
    nothing: float
    estimated_from: int = 0
    """The draws behind an estimate. 0 means that the figures are exact."""

    @classmethod
    def ranked(cls, items: Mapping[str, ItemOdds], nothing: float, estimated_from: int = 0) -> Self:
        # Rounding keeps items with equal odds in order of id, whatever their last digit.
        order = sorted(items, key=lambda item: (-round(items[item].chance, 14), item))
        return cls({item: items[item] for item in order}, nothing, estimated_from)

    def of(self, item: str) -> ItemOdds:
        return self.items.get(item) or ItemOdds()
