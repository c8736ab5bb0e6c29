"""What the services' content models share: field types, and problems that carry their place."""

import operator
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from haversack import limits
from haversack.errors import InvalidContent, LimitExceeded, Refused
from haversack_kit import checks

PROBLEMS_IN_MESSAGE = 10

KeyPath = tuple[str | int, ...]


class ContentModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def empty(kind: type[list[Any] | dict[Any, Any]], max_length: int | None = None) -> Any:
    """A field whose default is an empty list or dict. Pydantic would deep-copy a plain [] every time."""
    return Field(default_factory=kind, max_length=max_length, json_schema_extra={"default": kind()})


def later_key(kind: type[list[Any] | dict[Any, Any]], max_length: int | None = None) -> Any:
    """Like `empty`, and left out of the normal form while empty, so that an older pack's stays the same."""
    extra: dict[str, Any] = {"default": kind()}
    return Field(
        default_factory=kind, max_length=max_length, json_schema_extra=extra, exclude_if=operator.not_
    )


def later_value(default: Any = None) -> Any:
    """Like `later_key`, for a default that is None, False or 0."""
    return Field(default=default, exclude_if=operator.not_)


def as_validator(check: Callable[[Any, str], Any], what: str) -> AfterValidator:
    """Turns a request's check into a pydantic validator, so that content obeys the same rule."""

    def validate(value: Any) -> Any:
        try:
            check(value, what)
        except Refused as refusal:
            raise ValueError(refusal.message) from None
        return value

    return AfterValidator(validate)


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"expected a number, not {str(value).lower()}")
    return value


# Put it after a field's bounds, or they drop out of the JSON Schema.
NOT_A_FLAG = BeforeValidator(_not_a_flag)

Id = Annotated[str, as_validator(checks.identifier, "an id")]
Tag = Annotated[str, as_validator(checks.tag, "a tag")]
Tags = Annotated[list[Tag], Field(max_length=limits.TAGS)]
Count = Annotated[int, Field(ge=1, le=limits.STACK_COUNT), NOT_A_FLAG]
Level = Annotated[int, Field(ge=1, le=limits.LEVEL), NOT_A_FLAG]
Seconds = Annotated[float, Field(ge=0, le=limits.SECONDS), NOT_A_FLAG]


@dataclass(frozen=True)
class Problem:
    """Something wrong in content, and the keys that lead to it from the root of the pack."""

    path: KeyPath
    message: str
    unknown: str = ""
    """For a reference to nothing, the name that was not found."""
    known: Collection[str] = field(default=(), compare=False, repr=False)
    """The names that it could have been."""

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.path))}: {self.message}" if self.path else self.message


def unknown_reference(path: KeyPath, kind: str, name: str, known: Collection[str]) -> Iterator[Problem]:
    """Yields a problem if `name` is not among the `known`."""
    if name not in known:
        yield Problem(path, f"there is no {kind} {name!r}", name, known)


def refuse_problems(problems: Iterable[Problem]) -> None:
    found = list(problems)
    if found:
        more = len(found) - PROBLEMS_IN_MESSAGE
        listed = "; ".join(map(str, found[:PROBLEMS_IN_MESSAGE]))
        raise InvalidContent(listed + (f"; and {more} more" if more > 0 else ""))


Model = TypeVar("Model", bound=ContentModel)


def parse_published(model: type[Model], text: str) -> Model:
    """Reads the JSON of a publish call, or refuses it naming what is wrong."""
    if len(text.encode()) > limits.CONTENT_BYTES:
        raise LimitExceeded(f"the content is larger than the limit of {limits.CONTENT_BYTES:,} bytes")
    return parse_json(model, text)


def parse_json(model: type[Model], text: str) -> Model:
    try:
        return model.model_validate_json(text)
    except ValidationError as invalid:
        refuse_problems(Problem(error["loc"], error["msg"]) for error in invalid.errors())
        raise
