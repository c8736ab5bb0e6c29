"""The catalog's entries, in the form that Lua reads and owners store."""

import math

from haversack import values
from haversack_inventory.catalog import schema
from haversack_inventory.encode.fields import LuaTable, table
from haversack_kit.content import attributes


def thousandths(weight: float) -> int:
    return round(weight * 1000)


def _milliseconds(seconds: float) -> int | None:
    return math.ceil(seconds * 1000) or None


def container_spec(container: schema.Container) -> LuaTable:
    width, height = container.size or (schema.DEFAULT_GRID_SIZE if container.kind == "grid" else (None, None))

    def access(rule: schema.AccessRule | None) -> LuaTable | None:
        mode = rule or ("open" if container.kind == "ground" else "private")
        return None if mode == "private" else {"mode": mode}

    return table(
        kind=container.kind,
        width=width,
        height=height,
        capacity=container.capacity or (schema.DEFAULT_HOTBAR_SLOTS if container.kind == "hotbar" else None),
        slots=[table(name=name, accepts=tags or None) for name, tags in container.slots.items()] or None,
        accepts=container.accepts or None,
        rejects=container.rejects or None,
        max_thousandths=thousandths(container.max_weight) or None,
        auto_place=container.auto_place or None,
        auto_rotate=container.auto_rotate or None,
        deposit=access(container.deposit),
        withdraw=access(container.withdraw),
        drop_lifetime_ms=_milliseconds(container.drop_lifetime_seconds),
    )


def item_rules(definition: str, item: schema.Item) -> LuaTable:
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
        container=item.container and container_spec(item.container),
    )


def _new_item(new: schema.NewItem) -> LuaTable:
    return table(
        definition=new.item,
        count=new.count,
        level=new.level,
        attributes=attributes.encode(values.attribute_values(new.attributes), "attributes") or None,
        bound=new.bound or None,
    )


def template(source: schema.Template) -> LuaTable:
    return table(
        containers=[{"id": name, "spec": container_spec(each)} for name, each in source.containers.items()],
        items=[
            _new_item(start) | table(containers=start.container and [start.container])
            for start in source.items
        ],
        lifetime_ms=_milliseconds(source.lifetime_seconds),
        binds_items=source.binds_items or None,
        vendor=source.vendor,
    )


def recipe(source: schema.Recipe) -> LuaTable:
    def lots(ingredients: list[schema.Ingredient]) -> list[LuaTable]:
        # Definitions first, so that a tag does not use up an item that is also needed by name.
        ordered = sorted(ingredients, key=lambda ingredient: ingredient.item is None)
        return [table(definition=each.item, tag=each.tag, count=each.count) for each in ordered]

    outputs = [_new_item(output) for output in source.outputs]
    return {"inputs": lots(source.inputs), "tools": lots(source.tools), "outputs": outputs}


def offer(vendor: schema.Vendor, source: schema.Offer, starting: list[schema.NewItem]) -> LuaTable:
    """Encodes an offer. `starting` are the items of its definition in the vendor's templates."""
    return table(
        buy_price=source.buy_price,
        sell_price=source.sell_price,
        endless=source.endless or None,
        models=[{"level": 1}, *map(_new_item, starting)] if source.endless else None,
        currency=source.currency or vendor.currency,
    )
