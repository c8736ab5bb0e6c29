"""Items, containers and owners as the JSON that the page draws."""

from collections.abc import Iterable, Mapping

from haversack import Catalog, InventoryView, Offer, attributes_of
from haversack.geometry import footprint
from haversack.v1 import state_pb2 as pb
from haversack.v1.operations_pb2 import NewItem
from haversack_tools.console.answers import Json
from haversack_tools.text.entries import word_for

_RARITY_TAG = "rarity."


def rarity_of(tags: Iterable[str], properties: Mapping[str, object]) -> str:
    """Returns an item's rarity, from a tag such as Item.Rarity.Epic or else from a `rarity` property."""
    for tag in tags:
        if rarity := f".{tag.lower()}".partition(f".{_RARITY_TAG}")[2]:
            return rarity.partition(".")[0]
    rarity_property = properties.get("rarity")
    return rarity_property.lower() if isinstance(rarity_property, str) else ""


def amount_json(item: pb.Item | NewItem) -> Json:
    # Text, because JavaScript's numbers would round a 64-bit integer.
    attributes = [[name, _as_text(value)] for name, value in sorted(attributes_of(item).items())]
    return {
        "definition": item.definition,
        "count": item.count or 1,
        "level": item.level or 1,
        "bound": item.bound,
        "attributes": attributes,
    }


def item_json(item: pb.Item) -> Json:
    return amount_json(item) | {
        "id": item.id,
        "at": _position_json(item.position),
        "arrival": item.arrival,
        "equipped": item.state == pb.ITEM_STATE_EQUIPPED,
        "unseen": item.unseen,
        "containers": list(item.containers),
        "moves_at_ms": item.moves_at_ms,
        "move_to": item.move_to,
        "expires_at_ms": item.expires_at_ms,
        "despawns_at_ms": item.despawns_at_ms,
        "reserved_for": list(item.reserved_for),
        "reserved_until_ms": item.reserved_until_ms,
    }


def owner_json(view: InventoryView, since: InventoryView | None, catalog: Catalog) -> Json:
    """Returns the owner as JSON. With `since`, only items and definitions that differ from that view."""
    known_items, known_rules = (since.items_by_id, since.definitions) if since else ({}, {})
    return {
        "whole": since is None,
        "revision": view.revision,
        "template": view.info.template,
        "expires_at_ms": view.info.expires_at_ms,
        "frozen": view.info.frozen.reason,
        "max_weight": view.info.max_weight,
        "weight": view.carried_weight() if view.info.max_weight else None,
        "containers": [_container_json(view, view.containers[name]) for name in _in_order(view)],
        "definitions": [
            _definition_json(name, rules, catalog, view.info.vendor)
            for name, rules in view.definitions.items()
            if known_rules.get(name) != rules
        ],
        # A view shares its unchanged items with the one before.
        "items": [
            item_json(item) for item in view.items_by_id.values() if known_items.get(item.id) is not item
        ],
        "removed": [item_id for item_id in known_items if item_id not in view.items_by_id],
    }


def _as_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _in_order(view: InventoryView) -> list[str]:
    """Orders the containers with bags last, by id, so that moving a bag does not shuffle the page."""
    return [*view.info.containers, *sorted(name for name, each in view.containers.items() if each.bag)]


def _position_json(at: pb.Position) -> Json:
    spot: Json = {}
    match at.WhichOneof("spot"):
        case "cell":
            spot = {"cell": {"x": at.cell.x, "y": at.cell.y, "rotation": at.cell.rotation}}
        case "point":
            spot = {"point": {"x": at.point.x, "y": at.point.y, "z": at.point.z}}
        case "slot":
            spot = {"slot": at.slot}
        case "index":
            spot = {"slot": at.index}
    return {"container": at.container} | spot


def _container_json(view: InventoryView, container: pb.Container) -> Json:
    spec = container.spec
    return {
        "id": container.id,
        "kind": word_for(pb.ContainerKind, spec.kind),
        "width": spec.width,
        "height": spec.height,
        "capacity": spec.capacity,
        "slots": [slot.name for slot in spec.slots],
        "auto_place": spec.auto_place,
        "sealed": spec.sealed,
        "max_count": spec.max_count,
        "bag": container.bag,
        "blocked": sorted([*container.blocked, *view.closed_slots(container.id)]),
        "active": container.active if container.HasField("active") else None,
        "max_weight": spec.max_weight,
        "weight": view.weight(container.id) if spec.max_weight else None,
    }


def _definition_json(name: str, rules: pb.ItemRules, catalog: Catalog, vendor: str) -> Json:
    return {
        "id": name,
        "name": rules.name or name,
        "tags": list(rules.tags),
        "rarity": rarity_of(rules.tags, catalog.items.get(name, {}).get("properties", {})),
        "width": rules.width,
        "height": rules.height,
        "cells": [footprint(rules, rotation=turns) for turns in range(4)] if rules.shape else None,
        "max_stack": rules.max_stack,
        "weight": rules.weight,
        "blocks": list(rules.blocks),
        "binds": word_for(pb.Binding, rules.binds) if rules.binds else "",
        "price": _price_json(catalog.offer(vendor, name)),
    }


def _price_json(offer: Offer) -> list[Json]:
    money: list[Json] = (
        [] if offer.buy_price is None else [{"amount": offer.buy_price, "currency": offer.currency}]
    )
    return money + [
        {"amount": each["count"], "currency": each["item"] or each["tag"]} for each in offer.price
    ]
