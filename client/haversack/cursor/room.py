"""How many of an item the limits leave room for. Follows the service's lua/rules/caps.lua and loads.lua."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from haversack import errors
from haversack.cursor.sketch import Sketch
from haversack.v1.state_pb2 import Container, Item, Position

OVERFLOW = "overflow"

Room = tuple[int, errors.Refused | None]
"""A count, and the refusal of any more."""


def room_at(sketch: Sketch, item: Item, count: int, at: Position, stack: Item | None = None) -> Room:
    """How many of `count` may lie at a position. `stack` is one there that they join."""
    allowed, too_many = allowed_at(sketch, item, count, at, stack)
    bearable, too_heavy = _bearable(sketch, item, allowed, sketch.container(at.container))
    return bearable, too_heavy or too_many


def require_room(sketch: Sketch, item: Item, count: int, at: Position, stack: Item | None = None) -> None:
    if refusal := room_at(sketch, item, count, at, stack)[1]:
        raise refusal


def allowed_at(sketch: Sketch, item: Item, count: int, at: Position, stack: Item | None = None) -> Room:
    """Like `room_at`, by the limits on what is owned, worn and in one slot alone."""
    container, origin, rules = sketch.container(at.container), sketch.origin_of(item), sketch.rules(item)
    count, refusal = ownable_in(sketch, item, count, container)
    if rules.max_worn and _is_worn(container) and not (origin and _is_worn(origin)):
        gear = filter(_is_worn, map(sketch.container, sketch.view.info.containers))
        worn = _units(item.definition, (each for one in gear for each in sketch.items_in(one.id)))
        if count > (room := max(rules.max_worn - worn, 0)):
            count, refusal = room, errors.LimitReached(f"at most {rules.max_worn} {rules.name} may be worn")
    if (most := most_in_slot(container, at)) and count > (
        room := max(most - (stack.count if stack else 0), 0)
    ):
        count, refusal = room, errors.NoRoom(f"{at.slot} holds at most {most}")
    return count, refusal


def ownable_in(sketch: Sketch, item: Item, count: int, container: Container) -> Room:
    """Like `room_at`, by `max_owned` alone."""
    *_, root = sketch.outwards(container)
    origin = sketch.origin_of(item)
    is_a_way_in = root.id != OVERFLOW and not root.bag and (not origin or _is_in_overflow(sketch, origin))
    return _ownable(sketch, item, count) if is_a_way_in else (count, None)


def most_in_slot(container: Container, at: Position) -> int:
    """Returns the slot's `max_count`, or 0."""
    return next((slot.max_count for slot in container.spec.slots if slot.name == at.slot), 0)


def check_not_waiting(sketch: Sketch, item: Item) -> None:
    """Refuses an item that waits in overflow past a limit, and so can only be claimed or destroyed."""
    if refusal := refusal_if_waiting(sketch, item):
        raise refusal


def refusal_if_waiting(sketch: Sketch, item: Item) -> errors.Refused | None:
    is_outside = _is_in_overflow(sketch, sketch.container(item.position.container))
    return _ownable(sketch, item, item.count)[1] if is_outside else None


def _is_worn(container: Container) -> bool:
    return bool(container.spec.slots and not container.bag)


def _is_in_overflow(sketch: Sketch, container: Container) -> bool:
    return any(each.id == OVERFLOW for each in sketch.outwards(container))


def _units(definition: str, items: Iterable[Item]) -> int:
    return sum(item.count for item in items if item.definition == definition)


def _ownable(sketch: Sketch, item: Item, count: int) -> Room:
    wanted = Counter({item.definition: count})
    for inner in sketch.inside(item):
        wanted[inner.definition] += inner.count
    for definition, units in wanted.items():
        if most := (rules := sketch.definitions[definition]).max_owned:
            direct = [each for name in sketch.view.info.containers[:-1] for each in sketch.items_in(name)]
            owned = _units(definition, (inner for each in direct for inner in (each, *sketch.inside(each))))
            if units > (room := max(most - owned, 0)):
                return 0 if item.containers else room, errors.LimitReached(f"the most is {most} {rules.name}")
    return count, None


def _bearable(sketch: Sketch, item: Item, count: int, container: Container) -> Room:
    refusal = None
    for names, most, measure, objection in _loads_around(sketch, item, container):
        # One that is overloaded already may stay so, but gets no fuller.
        found = _load(
            Sketch(sketch.view), [each for each in names if each in sketch.view.containers], measure
        )
        room, one = max(max(most, found) - _load(sketch, names, measure), 0), measure(sketch, item)
        if one * count > room:
            count, refusal = room // one, objection
    return count, refusal


_Measure = Callable[[Sketch, Item], int]
"""What one unit of an item adds to a load."""


def _loads_around(
    sketch: Sketch, item: Item, container: Container
) -> Iterator[tuple[list[str], int, _Measure, errors.Refused]]:
    """Yields each limit that the item would count in, as its containers, most, measure and refusal."""
    name, view = sketch.name(item), sketch.view
    if most := container.spec.max_count:
        yield (
            [container.id],
            most,
            lambda *_: 1,
            errors.NoRoom(f"{sketch.label(container)} holds at most {most}"),
        )
    for each in sketch.outwards(container):
        if each.spec.max_weight:
            too_heavy = errors.TooHeavy(f"{name} is too heavy for {sketch.label(each)}")
            yield [each.id], _thousandths(each.spec.max_weight), _weight_of_one, too_heavy
        if view.info.max_weight and each.id in (carried := view.carried_containers()):
            too_heavy = errors.TooHeavy(f"{name} is too heavy for {view.owner}")
            yield carried, _thousandths(view.info.max_weight), _weight_of_one, too_heavy


def _load(sketch: Sketch, containers: Iterable[str], measure: _Measure) -> int:
    return sum(measure(sketch, item) * item.count for name in containers for item in sketch.items_in(name))


def _weight_of_one(sketch: Sketch, item: Item) -> int:
    return _thousandths(sketch.rules(item).weight) + _load(sketch, item.containers, _weight_of_one)


def _thousandths(weight: float) -> int:
    return round(weight * 1000)
