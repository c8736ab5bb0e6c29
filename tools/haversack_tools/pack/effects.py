"""What a change of content would do to what players own. docs/inventory.md has the rules."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from haversack_inventory.catalog.schema import Catalog, Container, Item

_MOVES = "what no longer fits moves to a free place, or else to overflow"
# The keys of a container by which an item that lies in it may stop fitting.
_FITTING = ("kind", "size", "capacity", "slots", "accepts", "rejects", "closed_slots")
_LIMITS = ("max_weight", "max_count")


class Effect(NamedTuple):
    kind: str
    name: str
    text: str


def effects_of(old: Catalog, new: Catalog) -> Iterator[Effect]:
    """`new` is as publishing would store it, with the retired items."""
    renames = new.renames()
    old_prices, new_prices = _sell_prices(old), _sell_prices(new)
    for name, item in old.items.items():
        now = renames.get(name, name)
        texts = [f"becomes {now}"] if now != name else []
        texts += _item_effects(item, new.items[now])
        before, after = old_prices.get(name, {}), new_prices.get(now, {})
        for vendor in before | after:
            if (was := before.get(vendor, "nothing")) != (price := after.get(vendor, "nothing")):
                texts.append(f"sells to {vendor} for {price} in place of {was}")
        yield from (Effect("item", name, text) for text in texts)
    for name, template in old.templates.items():
        if name not in new.templates:
            yield Effect("template", name, "its owners keep their containers, and no more can be created")
            continue
        texts = list(_container_effects(template.containers, new.templates[name].containers))
        if _falls(template.max_weight, new.templates[name].max_weight):
            texts.append("an owner over the lower max_weight keeps all, and takes no more")
        yield from (Effect("template", name, text) for text in texts)


def _item_effects(old: Item, new: Item) -> Iterator[str]:
    if new.retired and not old.retired:
        yield "is retired: owners keep theirs, and it works as before"
    if new.max_stack < old.max_stack:
        yield f"stacks of more than {new.max_stack:,} stay, and take no more"
    for key in ("max_owned", "max_worn"):
        if _falls(getattr(old, key), getattr(new, key)):
            yield f"an owner over the {key} of {getattr(new, key):,} keeps all, and takes no more"
    if new.weight > old.weight:
        yield "is heavier: an owner over a limit of weight keeps all, and takes no more"
    if new.shape != old.shape or any(now > was for now, was in zip(new.size, old.size, strict=True)):
        yield f"covers other cells: {_MOVES}"
    if set(map(str.lower, new.tags)) != set(map(str.lower, old.tags)):
        yield f"has other tags: {_MOVES}"
    if old.equippable > new.equippable or set(new.blocks) - set(old.blocks):
        yield f"is worn by other rules: {_MOVES}"
    yield from _container_effects(old.all_containers(), new.all_containers())


def _container_effects(old: Mapping[str, Container], new: Mapping[str, Container]) -> Iterator[str]:
    for name in {**old, **new}:
        if name not in old:
            yield f"each gains the container {name}"
        elif name not in new:
            yield f"each loses the container {name}: what is in it moves to a free place, or else to overflow"
        elif keys := [key for key in _FITTING if getattr(old[name], key) != getattr(new[name], key)]:
            yield f"the container {name} changes in {' and '.join(keys)}: {_MOVES}"
        elif any(_falls(getattr(old[name], key), getattr(new[name], key)) for key in _LIMITS):
            yield f"the container {name} has a lower limit: what is over it stays, and it takes no more"


def _falls(old: float | None, new: float | None) -> bool:
    return (new or math.inf) < (old or math.inf)


def _sell_prices(catalog: Catalog) -> dict[str, dict[str, str]]:
    """By item and then by vendor, what a player gets."""
    prices: dict[str, dict[str, str]] = {}
    for name, vendor in catalog.vendors.items():
        for item, offer in vendor.offers.items():
            if offer.sell_price:
                prices.setdefault(item, {})[name] = (
                    f"{offer.sell_price:,} {offer.currency or vendor.currency}"
                )
    return prices
