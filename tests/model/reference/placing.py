"""Whether a lifted item may lie somewhere, and putting it there."""

from tests.model.reference import limits
from tests.model.reference.content import turned
from tests.model.reference.refusal import refuse_for
from tests.model.reference.state import Cell, Point, serial
from tests.model.reference.timing import NO_TERMS, after, roughly

BAG_DEPTH = 8


def covered(item, container, spot):
    """The cells or the slots that the item would take up."""
    match container.kind:
        case "grid":
            return {(spot.x + x, spot.y + y) for x, y in turned(item.definition.cells, spot.rotation)}
        case "equipment":
            return {spot} | (item.definition.blocks & container.spec.slots.keys())
        case "hotbar":
            return {spot}
    return set()


def in_the_way(item, container, spot):
    wanted = covered(item, container, spot)
    others = [other for other in container.items() if other is not item]
    return [other for other in others if wanted & covered(other, container, other.spot)]


def spot_exists(item, container, spot):
    spec = container.spec
    match container.kind:
        case "grid":
            return isinstance(spot, Cell) and all(
                0 <= x < spec.width and 0 <= y < spec.height for x, y in covered(item, container, spot)
            )
        case "equipment":
            return spot in spec.slots
        case "hotbar":
            return isinstance(spot, int) and 0 <= spot < spec.capacity
        case "ground":
            return isinstance(spot, Point)
    return spot is None


def slot_takes(item, container, slot):
    definition = item.definition
    return (
        (definition.equippable or not container.is_worn)
        and slot not in definition.blocks
        and not container.is_closed(slot)
        and definition.passes(container.spec.slots[slot])
    )


def spot_objections(item, container, spot):
    if not spot_exists(item, container, spot):
        return {"INVALID_POSITION"}
    reasons = set()
    if container.kind == "equipment" and not slot_takes(item, container, spot):
        reasons.add("NOT_ACCEPTED")
    if in_the_way(item, container, spot):
        reasons.add("OCCUPIED")
    if container.kind == "list" and 0 < container.spec.capacity <= len(container.held):
        reasons.add("NO_ROOM")
    return reasons


def first_free(item, container, rotations=None):
    """The spot, and the reasons why there is none."""
    spec = container.spec
    match container.kind:
        case "grid":
            rotations = rotations or (item.rotation, 0, *((1, 2, 3) if spec.auto_rotate else ()))
            free = {(x, y) for x in range(spec.width) for y in range(spec.height)}
            free = free.difference(*(covered(other, container, other.spot) for other in container.held))
            cells = (
                Cell(x, y, turn) for turn in rotations for y in range(spec.height) for x in range(spec.width)
            )
            spots = (cell for cell in cells if covered(item, container, cell) <= free)
        case "equipment":
            spots = [slot for slot in spec.slots if slot_takes(item, container, slot)]
            if not spots:
                return None, {"NOT_ACCEPTED"}
        case "hotbar":
            spots = range(spec.capacity)
        case _:
            return None, spot_objections(item, container, None)
    for spot in spots:
        if not spot_objections(item, container, spot):
            return spot, set()
    return None, {"NO_ROOM"}


def find_spot(item, container, spot):
    return first_free(item, container) if spot is None else (spot, spot_objections(item, container, spot))


def _bags_deep(item):
    if not item.definition.containers:
        return 0
    return 1 + max((_bags_deep(inner) for each in item.insides for inner in each.held), default=0)


def entry_objections(item, container):
    """Why the container would not have this item, however much room it had."""
    reasons, spec, definition = set(), container.spec, item.definition
    if not definition.passes(spec.accepts) or definition.has_any(spec.rejects):
        reasons.add("NOT_ACCEPTED")
    if container.id == "overflow":
        reasons.add("NOT_ACCEPTED")
    for around in container.outwards():
        is_entered = not item.origin or around not in item.origin.outwards()
        if is_entered and around.id == "overflow":
            reasons.add("NOT_ACCEPTED")
        if is_entered and any(
            each.definition.has_any(around.spec.rejects) for each in (item, *item.contents())
        ):
            reasons.add("NOT_ACCEPTED")
    bags_around = [each.bag for each in container.outwards() if each.bag]
    if item in bags_around:
        reasons.add("BAG_CYCLE")
    if definition.containers and len(bags_around) + _bags_deep(item) > BAG_DEPTH:
        reasons.add("LIMIT_EXCEEDED")
    return reasons


def objections(item, container, spot):
    """The spot that the whole stack would take, and every reason why it cannot."""
    spot, reasons = find_spot(item, container, spot)
    reasons |= entry_objections(item, container)
    return spot, reasons | limits.passed(item, container, spot, item.count)


def put(item, container, spot, terms=NO_TERMS):
    if item.home is not container:
        item.arrival = next(serial)
        is_drop = container.kind == "ground"
        item.terms = terms.or_despawning(after(container.spec.drop_lifetime)) if is_drop else NO_TERMS
    item.home, item.spot, item.lifted, item.origin = container, spot, False, None
    container.held.append(item)
    if container.is_worn and item.definition.binds == "equip":
        item.bound = True
    if container.kind == "ground":
        item.unseen = False


def put_or_refuse(item, container, spot):
    spot, reasons = objections(item, container, spot)
    refuse_for(reasons)
    put(item, container, spot)


def pour(source, target, count):
    source.count -= count
    target.count += count
    target.unseen |= source.unseen and target.home.kind != "ground"
    target.expires = min(target.expires, source.expires, key=roughly)
