"""Reads protobuf messages into the model's terms."""

from haversack.v1 import state_pb2
from tests.model.reference.content import thousandths
from tests.model.reference.state import Access, Cell, Container, Item, Owner, Point, Spec, lowered
from tests.model.reference.timing import Terms

KINDS = {
    number: name.removeprefix("CONTAINER_KIND_").lower() for name, number in state_pb2.ContainerKind.items()
}
MODES = {number: name.removeprefix("ACCESS_MODE_").lower() for name, number in state_pb2.AccessMode.items()}


def optional(message, name):
    return getattr(message, name) if message.HasField(name) else None


def spot_of(position):
    match position.WhichOneof("spot"):
        case "cell":
            return Cell(position.cell.x, position.cell.y, position.cell.rotation)
        case "point":
            return Point(position.point.x, position.point.y, position.point.z, position.point.yaw)
        case "slot":
            return position.slot
        case "index":
            return position.index
    return None


def typed_value(message):
    value = getattr(message, message.WhichOneof("value"))
    return type(value), value


def attributes_of(mapping):
    return {name: typed_value(mapping[name]) for name in sorted(mapping)}


def spec_of(message):
    kind = KINDS[message.kind]

    def access(rule):
        default = "open" if kind == "ground" else "private"
        return Access(MODES[rule.mode] if rule.mode else default, frozenset(rule.members))

    return Spec(
        kind=kind,
        width=message.width,
        height=message.height,
        capacity=message.capacity,
        slots={slot.name: lowered(slot.accepts) for slot in message.slots},
        accepts=lowered(message.accepts),
        rejects=lowered(message.rejects),
        max_weight=thousandths(message.max_weight),
        auto_place=message.auto_place,
        auto_rotate=message.auto_rotate,
        deposit=access(message.deposit),
        withdraw=access(message.withdraw),
        drop_lifetime=message.drop_lifetime_seconds,
        sealed=message.sealed,
        max_count=message.max_count,
        slot_counts={slot.name: slot.max_count for slot in message.slots if slot.max_count},
        closed_slots=message.closed_slots,
    )


def owner_of(snapshot, content):
    containers = {
        each.id: Container(
            each.id, spec_of(each.spec), active=optional(each, "active"), configured=each.configured
        )
        for each in snapshot.containers
    }
    for each in snapshot.items:
        item = Item(
            definition=content.definitions[each.definition],
            count=each.count,
            level=each.level,
            attributes=attributes_of(each.attributes),
            bound=each.bound,
            unseen=each.unseen,
            expires=each.expires_at_ms,
            terms=Terms(frozenset(each.reserved_for), each.reserved_until_ms, each.despawns_at_ms),
            id=each.id,
            revision=each.revision,
            arrival=each.arrival,
            home=containers[each.position.container],
            lifted=False,
            spot=spot_of(each.position),
            move=(each.moves_at_ms, each.move_to) if each.move_to else (),
            insides=tuple(containers[name] for name in each.containers),
        )
        item.home.held.append(item)
        for container in item.insides:
            container.bag = item
    info = snapshot.info
    return Owner(
        id=snapshot.owner,
        containers={name: containers[name] for name in info.containers},
        vendor=info.vendor,
        binds_items=info.binds_items,
        revision=snapshot.revision,
        claim=info.claim,
        expires=info.expires_at_ms,
        max_weight=thousandths(info.max_weight),
        frozen=info.frozen.reason,
    )
