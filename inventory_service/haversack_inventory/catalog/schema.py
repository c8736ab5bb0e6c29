"""The inventory service's part of the pack format: items, templates, recipes and vendors."""

import json
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    JsonValue,
    StrictBool,
    StrictFloat,
    StrictInt,
    StrictStr,
    model_validator,
)

from haversack import limits, values
from haversack_kit.content import attributes
from haversack_kit.content.schema import (
    NOT_A_FLAG,
    ContentModel,
    Count,
    Id,
    KeyPath,
    Level,
    Problem,
    Seconds,
    Tag,
    Tags,
    as_validator,
    empty,
    later_key,
    unknown_reference,
)
from haversack_kit.content.tags import tag_and_above

OVERFLOW = "overflow"
BAG_PREFIX = "@"
DEFAULT_GRID_SIZE = (14, 8)
DEFAULT_HOTBAR_SLOTS = 5
RECIPE_PARTS = 64


def _in_thousandths(weight: float) -> float:
    if abs(round(weight, 3) - weight) > 1e-6 * max(weight, 1e-3):
        raise ValueError(f"a weight has at most three decimals, not {weight}")
    return round(weight, 3)


def _free_for_a_container(name: str) -> str:
    if name == OVERFLOW or name.startswith(BAG_PREFIX):
        raise ValueError(f"{OVERFLOW!r}, and ids that start with {BAG_PREFIX!r}, are reserved for Haversack")
    return name


def _check_attributes(plain: dict[str, values.Value], field: str) -> None:
    attributes.encode(values.attribute_values(plain), field)


def _finite_json(properties: dict[str, JsonValue]) -> dict[str, JsonValue]:
    json.dumps(properties, allow_nan=False)
    return properties


Side = Annotated[int, Field(ge=1, le=limits.GRID_SIDE), NOT_A_FLAG]
Weight = Annotated[float, Field(ge=0, le=limits.WEIGHT), NOT_A_FLAG, AfterValidator(_in_thousandths)]
Price = Annotated[int, Field(ge=0, le=limits.STACK_COUNT), NOT_A_FLAG]
ContainerId = Annotated[Id, AfterValidator(_free_for_a_container)]
AccessRule = Literal["private", "open", "members"]
Attributes = Annotated[
    dict[str, StrictBool | StrictInt | StrictFloat | StrictStr], as_validator(_check_attributes, "attributes")
]

_KEYS_OF_ONE_KIND = {
    "size": ("grid",),
    "auto_rotate": ("grid",),
    "capacity": ("hotbar", "list"),
    "slots": ("equipment",),
    "drop_lifetime_seconds": ("ground",),
}


class Container(ContentModel):
    """Somewhere to keep items."""

    kind: Literal["grid", "list", "ground", "equipment", "hotbar"] = "grid"
    size: tuple[Side, Side] | None = None
    """A grid's width and height. The default is 14×8."""
    capacity: Annotated[int, Field(ge=1, le=limits.ITEMS_IN_OWNER), NOT_A_FLAG] | None = None
    """A hotbar's slots (5 by default), or the most stacks in a list (no limit by default)."""
    slots: dict[Id, Tags] = Field(default={}, max_length=limits.SLOTS)
    """Equipment's slots, each with the tags that it accepts. An empty list accepts all."""
    accepts: Tags = []
    """An item needs one of these tags."""
    rejects: Tags = []
    """An item with one of these tags is refused."""
    max_weight: Weight = 0
    """The most that the contents may weigh. 0 means no limit."""
    auto_place: bool = False
    """Items go here when no container is named."""
    auto_rotate: bool = False
    """A search for a free place may rotate the item."""
    deposit: AccessRule | None = None
    """Which other owners may put items in. The ground is open by default, and the rest private."""
    withdraw: AccessRule | None = None
    """Which other owners may take items out, with the same defaults."""
    drop_lifetime_seconds: Seconds = 0
    """How long a drop lies on this ground unless it is given a lifetime. 0 means for ever."""

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        for key, kinds in _KEYS_OF_ONE_KIND.items():
            if getattr(self, key) and self.kind not in kinds:
                raise ValueError(f"{key} is for kind {' or '.join(kinds)}, not {self.kind}")
        if self.kind == "equipment" and not self.slots:
            raise ValueError("equipment needs at least one entry in slots")
        if self.kind == "hotbar" and (self.capacity or 0) > limits.SLOTS:
            raise ValueError(f"a hotbar has at most {limits.SLOTS} slots")
        return self


class Item(ContentModel):
    """An item definition."""

    name: str = Field(default="", max_length=limits.NOTE_CHARACTERS)
    """The display name. The default is the id."""
    size: tuple[Side, Side] = (1, 1)
    """Width and height in cells."""
    shape: list[str] = empty(list, max_length=limits.GRID_SIDE)
    """In place of a size: one string a row, "#" for a covered cell and "." for a gap."""
    max_stack: Count = 1
    """The most in one stack."""
    tags: Tags = empty(list)
    """Such as Item.Weapon.Sword. Containers, slots and recipes select by them."""
    weight: Weight = 0
    """The weight of one."""
    equippable: bool = True
    """False keeps it out of equipment slots, and makes a hotbar skip it."""
    blocks: list[Id] = empty(list, max_length=limits.SLOTS)
    """The other equipment slots that it takes up while worn: [off_hand] for a two-hander."""
    binds: Literal["pickup", "equip"] | None = None
    """When it becomes bound to its owner."""
    notify_on_pickup: bool = False
    """It carries the unseen badge when received."""
    unrecorded_attributes: list[Id] = later_key(list, max_length=limits.ATTRIBUTES)
    """An update that changes only these, such as durability, is left out of the history."""
    lifetime_seconds: Seconds = 0
    """How long a new one lasts. 0 means for ever."""
    container: Container | None = None
    """Makes it a bag, with this grid or list inside."""
    properties: Annotated[dict[str, JsonValue], AfterValidator(_finite_json)] = empty(dict)
    """The game's own data, such as an icon, a socket or animations."""
    retired: bool = False
    """Set by the service on a definition that has left the pack."""

    @model_validator(mode="before")
    @classmethod
    def _size_follows_shape(cls, data: Any) -> Any:
        shape = data.get("shape") if isinstance(data, dict) else None
        if isinstance(shape, list) and shape and isinstance(shape[0], str) and "size" not in data:
            return data | {"size": [len(shape[0]), len(shape)]}
        return data

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.shape:
            self._check_shape()
        if self.container:
            if self.max_stack > 1:
                raise ValueError("a bag cannot stack: max_stack must be 1")
            if self.container.kind not in ("grid", "list"):
                raise ValueError("a bag holds a grid or a list")
            if self.container.deposit or self.container.withdraw or self.container.auto_place:
                raise ValueError(
                    "deposit, withdraw and auto_place belong to a template's containers, not a bag's"
                )
        return self

    def _check_shape(self) -> None:
        width, height = self.size
        if len(self.shape) != height or any(len(row) != width or row.strip("#.") for row in self.shape):
            raise ValueError(f'shape must be {height} rows of {width} characters, each "#" or "."')
        edges = [
            self.shape[0],
            self.shape[-1],
            *("".join(row[side] for row in self.shape) for side in (0, -1)),
        ]
        if any("#" not in edge for edge in edges):
            raise ValueError("shape has an empty row or column at its edge")


class NewItem(ContentModel):
    """Items to create."""

    item: Id
    count: Count = 1
    level: Level = 1
    attributes: Attributes = {}
    bound: bool = False


class StartingItem(NewItem):
    """What a new owner holds. What does not fit goes to overflow."""

    container: Id | None = None
    """The default is the template's auto_place containers, or else its first."""


class Template(ContentModel):
    """What an owner is made from."""

    containers: dict[ContainerId, Container] = Field(default={}, max_length=limits.CONTAINERS_IN_OWNER - 1)
    items: list[StartingItem] = Field(default=[], max_length=limits.CREATED_IN_TRANSACTION)
    lifetime_seconds: Seconds = 0
    """How long such an owner lasts. 0 means for ever."""
    binds_items: bool = False
    """Items that bind on pickup do so here. Set it for players, and not for chests or vendors."""
    vendor: Id | None = None
    """Makes the owner a vendor with this price list."""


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


class Recipe(ContentModel):
    """Makes outputs from inputs."""

    inputs: list[Ingredient] = Field(min_length=1, max_length=RECIPE_PARTS)
    tools: list[Ingredient] = Field(default=[], max_length=RECIPE_PARTS)
    """Needed, but not used up."""
    outputs: list[NewItem] = Field(min_length=1, max_length=RECIPE_PARTS)


class Offer(ContentModel):
    """A vendor's prices for one of an item."""

    buy_price: Price | None = None
    """What a player pays. Without it the vendor does not sell the item."""
    sell_price: Price | None = None
    """What a player gets. Without it the vendor does not buy the item."""
    endless: bool = False
    """Each purchase creates the item. Otherwise it comes out of the vendor's containers."""
    currency: Id | None = None
    """Overrides the vendor's."""

    @model_validator(mode="after")
    def _has_a_price(self) -> Self:
        if self.buy_price is None and (self.sell_price is None or self.endless):
            raise ValueError(
                "an endless offer needs a buy_price"
                if self.endless
                else "give a buy_price, a sell_price or both"
            )
        return self


class Vendor(ContentModel):
    """A price list."""

    currency: Id
    """The item that prices are counted in."""
    resells: bool = False
    """What players sell joins the stock, as far as there is room. Otherwise it is destroyed."""
    offers: dict[Id, Offer] = {}
    """By item id."""


class Catalog(ContentModel):
    items: dict[Id, Item] = {}
    templates: dict[Id, Template] = {}
    recipes: dict[Id, Recipe] = {}
    vendors: dict[Id, Vendor] = {}

    def succeeding(self, earlier: "Catalog") -> Self:
        """Returns this catalog with every name filled in, and the earlier one's other items as retired."""
        named = {
            name: item.model_copy(update={"name": item.name or name}) for name, item in self.items.items()
        }
        retired = {
            name: item.model_copy(update={"retired": True})
            for name, item in sorted(earlier.items.items())
            if name not in named
        }
        return self.model_copy(update={"items": named | retired})

    def problems(self) -> Iterator[Problem]:
        """Yields the faults between entries that are each valid alone."""
        yield from self._item_problems()
        for name, template in self.templates.items():
            yield from self._template_problems(("templates", name), template)
        for name, recipe in self.recipes.items():
            for part in ("inputs", "tools", "outputs"):
                for index, entry in enumerate(getattr(recipe, part)):
                    yield from self._unknown_item(("recipes", name, part, index, "item"), entry.item)
        for name, vendor in self.vendors.items():
            yield from self._unknown_item(("vendors", name, "currency"), vendor.currency)
            for item, offer in vendor.offers.items():
                yield from self._unknown_item(("vendors", name, "offers", item), item)
                yield from self._unknown_item(("vendors", name, "offers", item, "currency"), offer.currency)

    def warnings(self) -> Iterator[Problem]:
        """Yields what is allowed but is probably a mistake."""
        tags = {tag for item in self.items.values() for tag in item.tags}
        held = sorted({above for tag in tags for above in tag_and_above(tag)})
        folded = {tag.lower() for tag in held}
        for name, recipe in self.recipes.items():
            for part in ("inputs", "tools"):
                for index, entry in enumerate(getattr(recipe, part)):
                    if entry.tag and entry.tag.lower() not in folded:
                        message = f"it can never be crafted: no item has the tag {entry.tag!r}"
                        yield Problem(("recipes", name, part, index, "tag"), message, entry.tag, held)

    def _unknown_item(self, path: KeyPath, item: str | None) -> Iterator[Problem]:
        if item is not None:
            yield from unknown_reference(path, "item", item, self.items)

    def _item_problems(self) -> Iterator[Problem]:
        templates = self.templates.values()
        slots = {
            slot: None
            for each in templates
            for container in each.containers.values()
            for slot in container.slots
        }
        someone_binds = any(template.binds_items for template in templates)
        for name, item in self.items.items():
            if item.retired or not templates:
                continue
            for index, slot in enumerate(item.blocks):
                yield from unknown_reference(("items", name, "blocks", index), "equipment slot", slot, slots)
            if item.binds == "pickup" and not someone_binds:
                yield Problem(
                    ("items", name, "binds"),
                    "it would never bind: give the players' template binds_items: true",
                )

    def _template_problems(self, path: KeyPath, template: Template) -> Iterator[Problem]:
        if template.vendor is not None:
            yield from unknown_reference((*path, "vendor"), "vendor", template.vendor, self.vendors)
        stacks = 0
        for index, start in enumerate(template.items):
            place = (*path, "items", index)
            yield from self._unknown_item((*place, "item"), start.item)
            if start.container is not None:
                yield from unknown_reference(
                    (*place, "container"), "container", start.container, template.containers
                )
            if start.item in self.items:
                stacks += -(-start.count // self.items[start.item].max_stack)
        if stacks > limits.CREATED_IN_TRANSACTION:
            limit = limits.CREATED_IN_TRANSACTION
            yield Problem((*path, "items"), f"these make {stacks:,} stacks; the limit is {limit:,}")
