"""Buying and selling one stack at the catalog's prices."""

from dataclasses import dataclass
from typing import Any, Literal

from haversack import errors, ops
from haversack.catalog import Catalog
from haversack.cursor.exchanges import check_unbound, received
from haversack.cursor.placing import Landing, default_containers
from haversack.cursor.resolution import Action, Resolution
from haversack.cursor.sketch import Sketch
from haversack.v1 import state_pb2 as pb
from haversack.v1.state_pb2 import Item, ItemRules, Position
from haversack.view import InventoryView

HIGHEST_PRICE = 2**53
_EXPIRY_OF_NO_OTHER_STACK = -1


@dataclass(frozen=True)
class _Quote:
    """A whole stack's price. Without one, the vendor does not trade the item in that direction."""

    price: int | None = None
    currency: str = ""
    endless: bool = False

    @property
    def guard(self) -> int | None:
        return self.price if (self.price or 0) <= HIGHEST_PRICE else None

    def agree(self, otherwise: str) -> int:
        if self.price is None:
            raise errors.NotTraded(otherwise)
        if self.price > HIGHEST_PRICE:
            raise errors.LimitExceeded("the total price passes 2^53")
        return self.price


def buy(
    player: InventoryView, vendor: InventoryView, item: Item, to: Position, catalog: Catalog
) -> Resolution:
    quote, sketch = _quote(catalog, vendor, item, "buy_price"), Sketch(player)
    operation = ops.buy(ops.as_seen(item), expected_price=quote.guard, to=to)
    deal = Resolution(
        Action.BUY, item, operation, vendor.owner, price=quote.price or 0, currency=quote.currency
    )
    try:
        check_unbound(vendor, item)
        price = quote.agree(otherwise=f"{vendor.owner} does not sell {vendor.rules(item).name}")
        _pay(sketch, price, quote.currency, catalog)
        sketch.bring_in(item, vendor)
        goods = Item(
            definition=item.definition, count=item.count, level=item.level, attributes=item.attributes
        )
        Landing(sketch, _created(sketch, goods) if quote.endless else received(sketch, item)).at(to)
    except errors.Refused as refusal:
        return deal.rejected(refusal)
    return deal


def sell(player: InventoryView, vendor: InventoryView, item: Item, catalog: Catalog) -> Resolution:
    quote, sketch = _quote(catalog, vendor, item, "sell_price"), Sketch(player)
    operation = ops.sell(ops.as_seen(item), expected_price=quote.guard)
    deal = Resolution(
        Action.SELL, item, operation, vendor.owner, price=quote.price or 0, currency=quote.currency
    )
    try:
        if player.inside(item):
            raise errors.NotEmpty(f"{sketch.name(item)} still holds items")
        check_unbound(player, item)
        price = quote.agree(otherwise=f"{vendor.owner} does not buy {sketch.name(item)}")
        sketch.lift(item)
        sketch.definitions[quote.currency] = _rules(catalog, quote.currency)
        proceeds = _created(sketch, Item(definition=quote.currency, count=price, level=1))
        Landing(sketch, proceeds).into(default_containers(player))
    except errors.Refused as refusal:
        return deal.rejected(refusal)
    return deal


def _quote(
    catalog: Catalog, vendor: InventoryView, item: Item, side: Literal["buy_price", "sell_price"]
) -> _Quote:
    offer = catalog.offer(vendor.info.vendor, item.definition)
    each = offer.buy_price if side == "buy_price" else offer.sell_price
    return _Quote() if each is None else _Quote(each * item.count, offer.currency, offer.endless)


def _pay(sketch: Sketch, price: int, currency: str, catalog: Catalog) -> None:
    """Pays in search order, because the goods may need the place that a spent stack leaves."""
    view, owed = sketch.view, price
    for stack in view.items():
        if stack.definition == currency and not stack.position.HasField("slot") and not view.inside(stack):
            paid = min(owed, stack.count)
            sketch.change_count(stack, -paid)
            owed -= paid
    if owed:
        name = _rules(catalog, currency).name
        raise errors.NotEnough(f"it costs {price:,} {name}, and there is only {price - owed:,}")


def _created(sketch: Sketch, model: Item) -> Item:
    item = received(sketch, model)
    if sketch.rules(item).lifetime_seconds:
        item.expires_at_ms = _EXPIRY_OF_NO_OTHER_STACK
    return item


def _rules(catalog: Catalog, definition: str) -> ItemRules:
    """Builds a currency's rules from the catalog, since the view lacks them if the player holds none."""
    entry: dict[str, Any] = catalog.items[definition]
    return ItemRules(
        name=entry["name"] or definition,
        width=entry["size"][0],
        height=entry["size"][1],
        stow_only=not entry["equippable"],
        binds=pb.BINDING_ON_PICKUP if entry["binds"] == "pickup" else pb.BINDING_UNSPECIFIED,
        **{key: entry[key] for key in ("shape", "max_stack", "tags", "weight", "blocks", "lifetime_seconds")},
    )
