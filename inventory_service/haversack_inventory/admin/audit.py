"""Checks an owner's stored data against itself. It shares no code with the Lua that wrote it."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from haversack import limits
from haversack.v1 import history_pb2 as pb
from haversack.v1 import state_pb2
from haversack.v1.inventory_pb2 import AuditOwnerResponse
from haversack.view import InventoryView
from haversack_inventory import layout
from haversack_inventory.catalog.schema import OVERFLOW
from haversack_inventory.storage.raw_owner import UNREADABLE, RawOwner
from haversack_kit import checks

MOST_DAMAGE_LISTED = 100

_BAND = re.compile(rf"^({layout.OCCUPANCY_PREFIX}.*)\{{[1-7]\}}$")
_OF_A_CONTAINER = (layout.CONTAINER_PREFIX, layout.OCCUPANCY_PREFIX)
_PREFIXES = (layout.ITEM_PREFIX, layout.HOLDING_PREFIX, *_OF_A_CONTAINER)
_COUNTERS = ("format", "catalog", "revision", "arrivals", "items", "bytes", "created_at_ms")
_SPOTS = {
    state_pb2.CONTAINER_KIND_GRID: "cell",
    state_pb2.CONTAINER_KIND_EQUIPMENT: "slot",
    state_pb2.CONTAINER_KIND_HOTBAR: "index",
    state_pb2.CONTAINER_KIND_GROUND: "point",
    state_pb2.CONTAINER_KIND_LIST: None,
}

Finding = tuple[pb.DamageKind.ValueType, str]


def report(stored: RawOwner) -> AuditOwnerResponse:
    response = AuditOwnerResponse(damage=damage_in(stored))
    with suppress(*UNREADABLE):
        response.item_revisions.update({item.id: item.revision for item in stored.view.items_by_id.values()})
    return response


def damage_in(stored: RawOwner) -> list[pb.Damage]:
    try:
        # The later checks take for granted that every reference leads somewhere.
        found = [(pb.DAMAGE_KIND_RECORD, message) for message in _broken_records(stored)]
        found = found or [*_placement(stored), *_balances(stored), *_bookkeeping(stored)]
    except UNREADABLE as error:
        found = [(pb.DAMAGE_KIND_RECORD, f"a record cannot be read ({type(error).__name__}: {error})")]
    return [pb.Damage(kind=kind, message=message) for kind, message in found[:MOST_DAMAGE_LISTED]]


def _broken_records(stored: RawOwner) -> Iterator[str]:
    view, header = stored.view, stored.record(layout.HEADER)
    if any(type(header[name]) is not int for name in _COUNTERS) or header.get("refit"):
        yield "the header is malformed"
    checks.identifier(view.info.template, "the template")
    for field in stored.records.keys() - {layout.HEADER}:
        name = _BAND.sub(r"\1", field).partition(":")[2]
        checks.identifier(name, "a record's name")
        if not field.startswith(_PREFIXES) or (
            field.startswith(_OF_A_CONTAINER) and name not in view.containers
        ):
            yield f"record {field!r} belongs to nothing"
    for definition, rules in view.definitions.items():
        if not (
            0 < min(rules.width, rules.height) <= max(rules.width, rules.height) <= limits.GRID_SIDE
            and rules.max_stack > 0
        ):
            yield f"the rules of {definition!r} are out of range"
    for name in {*view.info.containers, OVERFLOW} - (view.containers.keys() & set(view.info.containers)):
        yield f"container {name!r} is missing"
    for container in view.containers.values():
        bag = view.item(container.bag)
        if container.id not in view.info.containers and not (bag and container.id in bag.containers):
            yield f"container {container.id!r} belongs to no bag"
        if max(container.spec.width, container.spec.height) > limits.GRID_SIDE:
            yield f"container {container.id!r} is too large"
    for item in view.items_by_id.values():
        yield from _broken_item(view, item)


def _broken_item(view: InventoryView, item: state_pb2.Item) -> Iterator[str]:
    container = view.containers.get(item.position.container)
    if container is None or item.position.WhichOneof("spot") != _SPOTS[container.spec.kind]:
        yield f"item {item.id} lies in no place that exists"
    elif item.definition not in view.definitions:
        yield f"item {item.id} has no rules"
    elif not 0 < item.count <= limits.STACK_COUNT:
        yield f"item {item.id} has a count of {item.count}"
    elif not 0 <= item.position.cell.rotation <= 3:
        yield f"item {item.id} has a rotation of {item.position.cell.rotation}"
    elif any(getattr(view.containers.get(each), "bag", None) != item.id for each in item.containers):
        yield f"bag {item.id} has lost its container"
    elif item.contents and _is_inside_itself(view, item):
        yield f"bag {item.id} is inside itself"


def _is_inside_itself(view: InventoryView, bag: state_pb2.Item) -> bool:
    seen, item = set(), bag
    while item.id not in seen:
        seen.add(item.id)
        if not (outer := view.containers[item.position.container].bag):
            return False
        item = view.items_by_id[outer]
    return True


def _placement(stored: RawOwner) -> Iterator[Finding]:
    view = stored.view
    for container in view.containers.values():
        taken: dict[Any, str] = {}
        for item in view.items(container.id):
            for place in _places(view, container, item):
                if place in taken or not _exists(container.spec, place):
                    fault = (
                        f"shares {place} with {taken[place]}"
                        if place in taken
                        else f"lies outside, at {place}"
                    )
                    yield pb.DAMAGE_KIND_OVERLAP, f"in {container.id!r}, item {item.id} {fault}"
                    break
                taken[place] = item.id
        if not _occupancy_matches(stored, container, taken):
            yield pb.DAMAGE_KIND_OCCUPANCY, f"the occupancy of {container.id!r} differs from its items"


def _places(view: InventoryView, container: state_pb2.Container, item: state_pb2.Item) -> list[Any]:
    match container.spec.kind:
        case state_pb2.CONTAINER_KIND_EQUIPMENT:
            return [
                item.position.slot,
                *{name for name in view.rules(item).blocks if _exists(container.spec, name)},
            ]
        case state_pb2.CONTAINER_KIND_HOTBAR:
            return [item.position.index]
    return list(view.cells(item))


def _exists(spec: state_pb2.ContainerSpec, place: tuple[int, int] | str | int) -> bool:
    if isinstance(place, tuple):
        return 0 <= place[0] < spec.width and 0 <= place[1] < spec.height
    return (
        any(slot.name == place for slot in spec.slots)
        if isinstance(place, str)
        else 0 <= place < spec.capacity
    )


def _occupancy_matches(stored: RawOwner, container: state_pb2.Container, taken: dict[Any, str]) -> bool:
    spec, items, occupancy = (
        container.spec,
        stored.view.items(container.id),
        stored.record(layout.OCCUPANCY_PREFIX + container.id),
    )
    match spec.kind:
        case state_pb2.CONTAINER_KIND_GRID:
            rows = [
                "".join("#" if (x, y) in taken else "." for x in range(spec.width))
                for y in range(spec.height)
            ]
            bands = stored.grid_bands(container.id)
            wanted = (
                rows[n * layout.ROWS_IN_BAND : (n + 1) * layout.ROWS_IN_BAND] for n in range(len(bands))
            )
            return (occupancy is not None or not any(bands)) and all(
                band == due if band is not None else "#" not in "".join(due)
                for band, due in zip(bands, wanted, strict=True)
            )
        case state_pb2.CONTAINER_KIND_EQUIPMENT:
            worn = {item.position.slot: item.id for item in items}
            return (occupancy or {}) == worn and dict(container.blocked) | worn == taken
        case state_pb2.CONTAINER_KIND_HOTBAR:
            in_hand = [item.position.index for item in items if item.state == state_pb2.ITEM_STATE_EQUIPPED]
            active = [container.active] if container.HasField("active") else []
            return (occupancy or {}) == {
                str(index): item_id for index, item_id in taken.items()
            } and in_hand == active
    return bool((occupancy or {"stacks": 0})["stacks"] == (len(items) if spec.capacity else 0))


def _balances(stored: RawOwner) -> Iterator[Finding]:
    held = stored.counts()
    for definition in stored.view.definitions:
        created, destroyed, received, given = stored.holding(definition)["ledger"]
        if (created - destroyed + received - given - held[definition]) % layout.TOTALS_MODULUS:
            totals = f"{created} created - {destroyed} destroyed + {received} received - {given} given"
            yield pb.DAMAGE_KIND_BALANCE, f"it holds {held[definition]} of {definition!r}, not {totals}"


def _bookkeeping(stored: RawOwner) -> Iterator[Finding]:
    view, header = stored.view, stored.record(layout.HEADER)
    items = view.items_by_id.values()
    indexed = {entry for entry in stored.index if not entry.startswith(("k\0", "x\0"))}
    for entry in sorted(indexed ^ stored.item_entries()):
        yield (
            pb.DAMAGE_KIND_INDEX,
            f"the index {'has a stray' if entry in indexed else 'lacks the'} entry {entry.split(chr(0))}",
        )
    holders = Counter(item.definition for item in items)
    due_times = stored.due_times().values()
    counters = {
        "items": header["items"] == len(items),
        "bytes": header["bytes"] == stored.size_in_bytes(),
        "arrivals": all(item.arrival <= header["arrivals"] for item in items),
        "the next expiry": not due_times or 0 < header.get("due_at_ms", 0) <= min(due_times),
        **{
            f"holders of {name!r}": stored.holding(name)["holders"] == holders[name]
            for name in view.definitions
        },
    }
    for name in (name for name, is_right in counters.items() if not is_right):
        yield pb.DAMAGE_KIND_INDEX, f"the counter of {name} differs from the items"
