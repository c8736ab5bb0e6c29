"""The kinds of sheet, and which key of the pack format each column stands for."""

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
ROW_NAME_HEADER = "---"
OWNER = ("owner",)
"""The table that an entry belongs to, or the vendor that a price does."""
PAIRS = {
    "size": ("width", "height"),
    "count": ("min_count", "max_count"),
    "rolls": ("min_rolls", "max_rolls"),
}
"""Keys whose two numbers may each have a column."""
TEXTS = {ID, ROW_NAME, OWNER, ("name",)}
REFERENCES = {"item", "material", "table", "parents", "also", "guaranteed_items", "currency", "modifiers"}
PRICE_KEYS = ("buy_price", "sell_price", "price")
FOR_PEOPLE = {"note", "notes", "comment", "comments", "description", "devcomment", "name"}


@dataclass(frozen=True, eq=False)
class Form:
    name: str
    shape: Shape
    columns: Mapping[str, Keys]
    """By header, as the documentation writes it."""
    fits: Callable[[set[str], bool], bool] = lambda keys, titled: False
    """Whether these keys can make such a sheet, and whether its title says that it is one."""
    needs: str = ""
    """The same, in words."""
    titles: tuple[str, ...] = ()
    hints: tuple[str, ...] = ()
    """Words of a title that suggest this kind, and do not settle it."""
    free_form: tuple[str, ...] = ()
    """The mappings that a column such as attributes.damage goes into."""

    @property
    def first_column(self) -> str:
        """The one that says what a row is, or whose it is."""
        return re.split("[ ,]", self.needs)[0]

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
        number, _, inner = name.partition(".")
        if re.fullmatch("[0-9]{1,8}", number) and (keys := self._by_squashed_header.get(squashed(prefix))):
            within = LISTS[keys[0]].keys_for(inner) if keys[0] in LISTS else None
            return (keys[0], str(int(number)), *within) if within else None
        return self._by_squashed_header.get(squashed(header))

    def number_type(self, keys: Keys) -> str:
        """Returns "integer" or "number" for a column that takes only those or pairs of them, or else ""."""
        if keys[0] in LISTS and keys[2:]:
            return LISTS[keys[0]].number_type(keys[2:])
        shape: Shape | None = self.shape
        for key in pair_or_key(keys):
            shape = shape and shape.keys.get(key)
        types = (shape.pair_end or shape).by_type if shape else {}
        return next((each for each in ("number", "integer") if each in types), "")

    def is_named_by(self, title: str) -> bool:
        return not set(self.titles).isdisjoint(snake_case(title).split("_"))

    def is_suggested_by(self, title: str) -> bool:
        return self.is_named_by(title) or not set(self.hints).isdisjoint(snake_case(title).split("_"))


def pair_or_key(keys: Keys) -> Keys:
    """Returns size for width, and so on. Other keys stand for themselves."""
    return next(((pair,) for pair, halves in PAIRS.items() if keys[0] in halves), keys)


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
    shape_of("Entry"),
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
    free_form=("attributes", "set", "increment"),
)
_COUNTED = _also(item="item_id ItemManifest", count="amount quantity")
INGREDIENT = Form("ingredient", shape_of("Ingredient"), _columns(shape_of("Ingredient")) | _COUNTED)
OUTPUT = Form(
    "output", shape_of("NewItem"), _columns(shape_of("NewItem")) | _COUNTED, free_form=("attributes",)
)
LISTS = {
    **dict.fromkeys(["entries", "materials", "guaranteed_items"], ENTRY),
    **dict.fromkeys(["inputs", "tools", "price", "cost"], INGREDIENT),
    "outputs": OUTPUT,
}
"""The keys that hold a list of structs, or have columns such as inputs.1.item, with an element's form."""

ITEMS = Form(
    "items",
    shape_of("Item"),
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
    needs="id",
    titles=("items", "item"),
    hints=("materials", "material"),
    free_form=("properties",),
)
TABLES = Form(
    "tables",
    shape_of("Table"),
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
    needs="id, and rolls or another of a table's keys",
    titles=("tables",),
)
ENTRIES = Form(
    "entries",
    shape_of("Entry"),
    {**ENTRY.columns, **_also(owner="table TableID LootTable", material="material", pick="pick")},
    fits=lambda keys, titled: bool(
        (
            keys & {"item", "material", "table", "set", "increment"}
            and (titled or keys & {"owner", "weight", "chance", "count"})
        )
        or (keys & {"modifier", "unset", "slots", "destroy"} and (titled or "owner" in keys))
    ),
    needs="table and item",
    titles=("entries", "materials", "modifiers"),
    hints=("drop", "drops", "loot"),
    free_form=("attributes", "set", "increment"),
)
SOURCES = Form(
    "sources",
    shape_of("Source"),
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
    needs="id, and table or guaranteed_items",
    titles=("sources",),
)
PRICES = Form(
    "prices",
    shape_of("Offer"),
    _columns(shape_of("Offer"))
    | _also(owner="vendor", item="item item_id ItemManifest", resells="resells")
    | _also(buy_price="price", price="barter"),  # In a sheet, a price is money.
    fits=lambda keys, titled: "item" in keys and not keys.isdisjoint(PRICE_KEYS),
    needs="vendor, item, and buy_price or sell_price",
    titles=("prices",),
    hints=("price", "shop", "shops", "store", "vendor", "vendors", "merchant", "merchants"),
)
RECIPES = Form(
    "recipes",
    shape_of("Recipe"),
    _columns(shape_of("Recipe"))
    | _also(
        id="id recipe recipe_id", inputs="input ingredients", tools="tool", outputs="output result results"
    ),
    fits=lambda keys, titled: "id" in keys and len(keys & {"inputs", "outputs"}) >= (1 if titled else 2),
    needs="id, inputs and outputs",
    titles=("recipes", "recipe"),
    hints=("craft", "crafts", "crafting"),
)
FORMS = (ITEMS, ENTRIES, TABLES, SOURCES, PRICES, RECIPES)
FORM_OF_KIND = {form.name: form for form in FORMS} | {"materials": ENTRIES, "modifiers": ENTRIES}
