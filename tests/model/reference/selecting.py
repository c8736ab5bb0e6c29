"""References and lots."""

import math
from functools import partial

from tests.model.reference.messages import optional, spot_of
from tests.model.reference.refusal import in_any_order, refuse_for, require


def no_objection(_):
    return set()


def resolve(owner, ref, results=()):
    match ref.WhichOneof("item"):
        case "id":
            item = _with_id(owner, ref.id)
        case "made_by":
            landed = results[ref.made_by].landed
            item = _with_id(owner, landed[-1].item_id) if landed else None
        case "active_in":
            hotbar = owner.of_kind("hotbar", ref.active_in)
            item = hotbar.in_slot(hotbar.active)
        case "in_slot":
            container = owner.container(ref.in_slot.container)
            require(container.kind in ("equipment", "hotbar"), "WRONG_CONTAINER_KIND", "INVALID_POSITION")
            item = container.in_slot(spot_of(ref.in_slot))
            require(item, "ITEM_NOT_FOUND", "INVALID_POSITION")
    require(item, "ITEM_NOT_FOUND")
    require(_is_as_expected(item, ref), "EXPECTATION_FAILED")
    return item


def _with_id(owner, item_id):
    return next((item for item in owner.items() if item.id == item_id), None)


def _is_as_expected(item, ref):
    position = optional(ref, "expected_position")
    return (
        (position is None or (position.container == item.home.id and spot_of(position) in (None, item.spot)))
        and optional(ref, "expected_count") in (None, item.count)
        and optional(ref, "expected_revision") in (None, item.revision)
    )


def named_containers(owner, names, closed=no_objection):
    def look_up(name):
        refuse_for(closed(owner.container(name)))
        return owner.container(name)

    return in_any_order(*(partial(look_up, name) for name in dict.fromkeys(names)))


def search(owner, names=(), closed=no_objection, *, worn_too=False, sealed_too=False):
    """Every stack that a search within these containers comes to, in order."""
    named = named_containers(owner, names, closed)
    starts = named or [
        each
        for each in owner.containers.values()
        if not closed(each) and (sealed_too or not each.spec.sealed)
    ]
    containers = dict.fromkeys(each for start in starts for each in start.with_bags(sealed_too=sealed_too))
    return [item for each in containers if worn_too or named or not each.is_worn for item in each.items()]


def matches(owner, lot, results=(), closed=no_objection, *, sees_all=False):
    """Every stack that the lot names, whatever its count."""
    selector = lot.WhichOneof("selector")
    if selector == "item":
        return [resolve(owner, lot.item, results)]
    if selector == "container":
        return named_containers(owner, [lot.container], closed)[0].items()
    items = search(owner, lot.containers, closed, worn_too=sees_all, sealed_too=sees_all)
    if selector == "tag":
        return [item for item in items if item.definition.has_any([lot.tag])]
    return [item for item in items if item.definition.id == lot.definition]


def candidates(owner, lot, results=(), *, barred=no_objection, closed=no_objection):
    """The matches that may be moved or destroyed.

    `barred` gives the reasons why an item may not be touched, and `closed` those for a container.
    """
    items = matches(owner, lot, results, closed)
    if lot.HasField("item"):
        [item] = items
        reasons = barred(item) | closed(item.home)
        refuse_for(reasons and reasons | ({"NOT_ENOUGH"} if lot.count > item.count else set()))
    apart = []
    for item in items:
        if not (barred(item) or any(item.lies_within(each) or each.lies_within(item) for each in apart)):
            apart.append(item)
    return apart


def share_out(lot, items):
    """Pairs of an item and how many of it the lot takes."""
    wanted, chosen = lot.count or math.inf, []
    for item in items:
        if count := min(item.count, wanted):
            chosen.append((item, count))
            wanted -= count
    require(not lot.count or not wanted, "NOT_ENOUGH")
    return chosen


def select(owner, lot, results=(), *, barred=no_objection):
    return share_out(lot, candidates(owner, lot, results, barred=barred))
