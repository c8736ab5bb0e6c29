"""Throwaway owners to try things on, made from whatever content is published."""

from collections.abc import Callable
from contextlib import suppress

from haversack import Catalog, Inventory, errors, ops
from haversack.v1.operations_pb2 import NewItem
from haversack_tools.console.access import Visitor
from haversack_tools.console.answers import Json
from haversack_tools.console.content import has_container
from haversack_tools.console.forms import Form

PREFIX = "playground-"
LIFETIME_SECONDS = 24 * 3600
LARGE_ITEMS = 14
SMALL_ITEMS = 19
LARGEST_STACK = 250


def set_up(visitor: Visitor, form: Form) -> Json:
    """Creates the playground's player, zone and vendor. A repeat returns the same owners."""
    with visitor.connect(Inventory) as inventory:
        catalog = inventory.get_catalog()
        player = _template(catalog, "player", lambda each: has_container(each, "grid") and not each["vendor"])
        if not player:
            raise errors.ContentNotFound("a playground needs a published template that has a grid")
        parts = {
            "owner": ("hero", player),
            "zone": ("zone", _template(catalog, "zone", lambda each: has_container(each, "ground"))),
            "beside": ("vendor", _template(catalog, "vendor", lambda each: bool(each["vendor"]))),
        }
        owners = {
            part: inventory.create(PREFIX + name, template, lifetime_seconds=LIFETIME_SECONDS).owner
            for part, (name, template) in parts.items()
            if template
        }
        if items := _assortment(catalog):
            with suppress(errors.AlreadyApplied):
                gift = ops.add_items(items, on_no_room="partial")
                inventory.apply(owners["owner"], gift, once_key="playground", note="playground")
    return owners


def _template(catalog: Catalog, usual_name: str, suits: Callable[[Json], bool]) -> str:
    suitable = [name for name, template in catalog.templates.items() if suits(template)]
    return usual_name if usual_name in suitable else next(iter(suitable), "")


def _assortment(catalog: Catalog) -> list[NewItem]:
    """Chooses small and large items, unusual ones first: bags, odd shapes, and those that notify."""

    def plainness(name: str) -> int:
        item = catalog.items[name]
        return -sum(bool(item[key]) for key in ("container", "shape", "notify_on_pickup"))

    names = sorted((name for name, item in catalog.items.items() if not item["retired"]), key=plainness)
    small = [name for name in names if list(catalog.items[name]["size"]) == [1, 1]][:SMALL_ITEMS]
    large = [name for name in names if list(catalog.items[name]["size"]) != [1, 1]][:LARGE_ITEMS]
    return [
        ops.new_item(name, min(-(-catalog.items[name]["max_stack"] // 2), LARGEST_STACK))
        for name in (*large, *small)
    ]
