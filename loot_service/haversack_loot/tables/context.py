"""The circumstances of a roll."""

from dataclasses import dataclass
from functools import cached_property

from haversack_kit.content.tags import tag_and_above
from haversack_loot.tables.schema import Entry, Source


@dataclass(frozen=True)
class Context:
    level: int = 1
    tags: tuple[str, ...] = ()
    quantity: float = 1
    guaranteed: bool = False
    luck: float = 0
    time_ms: int = 0
    """0 stands for any time: every window is open."""

    @cached_property
    def satisfied_tags(self) -> frozenset[str]:
        """The context's tags and those above them, in lower case."""
        return frozenset(above for tag in self.tags for above in tag_and_above(tag.lower()))

    def admits(self, entry: Entry) -> bool:
        """Whether the entry can be picked: it passes its filters, and has a weight."""
        return (
            entry.weight > 0
            and self.luck_scale(entry.luck_factor) > 0
            and entry.min_level <= self.level <= (entry.max_level or self.level)
            and entry.is_open(self.time_ms)
            and (not (entry.required_tags or entry.forbidden_tags) or self._has_the_tags_for(entry))
        )

    def _has_the_tags_for(self, entry: Entry) -> bool:
        required, forbidden = map(str.lower, entry.required_tags), map(str.lower, entry.forbidden_tags)
        return self.satisfied_tags.issuperset(required) and self.satisfied_tags.isdisjoint(forbidden)

    def luck_scale(self, luck_factor: float) -> float:
        return 1 + self.luck * luck_factor

    def weight_of(self, entry: Entry) -> float:
        return entry.weight * self.luck_scale(entry.luck_factor)

    def chance_of(self, entry: Entry) -> float:
        """Returns the chance of a try in a table that picks `each` or `first`."""
        return min(1, entry.chance * self.luck_scale(entry.luck_factor))

    def for_modifiers(self, item_level: int) -> "Context":
        return Context(item_level, self.tags, luck=self.luck, time_ms=self.time_ms)

    def at_source(self, source: Source) -> "Context":
        return Context(
            level=source.level_override or self.level,
            tags=(*self.tags, *source.tags),
            quantity=self.quantity * source.quantity,
            guaranteed=self.guaranteed or source.guaranteed,
            luck=self.luck,
            time_ms=self.time_ms,
        )
