"""The kinds of value that the tables' keys take: ranges, chances, times, and rules for attributes."""

from datetime import UTC, datetime
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, PlainValidator, model_validator

from haversack import limits
from haversack.values import Value
from haversack_kit.content.schema import NOT_A_FLAG, ContentModel, empty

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


def time_in_ms(value: Any) -> int:
    example = "a date, a time and a zone, such as 2027-01-08T18:00Z or 2027-01-08 19:00+01:00"
    try:
        time = value if isinstance(value, datetime) else datetime.fromisoformat(value)
    except (TypeError, ValueError):
        raise ValueError(f"expected {example}, not {value!r}") from None
    if time.tzinfo is None:
        raise ValueError(f"{value} could be in any time zone; give {example}")
    if not 1970 < time.year < 9999:
        raise ValueError(f"the year of {value} is not from 1971 to 9998")
    return round(time.timestamp() * 1000)


def time_as_text(time_ms: int) -> str:
    time = datetime.fromtimestamp(time_ms / 1000, UTC)
    finest = "milliseconds" if time.microsecond else "seconds" if time.second else "minutes"
    return time.isoformat(timespec=finest).replace("+00:00", "Z")


Time = Annotated[int, PlainValidator(time_in_ms, json_schema_input_type=str), PlainSerializer(time_as_text)]
"""Written as text, and held as Unix milliseconds."""
Amount = Annotated[int, Field(ge=0, le=limits.STACK_COUNT), NOT_A_FLAG]
Slots = Annotated[int, Field(ge=0, le=limits.SLOTS), NOT_A_FLAG]
Period = Annotated[int, Field(ge=0, le=limits.SECONDS), NOT_A_FLAG]
Picks = Annotated[int, Field(ge=0, le=limits.PICKS_IN_ROLL), NOT_A_FLAG]
Offset = Annotated[int, Field(ge=-limits.LEVEL, le=limits.LEVEL), NOT_A_FLAG]
LevelOrNone = Annotated[int, Field(ge=0, le=limits.LEVEL), NOT_A_FLAG]
Tries = Annotated[int, Field(ge=1, le=limits.PITY_TRIES), NOT_A_FLAG]
Chance = Annotated[float, Field(ge=0, le=1), NOT_A_FLAG]
Weight = Annotated[float, Field(ge=0, le=limits.WEIGHT), NOT_A_FLAG, AfterValidator(_not_vanishing)]
PickRange = Annotated[tuple[Picks, Picks], AfterValidator(_ascending), _span(Picks)]
CountRange = Annotated[tuple[Amount, Amount], AfterValidator(_ascending), _span(Amount)]
SlotRange = Annotated[tuple[Slots, Slots], AfterValidator(_ascending), _span(Slots)]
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
    one_of: list[Choice] = empty(list)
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


class Increment(ContentModel):
    """What is added to a numeric attribute. For short, write `by` alone."""

    by: Annotated[tuple[AttributeBound, AttributeBound], AfterValidator(_ascending), _span(float)]
    """A number or a range. Negative subtracts."""
    at_least: AttributeBound | None = None
    """It stops here on the way down."""
    at_most: AttributeBound | None = None
    """It stops here on the way up."""

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if self.at_least is not None and self.at_most is not None:
            _ascending((self.at_least, self.at_most))
        return self


IncrementRule = Annotated[
    Increment,
    BeforeValidator(
        lambda short: short if isinstance(short, dict | Increment) else {"by": short},
        json_schema_input_type=Increment | float | tuple[float, float],
    ),
]
