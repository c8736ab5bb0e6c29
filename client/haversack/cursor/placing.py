"""Putting an item down in a sketch, under the rules on tags, bags and weight.

Follows the service's lua/rules/, check for check: the order decides which reason a refusal gives.
"""

from collections.abc import Sequence

from haversack import errors, limits
from haversack.cursor import spots
from haversack.cursor.sketch import Sketch
from haversack.tags import has_any_tag
from haversack.v1 import state_pb2 as pb
from haversack.v1.state_pb2 import Container, Item, Position
from haversack.view import InventoryView, alike

OVERFLOW = "overflow"


def put_down(sketch: Sketch, item: Item, to: Position) -> None:
    """Puts a lifted stack down whole, without merging. A refusal leaves the sketch as it was."""
    container = sketch.container(to.container)
    check_welcome(sketch, item, container)
    position = spots.require_free(sketch, item, to)
    check_weight(sketch, item, item.count, container)
    sketch.put(item, position)


def check_welcome(sketch: Sketch, item: Item, container: Container) -> None:
    """Raises a refusal if the container's filters, or the rules for nesting bags, rule the item out."""
    rules, spec = sketch.rules(item), container.spec
    accepted = not spec.accepts or has_any_tag(rules.tags, spec.accepts)
    if container.id == OVERFLOW or not accepted or has_any_tag(rules.tags, spec.rejects):
        raise errors.NotAccepted(f"{sketch.label(container)} does not take {rules.name}")
    if container.bag and rules.HasField("container"):
        around = [each.bag for each in sketch.outwards(container) if each.bag]
        if item.id in around:
            raise errors.BagCycle(f"{rules.name} cannot go inside itself")
        if len(around) + _levels(sketch, item) > limits.BAG_DEPTH:
            raise errors.LimitExceeded(f"bags nest at most {limits.BAG_DEPTH} deep")


def check_weight(sketch: Sketch, item: Item, count: int, container: Container) -> None:
    if too_heavy := _bearable(sketch, item, count, container)[1]:
        raise too_heavy


def stack_together(sketch: Sketch, item: Item, stack: Item) -> bool:
    is_stranded_drop = stack.despawns_at_ms and not stack.position.HasField("point")
    return sketch.rules(stack).max_stack > 1 and alike(item, stack) and not is_stranded_drop


def room_for(sketch: Sketch, item: Item, stack: Item) -> int:
    """How many of the item the stack could take."""
    return max(sketch.rules(stack).max_stack - stack.count, 0) if stack_together(sketch, item, stack) else 0


def default_containers(view: InventoryView) -> list[str]:
    """Returns the containers that items go to when none is named."""
    specs = {name: view.containers[name].spec for name in view.info.containers if name != OVERFLOW}
    automatic = [name for name, spec in specs.items() if spec.auto_place]
    return automatic or [name for name, spec in specs.items() if spec.kind != pb.CONTAINER_KIND_EQUIPMENT][:1]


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
            count, _ = _bearable(sketch, item, min(self._left, room_for(sketch, item, stack)), container)
            sketch.change_count(stack, count)
            self._left -= count

    def _fill_free_places(self, target: Position, container: Container) -> None:
        sketch, item = self._sketch, self._item
        while self._left:
            position = spots.require_free(sketch, item, target)
            if sketch.stacks_made == limits.CREATED_IN_TRANSACTION:
                raise errors.LimitExceeded(f"a move makes at most {limits.CREATED_IN_TRANSACTION:,} stacks")
            wanted = self._left if item.id else min(self._left, sketch.rules(item).max_stack)
            count, too_heavy = _bearable(sketch, item, wanted, container)
            if item.id and count == item.count:
                sketch.put(item, position)
            elif count:
                sketch.put_new(item, count, position)
            self._left -= count
            if too_heavy:
                raise too_heavy


def stacks_to_top_up(sketch: Sketch, item: Item, at: Position) -> list[Item]:
    """The alike stacks with room that the item would cover; without a spot, all in the container."""
    if sketch.container(at.container).spec.kind == pb.CONTAINER_KIND_GROUND:
        return []
    near = spots.covered(sketch, item, at) if spots.has_spot(at) else sketch.items_in(at.container)
    return [stack for stack in near if stack.id != item.id and room_for(sketch, item, stack)]


def _levels(sketch: Sketch, bag: Item) -> int:
    inner = [item for item in sketch.items_in(bag.contents) if item.contents]
    return 1 + max((_levels(sketch, item) for item in inner), default=0)


def _bearable(
    sketch: Sketch, item: Item, count: int, container: Container
) -> tuple[int, errors.TooHeavy | None]:
    """How many of `count` the container and those around it can bear, and the refusal of any more."""
    too_heavy = None
    for each in sketch.outwards(container):
        if not each.spec.max_weight:
            continue
        # One that is overloaded already may stay so, but gets no heavier.
        limit = _thousandths(max(each.spec.max_weight, sketch.view.weight(each.id)))
        room, weight_of_one = max(limit - _load(sketch, each.id), 0), _weight_of_one(sketch, item)
        if weight_of_one * count > room:
            count = room // weight_of_one
            too_heavy = errors.TooHeavy(f"{sketch.name(item)} is too heavy for {sketch.label(each)}")
    return count, too_heavy


def _load(sketch: Sketch, container_id: str) -> int:
    return sum(_weight_of_one(sketch, item) * item.count for item in sketch.items_in(container_id))


def _weight_of_one(sketch: Sketch, item: Item) -> int:
    return _thousandths(sketch.rules(item).weight) + (_load(sketch, item.contents) if item.contents else 0)


def _thousandths(weight: float) -> int:
    return round(weight * 1000)
