"""The faults between a catalog's entries that are each valid alone, and those against the live version."""

from collections.abc import Iterator, Sequence

from haversack import limits
from haversack.tags import has_any_tag
from haversack_inventory.catalog.fitting import Fitter
from haversack_inventory.catalog.schema import Catalog, Item, Template, Vendor
from haversack_kit.content.new_items import NewItem, stacks_in, walk
from haversack_kit.content.schema import KeyPath, Problem, unknown_reference
from haversack_kit.content.tags import tag_and_above

# Two items that differ in nothing else may become one.
_COSMETIC_KEYS = {
    "name",
    "properties",
    "retired",
    "renamed_from",
    "notify_on_pickup",
    "unrecorded_attributes",
}


def problems_in(catalog: Catalog) -> Iterator[Problem]:
    checker = _Checker(catalog)
    yield from checker.items()
    yield from _rename_problems(catalog)
    for name, template in catalog.templates.items():
        yield from checker.template(("templates", name), template)
    for name, recipe in catalog.recipes.items():
        for part in ("inputs", "tools"):
            for index, entry in enumerate(getattr(recipe, part)):
                yield from checker.item(("recipes", name, part, index, "item"), entry.item)
        for index, output in enumerate(recipe.outputs):
            yield from checker.new_item(("recipes", name, "outputs", index), output)
    for name, vendor in catalog.vendors.items():
        yield from checker.vendor(("vendors", name), vendor)


def warnings_in(catalog: Catalog) -> Iterator[Problem]:
    """Yields what is allowed but is probably a mistake."""
    tags = {tag for item in catalog.items.values() for tag in item.tags}
    held = sorted({above for tag in tags for above in tag_and_above(tag)})
    folded = {tag.lower() for tag in held}
    wanted = [
        (("recipes", name, part, index), entry.tag, "crafted")
        for name, recipe in catalog.recipes.items()
        for part in ("inputs", "tools")
        for index, entry in enumerate(getattr(recipe, part))
    ] + [
        (("vendors", name, "offers", item, "price", index), entry.tag, "bought")
        for name, vendor in catalog.vendors.items()
        for item, offer in vendor.offers.items()
        for index, entry in enumerate(offer.price)
    ]
    for path, tag, deed in wanted:
        if tag and tag.lower() not in folded:
            yield Problem((*path, "tag"), f"it can never be {deed}: no item has the tag {tag!r}", tag, held)
    for name, item in catalog.items.items():
        for container_name, container in item.all_containers().items():
            key = ("container",) if item.container else ("containers", container_name)
            for slot_name, slot in container.full_slots().items():
                if slot.accepts and not has_any_tag(tags, slot.accepts):
                    message = (
                        f"nothing fits this slot: no item has the tag {' or '.join(map(repr, slot.accepts))}"
                    )
                    yield Problem(("items", name, *key, "slots", slot_name), message, slot.accepts[0], held)


def problems_after(catalog: Catalog, live: Catalog) -> Iterator[Problem]:
    """Yields what is wrong with publishing a catalog over the live one."""
    renamed, renames = live.renames(), catalog.renames()
    for name, item in catalog.items.items():
        if name in renamed:
            message = f"this id has been renamed to {renamed[name]!r} for good; give that item, or a new id"
            yield Problem(("items", name), message)
        path = ("items", name, "renamed_from")
        for earlier in item.renamed_from:
            if renames.get(now := renamed.get(earlier, name), now) != name:
                yield Problem(path, f"{earlier!r} has been renamed to {now!r} already")
        joined = [each for each in (name, *item.renamed_from) if each in live.items]
        for other in joined[1:]:
            if differences := _differences(live.items[joined[0]], live.items[other]):
                message = (
                    f"it would join {joined[0]!r} and {other!r}, which differ in {', '.join(differences)}"
                )
                yield Problem(path, message)


def _differences(one: Item, other: Item) -> Sequence[str]:
    return [
        key
        for key in Item.model_fields
        if key not in _COSMETIC_KEYS and getattr(one, key) != getattr(other, key)
    ]


def _rename_problems(catalog: Catalog) -> Iterator[Problem]:
    claimed: dict[str, str] = {}
    for name, item in catalog.items.items():
        for index, earlier in enumerate(item.renamed_from):
            path = ("items", name, "renamed_from", index)
            if earlier == name or name in getattr(catalog.items.get(earlier), "renamed_from", ()):
                yield Problem(path, f"the renames make a loop: {name!r} would come from itself")
            elif earlier in catalog.items:
                unlike = ", ".join(_differences(item, catalog.items[earlier]))
                why = f", and differs from this one in {unlike}" if unlike else "; remove it"
                yield Problem(path, f"{earlier!r} is still an item{why}")
            elif claimed.setdefault(earlier, name) != name:
                yield Problem(path, f"{claimed[earlier]!r} is renamed from {earlier!r} too")


class _Checker:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._fitter = Fitter(catalog)
        self._max_stacks = {name: item.max_stack for name, item in catalog.items.items()}

    def item(self, path: KeyPath, item: str | None) -> Iterator[Problem]:
        if item is not None:
            yield from unknown_reference(path, "item", item, self._catalog.items)

    def new_item(self, path: KeyPath, new: NewItem) -> Iterator[Problem]:
        yield from self.item((*path, "item"), new.item)
        yield from self._contents(path, new)

    def _contents(self, path: KeyPath, new: NewItem) -> Iterator[Problem]:
        for place, content in walk(path, new.contents):
            yield from self.item((*place, "item"), content.item)
        yield from self._fitter.problems(path, new)

    def items(self) -> Iterator[Problem]:
        templates, items = self._catalog.templates.values(), self._catalog.items
        containers = [each for template in templates for each in template.containers.values()]
        containers += [each for item in items.values() for each in item.all_containers().values()]
        slots = {slot: None for container in containers for slot in container.slots}
        someone_binds = any(template.binds_items for template in templates)
        for name, item in items.items():
            if item.retired or not templates:
                continue
            for index, slot in enumerate(item.blocks):
                yield from unknown_reference(("items", name, "blocks", index), "equipment slot", slot, slots)
            if item.binds == "pickup" and not someone_binds:
                yield Problem(
                    ("items", name, "binds"),
                    "it would never bind: give the players' template binds_items: true",
                )

    def template(self, path: KeyPath, template: Template) -> Iterator[Problem]:
        if template.vendor is not None:
            yield from unknown_reference((*path, "vendor"), "vendor", template.vendor, self._catalog.vendors)
        for index, start in enumerate(template.items):
            place = (*path, "items", index)
            yield from self.new_item(place, start)
            if start.container is not None:
                yield from unknown_reference(
                    (*place, "container"), "container", start.container, template.containers
                )
        vendor = self._catalog.vendors.get(template.vendor or "")
        yield from self._too_many(
            (*path, "items"), [*template.items, *(_restocked(vendor) if vendor else ())]
        )

    def vendor(self, path: KeyPath, vendor: Vendor) -> Iterator[Problem]:
        yield from self.item((*path, "currency"), vendor.currency)
        for item, offer in vendor.offers.items():
            place = (*path, "offers", item)
            yield from self.item(place, item)
            yield from self.item((*place, "currency"), offer.currency)
            for index, entry in enumerate(offer.price):
                yield from self.item((*place, "price", index, "item"), entry.item)
            if offer.contents:
                yield from self._contents(place, offer.goods(item, 1))

    def _too_many(self, path: KeyPath, items: Sequence[NewItem]) -> Iterator[Problem]:
        if (stacks := stacks_in(items, self._max_stacks)) > (limit := limits.CREATED_IN_TRANSACTION):
            yield Problem(path, f"these make {stacks:,} stacks; the limit is {limit:,}")


def _restocked(vendor: Vendor) -> list[NewItem]:
    return [offer.goods(name, offer.restock.count) for name, offer in vendor.offers.items() if offer.restock]
