"""The answer to a question about odds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple, Self, TypeVar

from haversack_kit.content.tags import tag_and_above

T = TypeVar("T", str, "Modified")

TagsOf = Callable[[str], Sequence[str]]
"""Returns those of an item's tags that the odds are wanted for."""


class Tagged(NamedTuple):
    """Any item with this tag."""

    tag: str


class Modified(NamedTuple):
    """An item with this modifier. An empty `item` stands for a Grant's target."""

    item: str
    modifier: str


Outcome = str | Tagged | Modified
"""What has odds. Text is an item's id."""


def no_tags(_item: str) -> Sequence[str]:
    return ()


def tagger(wanted: Sequence[str], tags_by_item: Mapping[str, Sequence[str]]) -> TagsOf:
    @cache
    def tags_of(item: str) -> list[str]:
        held = {above for tag in tags_by_item.get(item, ()) for above in tag_and_above(tag.lower())}
        return [tag for tag in dict.fromkeys(wanted) if tag.lower() in held]

    return tags_of if wanted else no_tags


class ItemOdds(NamedTuple):
    chance: float = 0
    """The chance of at least one."""
    mean: float = 0


@dataclass(frozen=True)
class Odds:
    """Each mapping has the likeliest first."""

    items: dict[str, ItemOdds]
    nothing: float
    estimated_from: int = 0
    """The draws behind an estimate. 0 means that the figures are exact."""
    tags: dict[str, ItemOdds] = field(default_factory=dict)
    modifiers: dict[Modified, ItemOdds] = field(default_factory=dict)

    @classmethod
    def ranked(cls, figures: Mapping[Outcome, ItemOdds], nothing: float, estimated_from: int = 0) -> Self:
        items = {key: each for key, each in figures.items() if isinstance(key, str)}
        tags = {key.tag: each for key, each in figures.items() if isinstance(key, Tagged)}
        modifiers = {key: each for key, each in figures.items() if isinstance(key, Modified)}
        return cls(_in_order(items), nothing, estimated_from, _in_order(tags), _in_order(modifiers))

    @property
    def outcomes(self) -> list[Outcome]:
        return [*self.items, *map(Tagged, self.tags), *self.modifiers]

    def of(self, outcome: Outcome) -> ItemOdds:
        if isinstance(outcome, Tagged):
            return self.tags.get(outcome.tag, ItemOdds())
        found = self.items.get(outcome) if isinstance(outcome, str) else self.modifiers.get(outcome)
        return found or ItemOdds()

    def share_of(self, modified: Modified) -> float:
        """Returns the chance that one such item, or the target, has the modifier."""
        figures = self.of(modified)
        return min(figures.mean / self.of(modified.item).mean, 1) if modified.item else figures.chance


def _in_order(figures: Mapping[T, ItemOdds]) -> dict[T, ItemOdds]:
    # Rounding keeps equal odds in order of id, whatever their last digit.
    return {
        key: figures[key] for key in sorted(figures, key=lambda key: (-round(figures[key].chance, 14), key))
    }
