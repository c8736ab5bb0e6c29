"""Owners, containers and items, as a tree."""

import itertools
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tests.model.reference.content import Definition, thousandths
from tests.model.reference.refusal import Refusal, require
from tests.model.reference.timing import NO_TERMS, FromNow, Terms, roughly

NEW = "new-"
"""Starts the id of an item that the service has yet to name."""

# Above any arrival that the service has handed out, so that newcomers come last.
serial = itertools.count(10**9)


class Cell(NamedTuple):
    x: int
    y: int
    rotation: int


class Point(NamedTuple):
    x: float
    y: float
    z: float
    yaw: float


class Access(NamedTuple):
    mode: str
    members: frozenset = frozenset()

    def admits(self, owner_id):
        return self.mode == "open" or (self.mode == "members" and owner_id in self.members)


class Spec(NamedTuple):
    kind: str
    width: int
    height: int
    capacity: int
    slots: dict
    accepts: tuple
    rejects: tuple
    max_weight: int
    auto_place: bool
    auto_rotate: bool
    deposit: Access
    withdraw: Access
    drop_lifetime: float
    sealed: bool
    max_count: int
    slot_counts: dict
    closed_slots: int

    @classmethod
    def from_pack(cls, entry, *, in_item=False):
        kind = entry.get("kind", "grid")
        slots = {
            name: slot if isinstance(slot, dict) else {"accepts": slot}
            for name, slot in entry.get("slots", {}).items()
        }
        access = "open" if kind == "ground" else "private"
        width, height = entry.get("size", (14, 8) if kind == "grid" else (0, 0))
        return cls(
            kind=kind,
            width=width,
            height=height,
            capacity=entry.get("capacity", 5 if kind == "hotbar" else 0),
            slots={name: lowered(slot.get("accepts", ())) for name, slot in slots.items()},
            accepts=lowered(entry.get("accepts", ())),
            rejects=lowered(entry.get("rejects", ())),
            max_weight=thousandths(entry.get("max_weight", 0)),
            auto_place=entry.get("auto_place", False),
            auto_rotate=entry.get("auto_rotate", False),
            deposit=Access(entry.get("deposit", access)),
            withdraw=Access(entry.get("withdraw", access)),
            drop_lifetime=entry.get("drop_lifetime_seconds", 0),
            sealed=entry.get("sealed", False) or (in_item and kind == "equipment"),
            max_count=entry.get("max_count", 0),
            slot_counts={name: slot["max_count"] for name, slot in slots.items() if "max_count" in slot},
            closed_slots=entry.get("closed_slots", 0),
        )


def lowered(tags):
    return tuple(tag.lower() for tag in tags)


def inner_id(item_id, name):
    return f"@{item_id}" if name == "contents" else f"@{item_id}/{name}"


def duplicate(thing, **changes):
    twin = object.__new__(type(thing))
    twin.__dict__ = vars(thing) | changes
    return twin


@dataclass(eq=False, repr=False)
class Item:
    definition: Definition
    count: int
    level: int = 1
    attributes: dict = field(default_factory=dict)
    """Name to (type, value), since 1, 1.0 and True differ. It is replaced, never changed in place."""
    bound: bool = False
    unseen: bool = False
    expires: int | FromNow = 0
    move: tuple = ()
    """When it moves, and to which container."""
    terms: Terms = NO_TERMS
    id: str = field(default_factory=lambda: f"{NEW}{next(serial)}")
    revision: int = 0
    arrival: int = 0
    home: "Container | None" = None
    """Where it lies or, while it is lifted, where it lay."""
    lifted: bool = True
    spot: Cell | Point | str | int | None = None
    origin: "Container | None" = None
    """While it is lifted, the container of the same owner that it, or its stack, came from."""
    insides: tuple = ()

    @property
    def rotation(self):
        return self.spot.rotation if isinstance(self.spot, Cell) else 0

    @property
    def unit_weight(self):
        return self.definition.weight + sum(each.load() for each in self.insides)

    @property
    def room(self):
        return max(self.definition.max_stack - self.count, 0)

    def is_like(self, other):
        traits = ("definition", "level", "bound", "move", "attributes")
        apart_ms = abs(roughly(self.expires) - roughly(other.expires))
        is_close = self.expires and other.expires and apart_ms < self.definition.lifetime * 1000 / 100
        return (is_close or self.expires == other.expires) and all(
            getattr(self, trait) == getattr(other, trait) for trait in traits
        )

    @property
    def is_stranded(self):
        return bool(self.terms.despawns) and self.home.id == "overflow"

    def takes(self, other):
        return self.is_like(other) and not self.is_stranded

    def contents(self):
        """All that is in this bag, at any depth."""
        return [item for container in self.insides for item in container.everything()]

    def parts(self):
        slots = [container for container in self.insides if container.kind == "equipment"]
        return [item for container in slots for item in container.everything()]

    def lies_within(self, bag):
        return any(container.bag is bag for container in self.home.outwards())

    def lift(self):
        self.home.held.remove(self)
        self.lifted, self.origin = True, self.home

    def new_stack(self, count):
        """A lifted stack of the same thing under a new id. A bag comes empty."""
        stack = duplicate(self, id=f"{NEW}{next(serial)}", count=count, lifted=True, home=None, revision=0)
        stack.insides = tuple(
            Container(inner_id(stack.id, name), Spec.from_pack(entry, in_item=True), bag=stack)
            for name, entry in self.definition.containers.items()
        )
        return stack

    def take(self, count):
        """Lifts that many. The part that stays keeps the id."""
        if count == self.count:
            self.lift()
            return self
        self.count -= count
        return duplicate(self.new_stack(count), origin=self.home)

    def copy(self, home):
        twin = duplicate(self, home=home)
        twin.insides = tuple(each.copy(twin) for each in self.insides)
        return twin


@dataclass(eq=False, repr=False)
class Container:
    id: str
    spec: Spec
    bag: Item | None = None
    active: int | None = None
    configured: bool = False
    held: list = field(default_factory=list)
    load_found: int = 0
    """Its load when the running operation began."""
    units_found: int = 0
    owner: "Owner | None" = None
    """Of an owner's own container."""

    @property
    def kind(self):
        return self.spec.kind

    @property
    def is_worn(self):
        return self.kind == "equipment" and not self.bag

    @property
    def is_carried(self):
        return bool(self.owner) and not self.spec.sealed and self.id != "overflow"

    @property
    def is_in_overflow(self):
        return self.outwards()[-1].id == "overflow"

    def is_closed(self, slot):
        kind, opened = self.bag.attributes.get("slots", (int, 0)) if self.bag else (int, 0)
        at_first = list(self.spec.slots)[len(self.spec.slots) - self.spec.closed_slots :]
        return slot in at_first[max(opened, 0) if kind is int else 0 :]

    def units(self):
        return sum(item.count for item in self.held)

    def items(self):
        """In search order."""
        return sorted(self.held, key=self._rank)

    def _rank(self, item):
        match self.kind:
            case "grid":
                return item.spot.y, item.spot.x, item.arrival
            case "equipment":
                return list(self.spec.slots).index(item.spot)
            case "hotbar":
                return item.spot
        return item.arrival

    def in_slot(self, slot):
        return next((item for item in self.held if slot is not None and item.spot == slot), None)

    def with_bags(self, *, sealed_too=True):
        """Itself, followed by the containers of the bags in it."""
        found = [self]
        for bag in sorted([item for item in self.held if item.insides], key=self._rank):
            for inner in bag.insides:
                found += inner.with_bags(sealed_too=sealed_too) if sealed_too or not inner.spec.sealed else []
        return found

    def everything(self):
        return [item for container in self.with_bags() for item in container.items()]

    def outwards(self):
        """Itself, and each container around it."""
        return [self, *(self.bag.home.outwards() if self.bag and not self.bag.lifted else ())]

    def load(self):
        return sum(item.unit_weight * item.count for item in self.held)

    def copy(self, bag=None):
        twin = duplicate(self, bag=bag)
        twin.held = [item.copy(twin) for item in self.held]
        return twin


@dataclass(eq=False, repr=False)
class Owner:
    id: str
    containers: dict
    """In order, without those of bags."""
    vendor: str = ""
    binds_items: bool = False
    revision: int = 1
    claim: int = 0
    expires: int | FromNow = 0
    now_ms: int = 0
    """A time that will have come before the next transaction."""
    once_keys: frozenset = frozenset()
    added_containers: frozenset = frozenset()
    received: frozenset = frozenset()
    """The definitions of which it has had any from another owner, since it last held none."""
    max_weight: int = 0
    load_found: int = 0
    frozen: str = ""
    bought: frozenset = frozenset()
    """Pairs of a definition and a number, one for each purchase under a limit."""

    def __post_init__(self):
        for container in self.containers.values():
            container.owner = self

    def load(self):
        return sum(each.load() for each in self.containers.values() if each.is_carried)

    def count_owned(self, definition):
        held = (item for item in self.items() if item.definition is definition)
        return sum(item.count for item in held if not item.home.is_in_overflow)

    def all_containers(self):
        return [inner for container in self.containers.values() for inner in container.with_bags()]

    def items(self):
        return [item for container in self.all_containers() for item in container.items()]

    def container(self, name):
        found = self.containers.get(name) or next((c for c in self.all_containers() if c.id == name), None)
        require(found, "CONTAINER_NOT_FOUND")
        return found

    def of_kind(self, kind, name):
        """The named container, or with no name the first of this kind."""
        if name:
            require(self.container(name).kind == kind, "WRONG_CONTAINER_KIND")
            return self.container(name)
        for container in self.containers.values():
            if container.kind == kind:
                return container
        raise Refusal("CONTAINER_NOT_FOUND")

    def defaults(self):
        containers = [each for each in self.containers.values() if each.id != "overflow"]
        marked = []
        for container in containers:
            pockets = (
                [inner for bag in container.items() for inner in bag.insides] if container.is_worn else []
            )
            marked += [each for each in (container, *pockets) if each.spec.auto_place]
        if any(not each.bag for each in marked):
            return marked
        return marked + [each for each in containers if each.kind != "equipment" and not each.spec.sealed][:1]

    def empty_idle_hands(self):
        """No hotbar slot stays active unless it holds something that can be equipped."""
        for container in self.containers.values():
            item = container.in_slot(container.active)
            if not item or not item.definition.equippable:
                container.active = None

    def items_in_hand(self):
        return [each.in_slot(each.active) for each in self.containers.values() if each.active is not None]

    def copy(self):
        return replace(self, containers={name: each.copy() for name, each in self.containers.items()})
