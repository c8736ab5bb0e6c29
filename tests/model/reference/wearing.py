"""Equipment and the hotbar."""

from haversack.v1 import operations_pb2 as pb
from tests.model.reference import limits, placing, trading
from tests.model.reference.arranging import pour_or_refuse
from tests.model.reference.landing import Landing, Portion
from tests.model.reference.messages import optional
from tests.model.reference.refusal import in_any_order, refuse_for, require
from tests.model.reference.state import duplicate


def equip(run, op):
    owner = run.owner
    item, gear = in_any_order(lambda: run.item(op.item), lambda: owner.of_kind("equipment", op.container))
    origin = item.home
    slot = op.slot or (item.spot if origin is gear else None)
    as_worn = duplicate(
        item, origin=origin, bound=item.bound or (gear.is_worn and item.definition.binds == "equip")
    )
    for stack in gear.items():
        if stack is not item and slot in (None, stack.spot) and stack.takes(as_worn):
            caps = [*limits.on_owning(as_worn, gear), *limits.on_slot(as_worn, gear, stack.spot)]
            if count := min(item.count, stack.room, limits.least(caps)):
                pour_or_refuse(run, item, stack, count, set())
                return
    slot = slot or _slot_for(item, gear)
    require(slot in gear.spec.slots, "INVALID_POSITION")
    evicted = placing.in_the_way(item, gear, slot)
    on_owning = list(limits.on_owning(as_worn, gear))

    def wear():
        for each in evicted:
            each.lift()
        allowed = limits.least([*on_owning, *limits.on_slot(as_worn, gear, slot)])
        piece = item.take(allowed if 0 < allowed < item.count and origin is not gear else item.count)
        reasons = {reason for room, reason in on_owning if room < 1}
        refuse_for(reasons | placing.objections(piece, gear, slot)[1])
        placing.put(piece, gear, slot)
        if piece is not item:
            run.result.left_over.append(Portion.of(item))
        return piece

    def look_for_homes():
        homes = [] if origin.kind in ("equipment", "ground") else [origin]
        homes += [each for each in owner.defaults() if not each.is_worn and each is not origin]
        return evicted and Landing(owner, op.evict_to, run.result.landed, defaults=homes)

    if op.evict_to.containers or op.evict_to.HasField("at"):
        # A container inside what is taken off may be named, but is no default once that is off.
        landing, worn = in_any_order(look_for_homes, wear)
    else:
        worn, landing = in_any_order(wear, look_for_homes)

    def landing_order(each):
        return -len(each.definition.cells), slot not in placing.covered(each, gear, each.spot)

    for each in sorted(evicted, key=landing_order):
        landing.land(each)
    run.result.landed.append(Portion.of(worn))


def _slot_for(item, gear):
    taking = [slot for slot in gear.spec.slots if placing.slot_takes(item, gear, slot)]
    require(taking, "NOT_ACCEPTED")
    return next((slot for slot in taking if not placing.in_the_way(item, gear, slot)), taking[0])


def unequip(run, op):
    if not op.HasField("item"):
        run.owner.of_kind("hotbar", "").active = None
        return
    item = run.item(op.item)
    if item.home.kind == "hotbar":
        if item.home.active == item.spot:
            item.home.active = None
        return
    _, landing = in_any_order(
        lambda: require(item.home.kind == "equipment", "WRONG_CONTAINER_KIND"),
        lambda: run.landing(op.to),
    )
    item.lift()
    # Its own containers may be named, but are no defaults once it is off.
    (landing if op.to.containers or op.to.HasField("at") else run.landing(op.to)).land(item)


def select(run, op):
    hotbar, index = run.owner.of_kind("hotbar", op.container), optional(op, "index")
    if index is not None:
        require(0 <= index < hotbar.spec.capacity, "INVALID_POSITION")
        require(hotbar.in_slot(index), "ITEM_NOT_FOUND")
        require(hotbar.in_slot(index).definition.equippable, "NOT_ACCEPTED")
    hotbar.active = index


def cycle(run, op):
    hotbar = run.owner.of_kind("hotbar", op.container)
    slots = [item.spot for item in hotbar.items() if item.definition.equippable]
    if op.backwards:
        slots.reverse()
    if slots:
        hotbar.active = slots[0 if hotbar.active is None else (slots.index(hotbar.active) + 1) % len(slots)]


def event(run, op):
    match op.tag.lower().removeprefix("event.inventory."):
        case "equipitemactor":
            hotbar = run.owner.of_kind("hotbar", op.hotbar)
            take = pb.ExchangeOperation(
                take=[{"item": op.item}], take_to={"containers": [hotbar.id]}, reach=optional(op, "reach")
            )
            trading.exchange(run, take)
        case "dropitem":
            give = pb.ExchangeOperation(give=[{"item": {"active_in": op.hotbar}}], give_to=op.drop_to)
            trading.exchange(run, give)
        case "unequipitem":
            select(run, pb.SelectOperation(container=op.hotbar))
        case name:
            cycle(run, pb.CycleOperation(container=op.hotbar, backwards=name == "equipprevious"))
