"""Items that content says to create, with what is inside them, or to use up. Both services have them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Self

from pydantic import AfterValidator, Field, StrictBool, StrictFloat, StrictInt, StrictStr, model_validator

from haversack import limits, values
from haversack.v1 import operations_pb2 as pb
from haversack_kit.content import attributes
from haversack_kit.content.schema import (
    ContentModel,
    Count,
    Id,
    KeyPath,
    Level,
    Tag,
    as_validator,
    empty,
    later_key,
)


def _check_attributes(plain: dict[str, values.Value], field: str) -> None:
    attributes.encode(values.attribute_values(plain), field)


Attributes = Annotated[
    dict[str, StrictBool | StrictInt | StrictFloat | StrictStr], as_validator(_check_attributes, "attributes")
]


def _not_too_deep(contents: list["Content"]) -> list["Content"]:
    if _depth_of(contents) > limits.BAG_DEPTH:
        raise ValueError(f"contents nest at most {limits.BAG_DEPTH} deep")
    return contents


_CONTENTS_RULES = Field(max_length=limits.CREATED_IN_TRANSACTION), AfterValidator(_not_too_deep)


class NewItem(ContentModel):
    """Items to create."""

    item: Id
    count: Count = 1
    level: Level = 1
    attributes: Attributes = empty(dict)
    bound: bool = False
    contents: Annotated[list["Content"], *_CONTENTS_RULES] = later_key(list)
    """What each is made with inside."""

    def as_message(self) -> pb.NewItem:
        return values.new_item(
            self.item,
            self.count,
            level=self.level,
            attributes=self.attributes,
            bound=self.bound,
            contents=[each.as_message() for each in self.contents],
        )


class Content(NewItem):
    """Something that an item is made with inside."""

    container: Id | None = None
    """The name of one of that item's containers. The default is the first that takes it."""
    slot: Id | None = None
    """A slot of that container. The default is the first that takes it."""

    @model_validator(mode="after")
    def _has_a_container_for_its_slot(self) -> Self:
        if self.slot and not self.container:
            raise ValueError("a slot needs the name of its container too")
        return self

    def as_message(self) -> pb.NewItem:
        message = super().as_message()
        if self.container:
            message.at.CopyFrom(
                values.slot(self.container, self.slot) if self.slot else values.position(self.container)
            )
        return message


Contents = Annotated[list[Content], *_CONTENTS_RULES]
NewItem.model_rebuild()  # It names Content, which did not exist yet.


class Ingredient(ContentModel):
    """So many of a definition, or of anything with a tag."""

    item: Id | None = None
    tag: Tag | None = None
    count: Count = 1

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if (self.item is None) == (self.tag is None):
            raise ValueError("give either item or tag")
        return self


def _depth_of(contents: Sequence[Content]) -> int:
    return max((1 + _depth_of(each.contents) for each in contents), default=0)


def walk(path: KeyPath, contents: Sequence[Content]) -> Iterator[tuple[KeyPath, Content]]:
    """Yields the contents at every depth, each with its place. `path` is that of what holds them."""
    for index, each in enumerate(contents):
        yield (place := (*path, "contents", index)), each
        yield from walk(place, each.contents)


def stacks_in(items: Sequence[NewItem], max_stacks: Mapping[str, int]) -> int:
    """Returns the most stacks that these make, with their contents. An unknown item counts as one."""
    return sum(
        -(-each.count // max_stacks.get(each.item, each.count))
        + each.count * stacks_in(each.contents, max_stacks)
        for each in items
    )
