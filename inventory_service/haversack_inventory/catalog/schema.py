"""The inventory service's part of the pack format: items, templates, recipes and vendors."""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, JsonValue, model_validator

from haversack import limits, values
from haversack_inventory.layout import BAG_PREFIX
from haversack_kit.content.new_items import Contents, Ingredient, NewItem
from haversack_kit.content.schema import (
    NOT_A_FLAG,
    ContentModel,
    Count,
    Id,
    Seconds,
    Tags,
    empty,
    later_key,
    later_value,
)

OVERFLOW = "overflow"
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


def _finite_json(properties: dict[str, JsonValue]) -> dict[str, JsonValue]:
    json.dumps(properties, allow_nan=False)
    return properties


Side = Annotated[int, Field(ge=1, le=limits.GRID_SIDE), NOT_A_FLAG]
Weight = Annotated[float, Field(ge=0, le=limits.WEIGHT), NOT_A_FLAG, AfterValidator(_in_thousandths)]
Price = Annotated[int, Field(ge=0, le=limits.STACK_COUNT), NOT_A_FLAG]
ContainerId = Annotated[Id, AfterValidator(_free_for_a_container)]
AccessRule = Literal["private", "open", "members"]
ItemContainerName = Annotated[Id, Field(max_length=limits.ID_CHARACTERS // 2)]

_KEYS_OF_ONE_KIND = {
    "size": ("grid",),
    "auto_rotate": ("grid",),
    "capacity": ("hotbar", "list"),
    "slots": ("equipment",),
    "closed_slots": ("equipment",),
    "drop_lifetime_seconds": ("ground",),
}


class Slot(ContentModel):
    """The long form of an equipment slot."""

    accepts: Tags = []
    """An item needs one of these tags. An empty list accepts all."""
    max_count: Count | None = None
    """The most units that it holds. The default is a whole stack."""


class Container(ContentModel):
    """Somewhere to keep items."""

    kind: Literal["grid", "list", "ground", "equipment", "hotbar"] = "grid"
    size: tuple[Side, Side] | None = None
    """A grid's width and height. The default is 14×8."""
    capacity: Annotated[int, Field(ge=1, le=limits.ITEMS_IN_OWNER), NOT_A_FLAG] | None = None
    """A hotbar's slots (5 by default), or the most stacks in a list (no limit by default)."""
    slots: dict[Id, Tags | Slot] = Field(default={}, max_length=limits.SLOTS)
    """Equipment's slots, each with the tags that it accepts. An empty list accepts all."""
    accepts: Tags = []
    """An item needs one of these tags."""
    rejects: Tags = []
    """An item with one of these tags is refused, inside a bag too."""
    max_weight: Weight = 0
    """The most that the contents may weigh. 0 means no limit."""
    auto_place: bool = False
    """Items go here when no container is named. An item's receives them while that item is worn."""
    auto_rotate: bool = False
    """A search for a free place may rotate the item."""
    deposit: AccessRule | None = None
    """Which other owners may put items in. The ground is open by default, and the rest private."""
    withdraw: AccessRule | None = None
    """Which other owners may take items out, with the same defaults."""
    drop_lifetime_seconds: Seconds = 0
    """How long a drop lies on this ground unless it is given a lifetime. 0 means for ever."""
    sealed: bool = later_value(False)
    """No search enters it unless it is named: a stash, mail, a listing."""
    max_count: Count | None = later_value()
    """The most units that lie directly in it."""
    closed_slots: Annotated[int, Field(ge=0, le=limits.SLOTS), NOT_A_FLAG] = later_value(0)
    """How many of an item's slots, counted from the last, stay closed until a modifier opens them."""

    def full_slots(self) -> dict[str, Slot]:
        return {
            name: each if isinstance(each, Slot) else Slot(accepts=each) for name, each in self.slots.items()
        }

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        for key, kinds in _KEYS_OF_ONE_KIND.items():
            if getattr(self, key) and self.kind not in kinds:
                raise ValueError(f"{key} is for kind {' or '.join(kinds)}, not {self.kind}")
        if self.kind == "equipment" and not self.slots:
            raise ValueError("equipment needs at least one entry in slots")
        if self.closed_slots > len(self.slots):
            raise ValueError(
                f"closed_slots is {self.closed_slots}, and there are only {len(self.slots)} slots"
            )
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
    """Makes it a bag. It is the short form of `containers` with one, named contents."""
    containers: dict[ItemContainerName, Container] = later_key(dict, max_length=limits.CONTAINERS_IN_ITEM)
    """Grids and lists as pockets, and equipment as slots for parts."""
    max_owned: Count | None = later_value()
    """The most that one owner may gain. Loot past it waits in overflow."""
    max_worn: Count | None = later_value()
    """The most that one owner may wear at once."""
    renamed_from: list[Id] = later_key(list)
    """Its earlier ids. What players own, and requests that name them, follow."""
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
        if self.container and self.containers:
            raise ValueError("give container or containers, not both")
        if sum(bool(each.closed_slots) for each in self.containers.values()) > 1:
            raise ValueError("only one of an item's containers may have closed_slots")
        for container in self.all_containers().values():
            if self.max_stack > 1:
                raise ValueError("an item with a container cannot stack: max_stack must be 1")
            if container.kind not in ("grid", "list", "equipment"):
                raise ValueError("an item's container is a grid, a list or equipment")
            if container.deposit or container.withdraw:
                raise ValueError("deposit and withdraw belong to a template's containers, not an item's")
        return self

    def all_containers(self) -> dict[str, Container]:
        return {values.MAIN_CONTAINER: self.container} if self.container else self.containers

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
    max_weight: Weight = later_value(0)
    """The most that its containers may weigh together, overflow and sealed ones aside. 0 means no limit."""

    @model_validator(mode="after")
    def _has_no_closed_slots(self) -> Self:
        if any(each.closed_slots for each in self.containers.values()):
            raise ValueError("closed_slots belongs to an item's containers, not a template's")
        return self


class Recipe(ContentModel):
    """Makes outputs from inputs."""

    inputs: list[Ingredient] = Field(min_length=1, max_length=RECIPE_PARTS)
    tools: list[Ingredient] = Field(default=[], max_length=RECIPE_PARTS)
    """Needed, but not used up."""
    outputs: list[NewItem] = Field(min_length=1, max_length=RECIPE_PARTS)


class Period(ContentModel):
    """So many in each period. Periods count from the start of 1970, so a day begins at midnight UTC."""

    count: Count
    per_seconds: Seconds = 0
    """0 means once, for ever."""


class Scaling(ContentModel):
    """Makes prices follow a numeric attribute, from nothing at 0 up to the whole price."""

    attribute: Id
    full: Annotated[float, Field(gt=0), NOT_A_FLAG]
    """The value for the whole price. An item without the attribute has the whole price too."""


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
    price: list[Ingredient] = later_key(list, max_length=RECIPE_PARTS)
    """Items that a player pays, besides any buy_price."""
    contents: Contents = later_key(list)
    """What endless and restocked goods are made with inside."""
    limit: Period | None = later_value()
    """The most that each buyer may buy."""
    restock: Period | None = later_value()
    """At the start of each period, the vendor's stock is topped up to this count."""
    scales_with: Scaling | None = later_value()
    """Makes buy_price and sell_price follow an attribute, such as durability."""

    def goods(self, item: str, count: int) -> NewItem:
        return NewItem(item=item, count=count, contents=self.contents)

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        is_sold = self.buy_price is not None or self.price
        if not is_sold and (
            key := next(filter(self.__getattribute__, ("endless", "limit", "restock")), None)
        ):
            raise ValueError(f"an offer with {key} needs a buy_price or a price")
        if not is_sold and self.sell_price is None:
            raise ValueError("give a buy_price, a sell_price or both")
        if self.restock and (self.endless or self.restock.per_seconds < 1):
            raise ValueError(
                "restock is for an offer that is not endless, and needs per_seconds of 1 or more"
            )
        if self.contents and not (self.endless or self.restock):
            raise ValueError("contents are for goods that the offer makes: it needs endless or restock")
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

    def renames(self) -> dict[str, str]:
        """Returns each earlier id with the id that it has now."""
        return {earlier: name for name, item in self.items.items() for earlier in item.renamed_from}

    def succeeding(self, earlier: "Catalog", *, forget_retired: bool = False) -> Self:
        """Returns this catalog with every name filled in, and all the ids that its items have ever had.

        The earlier catalog's other items are kept as retired.
        """

        def earlier_ids(name: str, item: Item) -> list[str]:
            was = [earlier.items[each] for each in (name, *item.renamed_from) if each in earlier.items]
            return list(dict.fromkeys(each for known in (*was, item) for each in known.renamed_from))

        named = {
            name: item.model_copy(update={"name": item.name or name, "renamed_from": earlier_ids(name, item)})
            for name, item in self.items.items()
        }
        renamed = self.renames()
        retired = {
            name: item.model_copy(update={"retired": True})
            for name, item in sorted(earlier.items.items())
            if name not in named and name not in renamed and (item.renamed_from or not forget_retired)
        }
        return self.model_copy(update={"items": named | retired})
