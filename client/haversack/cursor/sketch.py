"""A scratch copy of one owner, in which a move is rehearsed. It checks no rule."""

import copy
from collections.abc import Iterator

from haversack import errors, values
from haversack.v1.state_pb2 import Container, Item, ItemRules, Position
from haversack.view import InventoryView


def portion(item: Item, count: int | None) -> Item:
    """Returns a copy of a stack with only `count` in it, or with all if that is None."""
    some = copy.copy(item)
    some.count = count or item.count
    return some


class Sketch:
    """A working copy of a view, for trying a move. The view itself is never changed."""

    def __init__(self, view: InventoryView) -> None:
        self.view = view
        self.definitions = dict(view.definitions)
        self.stacks_made = 0
        self._containers = dict(view.containers)
        self._changed: dict[str, Item | None] = {}

    def rules(self, item: Item) -> ItemRules:
        return self.definitions[item.definition]

    def name(self, item: Item) -> str:
        return self.rules(item).name

    def label(self, container: Container) -> str:
        """Names a container for a player. A bag's takes the bag's name, as its id would mean nothing."""
        if bag := self.bag_of(container):
            return self.name(bag)
        return (container.id.partition("/")[2] or "the bag") if container.bag else container.id

    def bag_of(self, container: Container) -> Item | None:
        return self._changed.get(container.bag) or self.view.item(container.bag)

    def container(self, container_id: str) -> Container:
        if container_id not in self._containers:
            raise errors.ContainerNotFound(f"{self.view.owner} has no container {container_id!r}")
        return self._containers[container_id]

    def items_in(self, container_id: str) -> list[Item]:
        unmoved = [item for item in self.view.items(container_id) if item.id not in self._changed]
        moved = [item for item in self._changed.values() if item and item.position.container == container_id]
        return unmoved + moved

    def inside(self, item: Item) -> list[Item]:
        direct = [each for container in item.containers for each in self.items_in(container)]
        return [inner for each in direct for inner in (each, *self.inside(each))]

    def outwards(self, container: Container) -> Iterator[Container]:
        """The container and those around it, as far as a bag that has been lifted."""
        yield container
        if bag := self._changed.get(container.bag, self.view.item(container.bag)):
            yield from self.outwards(self.container(bag.position.container))

    def origin_of(self, item: Item) -> Container | None:
        """The container that an item is being moved from, or None if it is new to this owner."""
        own = self.view.item(item.id)
        return self.view.containers[own.position.container] if own else None

    def make(self, model: Item, count: int) -> Item:
        """Returns a lifted stack like the model, under a new id. A bag is empty."""
        self.stacks_made += 1
        stack = copy.copy(model)
        stack.id, stack.count = f"new {self.stacks_made}", count
        stack.ClearField("containers")
        for each in self.rules(model).containers:
            stack.containers.append(name := values.inside(stack.id, each.name))
            self._containers[name] = Container(id=name, spec=each.spec, bag=stack.id)
        return stack

    def lift(self, item: Item) -> None:
        self._changed[item.id] = None

    def put(self, item: Item, position: Position) -> None:
        self._edit(item).position.CopyFrom(position)

    def put_new(self, model: Item, count: int, position: Position) -> None:
        self.put(self.make(model, count), position)

    def change_count(self, stack: Item, change: int) -> None:
        if stack.count + change:
            self._edit(stack).count += change
        else:
            self.lift(stack)

    def bring_in(self, item: Item, source: InventoryView) -> None:
        """Learns the rules and the contents of another owner's item, which is then as if lifted."""
        inside = source.inside(item)
        self._changed.update((each.id, each) for each in inside)
        for each in (item, *inside):
            self.definitions[each.definition] = source.rules(each)
            self._containers.update((name, source.containers[name]) for name in each.containers)

    def _edit(self, item: Item) -> Item:
        edited = self._changed[item.id] = copy.copy(item)
        return edited
