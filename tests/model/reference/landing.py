"""Where arriving items go."""

from dataclasses import dataclass, field
from typing import NamedTuple

from haversack.v1 import operations_pb2 as pb
from tests.model.reference import placing
from tests.model.reference.messages import spot_of
from tests.model.reference.refusal import Refusal, require
from tests.model.reference.selecting import named_containers, no_objection
from tests.model.reference.state import Item, Point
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

    def create(self, definition, count, *, lifetime=0, **traits):
        """Lands items that the owner receives new. Returns how many did not fit."""
        item = Item(definition, count, expires=after(lifetime or definition.lifetime), **traits)
        receive(self.owner, item)
        return self.land(item, new=True)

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
        raise Refusal(*next((each for each in refusals if "NOT_ACCEPTED" not in each), refusals[0]))

    def _top_up(self, item, container, spot):
        if container.kind == "ground":
            return
        for stack in container.items() if spot is None else placing.in_the_way(item, container, spot):
            if stack.takes(item) and (
                count := min(item.count, stack.room, placing.bearable(item, container))
            ):
                placing.pour(item, stack, count)
                self.landed.append(Portion.of(stack, count))

    def _fill(self, item, container, wanted_spot, new):
        """Puts the item in free places. Returns the reasons why some of it is left."""
        while item.count:
            spot, reasons = placing.find_spot(item, container, wanted_spot)
            whole = min(item.count, item.definition.max_stack) if new else item.count
            count = min(whole, placing.bearable(item, container))
            if reasons or not count:
                return reasons | ({"TOO_HEAVY"} if count < whole else set())
            last = count == item.count and not new
            stack = item if last else item.new_stack(count)
            placing.put(stack, container, spot, self.terms)
            self.landed.append(Portion.of(stack))
            if last:
                break
            item.count -= count
        return set()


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
        item.count, item.lifted = left, False
        item.home.held.append(item)
    else:
        item.count += left
    return left
