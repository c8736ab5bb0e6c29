"""Random operations."""

import re

from google.protobuf import text_format

from haversack import limits
from haversack.v1 import operations_pb2 as pb
from haversack.v1 import state_pb2
from tests.model.choices import VALUES, Choices, position_of
from tests.model.lifetimes import BRIEF, MONTH, WEEK
from tests.model.reference.refusal import Refusal
from tests.model.reference.state import NEW, Cell
from tests.model.reference.transaction import Run

WORN_IN = ("equipment", "hotbar")

NEW_CONTAINERS = (
    {"kind": state_pb2.CONTAINER_KIND_GRID, "width": 2, "height": 3, "auto_place": True, "auto_rotate": True},
    {"kind": state_pb2.CONTAINER_KIND_LIST, "capacity": 2, "max_weight": 2, "rejects": ["Bag"]},
    {
        "kind": state_pb2.CONTAINER_KIND_HOTBAR,
        "capacity": 2,
        "withdraw": {"mode": state_pb2.ACCESS_MODE_OPEN},
    },
    {"kind": state_pb2.CONTAINER_KIND_EQUIPMENT, "slots": [{"name": "off_hand"}, {"name": "back"}]},
    {"kind": state_pb2.CONTAINER_KIND_GROUND},
)


class Proposals(Choices):
    """A method for each operation, which returns its fields."""

    def operation(self, kind):
        return self._naming_new_items(pb.Operation(**{kind: getattr(self, kind)()}))

    def _naming_new_items(self, operation):
        if f"@{NEW}".encode() not in operation.SerializeToString():
            return operation
        text = text_format.MessageToString(operation)
        named = re.sub(rf"@({NEW}\d+)", lambda match: f"@#{self.made_by[match[1]]}", text)
        return text_format.Parse(named, pb.Operation())

    def _contents(self, name):
        definition = self.run.content.definitions.get(name)
        if not (definition and definition.containers and self.chance(0.5)):
            return []

        def entry():
            at = self.maybe(0.2, {"container": self.pick([*definition.containers, "nowhere"])})
            inner = self.pick(("dart", "coin", "gem", "key", "ring", "clip", "ore"))
            return {"definition": inner, "count": self.pick((1, 1, 2, 4)), "at": at}

        return self.several(entry)

    def _move(self):
        target = "nowhere" if self.chance(0.05) else self.pick(list(self.owner.containers)[:-1])
        return {"move_to": target, "lifetime_seconds": WEEK}

    def add(self):
        def entry():
            name = "unheard_of" if self.chance(0.01) else self.definition(self.owner)
            name = self.pick(("gun", "rig", "clip")) if self.chance(0.15) else name
            stacks = name in self.run.content.definitions and self.run.content.definitions[name].max_stack > 1
            return {
                "definition": name,
                "count": self.maybe(0.8 if stacks else 0.15, self.random.randint(1, 9 if stacks else 3)),
                "level": self.maybe(0.15, 2),
                "attributes": self.maybe(0.12, self.attributes()),
                "bound": self.chance(0.05),
                "lifetime_seconds": self.maybe(0.15, self.lifetime()),
                "at": self.maybe(0.1, self.position(self.owner)),
                "contents": self._contents(name),
            } | (self._move() if self.chance(0.03) else {})

        return {"items": self.several(entry), "to": self.destination(self.owner, partial_allowed=True)}

    def remove(self):
        return {"lot": self.lot(self.owner), self.pick(("with_contents", "spill")): self.chance(0.6)}

    def place(self):
        item = self.item(self.owner, lambda item: item.insides or self.chance(0.5))
        return {"item": self.ref(item), "to": self.position(self.owner)}

    def _neighbour_of(self, first, suits=lambda item: True):
        nearby = self.chance(0.4)
        return self.item(
            self.owner,
            lambda item: item is not first and suits(item) and (item.home is first.home or not nearby),
        )

    def swap(self):
        first = self.item(self.owner)
        return {"first": self.ref(first), "second": self.ref(self._neighbour_of(first))}

    def displace(self):
        occupant = self.item(self.owner, lambda item: item.home.kind not in ("list", "ground"))
        to = {"container": self.container_id(self.owner), "index": 0}
        if occupant and occupant.spot is not None and NEW not in occupant.home.id:
            spot = self.spot(occupant.home) if self.chance(0.15) else occupant.spot
            if isinstance(spot, Cell):
                spot = Cell(spot.x + self.pick((0, 0, 0, -1, 1)), spot.y, self.pick((0, 0, 1, 2, 3)))
            to = position_of(occupant.home, spot)
        return {"held": self.ref(self._neighbour_of(occupant)), "occupant": self.ref(occupant), "to": to}

    def merge(self):
        items, wants_room = self.owner.items(), self.chance(0.8)
        timed = [item for item in items if item.expires and item.room]
        pairs = [(a, b) for a in timed for b in timed if a is not b and a.definition is b.definition]
        if pairs and self.chance(0.6):
            source, target = self.pick(pairs)
            return {"source": self.ref(source), "target": self.ref(target)}

        def is_akin(item, other):
            return item is not other and item.definition is other.definition

        def can_be_target(item):
            return (item.room or not wants_room) and any(is_akin(item, other) for other in items)

        target = self.item(self.owner, can_be_target)
        source = self.item(self.owner, lambda item: is_akin(item, target))
        return {"source": self.ref(source), "target": self.ref(target), "at_most": self.maybe(0.3, 1)}

    def split(self):
        item = self.item(self.owner, lambda item: item.count > 1 and (item.expires or self.chance(0.5)))
        count = self.random.randint(1, item.count if item else 1)
        return {"item": self.ref(item), "count": count, "to": self.maybe(0.5, self.position(self.owner))}

    def transfer(self):
        lots = self.several(lambda: self.lot(self.owner))
        return {"lots": lots, "to": self.destination(self.owner, partial_allowed=True)}

    def sort(self):
        kinds = self.pick((["grid"], ["grid"], ["grid", "list"], []))
        return {"container": self.container_id(self.owner, *kinds)}

    def update(self):
        if self.chance(0.25):
            return self._new_lifetime()
        if self.chance(0.1):
            return {"item": self.ref(self.item(self.owner))} | self._move()
        if self.chance(0.2):
            gun = self.item(self.owner, lambda item: any(each.spec.closed_slots for each in item.insides))
            return {"item": self.ref(gun), "set": {"slots": self.pick(VALUES)}}
        item = self.item(self.owner)
        step = {
            "attribute": "wear",
            "by": self.pick(({"integer": 1}, {"integer": -1}, {"number": 0.5})),
            "at_least": self.maybe(0.3, 0),
            "at_most": self.maybe(0.3, 1),
        }
        is_drop = item and item.home.kind == "ground"
        ref = self.ref(item)
        # The manual leaves open how long an item that binds on equip stays free while it is still worn.
        may_free = (
            item and "id" in ref and not (item.definition.binds == "equip" and item.home.kind in WORN_IN)
        )
        return {
            "item": ref,
            "unset": self.maybe(0.4, ["wear", "mark"][: self.pick((1, 2))]),
            "set": self.maybe(0.25, self.attributes()),
            "increments": self.maybe(0.5, [step] * self.pick((1, 1, 2))),
            "level": self.maybe(0.25, self.pick((1, 2))),
            "bound": self.maybe(0.3, not may_free or self.chance(0.3)),
            "lifetime_seconds": self.maybe(0.5 if item and item.expires else 0.1, self.pick((0, WEEK))),
            "drop": self.maybe(0.7 if is_drop else 0.03, self.drop_terms()),
        }

    def _new_lifetime(self):
        """Mostly ends something that leaves more than a gap: a full bag, or what is worn or in hand."""
        item = self.item(self.owner, lambda item: item.contents() or item.home.kind in WORN_IN)
        bag = self.item(self.owner, lambda item: item.contents())
        return {
            "item": self.ref(self.pick((item, bag))),
            "lifetime_seconds": self.pick((BRIEF, BRIEF, BRIEF, WEEK)),
        }

    def equip(self):
        gear = self.container(self.owner, "equipment")
        item = self.item(
            self.owner,
            lambda item: item.definition.has_any(["Hand", self.pick(("Bag", "Trinket", "Currency"))]),
        )
        return {
            "item": self.ref(item),
            "container": self.maybe(0.9 if gear.bag else 0.3, gear.id),
            "slot": self.maybe(0.4, self.pick(("main_hand", "off_hand", "belt", *gear.spec.slots))),
            "evict_to": self.maybe(0.3, self.destination(self.owner)),
        }

    def unequip(self):
        item = self.item(
            self.owner, lambda item: item.home.kind == "equipment" or item.spot == item.home.active
        )
        return {"item": self.maybe(0.9, self.ref(item)), "to": self.destination(self.owner)}

    def _hotbar_id(self):
        return self.maybe(0.4, self.container_id(self.owner, "hotbar"))

    def select(self):
        return {"container": self._hotbar_id(), "index": self.pick((None, 0, 0, 1, 1, 2, 2, 3))}

    def cycle(self):
        return {"container": self._hotbar_id(), "backwards": self.chance(0.5)}

    def event(self):
        names = ["UnequipItem", "EquipNext", "equipprevious"] + ["EquipItemActor", "DropItem"] * 4 * bool(
            self.other
        )
        event = {"tag": f"Event.Inventory.{self.pick(names)}", "hotbar": self._hotbar_id()}
        if event["tag"].endswith("Actor"):
            return event | {"item": self.ref(self.item(self.other)), "reach": self.reach()}
        if event["tag"].endswith("DropItem"):
            return event | {"drop_to": self.destination(self.other)}
        return event

    def exchange(self):
        gives, takes = self.pick(((True, False), (False, True), (True, True)))

        def suits(item):
            return item.contents() or item.home.bag or item.terms.reserved_until or self.chance(0.5)

        def lots(owner):
            return self.several(lambda: self.lot(owner, suits))

        return {
            "give": lots(self.owner) if gives else None,
            "take": lots(self.other) if takes else None,
            "give_to": self.destination(self.other) if gives else None,
            "take_to": self.destination(self.owner, partial_allowed=True) if takes else None,
            "authority": self.pick((*pb.Authority.values(), pb.AUTHORITY_UNSPECIFIED)),
            "reach": self.reach(),
        }

    def _at_a_price(self, kind, fields):
        """Sometimes adds an expected price, which is mostly the right one."""
        if self.chance(0.35) and not self.run.results:
            try:
                trial = Run(self.run.content, self.owner, self.other).perform(
                    [pb.Operation(**{kind: fields})]
                )
            except Refusal:
                return fields
            return fields | {"expected_price": trial.result.price + self.chance(0.3)}
        return fields

    def buy(self):
        stock = self.item(self.other)
        lot = {"item": self.ref(stock)} if self.chance(0.5) else {"definition": self.definition(self.other)}
        purchase = {
            "lot": lot | {"count": self.maybe(0.6, self.pick((1, 2, 3, 6)))},
            "pay_from": self.container_ids(self.owner, 0.15),
            "to": self.destination(self.owner),
        }
        return self._at_a_price("buy", purchase)

    def sell(self):
        offers = self.run.content.vendors["shop"]["offers"]
        lot = self.lot(self.owner, lambda item: item.definition.id in offers)
        return self._at_a_price("sell", {"lot": lot, "to": self.destination(self.owner)})

    def craft(self):
        return {
            "recipe": "unheard_of" if self.chance(0.03) else self.pick(self.run.content.recipes),
            "times": self.maybe(0.3, 2),
            "inputs": self.maybe(
                0.2, [self.ref(self.item(self.owner, lambda item: item.definition.has_any(["Material"])))]
            ),
            "containers": self.container_ids(self.owner, 0.2),
            "to": self.destination(self.owner),
        }

    def mark_seen(self):
        lots = self.several(lambda: self.lot(self.owner, lambda item: item.unseen))
        if self.chance(0.15):
            lots.append({"item": self.ref(None)})
        return {"lots": self.maybe(0.85, lots)}

    def expect(self):
        if self.chance(0.35):
            can_be_short = self.run.stacks_at_start > 0
            stacks = self.pick((10, 10, limits.ITEMS_IN_OWNER)) if can_be_short else 10
            anywhere = position_of(self.container(self.owner), self.spot(self.container(self.owner)))
            to = self.pick(
                (None, self.destination(self.owner), {"at": anywhere}, {"containers": ["nowhere"]})
            )
            return {"headroom": {"stacks": stacks, "to": to}}
        return {self.pick(("holds", "lacks")): self.lot(self.owner)}

    def configure(self):
        tab = self.pick(("tab", "annex"))
        if self.chance(0.7 if self.owner.frozen else 0.06):
            return {"unfreeze": True} if self.owner.frozen else {"freeze": "a dispute"}
        match self.pick(("add", "remove", "resize", "resize", "resize", "access", "access", "lifetime")):
            case "lifetime":  # A brief one would cut the game short, so it waits for the end.
                return {"lifetime_seconds": self.pick((0, WEEK, MONTH))}
            case "add":
                return {"add_container": {"id": tab, "spec": self.pick(NEW_CONTAINERS)}}
            case "remove":
                return {"remove_container": tab if self.chance(0.8) else self.container_id(self.owner)}
            case "resize":
                return {"resize": self._resize()}

        def change():
            return {
                "mode": self.pick(state_pb2.AccessMode.values()),
                "add_members": self.some_owners(),
                "remove_members": self.maybe(0.3, self.some_owners()),
            }

        directions = self.pick((["deposit"], ["withdraw"], ["deposit", "withdraw"]))
        return {
            "access": {"container": self.container_id(self.owner)} | {each: change() for each in directions}
        }

    def _resize(self):
        container = self.container(self.owner, "grid", "list", "hotbar")
        if self.chance(0.3):
            size = {"max_weight": self.pick((1000, 1, 2.1, 4))}
        elif (container.kind == "grid") == self.chance(0.95):
            size = {"width": self.random.randint(2, 4), "height": self.maybe(0.7, self.random.randint(1, 4))}
        else:
            size = {"capacity": self.random.randint(1, 4)}
        policy = self.pick((pb.NO_ROOM_POLICY_REFUSE, pb.NO_ROOM_POLICY_OVERFLOW))
        return size | {"container": container.id, "on_no_room": policy}

    def claim(self):
        return {}
