"""An owner's records and index as they are stored, for audits, exports and imports."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgpack

from haversack import limits
from haversack.errors import Refused
from haversack.view import InventoryView
from haversack_inventory import layout
from haversack_inventory.decode.records import snapshot
from haversack_inventory.storage.moment import Moment

UNREADABLE = (ValueError, TypeError, LookupError, AttributeError, OverflowError, Refused)
"""What reading a damaged record may raise."""

OnceKeys = Mapping[str, int | None]
"""Each key's expiry in Unix milliseconds, or None."""


@dataclass(frozen=True)
class RawOwner:
    owner: str
    records: Mapping[str, bytes]
    """As lua/state/records.lua describes them."""
    index: frozenset[str]
    """As lua/state/index.lua describes it."""
    moment: Moment
    """When it was so."""

    @property
    def last_history_id(self) -> bytes:
        return self.moment.last_id.encode()

    def record(self, field: str) -> Any:
        return msgpack.unpackb(self.records[field]) if field in self.records else None

    def holding(self, definition: str) -> Any:
        return self.record(layout.HOLDING_PREFIX + definition)

    def grid_bands(self, container: str) -> list[list[str] | None]:
        """Returns a grid's occupancy, band by band. A band that nothing has lain in may be None."""
        numbers = range(1, limits.GRID_SIDE // layout.ROWS_IN_BAND)
        first = layout.OCCUPANCY_PREFIX + container
        return [self.record(first), *(self.record(f"{first}{{{n}}}") for n in numbers)]

    @cached_property
    def view(self) -> InventoryView:
        flat = [part for field, packed in self.records.items() for part in (field.encode(), packed)]
        return InventoryView.from_snapshot(snapshot(self.owner, flat))

    def counts(self) -> Counter[str]:
        """Returns how many units of each definition the items add up to."""
        held: Counter[str] = Counter()
        for item in self.view.items_by_id.values():
            held[item.definition] += item.count
        return held

    def once_keys(self) -> OnceKeys:
        # A key that was used again after it expired may be listed twice. The later entry sorts last.
        entries = sorted(entry.split("\0") for entry in self.index if entry.startswith("k\0"))
        return {key: None if expiry == layout.NEVER else int(expiry) for _, key, expiry in entries}

    def due_times(self) -> dict[str, int]:
        times = {
            item.id: [at for at in (item.expires_at_ms, item.despawns_at_ms, item.moves_at_ms) if at]
            for item in self.view.items_by_id.values()
        }
        return {item_id: min(due) for item_id, due in times.items() if due}

    def item_entries(self) -> set[str]:
        """Returns the index entries that the items should have."""
        entries = {_entry("e", _sortable(due), item_id) for item_id, due in self.due_times().items()}
        for item in self.view.items_by_id.values():
            entries.add(_entry("i", item.position.container, item.definition, item.id))
            if item.contents:
                entries.add(_entry("b", item.position.container, item.id))
            if item.unseen:
                entries.add(_entry("u", item.id))
        return entries | {""}

    def size_in_bytes(self) -> int:
        """Returns the owner's size as lua/state/write_set.lua counts it."""
        prefixes = layout.ITEM_PREFIX, layout.CONTAINER_PREFIX, layout.HOLDING_PREFIX
        counted = (field for field in self.records if field.startswith(prefixes))
        attributes = sum(len(item.attributes) for item in self.view.items_by_id.values())
        records = sum(
            len(field.encode()) + len(self.records[field]) + layout.BYTES_PER_RECORD for field in counted
        )
        return records + attributes * layout.BYTES_PER_ATTRIBUTE


def once_key_entries(once_keys: OnceKeys) -> Iterable[str]:
    for key, expiry in once_keys.items():
        yield _entry("k", key, layout.NEVER if expiry is None else _sortable(expiry))
        if expiry is not None:
            yield _entry("x", _sortable(expiry), key)


def _entry(*parts: str) -> str:
    return "\0".join(parts)


def _sortable(time_ms: int) -> str:
    return f"{time_ms:015d}"
