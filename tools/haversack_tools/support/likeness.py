"""Describes new items, and the sizes of their containers, after the history entries of lost ones."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from haversack import limits, ops
from haversack.v1 import history_pb2 as pb
from haversack.v1.operations_pb2 import NewItem, Operation
from haversack.v1.state_pb2 import CONTAINER_KIND_LIST, Item
from haversack.values import MAIN_CONTAINER


def like(loss: pb.HistoryEntry, lifetime_seconds: float) -> NewItem:
    item = loss.item
    return NewItem(
        definition=item.definition,
        count=item.count,
        level=item.level,
        attributes=item.attributes,
        bound=item.bound,
        lifetime_seconds=lifetime_seconds or max(item.expires_at_ms - loss.time_ms, 0) / 1000,
    )


def name_of(container: str) -> str:
    """Returns the name of an item's container, from its id."""
    return container.partition("/")[2] or MAIN_CONTAINER


def put_together(losses: Sequence[pb.HistoryEntry], lifetime_seconds: float) -> list[NewItem]:
    """Returns new items like the lost ones, with each part in the item that it was lost in.

    A part keeps the time that it had left, whatever `lifetime_seconds` says.
    """
    holders = {container: loss.item.id for loss in losses for container in loss.item.containers}

    def within(holder: str | None) -> Iterator[NewItem]:
        for loss in losses:
            if holders.get(loss.item.position.container) == holder:
                new = like(loss, 0 if holder else lifetime_seconds)
                new.contents.extend(within(loss.item.id) if loss.item.containers else ())
                if holder:
                    new.at.CopyFrom(loss.item.position)
                    new.at.container = name_of(new.at.container)
                yield new

    return list(within(None))


def paired(losses: Sequence[pb.HistoryEntry], made: Sequence[Item]) -> Iterator[tuple[pb.HistoryEntry, Item]]:
    """Yields each lost bag with the new one that `put_together` described. Both lists are in their order."""
    were_inside = {container for loss in losses for container in loss.item.containers}
    are_inside = {container for item in made for container in item.containers}

    def match(lost: list[pb.HistoryEntry], new: list[Item]) -> Iterator[tuple[pb.HistoryEntry, Item]]:
        for loss in lost:
            if bag := next((item for item in new if _traits(item) == _traits(loss.item)), None):
                new.remove(bag)
                yield loss, bag
                for container in loss.item.containers:
                    now = ops.inside(bag, name_of(container))
                    yield from match(
                        [each for each in losses if each.item.position.container == container],
                        [item for item in made if item.position.container == now],
                    )

    return match(
        [loss for loss in losses if loss.item.position.container not in were_inside],
        [item for item in made if item.position.container not in are_inside],
    )


def _traits(item: Item) -> tuple[object, ...]:
    return item.definition, item.level, dict(item.attributes)


def resizings(loss: pb.HistoryEntry, bag: Item, rules: Mapping[str, Any]) -> dict[str, Operation]:
    """Returns, by container name, what gives a new bag with these rules the sizes of the lost one."""
    specs = dict(loss.resized_containers)
    if loss.HasField("resized_contents"):
        specs[MAIN_CONTAINER] = loss.resized_contents
    usual = rules.get("containers") or {MAIN_CONTAINER: rules.get("container")}
    return {
        name: ops.resize(
            ops.inside(bag, name),
            width=spec.width or None,
            height=spec.height or None,
            capacity=(spec.capacity or limits.ITEMS_IN_OWNER) if spec.kind == CONTAINER_KIND_LIST else None,
            # A weight limit cannot be lifted, so the highest stands for none.
            max_weight=spec.max_weight or (limits.WEIGHT if usual[name]["max_weight"] else None),
            on_no_room="overflow",
        )
        for name, spec in sorted(specs.items())
        if usual.get(name)
    }
