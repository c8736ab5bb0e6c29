"""Where arriving items go."""

from dataclasses import dataclass, field
from typing import NamedTuple

from haversack.v1 import operations_pb2 as pb
from tests.model.reference import limits, placing
from tests.model.reference.messages import attributes_of, optional, spot_of
from tests.model.reference.refusal import Refusal, require
from tests.model.reference.selecting import named_containers, no_objection
from tests.model.reference.state import Item, Point, inner_id
from tests.model.reference.timing import Terms, after


class Portion(NamedTuple):
    item_id: str
    definition: str
    count: int
    container: str

    @classmethod
    def of(cls, item, count=None):
        return cls(item.id, item.definition.id, count or item.count, item.home.id if item.home else "")


@dataclass
class Result:
    landed: list = field(default_factory=list)
    left_over: list = field(default_factory=list)
    given: list = field(default_factory=list)
    destroyed: list = field(default_factory=list)
    price: int = 0
    claim: int = 0


class Landing:
    """One destination in one owner. Each stack that it makes or tops up is added to `landed`."""

    def __init__(self, owner, to, landed, *, at=None, closed=no_objection, defaults=None):
        self.owner, self.landed = owner, landed
        at = at or (to.at if to.HasField("at") else None)
        self.spot = spot_of(at) if at else None
        self.containers = named_containers(owner, [at.container] if at else to.containers, closed)
        if not self.containers:
            defaults = owner.defaults() if defaults is None else defaults
            self.containers = [each for each in defaults if not closed(each)]
            require(self.containers or not closed(owner.containers["overflow"]), "ACCESS_DENIED")
        self.only_matching = to.only_matching
        self.policy = pb.NO_ROOM_POLICY_PARTIAL if to.only_matching else to.on_no_room
        self.terms = Terms.of(to.drop)

    def create(self, content, new):
        """Lands what a NewItem describes. Returns how many did not fit."""
        item = _described(content, self.owner, new)
        if not new.contents:
            return self.land(item, new=True)
        spilled = [] if self.policy == pb.NO_ROOM_POLICY_OVERFLOW else None
        for left in range(item.count, 0, -1):
            if self.land(_filled(content, self.owner, new, spilled)):
                return left
        for rest in spilled or ():
            self.create(content, rest)
        return 0

    def land(self, item, *, new=False, origin=None):
        """Lands a lifted stack. Returns how many did not fit, which are then the stack's count."""
        if self.spot is not None:
            require(placing.spot_exists(item, self.containers[0], self.spot), "INVALID_POSITION")
        containers = [each for each in self.containers if not self.only_matching or _holds(each, item)]
        for container in containers:
            if not placing.entry_objections(item, container):
                self._top_up(item, container, self.spot)
        refusals = []
        for container in containers:
            reasons = placing.entry_objections(item, container)
            if reasons:
                refusals.append(reasons | placing.objections(item, container, self.spot)[1])
            elif reasons := self._fill(item, container, self.spot, new):
                refusals.append(reasons)
            else:
                return 0
        return self._follow_policy(item, refusals, new, origin) if item.count else 0

    def _follow_policy(self, item, refusals, new, origin):
        if self.policy == pb.NO_ROOM_POLICY_PARTIAL:
            return item.count
        if self.policy == pb.NO_ROOM_POLICY_OVERFLOW:
            overflow = self.owner.containers["overflow"]
            if origin is overflow:
                return item.count
            meant_for = self.containers[0] if isinstance(self.spot, Point) else None
            despawns = meant_for and (self.terms.despawns or after(meant_for.spec.drop_lifetime))
            if not despawns:
                self._top_up(item, overflow, None)
            lay_there = len(overflow.held)
            self._fill(item, overflow, None, new)
            for stack in overflow.held[lay_there:]:
                stack.terms = Terms(despawns=despawns or 0)
            return 0
        require(refusals, "NO_ROOM")
        # A bag's own slots may refuse it for either cause, and only NOT_ACCEPTED passes on to the next.
        cycle = set().union(*refusals) & {"BAG_CYCLE"}
        raise Refusal(*cycle | next((each for each in refusals if "NOT_ACCEPTED" not in each), refusals[0]))

    def _top_up(self, item, container, spot):
        if container.kind == "ground":
            return
        for stack in container.items() if spot is None else placing.in_the_way(item, container, spot):
            if stack.takes(item) and (
                count := min(item.count, stack.room, limits.room(item, container, stack.spot))
            ):
                placing.pour(item, stack, count)
                self.landed.append(Portion.of(stack, count))

    def _fill(self, item, container, wanted_spot, new):
        """Puts the item in free places. Returns the reasons why some of it is left."""
        cut_for = set()
        while item.count:
            spot, reasons = placing.find_spot(item, container, wanted_spot)
            whole = min(item.count, item.definition.max_stack) if new else item.count
            count = min(whole, limits.room(item, container, spot))
            if reasons or not count:
                return reasons | cut_for | limits.passed(item, container, spot, whole)
            cut_for = limits.passed(item, container, spot, whole)
            last = count == item.count and not new
            stack = item if last else item.new_stack(count)
            placing.put(stack, container, spot, self.terms)
            self.landed.append(Portion.of(stack))
            if last:
                break
            item.count -= count
        return set()


def _described(content, owner, new):
    require(new.definition in content.definitions, "CONTENT_NOT_FOUND")
    definition = content.definitions[new.definition]
    item = Item(definition, new.count or 1, new.level or 1, attributes_of(new.attributes), new.bound)
    item.expires = after((not new.move_to and new.lifetime_seconds) or definition.lifetime)
    if new.move_to:
        item.move = after(new.lifetime_seconds), owner.container(new.move_to).id
    receive(owner, item)
    return item


def check_contents(content, owner, new, to):
    """Refuses contents that do not fit their item, wherever that is to go."""
    if new.contents and to.on_no_room != pb.NO_ROOM_POLICY_OVERFLOW:
        _filled(content, owner, new, None)


def _filled(content, owner, new, spilled):
    """Returns one lifted item with its contents. What does not go in joins `spilled`, or else refuses."""
    bag = _described(content, owner, new).new_stack(1)
    require(bag.insides or spilled is not None, "NOT_ACCEPTED")
    for inner in new.contents:
        landing, at = Landing(owner, pb.Destination(), []), optional(inner, "at")
        landing.containers = [
            each for each in bag.insides if not at or each.id == inner_id(bag.id, at.container)
        ]
        landing.spot = at and spot_of(at)
        try:
            require(landing.containers, "CONTAINER_NOT_FOUND")
            landing.create(content, inner)
        except Refusal:
            if spilled is None:
                raise
            spilled.append(rest := pb.NewItem())
            rest.CopyFrom(inner)
            rest.count = (inner.count or 1) - sum(each.count for each in landing.landed)
    return bag


def _holds(container, item):
    return any(other.definition is item.definition for other in container.held)


def receive(owner, item):
    for each in (item, *item.contents()):
        each.bound |= owner.binds_items and each.definition.binds == "pickup"
        each.unseen = each.definition.notifies


def handed_over(item, receiver):
    """The lifted item as another owner gets it."""
    parcel = item.copy(None)
    receive(receiver, parcel)
    for each in (parcel, *parcel.contents()):
        each.move, each.origin = (), None
    receiver.received |= {each.definition.id for each in (parcel, *parcel.contents())}
    return parcel


def move(item, count, landing, *, between_owners=False):
    """Lands part or all of a stack. Returns how many did not fit, and stay where they were."""
    piece = item.take(count)
    received_before = landing.owner.received
    left = landing.land(handed_over(piece, landing.owner) if between_owners else piece, origin=item.home)
    if left == count:
        landing.owner.received = received_before
    if left and piece is item:
        item.count, item.lifted, item.origin = left, False, None
        item.home.held.append(item)
    else:
        item.count += left
    return left
