"""The loot service's part of the pack format: tables, sources and reward pools."""

import operator
from collections.abc import Iterator, Mapping
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from haversack import limits
from haversack.values import SLOTS_ATTRIBUTE
from haversack_kit.content.new_items import Contents, Ingredient
from haversack_kit.content.schema import (
    NOT_A_FLAG,
    ContentModel,
    Count,
    Id,
    KeyPath,
    Level,
    Problem,
    Tag,
    Tags,
    empty,
    later_key,
    later_value,
)
from haversack_loot.tables.fields import (
    LONGEST_NUMBER_BYTES,
    AttributeRule,
    Chance,
    CountRange,
    IncrementRule,
    LevelOrNone,
    OffsetRange,
    Period,
    PickRange,
    SlotRange,
    Time,
    Tries,
    Weight,
)

PARTS_OF_COST = 16


class Windowed(ContentModel):
    """What may be eligible only for a time."""

    model_config = ConfigDict(serialize_by_alias=True)

    since: Time | None = Field(default=None, alias="from", exclude_if=operator.not_)
    """The first moment at which it is eligible, with a zone: 2027-01-08T18:00Z."""
    until: Time | None = later_value()
    """The first moment at which it no longer is."""

    @model_validator(mode="after")
    def _opens_before_it_closes(self) -> Self:
        if self.since and self.until and self.since >= self.until:
            raise ValueError("from must lie before until")
        return self

    def is_open(self, time_ms: int) -> bool:
        """A time of 0 stands for any time."""
        return not time_ms or (self.since or 0) <= time_ms < (self.until or time_ms + 1)


class Reward(ContentModel):
    """What is rolled for an item once it drops."""

    count: CountRange = (1, 1)
    """How many: a number or a range, which may start at 0. More than the stack limit makes several stacks."""
    level_offset: OffsetRange = (0, 0)
    """Added to the source's level to give the item's, which is at least 1."""
    level: Level | None = None
    """A fixed level instead."""
    source_level: bool = later_value(False)
    """Gives the source's level to an item that stacks. Without this or an offset, it has level 1."""
    attributes: dict[Id, AttributeRule] = empty(dict, max_length=limits.ATTRIBUTES)
    """By name: a value, a range such as [5, 9], or a list of {value, weight}."""
    contents: Contents = later_key(list)
    """What each is made with inside."""
    modifiers: Id | None = later_value()
    """A table of modifiers, which is drawn at the item's level and applied to it."""

    @model_validator(mode="after")
    def _can_be_created(self) -> Self:
        if self.level and self.level_offset != (0, 0):
            raise ValueError("give level or level_offset, not both")
        if self.level and self.source_level:
            raise ValueError("give level or source_level, not both")
        if self.attribute_bytes > limits.ATTRIBUTE_BYTES:
            raise ValueError(
                f"the attributes could take {self.attribute_bytes:,} bytes; "
                f"the limit is {limits.ATTRIBUTE_BYTES:,}"
            )
        return self

    @property
    def attribute_sizes(self) -> dict[str, int]:
        """The most bytes that each attribute can take, with its name."""
        return {name: len(name.encode()) + rule.most_bytes for name, rule in self.attributes.items()}

    @property
    def attribute_bytes(self) -> int:
        return sum(self.attribute_sizes.values()) if self.attributes else 0


class GuaranteedItem(Reward):
    """An item that a source always drops."""

    item: Id


class Pity(ContentModel):
    """Raises an entry's share with each try that a player misses it."""

    counter: Id
    """Entries in different tables that name one counter share it."""
    starts_at: Tries | None = None
    """Soft pity: the first try with a raised share."""
    step: Chance = 0
    """What each try from starts_at on adds to the share: 0.06 is six percentage points."""
    certain_at: Tries | None = None
    """Hard pity: the try that cannot miss."""
    renamed_from: list[Id] = later_key(list)
    """The counter's earlier names. Players' misses under them are added to it."""
    resets: list[Id] = later_key(list)
    """Other pity counters that a hit clears."""

    @model_validator(mode="after")
    def _has_an_effect(self) -> Self:
        if (self.starts_at is None) != (self.step == 0):
            raise ValueError("soft pity needs both starts_at and a step above 0")
        if self.starts_at is None and self.certain_at is None:
            raise ValueError("give certain_at, or starts_at and step, or all three")
        if self.starts_at and self.certain_at and self.starts_at > self.certain_at:
            raise ValueError(f"starts_at ({self.starts_at}) lies after certain_at ({self.certain_at})")
        return self


class Prize(Reward):
    """What can be won: an item, a draw of another table, a modifier, or nothing."""

    item: Id | None = None
    table: Id | None = None
    """A table that is rolled in full, with quantity 1 and without `guaranteed`."""
    nothing: bool = False
    modifier: Id | None = later_value()
    """A modifier's name, for the odds and the log. The default says what it does."""
    unset: list[Id] = later_key(list, max_length=limits.ATTRIBUTES)
    """A modifier: attributes to remove."""
    set: dict[Id, AttributeRule] = later_key(dict, max_length=limits.ATTRIBUTES)
    """A modifier: attributes to set, written as in `attributes`."""
    increment: dict[Id, IncrementRule] = later_key(dict, max_length=limits.ATTRIBUTES)
    """A modifier: what to add to attributes. One that is absent counts as 0."""
    slots: SlotRange | None = later_value()
    """A modifier: how many more of the item's closed slots to open."""
    destroy: bool = later_value(False)
    """A modifier: the item is destroyed."""

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if (self.item is not None) + (self.table is not None) + self.nothing + self.is_modifier != 1:
            raise ValueError(
                "give one of item, table and nothing: true, "
                "or a modifier's set, unset, increment, slots or destroy"
            )
        if self.item is None:
            for key, default in _NO_REWARD.items():
                if getattr(self, key) != default:
                    raise ValueError(f"{key} is only for an entry that names an item")
        return self

    @property
    def is_modifier(self) -> bool:
        return bool(self.modifier or self.unset or self.set or self.increment or self.slots or self.destroy)

    @property
    def incremented(self) -> list[str]:
        return [*self.increment, *([SLOTS_ATTRIBUTE] if self.slots else [])]

    @property
    def written(self) -> dict[str, int]:
        """The attributes that a modifier writes, each with the most bytes of its name and value."""
        sizes = dict.fromkeys(self.incremented, 1 + LONGEST_NUMBER_BYTES)
        sizes |= {name: max(rule.most_bytes, sizes.get(name, 0)) for name, rule in self.set.items()}
        return {name: len(name.encode()) + size for name, size in sizes.items()}


_NO_REWARD = dict(Reward())


class Limit(ContentModel):
    """The most hits that an entry gives one player."""

    count: Count
    per_seconds: Period = 0
    """The hits begin again in each period, counted from the start of 1970. 0 means never."""
    counter: Id | None = None
    """Entries that name one counter share it. The default is the id of the entry's item or table."""
    otherwise: Prize | None = None
    """What the entry gives past its limit. Without this it is then ineligible."""


class Entry(Prize, Windowed):
    """One thing that a pick can land on."""

    weight: Weight = 1
    """Its share of a pick is its weight over the sum of the eligible weights. Not a percentage."""
    chance: Chance = 1
    """The chance that it drops once it has been picked or tried, from 0 to 1."""
    min_level: LevelOrNone = 0
    """The lowest source level at which it is eligible."""
    max_level: LevelOrNone = 0
    """The highest. 0 means none."""
    required_tags: Tags = empty(list)
    """The context needs all of these."""
    forbidden_tags: Tags = empty(list)
    """The context may have none of these."""
    luck_factor: Annotated[float, Field(ge=-limits.LUCK, le=limits.LUCK), NOT_A_FLAG] = 0
    """With luck, the weight is weight × (1 + luck × luck_factor), and never below 0."""
    pity: Pity | None = None
    limit: Limit | None = later_value()

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if 0 < self.max_level < self.min_level:
            raise ValueError(f"min_level ({self.min_level}) is above max_level ({self.max_level})")
        if self.limit and not (self.limit.counter or self.item or self.table or self.modifier):
            raise ValueError("this limit needs a counter, as the entry has no item, table or name")
        return self

    @property
    def prizes(self) -> tuple[Prize, ...]:
        """Itself, and what it gives past its limit."""
        return (self, self.limit.otherwise) if self.limit and self.limit.otherwise else (self,)


class Material(Entry):
    """An entry of a table's materials. They drop at level 1 unless told otherwise, so that they stack."""

    item: Id

    @model_validator(mode="after")
    def _is_plain(self) -> Self:
        if self.pity or self.level_offset != (0, 0):
            raise ValueError("pity and level_offset are for entries, not materials")
        if self.limit or self.modifiers or self.source_level:
            raise ValueError("limit, modifiers and source_level are for entries, not materials")
        return self


class Table(Windowed):
    """A list of what can drop."""

    name: str = Field(default="", max_length=limits.NOTE_CHARACTERS)
    """The display name."""
    parents: list[Id] = []
    """Tables whose entries and materials join this one's. Nothing else is inherited."""
    rolls: PickRange = (1, 1)
    """How many times to pick: a number or a range."""
    chance: Chance = 1
    """The chance that each roll picks at all, from 0 to 1."""
    unique: bool = False
    """An entry that has been picked is out for the rest of the rolls."""
    entries: list[Entry] = []
    materials: list[Material] = []
    """Picked apart from the entries. The table's chance and the quantity multiplier do not apply."""
    material_rolls: PickRange = (1, 1)
    """How many times to pick a material."""
    also: list[Id] = []
    """Tables that are rolled as well, independently."""
    pick: Literal["weighted", "each", "first"] = Field(default="weighted", exclude_if="weighted".__eq__)
    """A roll picks one entry by weight, tries each on its own chance, or tries them until one passes."""
    max_drops: Count | None = later_value()
    """A draw ends after this many items or modifiers, nested ones included. A stack counts as one."""
    box: bool = later_value(False)
    """Weights are counts of prizes, which each player draws without replacement."""
    cost: list[Ingredient] = later_key(list, max_length=PARTS_OF_COST)
    """The price of one draw, when Grant names this table."""

    @model_validator(mode="after")
    def _picks_in_one_way(self) -> Self:
        if self.unique + self.box + (self.pick != "weighted") > 1:
            raise ValueError("give only one of unique, box, and a pick of each or first")
        return self


class Source(ContentModel):
    """Something in the game that drops loot: a monster, a chest, a barrel."""

    table: Id | None = None
    drop_mode: Literal["both", "table_only", "guaranteed_only"] = "both"
    """Whether the table drops, the guaranteed items, or both."""
    level_override: LevelOrNone = 0
    """Replaces the caller's level. 0 keeps it."""
    tags: Tags = []
    """Added to the caller's tags."""
    quantity: Annotated[float, Field(ge=0, le=limits.PICKS_IN_ROLL), NOT_A_FLAG] = 1
    """Multiplies the number of rolls, together with the caller's multiplier."""
    guaranteed: bool = False
    """Skips the table's chance."""
    guaranteed_items: list[GuaranteedItem] = []
    cost: list[Ingredient] = later_key(list, max_length=PARTS_OF_COST)
    """The price of one draw, in place of its table's."""

    @model_validator(mode="after")
    def _can_drop(self) -> Self:
        if self.active_table is None and not self.active_items:
            needs = {"table_only": "a table", "guaranteed_only": "guaranteed_items"}
            raise ValueError(f"it needs {needs.get(self.drop_mode, 'a table or guaranteed_items')}")
        return self

    @property
    def active_table(self) -> str | None:
        return None if self.drop_mode == "guaranteed_only" else self.table

    @property
    def active_items(self) -> list[GuaranteedItem]:
        return [] if self.drop_mode == "table_only" else self.guaranteed_items


class Pool(ContentModel):
    """The rewards for a tag, and for every tag below it that has no pool of its own."""

    table: Id


class Tables(ContentModel):
    tables: dict[Id, Table] = {}
    sources: dict[Id, Source] = {}
    pools: dict[Tag, Pool] = {}

    def rewards(self) -> Iterator[tuple[KeyPath, Prize | GuaranteedItem]]:
        """Yields every entry, material, `otherwise` and guaranteed item, with its place."""
        for name, table in self.tables.items():
            for part in ("entries", "materials"):
                for index, entry in enumerate(getattr(table, part)):
                    yield ("tables", name, part, index), entry
                    if entry.limit and entry.limit.otherwise:
                        yield ("tables", name, part, index, "limit", "otherwise"), entry.limit.otherwise
        for name, source in self.sources.items():
            for index, reward in enumerate(source.guaranteed_items):
                yield ("sources", name, "guaranteed_items", index), reward

    def pity_rules(self) -> Iterator[tuple[KeyPath, Pity]]:
        for name, table in self.tables.items():
            for index, entry in enumerate(table.entries):
                if entry.pity:
                    yield ("tables", name, "entries", index, "pity"), entry.pity

    def counter_renames(self) -> dict[str, str]:
        """Returns each pity counter's earlier name with the name that it has now."""
        return {earlier: pity.counter for _, pity in self.pity_rules() for earlier in pity.renamed_from}

    def problems(self, max_stacks: Mapping[str, int]) -> Iterator[Problem]:
        """What is wrong between entries that are each valid alone. `max_stacks` is by item id."""
        from haversack_loot.tables.problems import find_problems  # It reads these models.

        return find_problems(self, max_stacks)

    def warnings(self) -> Iterator[Problem]:
        """Entries that are valid but can never drop."""
        from haversack_loot.tables.problems import find_warnings

        return find_warnings(self)
