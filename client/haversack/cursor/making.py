"""Creating items in a sketch, with their contents. Follows the service's lua/rules/creation.lua."""

import copy
import time

from haversack import errors, values
from haversack.cursor.placing import Landing
from haversack.cursor.sketch import Sketch
from haversack.v1 import state_pb2 as pb
from haversack.v1.operations_pb2 import NewItem
from haversack.v1.state_pb2 import Item, Position


def received(sketch: Sketch, item: Item) -> Item:
    """Returns the item as it would arrive, which changes the stacks that it can join."""
    arrived = copy.copy(item)
    arrived.bound |= sketch.view.info.binds_items and sketch.rules(item).binds == pb.BINDING_ON_PICKUP
    arrived.moves_at_ms, arrived.move_to = 0, ""
    return arrived


def create(sketch: Sketch, new: NewItem, *targets: Position) -> None:
    """Lands new items, or raises the refusal."""
    if new.contents:
        for _ in range(new.count or 1):
            Landing(sketch, filled(sketch, new)).at(*targets)
    else:
        Landing(sketch, _described(sketch, new)).at(*targets)


def filled(sketch: Sketch, new: NewItem) -> Item:
    """Returns one lifted item with its contents inside, or raises the refusal."""
    bag = sketch.make(_described(sketch, new), 1)
    if not bag.containers:
        raise errors.NotAccepted(f"{sketch.name(bag)} has no container")
    for content in new.contents:
        targets = [Position(container=name) for name in bag.containers]
        if content.HasField("at"):
            targets = [copy.copy(content.at)]
            targets[0].container = values.inside(bag.id, content.at.container)
            if targets[0].container not in bag.containers:
                raise errors.ContainerNotFound(
                    f"{sketch.name(bag)} has no container {content.at.container!r}"
                )
        create(sketch, content, *targets)
    return bag


def _described(sketch: Sketch, new: NewItem) -> Item:
    item = Item(
        definition=new.definition,
        count=new.count or 1,
        level=new.level or 1,
        attributes=new.attributes,
        bound=new.bound,
    )
    if seconds := sketch.rules(item).lifetime_seconds:
        item.expires_at_ms = round((time.time() + seconds) * 1000)
    return received(sketch, item)
