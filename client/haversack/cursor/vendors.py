"""Buying and selling one stack, with its parts, at the catalog's prices."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from haversack import errors, ops, values
from haversack.catalog import Catalog, Offer
from haversack.cursor import making, room
from haversack.cursor.exchanges import check_may_leave
from haversack.cursor.placing import Landing, default_containers
from haversack.cursor.resolution import Action, Resolution
from haversack.cursor.sketch import Sketch, portion
from haversack.v1 import state_pb2 as pb
from haversack.v1.operations_pb2 import NewItem
from haversack.v1.state_pb2 import Item, ItemRules, Position
from haversack.view import InventoryView

HIGHEST_PRICE = 2**53


def buy(
    player: InventoryView,
    vendor: InventoryView,
    item: Item,
    to: Position,
    catalog: Catalog,
    count: int | None = None,
) -> Resolution:
    """Resolves a purchase of the stack, or of `count` from it.

    A barter's price and room are not checked: only the server can tell whether the player has that price,
    and what room paying it leaves.
    """
    offer, sketch, goods = (
        catalog.offer(vendor.info.vendor, item.definition),
        Sketch(player),
        portion(item, count),
    )
    bill: Counter[str] = Counter()
    for each in (goods, *(() if offer.endless else vendor.inside(item))):
        its = catalog.offer(vendor.info.vendor, each.definition)
        price = its.buy_price if each is goods or its.buy_price is not None else its.sell_price
        bill[its.currency] += its.scaled(price or 0, each, math.ceil) * each.count
    total = bill.total() if offer.is_sold else None
    operation = ops.buy(ops.as_seen(item), count, expected_price=_expected_price(total), to=to)
    currency = offer.currency if offer.is_sold else ""
    deal = Resolution(Action.BUY, item, operation, vendor.owner, price=total or 0, currency=currency, to=to)
    try:
        check_may_leave(vendor, item)
        _agree(total, otherwise=f"{vendor.owner} does not sell {vendor.rules(item).name}")
        for name, amount in (+bill).items():
            _pay(sketch, amount, name, catalog)
        if not offer.price:
            sketch.bring_in(item, vendor)
            _land_goods(sketch, goods, offer, to, catalog)
    except errors.Refused as refusal:
        return deal.rejected(refusal)
    return deal


def sell(
    player: InventoryView, vendor: InventoryView, item: Item, catalog: Catalog, count: int | None = None
) -> Resolution:
    sketch, goods = Sketch(player), [portion(item, count), *player.parts(item)]
    bill: Counter[str] = Counter()
    unwanted = []
    for each in goods:
        offer = catalog.offer(vendor.info.vendor, each.definition)
        if offer.sell_price is None:
            unwanted.append(sketch.name(each))
        else:
            bill[offer.currency] += offer.scaled(offer.sell_price, each, math.floor) * each.count
    total = None if unwanted else bill.total()
    operation = ops.sell(ops.as_seen(item), count, expected_price=_expected_price(total))
    currency = "" if unwanted else next(iter(bill))
    deal = Resolution(Action.SELL, item, operation, vendor.owner, price=total or 0, currency=currency)
    try:
        if len(player.inside(item)) >= len(goods):
            raise errors.NotEmpty(f"{sketch.name(item)} still holds items")
        room.check_not_waiting(sketch, item)
        _agree(total, otherwise=f"{vendor.owner} does not buy {' or '.join(unwanted)}")
        sketch.change_count(item, -goods[0].count)
        for name, amount in (+bill).items():
            sketch.definitions[name] = _rules(catalog, name)
            homes = [Position(container=each) for each in default_containers(sketch)]
            making.create(sketch, NewItem(definition=name, count=amount), *homes)
    except errors.Refused as refusal:
        return deal.rejected(refusal)
    return deal


def _expected_price(total: int | None) -> int | None:
    return total if (total or 0) <= HIGHEST_PRICE else None


def _agree(total: int | None, otherwise: str) -> None:
    if total is None:
        raise errors.NotTraded(otherwise)
    if total > HIGHEST_PRICE:
        raise errors.LimitExceeded("the total price passes 2^53")


def _pay(sketch: Sketch, price: int, currency: str, catalog: Catalog) -> None:
    """Pays in search order, because the goods may need the place that a spent stack leaves."""
    view, owed = sketch.view, price
    stacks = [each for each in view.available() if each.definition == currency and not view.inside(each)]
    for stack in [each for each in stacks if not room.refusal_if_waiting(sketch, each)]:
        paid = min(owed, stack.count)
        sketch.change_count(stack, -paid)
        owed -= paid
    if owed:
        name = _rules(catalog, currency).name
        raise errors.NotEnough(f"it costs {price:,} {name}, and there is only {price - owed:,}")


def _land_goods(sketch: Sketch, goods: Item, offer: Offer, to: Position, catalog: Catalog) -> None:
    if offer.endless:
        new = NewItem(
            definition=goods.definition, count=goods.count, level=goods.level, attributes=goods.attributes
        )
        new.contents.extend(_contents(sketch, offer.contents, catalog))
        making.create(sketch, new, to)
    else:
        Landing(sketch, making.received(sketch, goods)).at(to)


def _contents(sketch: Sketch, entries: Sequence[Mapping[str, Any]], catalog: Catalog) -> list[NewItem]:
    """Returns an offer's contents as new items, and teaches the sketch their rules."""
    made = []
    for entry in entries:
        sketch.definitions[entry["item"]] = _rules(catalog, entry["item"])
        at = values.slot(entry["container"], entry["slot"]) if entry["slot"] else entry["container"]
        traits = {key: entry[key] for key in ("level", "attributes", "bound")}
        inside = _contents(sketch, entry.get("contents", ()), catalog)
        made.append(values.new_item(entry["item"], entry["count"], **traits, at=at, contents=inside))
    return made


def _rules(catalog: Catalog, definition: str) -> ItemRules:
    """Builds rules from the catalog, since a view lacks those of what its owner does not hold."""
    entry: dict[str, Any] = catalog.items[definition]
    containers = (
        {values.MAIN_CONTAINER: entry["container"]} if entry["container"] else entry.get("containers", {})
    )
    return ItemRules(
        name=entry["name"] or definition,
        width=entry["size"][0],
        height=entry["size"][1],
        stow_only=not entry["equippable"],
        binds=pb.BINDING_ON_PICKUP if entry["binds"] == "pickup" else pb.BINDING_UNSPECIFIED,
        containers=[pb.ItemContainer(name=name, spec=_spec(each)) for name, each in containers.items()],
        max_owned=entry.get("max_owned", 0),
        max_worn=entry.get("max_worn", 0),
        **{key: entry[key] for key in ("shape", "max_stack", "tags", "weight", "blocks", "lifetime_seconds")},
    )


def _spec(entry: Mapping[str, Any]) -> pb.ContainerSpec:
    width, height = entry["size"] or (values.DEFAULT_GRID_SIZE if entry["kind"] == "grid" else (0, 0))
    slots = {
        name: each if isinstance(each, dict) else {"accepts": each} for name, each in entry["slots"].items()
    }
    return pb.ContainerSpec(
        kind=pb.ContainerKind.Value(f"CONTAINER_KIND_{entry['kind'].upper()}"),
        width=width,
        height=height,
        slots=[pb.EquipmentSlot(name=name, **each) for name, each in slots.items()],
        max_count=entry.get("max_count", 0),
        closed_slots=entry.get("closed_slots", 0),
        **{key: entry[key] for key in ("capacity", "accepts", "rejects", "max_weight", "auto_rotate")},
    )
