"""Putting an item down in a sketch, under the rules on tags, bags and limits.

Follows the service's lua/rules/, check for check: the order decides which reason a refusal gives.
"""

from collections.abc import Sequence

from haversack import errors, limits
from haversack.cursor import room, spots
from haversack.cursor.room import OVERFLOW
from haversack.cursor.sketch import Sketch
from haversack.tags import has_any_tag
from haversack.v1 import state_pb2 as pb
from haversack.v1.state_pb2 import Container, Item, Position
from haversack.view import alike


def put_down(sketch: Sketch, item: Item, to: Position) -> None:
    """Puts a lifted stack down whole, without merging. A refusal leaves the sketch as it was."""
    container = sketch.container(to.container)
    check_welcome(sketch, item, container)
    position = spots.require_free(sketch, item, to)
    room.require_room(sketch, item, item.count, position)
    sketch.put(item, position)


def check_welcome(sketch: Sketch, item: Item, container: Container) -> None:
    """Raises a refusal if the container's filters, or the rules for nesting bags, rule the item out."""
    rules, spec = sketch.rules(item), container.spec
    accepted = not spec.accepts or has_any_tag(rules.tags, spec.accepts)
    if container.id == OVERFLOW or not accepted or has_any_tag(rules.tags, spec.rejects):
        raise errors.NotAccepted(f"{sketch.label(container)} does not take {rules.name}")
    origin = sketch.origin_of(item)
    already_within = [each.id for each in sketch.outwards(origin)] if origin else []
    for outer in sketch.outwards(container):
        if outer.id == OVERFLOW and outer.id not in already_within:
            raise errors.NotAccepted("a bag in overflow takes nothing more")
        for each in (
            (item, *sketch.inside(item)) if outer.spec.rejects and outer.id not in already_within else ()
        ):
            if has_any_tag(sketch.rules(each).tags, outer.spec.rejects):
                raise errors.NotAccepted(f"{sketch.label(outer)} does not take {sketch.name(each)}")
    if container.bag and rules.containers:
        around = [each.bag for each in sketch.outwards(container) if each.bag]
        if item.id in around:
            raise errors.BagCycle(f"{rules.name} cannot go inside itself")
        if len(around) + _levels(sketch, item) > limits.BAG_DEPTH:
            raise errors.LimitExceeded(f"bags nest at most {limits.BAG_DEPTH} deep")


def stack_together(sketch: Sketch, item: Item, stack: Item) -> bool:
    is_stranded_drop = stack.despawns_at_ms and not stack.position.HasField("point")
    rules = sketch.rules(stack)
    return rules.max_stack > 1 and alike(item, stack, rules) and not is_stranded_drop


def reservation(drop: Item, now_ms: int) -> tuple[set[str], int] | None:
    """Returns for whom and until when a drop is kept, or None if it is free for all."""
    holds = drop.reserved_for and (not drop.reserved_until_ms or now_ms < drop.reserved_until_ms)
    return (set(drop.reserved_for), drop.reserved_until_ms) if holds else None


def room_for(sketch: Sketch, item: Item, stack: Item) -> int:
    """How many of the item the stack and its slot could take."""
    most = sketch.rules(stack).max_stack
    most = min(most, room.most_in_slot(sketch.container(stack.position.container), stack.position) or most)
    return max(most - stack.count, 0) if stack_together(sketch, item, stack) else 0


def default_containers(sketch: Sketch) -> list[str]:
    """Returns the containers that items go to when none is named."""
    own = [sketch.container(name) for name in sketch.view.info.containers if name != OVERFLOW]
    found = []
    for container in own:
        slots = [slot.name for slot in container.spec.slots]
        worn = sorted(
            sketch.items_in(container.id) if slots else [], key=lambda each: slots.index(each.position.slot)
        )
        candidates = [container.id, *(name for item in worn for name in item.containers)]
        found += [name for name in candidates if sketch.container(name).spec.auto_place]
    if not any(each.spec.auto_place for each in own):
        found += [each.id for each in own if not (each.spec.slots or each.spec.sealed)][:1]
    return found


class Landing:
    """Lands a lifted item, or a new one (which has no id): in alike stacks first, then on free places."""

    def __init__(self, sketch: Sketch, item: Item) -> None:
        self._sketch = sketch
        self._item = item
        self._left = item.count

    @property
    def landed(self) -> int:
        return self._item.count - self._left

    def into(self, containers: Sequence[str]) -> None:
        self.at(*(Position(container=name) for name in containers))

    def at(self, *targets: Position) -> None:
        """Lands the item at the targets. If any is left, raises a refusal, preferring one not about tags."""
        refusals: dict[int, errors.Refused] = {}
        for target in targets:
            spots.check_exists(self._sketch, self._item, target)
        for step in (self._top_up_stacks, self._fill_free_places):
            for number, target in enumerate(targets):
                if self._left and number not in refusals:
                    try:
                        step(target, self._sketch.container(target.container))
                    except errors.Refused as refusal:
                        refusals[number] = refusal
        if self._left:
            ranked = sorted(refusals, key=lambda n: (isinstance(refusals[n], errors.NotAccepted), n))
            raise (
                refusals[ranked[0]]
                if ranked
                else errors.NoRoom(f"no room for {self._sketch.name(self._item)}")
            )

    def _top_up_stacks(self, target: Position, container: Container) -> None:
        sketch, item = self._sketch, self._item
        check_welcome(sketch, item, container)
        for stack in stacks_to_top_up(sketch, item, target):
            wanted = min(self._left, room_for(sketch, item, stack))
            count, _ = room.room_at(sketch, item, wanted, stack.position, stack)
            sketch.change_count(stack, count)
            self._left -= count

    def _fill_free_places(self, target: Position, container: Container) -> None:
        sketch, item, at_a_limit = self._sketch, self._item, None
        while self._left:
            try:
                position = spots.require_free(sketch, item, target)
            except errors.Refused as refusal:
                raise at_a_limit or refusal from None
            if sketch.stacks_made == limits.CREATED_IN_TRANSACTION:
                raise errors.LimitExceeded(f"a move makes at most {limits.CREATED_IN_TRANSACTION:,} stacks")
            wanted = self._left if item.id else min(self._left, sketch.rules(item).max_stack)
            count, at_a_limit = room.room_at(sketch, item, wanted, position)
            if at_a_limit and not count:
                raise at_a_limit
            if item.id and count == item.count:
                sketch.put(item, position)
            else:
                sketch.put_new(item, count, position)
            self._left -= count


def stacks_to_top_up(sketch: Sketch, item: Item, at: Position) -> list[Item]:
    """The alike stacks with room that the item would cover; without a spot, all in the container."""
    if sketch.container(at.container).spec.kind == pb.CONTAINER_KIND_GROUND:
        return []
    near = spots.covered(sketch, item, at) if spots.has_spot(at) else sketch.items_in(at.container)
    return [stack for stack in near if stack.id != item.id and room_for(sketch, item, stack)]


def _levels(sketch: Sketch, bag: Item) -> int:
    inner = [item for name in bag.containers for item in sketch.items_in(name) if item.containers]
    return 1 + max((_levels(sketch, item) for item in inner), default=0)
