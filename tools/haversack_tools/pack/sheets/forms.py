"""The five kinds of sheet, and which key of the pack format each column stands for."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from haversack_tools.pack.conform import squashed
from haversack_tools.pack.schema import Shape, shape_of

Keys = tuple[str, ...]

SKIPPED_STARTS = ("_", "#")
ID = ("id",)
ROW_NAME = ("row name",)
"""An Unreal DataTable's key column."""
OWNER = ("owner",)
"""The table that an entry belongs to, or the vendor that a price does."""
PAIRS = {
    "size": ("width", "height"),
    "count": ("min_count", "max_count"),
    "rolls": ("min_rolls", "max_rolls"),
}
"""Keys whose two numbers may each have a column."""


@dataclass(frozen=True, eq=False)
class Form:
    name: str
    columns: Mapping[str, Keys]
    """By header, as the documentation writes it."""
    fits: Callable[[set[str], bool], bool]
    """Whether these keys can make such a sheet, and whether its title says that it is one."""
    titles: tuple[str, ...] = ()
    free_form: tuple[str, ...] = ()
    """The mappings that a column such as attributes.damage goes into."""

    @cached_property
    def _by_squashed_header(self) -> dict[str, Keys]:
        return {squashed(header): keys for header, keys in self.columns.items()}

    def keys_for(self, header: str) -> Keys | None:
        if header.startswith(SKIPPED_STARTS):
            return None
        prefix, _, name = header.partition(".")
        if name and (mapping := squashed(prefix)) in self.free_form:
            attribute, _, part = name.strip().rpartition(".")
            if mapping == "increment" and not (attribute and part in shape_of("Increment").keys):
                attribute, part = name.strip(), "by"
            return (mapping, attribute, part) if mapping == "increment" else (mapping, name.strip())
        return self._by_squashed_header.get(squashed(header))

    def is_named_by(self, title: str) -> bool:
        return not set(self.titles).isdisjoint(snake_case(title).split("_"))


@lru_cache
def snake_case(header: str) -> str:
    """Turns Drop Level, DropLevel or DROP_LEVEL into drop_level."""
    parted = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", "_", header)
    return re.sub(r"[\W_]+", "_", parted.casefold()).strip("_") or header


def _columns(shape: Shape, within: Keys = ()) -> dict[str, Keys]:
    """A column for each of a model's keys, and one such as pity.counter for each key inside those."""
    columns: dict[str, Keys] = {}
    for key, inner in shape.keys.items():
        if "object" in inner.by_type:
            columns |= _columns(inner, (*within, key))
        elif key != "retired":
            columns[".".join((*within, key))] = (*within, key)
    return columns


def _also(**headers: str) -> dict[str, Keys]:
    """Maps each key's other headers, parted by spaces, to the key. Those with capitals are Unreal's."""
    return {header: (key,) for key, names in headers.items() for header in names.split()}


ENTRY = Form(
    "entry",
    _columns(shape_of("Entry"))
    | {"limit": ("limit", "count")}
    | _also(
        item="item_id ItemManifest CurrencyManifest",
        weight="DropWeight",
        chance="DropChance",
        count="amount quantity StackRange",
        min_count="min_count count_min",
        max_count="max_count count_max",
        level_offset="ItemLevelOffsetRange LevelOffsetRange",
        min_level="MinSourceLevel",
        max_level="MaxSourceLevel",
        required_tags="RequiredContextTags",
        forbidden_tags="ForbiddenContextTags",
        table="subtable nested_table",
    ),
    fits=lambda keys, titled: False,  # It is met only inside a table's cell.
    free_form=("attributes", "set", "increment"),
)
ITEMS = Form(
    "items",
    _columns(shape_of("Item"))
    | _also(
        id="id item_id",
        width="width",
        height="height",
        name="display_name item_name",
        size="GridSize",
        max_stack="stack_size MaxStackSize",
        tags="ItemTags GameplayTags",
        notify_on_pickup="bNotifyOnPickup",
        equippable="bCanBeEquipped",
    ),
    fits=lambda keys, titled: "id" in keys,
    titles=("items", "item"),
    free_form=("properties",),
)
TABLES = Form(
    "tables",
    _columns(shape_of("Table"))
    | _also(
        id="id table TableID",
        name="TableName",
        parents="parent ParentTables",
        rolls="BaseDropCountRange",
        min_rolls="min_rolls rolls_min",
        max_rolls="max_rolls rolls_max",
        chance="BaseDropChance",
        entries="ItemEntries",
        materials="CurrencyEntries",
    ),
    fits=lambda keys, titled: (
        "id" in keys
        and (
            titled
            or bool(
                keys & {"rolls", "max_rolls", "parents", "also", "entries", "materials", "pick", "max_drops"}
            )
        )
    ),
    titles=("tables",),
)
ENTRIES = Form(
    "entries",
    {**ENTRY.columns, **_also(owner="table TableID LootTable", material="material")},
    fits=lambda keys, titled: bool(
        (
            keys & {"item", "material", "table", "set", "increment"}
            and (titled or keys & {"owner", "weight", "chance", "count"})
        )
        or (keys & {"modifier", "unset", "slots", "destroy"} and "owner" in keys)
    ),
    titles=("entries", "materials"),
    free_form=("attributes", "set", "increment"),
)
SOURCES = Form(
    "sources",
    _columns(shape_of("Source"))
    | _also(
        id="id source source_id",
        table="LootTable",
        tags="SourceContextTags",
        quantity="QuantityMultiplier",
        guaranteed="bGuaranteedDrop",
        guaranteed_items="guaranteed_item GuaranteedItemManifest",
    ),
    fits=lambda keys, titled: "id" in keys and bool(keys & {"table", "guaranteed_items"}),
    titles=("sources",),
)
PRICES = Form(
    "prices",
    _columns(shape_of("Offer"))
    | _also(owner="vendor", item="item item_id ItemManifest", resells="resells")
    | _also(buy_price="price", price="barter"),  # In a sheet, a price is money.
    fits=lambda keys, titled: "item" in keys and bool(keys & {"buy_price", "sell_price", "price"}),
    titles=("prices",),
)
# In order of preference, for a header that suits several equally.
FORMS = (ITEMS, ENTRIES, TABLES, SOURCES, PRICES)
