"""How many of a lifted item the limits on weights and counts leave room for."""

import math
from collections import Counter


def _ownable(item, owner):
    amounts = Counter()
    for each in (item, *item.contents()):
        amounts[each.definition] += each.count
    rooms = {each: each.max_owned - owner.count_owned(each) for each in amounts if each.max_owned}
    if item.insides:
        return math.inf if all(amounts[each] <= room for each, room in rooms.items()) else 0
    return rooms.get(item.definition, math.inf)


def waiting(item):
    """The reason why an item in overflow can only be claimed or destroyed, if there is one."""
    outermost = item.home.outwards()[-1]
    is_waiting = outermost.id == "overflow" and _ownable(item, outermost.owner) < item.count
    return {"LIMIT_REACHED"} if is_waiting else set()


def on_owning(item, container):
    owner = container.outwards()[-1].owner
    if owner and not container.is_in_overflow and (not item.origin or item.origin.is_in_overflow):
        yield _ownable(item, owner), "LIMIT_REACHED"


def on_slot(item, container, slot):
    if (most := item.definition.max_worn) and container.is_worn and not (item.origin and item.origin.is_worn):
        worn = [each for each in container.owner.items() if each.home.is_worn]
        yield most - sum(each.count for each in worn if each.definition is item.definition), "LIMIT_REACHED"
    if most := container.spec.slot_counts.get(slot):
        there = container.in_slot(slot)
        yield most - (there.count if there else 0), "NO_ROOM"


def _on_loads(item, container):
    if container.spec.max_count:
        yield max(container.spec.max_count, container.units_found) - container.units(), "NO_ROOM"
    around = container.outwards()
    loads = [(each.spec.max_weight, each) for each in around]
    if around[-1].is_carried:
        loads.append((around[-1].owner.max_weight, around[-1].owner))
    for most, bearer in loads:
        if most and item.unit_weight:
            yield (max(most, bearer.load_found) - bearer.load()) // item.unit_weight, "TOO_HEAVY"


def _all(item, container, spot):
    in_slot = on_slot(item, container, spot) if isinstance(spot, str) else ()
    return [*on_owning(item, container), *in_slot, *_on_loads(item, container)]


def least(limits):
    return max(min((room for room, _ in limits), default=math.inf), 0)


def room(item, container, spot):
    return least(_all(item, container, spot))


def passed(item, container, spot, count):
    """The reasons of the limits that `count` would pass."""
    return {reason for room, reason in _all(item, container, spot) if room < count}
