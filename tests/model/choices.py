"""Random parts of operations: mostly plausible for the owners as they stand, and now and then not."""

from haversack.v1 import operations_pb2 as pb
from tests.model.lifetimes import BRIEF, MONTH, WEEK
from tests.model.reference.state import NEW, Cell, Point

TAGS = ("Material", "material.ore", "Currency", "Hand", "Hand.Off", "Bag", "Tool", "Mat")
VALUES = (
    {"integer": 1},
    {"integer": 1},
    {"number": 1.0},
    {"text": "1"},
    {"flag": True},
    {"integer": 2**62 + 1},
)


def position_of(container, spot):
    match spot:
        case Cell():
            return {"container": container.id, "cell": spot._asdict()}
        case Point():
            return {"container": container.id, "point": spot._asdict()}
        case str():
            return {"container": container.id, "slot": spot}
        case int():
            return {"container": container.id, "index": spot}
    return {"container": container.id}


class Choices:
    """Parts are plain dicts, which protobuf turns into messages. `run` holds the operations so far."""

    def __init__(self, random, run, owner_ids):
        self.random, self.run, self.owner_ids = random, run, owner_ids
        self.owner, self.other = run.owner, run.other
        self._items = {owner: owner.items() for owner in (run.owner, run.other) if owner}
        self.made_by = {
            done.landed[-1].item_id: number for number, done in enumerate(run.results) if done.landed
        }

    def chance(self, probability):
        return self.random.random() < probability

    def maybe(self, probability, value):
        return value if self.chance(probability) else None

    def pick(self, options):
        return self.random.choice(list(options))

    def several(self, make):
        return [make() for _ in range(self.pick((1, 1, 1, 2, 2, 3)))]

    def some_owners(self):
        return self.random.sample(self.owner_ids[:3], self.pick((0, 1, 1, 2)))

    def lifetime(self):
        return self.pick((BRIEF, BRIEF, WEEK, WEEK, MONTH))

    def drop_terms(self):
        return {
            "reserved_for": self.some_owners(),
            "reserved_seconds": self.maybe(0.5, self.lifetime()),
            "lifetime_seconds": self.maybe(0.5, self.lifetime()),
        }

    def item(self, owner, suits=lambda item: True):
        """None if the owner holds nothing."""
        items = self._items[owner]
        suitable = [item for item in items if suits(item)]
        return self.pick(suitable if suitable and self.chance(0.93) else items or [None])

    def container(self, owner, *kinds):
        containers = [
            each
            for each in owner.all_containers()
            if NEW not in each.id or (owner is self.owner and each.bag.id in self.made_by)
        ]
        suitable = [
            each for each in containers if each.id != "overflow" and (each.kind in kinds or not kinds)
        ]
        if (just_made := [each for each in suitable if NEW in each.id]) and self.chance(0.6):
            return self.pick(just_made)
        return self.pick(suitable if suitable and self.chance(0.93) else containers)

    def container_id(self, owner, *kinds):
        return "nowhere" if self.chance(0.01) else self.container(owner, *kinds).id

    def container_ids(self, owner, probability):
        return self.several(lambda: self.container_id(owner)) if self.chance(probability) else []

    def definition(self, owner):
        held = self.item(owner)
        return held.definition.id if held and self.chance(0.6) else self.pick(self.run.content.definitions)

    def ref(self, item):
        if item is None or self.chance(0.015):
            return {"id": self.pick(["gone", *(each.id for each in self._strangers(item)[:1])])}
        made = [
            n for n, done in enumerate(self.run.results) if done.landed and done.landed[-1].item_id == item.id
        ]
        is_own = item in self._items[self.owner]
        if is_own and self.run.results and (made or NEW in item.id or self.chance(0.05)):
            ref = {"made_by": self.pick(made or range(len(self.run.results)))}
        elif item.home.kind == "hotbar" and self.chance(0.6 if item.home.active == item.spot else 0.05):
            ref = {"active_in": self.pick(("", item.home.id))}
        elif item.home.kind in ("hotbar", "equipment") and NEW not in item.home.id and self.chance(0.3):
            ref = {"in_slot": position_of(item.home, item.spot)}
        else:
            ref = {"id": item.id.replace(NEW, "gone-")}
        return ref | self._expectation(item) if self.chance(0.15) else ref

    def _strangers(self, item):
        """Items whose ids mean nothing in the acting owner."""
        return self._items.get(self.other, []) if item in self._items[self.owner] else []

    def _expectation(self, item):
        is_wrong = self.chance(0.2)
        match self.pick(("position", "count", "revision")):
            case "position" if NEW not in item.home.id:
                spot = self.spot(item.home) if is_wrong else self.maybe(0.8, item.spot)
                return {"expected_position": position_of(item.home, spot)}
            case "revision" if item.revision:
                return {"expected_revision": item.revision - is_wrong}
        return {"expected_count": item.count + is_wrong}

    def spot(self, container):
        spec, stray = container.spec, self.chance(0.04)
        match self.pick(("grid", "hotbar", "ground")) if self.chance(0.01) else container.kind:
            case "grid":
                x, y = (
                    self.random.randrange(-stray, max(side, 1) + stray) for side in (spec.width, spec.height)
                )
                return Cell(x, y, self.pick((0, 0, 0, 1, 1, 2, 3)))
            case "equipment":
                return "tail" if stray else self.pick(spec.slots)
            case "hotbar":
                return self.random.randrange(-stray, max(spec.capacity, 1) + stray)
            case "ground":
                return Point(self.pick((0, 3)), self.pick((0, 4)), self.pick((0, 0, 2)), self.pick((0, 90)))
        return None

    def position(self, owner):
        container = self.container(owner)
        is_exact = self.chance(0.97 if container.kind == "ground" else 0.65)
        return position_of(container, self.spot(container) if is_exact else None)

    def destination(self, owner, *, partial_allowed=False):
        policies = [pb.NO_ROOM_POLICY_UNSPECIFIED, pb.NO_ROOM_POLICY_REFUSE, pb.NO_ROOM_POLICY_OVERFLOW]
        to = {"on_no_room": self.pick(policies + [pb.NO_ROOM_POLICY_PARTIAL] * 2 * partial_allowed)}
        if partial_allowed and self.chance(0.12):
            to = {"only_matching": True}
        if self.chance(0.95 if "ground" in owner.containers else 0.25):
            return to | {
                "at": self.position(owner),
                "drop": self.maybe(0.5, self.drop_terms()),
            }
        return to | {"containers": self.container_ids(owner, 0.6)}

    def lot(self, owner, suits=lambda item: True):
        item = self.item(owner, suits)
        count = self.maybe(0.45, self.random.randint(1, (item.count if item else 1) + self.chance(0.3)))
        match self.pick(("item", "item", "item", "definition", "definition", "tag", "container")):
            case "item":
                return {"item": self.ref(item), "count": count}
            case "container":
                return {"container": self.container_id(owner), "count": self.maybe(0.3, count)}
            case "tag":
                search = {"tag": self.pick(TAGS)}
            case _:
                search = {"definition": item.definition.id if item else self.definition(owner)}
        return search | {"count": count, "containers": self.container_ids(owner, 0.25)}

    def attributes(self):
        return {
            name: self.pick(VALUES) for name in self.random.sample(("wear", "mark"), self.pick((1, 1, 2)))
        }

    def reach(self):
        # From the origin, 5 is exactly the distance of (3, 4, 0).
        return self.maybe(0.4, {"origin": {"x": self.pick((0, 0, 3))}, "distance": self.pick((0, 3, 5, 5))})
