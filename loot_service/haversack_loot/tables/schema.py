"""The loot service's part of the pack format: tables, sources and reward pools."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, model_validator

from haversack import limits
from haversack.values import Value
from haversack_kit.content.new_items import Contents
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
)

Bound = TypeVar("Bound", int, float)

LONGEST_NUMBER_BYTES = 24
LEAST_WEIGHT = 1e-18


def _as_pair(value: Any) -> Any:
    if not isinstance(value, list | tuple):
        return (value, value)
    if len(value) != 2:
        raise ValueError("expected one number, or a range of two such as [1, 3]")
    return value


def _ascending(ends: tuple[Bound, Bound]) -> tuple[Bound, Bound]:
    if ends[0] > ends[1]:
        raise ValueError(f"the range runs backwards: {ends[0]} is above {ends[1]}")
    return ends


def _span(end: Any) -> BeforeValidator:
    """Lets one number stand for a range, which includes both its ends."""
    return BeforeValidator(_as_pair, json_schema_input_type=end | tuple[end, end])


def _not_vanishing(weight: float) -> float:
    if 0 < weight < LEAST_WEIGHT:
        raise ValueError(f"a weight is 0, or at least {LEAST_WEIGHT}")
    return weight


def _attribute_value(value: Any) -> Value:
    if not isinstance(value, bool | int | float | str):
        raise ValueError("expected a number, text, true or false")
    if not isinstance(value, str) and not abs(value) < (2**63 if isinstance(value, int) else float("inf")):
        raise ValueError(f"an attribute cannot hold {value}")
    return value


def _attribute_bound(value: Any) -> int | float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) <= limits.STACK_COUNT:
        raise ValueError(f"expected a number within ±{limits.STACK_COUNT:,}")
    return value


Picks = Annotated[int, Field(ge=0, le=limits.PICKS_IN_ROLL), NOT_A_FLAG]
Offset = Annotated[int, Field(ge=-limits.LEVEL, le=limits.LEVEL), NOT_A_FLAG]
LevelOrNone = Annotated[int, Field(ge=0, le=limits.LEVEL), NOT_A_FLAG]
Tries = Annotated[int, Field(ge=1, le=limits.PITY_TRIES), NOT_A_FLAG]
Chance = Annotated[float, Field(ge=0, le=1), NOT_A_FLAG]
Weight = Annotated[float, Field(ge=0, le=limits.WEIGHT), NOT_A_FLAG, AfterValidator(_not_vanishing)]
PickRange = Annotated[tuple[Picks, Picks], AfterValidator(_ascending), _span(Picks)]
CountRange = Annotated[tuple[Count, Count], AfterValidator(_ascending), _span(Count)]
OffsetRange = Annotated[tuple[Offset, Offset], AfterValidator(_ascending), _span(Offset)]
AttributeValue = Annotated[Any, PlainValidator(_attribute_value, json_schema_input_type=Value)]
AttributeBound = Annotated[Any, PlainValidator(_attribute_bound, json_schema_input_type=float)]


class Choice(ContentModel):
    """One value of a weighted list."""

    value: AttributeValue
    weight: Weight = 1


class Attribute(ContentModel):
    """How an attribute gets its value. For short, write the value, the range or the list alone."""

    value: AttributeValue | None = None
    """Always this."""
    range: Annotated[tuple[AttributeBound, AttributeBound], AfterValidator(_ascending)] | None = None
    """Uniform between the ends. Two whole numbers give a whole number."""
    one_of: list[Choice] = []
    """Picked by weight."""

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if (self.value is not None) + (self.range is not None) + bool(self.one_of) != 1:
            raise ValueError("give one of value, range and one_of")
        if self.one_of and not any(choice.weight for choice in self.one_of):
            raise ValueError("at least one choice needs a weight above 0")
        return self

    @property
    def most_bytes(self) -> int:
        """The size of its longest value as the inventory service stores it, type letter included."""
        possible = [choice.value for choice in self.one_of] or [self.value]
        return 1 + max(len(v.encode()) if isinstance(v, str) else LONGEST_NUMBER_BYTES for v in possible)


def _attribute_in_full(short: Any) -> Any:
    if isinstance(short, dict | Attribute):
        return short
    if not isinstance(short, list | tuple):
        return {"value": short}
    return {"one_of" if any(isinstance(part, dict) for part in short) else "range": short}


AttributeRule = Annotated[
    Attribute,
    BeforeValidator(
        _attribute_in_full, json_schema_input_type=Attribute | Value | tuple[float, float] | list[Choice]
    ),
]


class Reward(ContentModel):
    """What is rolled for an item once it drops."""

    count: CountRange = (1, 1)
    """How many: a number or a range. A count above the stack limit makes several stacks."""
    level_offset: OffsetRange = (0, 0)
    """Added to the source's level to give the item's, which is at least 1."""
    level: Level | None = None
    """A fixed level instead. Only items of one level stack, so potions and the like want this."""
    attributes: dict[Id, AttributeRule] = empty(dict, max_length=limits.ATTRIBUTES)
    """By name: a value, a range such as [5, 9], or a list of {value, weight}."""
    contents: Contents = later_key(list)
    """What each is made with inside."""

    @model_validator(mode="after")
    def _can_be_created(self) -> Self:
        if self.level and self.level_offset != (0, 0):
            raise ValueError("give level or level_offset, not both")
        if self.attribute_bytes > limits.ATTRIBUTE_BYTES:
            raise ValueError(
                f"the attributes could take {self.attribute_bytes:,} bytes; "
                f"the limit is {limits.ATTRIBUTE_BYTES:,}"
            )
        return self

    @property
    def attribute_bytes(self) -> int:
        if not self.attributes:
            return 0
        return sum(len(name.encode()) + rule.most_bytes for name, rule in self.attributes.items())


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

    @model_validator(mode="after")
    def _has_an_effect(self) -> Self:
        if (self.starts_at is None) != (self.step == 0):
            raise ValueError("soft pity needs both starts_at and a step above 0")
        if self.starts_at is None and self.certain_at is None:
            raise ValueError("give certain_at, or starts_at and step, or all three")
        if self.starts_at and self.certain_at and self.starts_at > self.certain_at:
            raise ValueError(f"starts_at ({self.starts_at}) lies after certain_at ({self.certain_at})")
        return self


class Entry(Reward):
    """One thing that a pick can land on: an item, another table, or nothing."""

    item: Id | None = None
    table: Id | None = None
    """A table that is rolled in full, with quantity 1 and without `guaranteed`."""
    nothing: bool = False
    weight: Weight = 1
    """Its share of a pick is its weight over the sum of the eligible weights. Not a percentage."""
    chance: Chance = 1
    """The chance that it drops once it has been picked, from 0 to 1."""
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

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if (self.item is not None) + (self.table is not None) + self.nothing != 1:
            raise ValueError("give one of item, table and nothing: true")
        if self.item is None:
            for key, field in Reward.model_fields.items():
                if getattr(self, key) != field.get_default(call_default_factory=True):
                    raise ValueError(f"{key} is only for an entry that names an item")
        if 0 < self.max_level < self.min_level:
            raise ValueError(f"min_level ({self.min_level}) is above max_level ({self.max_level})")
        if self.pity and self.chance != 1:
            raise ValueError("an entry with pity must have chance 1")
        return self


class Material(Entry):
    """An entry of a table's materials. They drop at level 1 unless told otherwise, so that they stack."""

    item: Id

    @model_validator(mode="after")
    def _is_plain(self) -> Self:
        if self.pity or self.level_offset != (0, 0):
            raise ValueError("pity and level_offset are for entries, not materials")
        return self


class Table(ContentModel):
    """A weighted list of what can drop."""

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

    def rewards(self) -> Iterator[tuple[KeyPath, Entry | GuaranteedItem]]:
        """Yields every entry, material and guaranteed item, with its place."""
        for name, table in self.tables.items():
            for part in ("entries", "materials"):
                for index, entry in enumerate(getattr(table, part)):
                    yield ("tables", name, part, index), entry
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
