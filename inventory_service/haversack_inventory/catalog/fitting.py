"""Tries whether an item's `contents` fit it, by the SDK's rehearsal of the rules."""

from collections.abc import Iterator
from functools import cache

from haversack import errors, limits
from haversack.cursor import making
from haversack.cursor.sketch import Sketch
from haversack.v1.state_pb2 import ItemRules, Snapshot
from haversack.view import InventoryView
from haversack_inventory.catalog.schema import Catalog
from haversack_inventory.decode.records import item_rules
from haversack_inventory.encode import content
from haversack_kit.content.new_items import NewItem, stacks_in, walk
from haversack_kit.content.schema import KeyPath, Problem


class Fitter:
    def __init__(self, catalog: Catalog) -> None:
        self._items = catalog.items
        self._rules = cache(self._rules_of)

    def _rules_of(self, name: str) -> ItemRules:
        return item_rules(content.item_rules(name, self._items[name]))

    def problems(self, path: KeyPath, new: NewItem) -> Iterator[Problem]:
        """Yields a problem if the contents would not all go in. Unknown items are left to other checks."""
        item, contents = new.item, new.contents
        names = {item, *(each.item for _, each in walk((), contents))}
        if not contents or not names <= self._items.keys():
            return
        stacks = stacks_in(contents, {name: self._items[name].max_stack for name in names})
        if stacks >= (limit := limits.CREATED_IN_TRANSACTION):
            yield Problem((*path, "contents"), f"these make {stacks + 1:,} stacks; the limit is {limit:,}")
            return
        sketch = Sketch(InventoryView.from_snapshot(Snapshot()))
        sketch.definitions.update((name, self._rules(name)) for name in names)
        try:
            making.filled(sketch, new.as_message())
        except errors.Refused as refusal:
            yield Problem((*path, "contents"), f"these do not fit in {item!r}: {refusal.message}")
