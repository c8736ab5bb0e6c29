"""The catalog's entries, in the form that Lua reads and owners store."""

import math
from collections.abc import Mapping

from haversack import values
from haversack_inventory.catalog import schema
from haversack_inventory.encode import fields
from haversack_inventory.encode.fields import LuaTable, table
from haversack_kit.content.new_items import Ingredient, NewItem


def thousandths(weight: float) -> int:
    return round(weight * 1000)


def _milliseconds(seconds: float) -> int | None:
    return math.ceil(seconds * 1000) or None


def container_spec(container: schema.Container) -> LuaTable:
    width, height = container.size or (values.DEFAULT_GRID_SIZE if container.kind == "grid" else (None, None))

    def access(rule: schema.AccessRule | None) -> LuaTable | None:
        mode = rule or ("open" if container.kind == "ground" else "private")
        return None if mode == "private" else {"mode": mode}

    return table(
        kind=container.kind,
        width=width,
        height=height,
        capacity=container.capacity or (schema.DEFAULT_HOTBAR_SLOTS if container.kind == "hotbar" else None),
        slots=[
            table(name=name, accepts=slot.accepts or None, max_count=slot.max_count)
            for name, slot in container.full_slots().items()
        ]
        or None,
        accepts=container.accepts or None,
        rejects=container.rejects or None,
        max_thousandths=thousandths(container.max_weight) or None,
        auto_place=container.auto_place or None,
        auto_rotate=container.auto_rotate or None,
        deposit=access(container.deposit),
        withdraw=access(container.withdraw),
        drop_lifetime_ms=_milliseconds(container.drop_lifetime_seconds),
        sealed=container.sealed or None,
        max_count=container.max_count,
        closed_slots=container.closed_slots or None,
    )


def item_rules(definition: str, item: schema.Item) -> LuaTable:
    specs = {
        name: container_spec(each) | table(sealed=each.kind == "equipment" or None)
        for name, each in item.all_containers().items()
    }
    is_plain_bag = list(specs) == [values.MAIN_CONTAINER]
    return table(
        name=item.name or definition,
        width=item.size[0],
        height=item.size[1],
        shape=item.shape if any("." in row for row in item.shape) else None,
        max_stack=item.max_stack,
        tags=item.tags or None,
        thousandths=thousandths(item.weight) or None,
        stow_only=not item.equippable or None,
        blocks=item.blocks or None,
        binds=item.binds,
        notify_on_pickup=item.notify_on_pickup or None,
        unrecorded_attributes=item.unrecorded_attributes or None,
        lifetime_ms=_milliseconds(item.lifetime_seconds),
        container=specs[values.MAIN_CONTAINER] if is_plain_bag else None,
        containers=None if is_plain_bag else [{"name": k, "spec": spec} for k, spec in specs.items()] or None,
        max_owned=item.max_owned,
        max_worn=item.max_worn,
    )


def new_item(new: NewItem) -> LuaTable:
    return fields.new_item(new.as_message(), "an item")


def template(source: schema.Template, vendors: Mapping[str, schema.Vendor]) -> LuaTable:
    offers = vendors[source.vendor].offers if source.vendor and source.vendor in vendors else {}
    restock = [
        {
            "new": new_item(each.goods(name, each.restock.count)),
            "period_ms": _milliseconds(each.restock.per_seconds),
        }
        for name, each in offers.items()
        if each.restock
    ]
    return table(
        containers=[{"id": name, "spec": container_spec(each)} for name, each in source.containers.items()],
        items=[
            new_item(start) | table(containers=start.container and [start.container])
            for start in source.items
        ],
        lifetime_ms=_milliseconds(source.lifetime_seconds),
        binds_items=source.binds_items or None,
        vendor=source.vendor,
        max_thousandths=thousandths(source.max_weight) or None,
        restock=restock or None,
    )


def _needs(ingredients: list[Ingredient]) -> list[LuaTable]:
    return [table(definition=each.item, tag=each.tag, count=each.count) for each in ingredients]


def recipe(source: schema.Recipe) -> LuaTable:
    outputs = [new_item(output) for output in source.outputs]
    return {"inputs": _needs(source.inputs), "tools": _needs(source.tools), "outputs": outputs}


def offer(catalog: schema.Catalog, vendor: schema.Vendor, name: str, starting: list[NewItem]) -> LuaTable:
    """Encodes the offer of a definition. `starting` are the items of it in the vendor's templates."""
    source = vendor.offers[name]
    models = [new_item(each.model_copy(update={"contents": []})) for each in starting]
    return table(
        buy_price=source.buy_price,
        sell_price=source.sell_price,
        price=_needs(source.price) or None,
        endless=source.endless or None,
        models=[{"level": 1}, *models] if source.endless else None,
        currency=source.currency or vendor.currency,
        contents=new_item(source.goods(name, 1)).get("contents"),
        scales_with=source.scales_with and source.scales_with.model_dump(),
        limit=source.limit
        and table(
            count=source.limit.count,
            period_ms=_milliseconds(source.limit.per_seconds),
            name=[*catalog.items[name].renamed_from, name][0],  # Purchases still count after a rename.
        ),
    )
