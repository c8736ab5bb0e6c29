"""What the page may send. The services check meaning; these check that a value fits its message."""

from typing import Annotated, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict, Field, Json, StringConstraints, TypeAdapter, ValidationError

from haversack import limits
from haversack.errors import InvalidRequest
from haversack.loot_requests import RollOptions
from haversack_loot.tables.ruleset import OriginKind

T = TypeVar("T")

MESSAGE_BYTES = 64 * 1024

Id = Annotated[str, Field(min_length=1, max_length=limits.ID_CHARACTERS)]
IdOrNone = Annotated[str, Field(max_length=limits.ID_CHARACTERS)]
Count = Annotated[int, Field(ge=1, le=limits.STACK_COUNT)]
Level = Annotated[int, Field(ge=1, le=limits.LEVEL)]
Note = Annotated[str, StringConstraints(strip_whitespace=True, max_length=limits.NOTE_CHARACTERS)]
Time = Annotated[int, Field(ge=0, lt=2**48)]
Version = Annotated[int, Field(ge=0, lt=2**53)]
Ids = Json[Annotated[list[Id], Field(max_length=100)]]
"""In a query, where a list is written as JSON."""


class Form(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
    most_bytes: ClassVar[int] = MESSAGE_BYTES


class OneDefinition(Form):
    item: Id


class Origin(Form):
    kind: OriginKind
    name: Id


class RollForm(Origin):
    """What to roll, and in which context."""

    level: Level = 1
    tags: str = ""
    """Separated by commas or spaces."""
    luck: float = 0
    quantity: float = 1

    def options(self) -> RollOptions:
        tags = self.tags.replace(",", " ").split()
        options = RollOptions(level=self.level, tags=tags, luck=self.luck, quantity=self.quantity)
        options[self.kind] = self.name
        return options


def read(adapter: TypeAdapter[T], sent: str | bytes | dict[str, str]) -> T:
    """Validates a JSON body or a query's parameters, and returns the form."""
    try:
        return adapter.validate_python(sent) if isinstance(sent, dict) else adapter.validate_json(sent)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        raise InvalidRequest(f"{first['loc'][-1] if first['loc'] else 'request'}: {first['msg']}") from None
