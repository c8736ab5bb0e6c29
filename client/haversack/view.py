"""One owner's inventory at one revision, with the queries that a game asks. No I/O."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from haversack.geometry import Coordinates, footprint
from haversack.tags import has_tag
from haversack.v1 import state_pb2 as pb
from haversack.values import attributes_of, closed_slots, names


class BrokenChain(Exception):
    """A delta does not follow the state that it was applied to."""


@dataclass(frozen=True, eq=False)
class InventoryView:
    """One owner's state at one revision.

    It never changes: applying a delta gives a new view, so any thread may keep and read one.
    """

    owner: str
    revision: int
    commit_id: str
    info: pb.OwnerInfo
    containers: Mapping[str, pb.Container]
    items_by_id: Mapping[str, pb.Item]
    definitions: Mapping[str, pb.ItemRules]

    @classmethod
    def from_snapshot(cls, snapshot: pb.Snapshot) -> Self:
        """Makes a view of what `Inventory.get` returned."""
        return cls(
            snapshot.owner,
            snapshot.revision,
            snapshot.commit_id,
            snapshot.info,
            {container.id: container for container in snapshot.containers},
            {item.id: item for item in snapshot.items},
            dict(snapshot.definitions),
        )

    def after(self, delta: pb.Delta) -> Self:
        """Returns the view that a delta leads to. One that does not follow this view raises `BrokenChain`."""
        if delta.parent_commit_id != self.commit_id:
            raise BrokenChain(
                f"{self.owner} is at {self.commit_id}, and the delta follows {delta.parent_commit_id}"
            )
        containers, items = dict(self.containers), dict(self.items_by_id)
        for container_id in delta.removed_containers:
            del containers[container_id]
        for item_id in delta.removed:
            del items[item_id]
        # Copies, because a part of a message keeps the whole message in memory.
        containers.update(
            (each.id, pb.Container.FromString(each.SerializeToString())) for each in delta.containers
        )
        items.update(
            (item.id, pb.Item.FromString(item.SerializeToString())) for item in (*delta.added, *delta.changed)
        )
        definitions = {**self.definitions, **delta.definitions} if delta.definitions else self.definitions
        info = delta.info if delta.HasField("info") else self.info
        return type(self)(self.owner, delta.revision, delta.commit_id, info, containers, items, definitions)

    def to_snapshot(self) -> pb.Snapshot:
        """Returns the snapshot that the server would send at this revision."""
        items = sorted(self.items_by_id.values(), key=lambda item: item.arrival)
        return pb.Snapshot(
            owner=self.owner,
            revision=self.revision,
            commit_id=self.commit_id,
            info=self.info,
            containers=[self.containers[name] for name in sorted(self.containers)],
            items=items,
            definitions={item.definition: self.definitions[item.definition] for item in items},
        )

    def item(self, item_id: str) -> pb.Item | None:
        """The item with this id, or None."""
        return self.items_by_id.get(item_id)

    def rules(self, item: pb.Item) -> pb.ItemRules:
        """Returns the rules of an item's definition: its display name, size, stack limit and tags."""
        return self.definitions[item.definition]

    def items(self, container: str | None = None) -> list[pb.Item]:
        """One container's items, or all of them, each container followed by its bags, in search order."""
        if container is not None:
            return list(self._by_container.get(container, ()))
        return [item for name in self.info.containers for item in self._with_bags(name)]

    def first(
        self, definition: str | None = None, *, tag: str | None = None, container: str | None = None
    ) -> pb.Item | None:
        """The first item of a definition, or with a tag."""
        return next(self._matching(definition, tag, container), None)

    def count(
        self, definition: str | None = None, *, tag: str | None = None, container: str | None = None
    ) -> int:
        """The units in the items that match."""
        return sum(item.count for item in self._matching(definition, tag, container))

    def unseen(self) -> list[pb.Item]:
        """The items that the player has not looked at yet."""
        return [item for item in self.items() if item.unseen]

    def inside(self, bag: pb.Item) -> list[pb.Item]:
        """All that is in an item's containers, at any depth, its parts included."""
        return [item for container in bag.containers for item in self._with_bags(container)]

    def parts(self, item: pb.Item) -> list[pb.Item]:
        """What lies in an item's slots, with all that is inside that."""
        slots = [each for each in item.containers if self.containers[each].spec.slots]
        return [part for container in slots for part in self._with_bags(container)]

    def closed_slots(self, container: str) -> list[str]:
        """The slots of an item's container that have not been opened."""
        found = self.containers[container]
        return closed_slots(found.spec, self.item(found.bag))

    def outermost(self, container: str) -> pb.Container:
        """The owner's own container that this one lies in, which may be itself."""
        bag = self.item(self.containers[container].bag)
        return self.outermost(bag.position.container) if bag else self.containers[container]

    def available(self, within: str | Sequence[str] = ()) -> list[pb.Item]:
        """What a search would find, in its order: nothing worn or sealed, unless its container is named."""
        found: dict[str, pb.Item] = {}

        def visit(name: str, is_named: bool) -> None:
            spec, direct = self.containers[name].spec, self.items(name)
            if is_named or not spec.sealed:
                found.update((item.id, item) for item in direct if is_named or not spec.slots)
                for inner in (each for item in direct for each in item.containers):
                    visit(inner, False)

        for name in names(within) or self.info.containers:
            visit(name, bool(within))
        return list(found.values())

    def carried_weight(self) -> float:
        """Returns the weight that counts against the owner's own limit."""
        return round(sum(map(self.weight, self.carried_containers())), 3)

    def carried_containers(self) -> list[str]:
        """The owner's own containers, but for overflow and the sealed ones."""
        return [name for name in self.info.containers[:-1] if not self.containers[name].spec.sealed]

    def weight(self, container: str) -> float:
        """Returns the weight of a container's items, with what lies in its bags."""
        return (
            sum(round(self.rules(item).weight * 1000) * item.count for item in self._with_bags(container))
            / 1000
        )

    def cells(self, item: pb.Item) -> list[Coordinates]:
        """The cells that an item in a grid covers."""
        if not item.position.HasField("cell"):
            return []
        cell = item.position.cell
        return footprint(self.rules(item), cell.x, cell.y, cell.rotation)

    def item_at(self, container: str, x: int, y: int) -> pb.Item | None:
        """The item that covers a cell, whether or not its anchor is there."""
        return self._covered(container).get((x, y))

    def item_in_slot(self, container: str, slot: str | int) -> pb.Item | None:
        """What is worn in a named slot, or lies in a numbered one."""
        field = "slot" if isinstance(slot, str) else "index"
        in_slot = (each for each in self.items(container) if each.position.WhichOneof("spot") == field)
        return next((item for item in in_slot if getattr(item.position, field) == slot), None)

    def active_item(self, hotbar: str | None = None) -> pb.Item | None:
        """What is in hand in a hotbar, by default the owner's first."""
        hotbars = (
            name
            for name in self.info.containers
            if self.containers[name].spec.kind == pb.CONTAINER_KIND_HOTBAR
        )
        name = hotbar or next(hotbars, None)
        if name is None or not self.containers[name].HasField("active"):
            return None
        return self.item_in_slot(name, self.containers[name].active)

    def is_free(
        self,
        container: str,
        x: int,
        y: int,
        size: Coordinates | pb.ItemRules = (1, 1),
        *,
        rotation: int = 0,
        ignoring: Collection[str] = (),
    ) -> bool:
        """Whether a width and height, or an item's shape, fits there if the items with these ids are gone."""
        rules = size if isinstance(size, pb.ItemRules) else pb.ItemRules(width=size[0], height=size[1])
        spec, covered = self.containers[container].spec, self._covered(container)
        ignored = {ignoring} if isinstance(ignoring, str) else ignoring
        return all(
            0 <= column < spec.width
            and 0 <= row < spec.height
            and ((column, row) not in covered or covered[column, row].id in ignored)
            for column, row in footprint(rules, x, y, rotation)
        )

    def index_of(self, container: str, x: int, y: int) -> int:
        """A cell's flat index, counted row by row."""
        spec = self.containers[container].spec
        if not (0 <= x < spec.width and 0 <= y < spec.height):
            raise IndexError(f"{container!r} has no cell ({x}, {y})")
        return y * spec.width + x

    def cell_of(self, container: str, index: int) -> Coordinates:
        """The (x, y) of a flat index."""
        spec = self.containers[container].spec
        if not 0 <= index < spec.width * spec.height:
            raise IndexError(f"{container!r} has no cell number {index}")
        return index % spec.width, index // spec.width

    def _matching(self, definition: str | None, tag: str | None, container: str | None) -> Iterator[pb.Item]:
        for item in self.items(container):
            if definition in (None, item.definition) and (tag is None or has_tag(self.rules(item).tags, tag)):
                yield item

    def _with_bags(self, container: str) -> Iterator[pb.Item]:
        direct = self._by_container.get(container, ())
        yield from direct
        for item in direct:
            yield from self.inside(item)

    def _rank(self, item: pb.Item) -> tuple[int, ...]:
        position = item.position
        container = self.containers.get(position.container)
        slots = [slot.name for slot in container.spec.slots] if container and position.slot else []
        slot = slots.index(position.slot) if position.slot in slots else 0
        return position.cell.y, position.cell.x, position.index, slot, item.arrival

    @cached_property
    def _by_container(self) -> dict[str, list[pb.Item]]:
        grouped = defaultdict(list)
        for item in sorted(self.items_by_id.values(), key=self._rank):
            grouped[item.position.container].append(item)
        return dict(grouped)

    @cached_property
    def _cell_maps(self) -> dict[str, dict[Coordinates, pb.Item]]:
        return {}

    def _covered(self, container: str) -> dict[Coordinates, pb.Item]:
        if container not in self._cell_maps:
            self._cell_maps[container] = {
                cell: item for item in self.items(container) for cell in self.cells(item)
            }
        return self._cell_maps[container]


def alike(a: pb.Item, b: pb.Item, rules: pb.ItemRules | None = None) -> bool:
    """Whether two stacks are of the same thing, so that they could merge.

    With their `rules`, their expiry times may differ by a hundredth of the definition's lifetime.
    """

    def identity(item: pb.Item) -> tuple[object, ...]:
        typed = {name: (type(value), value) for name, value in attributes_of(item).items()}
        return (
            item.definition,
            item.level,
            item.bound,
            bool(item.expires_at_ms),
            item.moves_at_ms,
            item.move_to,
            typed,
        )

    leeway_ms = rules.lifetime_seconds * 1000 / 100 if rules else 0
    return identity(a) == identity(b) and abs(a.expires_at_ms - b.expires_at_ms) <= leeway_ms
