"""Makes a roll and the transaction that delivers it, and judges a refusal of that. No I/O happens here.

The transaction runs the caller's operations, takes the price and pins the target. Then its *guard* checks
that the worst case would fit. Then it changes the target and adds the loot, the loot first if it may land
inside the target. All that may refuse it comes up to the guard, and is the same whatever was rolled.
"""

from collections.abc import Sequence

from haversack import calls, errors, limits, ops
from haversack.v1 import loot_pb2 as pb
from haversack.v1.inventory_pb2 import Outcome, Transaction
from haversack.v1.operations_pb2 import (
    NO_ROOM_POLICY_OVERFLOW,
    AddOperation,
    DropTerms,
    Headroom,
    NewItem,
    Operation,
)
from haversack.v1.state_pb2 import Item
from haversack_kit.server.auth import caller_name
from haversack_loot import once_keys
from haversack_loot.delivery import objections, targets
from haversack_loot.delivery.objections import Situation
from haversack_loot.delivery.scatter import Points
from haversack_loot.messages import cost_of, read_subject, roll_results
from haversack_loot.roll_spec import RollSpec
from haversack_loot.settings import LootSettings, in_ms
from haversack_loot.storage.log import Delivery, StoredRoll, without_result
from haversack_loot.storage.receipts import Receipt
from haversack_loot.tables.roller import derived_seed

DEFAULT_GROUND = "ground"
SHORTEST_DROP_WINDOW_SECONDS = 10
# The roll's once key must outlast the deadline, even by another Redis server's clock.
CLOCK_MARGIN_SECONDS = 60
# By a clock that is ahead, a chest made just before its roll looks re-created since. A first delivery can
# afford the benefit of the doubt: any other that has overtaken it has left a receipt.
FIRST_DELIVERY_MARGIN_MS = 5000

_PAST_KNOWING = (errors.TooLate, errors.OwnerRecreated)
_BEFORE_ANY_OPERATION = (
    errors.BadRequest,
    errors.OwnerNotFound,
    errors.StaleClaim,
    errors.OnceKeyTaken,
    errors.OwnerFrozen,
)


def guard_of(roll: pb.RollRecord) -> int:
    """Returns the guard's index among the delivery's operations."""
    return len(roll.operations) + len(roll.cost) + bool(roll.target)


def payment_of(roll: pb.RollRecord) -> list[Operation]:
    return [*roll.operations, *map(ops.remove, roll.cost)]


def loot_of(roll: pb.RollRecord) -> list[NewItem]:
    return [item for result in roll.results for item in (*result.items, *result.materials)]


def to_send(pending: StoredRoll) -> Transaction:
    """Returns the stored transaction with the fields that depend on when the roll was recorded."""
    assert pending.delivery
    roll, window_ms = pending.roll, pending.delivery.window_ms
    transaction = Transaction.FromString(pending.delivery.transaction)
    transaction.roll_id = roll.id
    transaction.trace_id = transaction.trace_id or roll.request_id
    transaction.issued_at_ms = roll.recorded_at_ms + (FIRST_DELIVERY_MARGIN_MS if pending.is_new else 0)
    transaction.deadline_ms = roll.recorded_at_ms + window_ms
    seconds = max(transaction.once_key_seconds, window_ms / 1000 + CLOCK_MARGIN_SECONDS)
    transaction.once_key_seconds = seconds
    return transaction


def delivered(pending: pb.RollRecord, answer: Outcome | None) -> pb.RollRecord:
    """Returns the roll as delivered. An answer also says to which life of the receiver."""
    roll = pb.RollRecord()
    roll.CopyFrom(pending)
    roll.status = pb.ROLL_STATUS_DELIVERED
    if answer:
        roll.receiver_created_at_ms = answer.results[guard_of(roll)].owner_created_at_ms
    return roll


def objected_to(pending: pb.RollRecord) -> pb.RollRecord:
    """Returns a roll that was recorded with its refusal as voided."""
    roll = without_result(pending)
    roll.status = pb.ROLL_STATUS_VOIDED
    return roll


def refused(pending: pb.RollRecord, refusal: errors.Refused) -> pb.RollRecord:
    """Returns the roll as voided, without its result, or else as in doubt."""
    roll, is_void = pb.RollRecord(), _voids(pending, refusal)
    roll.CopyFrom(without_result(pending) if is_void else pending)
    roll.status = pb.ROLL_STATUS_VOIDED if is_void else pb.ROLL_STATUS_IN_DOUBT
    if isinstance(refusal, errors.OnceKeyTaken):
        refusal = once_keys.already_used(roll.receiver, roll.once_key)
    roll.refusal.CopyFrom(refusal.to_refusal())
    if roll.refusal.operation >= len(payment_of(roll)):  # The caller knows of no others.
        roll.refusal.ClearField("operation")
    return roll


def _voids(roll: pb.RollRecord, refusal: errors.Refused) -> bool:
    """Whether the result had no part in the refusal. Otherwise a player could refuse bad results."""
    if isinstance(refusal, _PAST_KNOWING):
        return False
    before_the_loot = refusal.operation is not None and refusal.operation <= guard_of(roll)
    nothing_was_rolled = roll.kind == pb.ROLL_KIND_SPAWN
    return before_the_loot or nothing_was_rolled or isinstance(refusal, _BEFORE_ANY_OPERATION)


def _granting(roll: pb.RollRecord, containers: Sequence[str], target: Item | None) -> list[Operation]:
    """Returns the operations that change a Grant's target and add its loot."""
    change = targets.change(target, roll) if target else []
    if not (loot := loot_of(roll)):
        return change
    adding = Operation(add=AddOperation(items=loot))
    adding.add.to.containers.extend(containers)
    # Were a lack of room to refuse it, a nearly full bag would buy free re-rolls.
    adding.add.to.on_no_room = NO_ROOM_POLICY_OVERFLOW
    # The change may take away a container that the guard found, so loot for such a one lands first. Other
    # loot lands last, so that it can take a destroyed target's place and cannot join its stack.
    return [adding, *change] if target and targets.may_hold(target, containers) else [*change, adding]


class RollBuilder:
    """Makes the rolls of one receipt. Any replica gets the same ones in the same situation."""

    def __init__(self, receipt: Receipt, spec: RollSpec, settings: LootSettings) -> None:
        self.receipt = receipt
        self.spec = spec
        self._order = receipt.order
        self._settings = settings
        self._points: Points | None = None

    def build(self, index: int, now: Situation, first_point: int) -> StoredRoll:
        """Returns the roll of one share. Earlier ones have used the points before `first_point`.

        One that is objected to has its refusal and no transaction. It is recorded all the same, so that every
        try of the request gets one answer.
        """
        order, recent_ms = self._order, self._settings.recent_ms(self._order.kind)
        roll = self._roll(index, now)
        if roll.HasField("refusal"):
            delivery = Delivery(b"", self._window_ms(), recent_ms, order.once_ms)
            return StoredRoll(roll.player or roll.receiver, roll, 0, delivery, is_new=True)
        target = now.target if isinstance(now.target, Item) else None
        transaction, stacks = self._transaction(roll, order.shares[index].terms, first_point, target)
        if order.once_key:
            key = once_keys.shared_key(
                order.kind, order.once_key, self.receipt.call_id, order.once_ms, recent_ms
            )
            transaction.shared_once_key.CopyFrom(key)
        if order.once_key or roll.player not in ("", roll.receiver):
            # Erasing the player, or losing the ledger, removes the roll and leaves the receipt. So the
            # roll's own key must outlast that.
            once_seconds = min(order.once_ms or recent_ms, recent_ms) / 1000 if order.once_key else 0
            receipt_seconds = max(once_seconds, self._settings.receipt_seconds)
            transaction.once_key_seconds = receipt_seconds
        delivery = Delivery(transaction.SerializeToString(), self._window_ms(), recent_ms, order.once_ms)
        return StoredRoll(roll.player or roll.receiver, roll, stacks, delivery, is_new=True)

    def _window_ms(self) -> int:
        """Returns how long the delivery may be tried. A drop is not worth it once it would have despawned."""
        request, longest = self._order.request, self._settings.drop_delivery_seconds
        if isinstance(request, pb.GrantRequest):
            return in_ms(self._settings.grant_delivery_seconds)
        return in_ms(
            min(longest, max(request.terms.lifetime_seconds or longest, SHORTEST_DROP_WINDOW_SECONDS))
        )

    def _transaction(
        self, roll: pb.RollRecord, terms: DropTerms | None, first_point: int, target: Item | None
    ) -> tuple[Transaction, int]:
        """Returns the delivery, and how many points on the ground it takes."""
        order, request = self._order, self._order.request
        transaction = Transaction(
            owner=order.receiver, request_id=roll.id, once_key=once_keys.of_roll(roll.id), note=request.note
        )
        transaction.on_behalf_of = caller_name.get()
        if (trace_id := calls.trace_id.get()) != order.request_id:  # The roll has the request id already.
            transaction.trace_id = trace_id
        if isinstance(request, pb.GrantRequest):
            transaction.claim = request.claim
            transaction.operations.extend(payment_of(roll))
        if target:
            transaction.operations.append(targets.guard(target))
        headroom = transaction.operations.add().expect.headroom
        self._ask_for_the_worst_case(headroom, terms)
        if isinstance(request, pb.GrantRequest):
            headroom.to.containers.extend(request.containers)
            transaction.operations.extend(_granting(roll, request.containers, target))
            return transaction, 0
        headroom.to.at.container = request.scatter.container or DEFAULT_GROUND
        headroom.to.at.point.SetInParent()
        if not (loot := loot_of(roll)):
            return transaction, 0
        add = transaction.operations.add().add
        add.to.on_no_room = NO_ROOM_POLICY_OVERFLOW
        if terms:
            add.to.drop.CopyFrom(terms)
        self._scatter(loot, request.scatter, first_point, add)
        return transaction, len(add.items)

    def _ask_for_the_worst_case(self, headroom: Headroom, terms: DropTerms | None) -> None:
        worst, splits = self.spec.worst_case, self.spec.splits
        party = terms.reserved_for if terms else ()
        reservations = sum([len(owner.encode()) + limits.RESERVATION_OVERHEAD for owner in party])
        headroom.stacks = max(1, worst.stacks)
        headroom.attribute_bytes = worst.attribute_bytes + worst.stacks * reservations
        headroom.stack_bytes = self.spec.stack_bytes
        if splits.weights:
            headroom.splits = min(len(splits.weights), worst.stacks)
            headroom.split_attribute_bytes = splits.attribute_bytes + reservations

    def _roll(self, index: int, now: Situation) -> pb.RollRecord:
        receipt, order, request = self.receipt, self._order, self._order.request
        player, alone = order.shares[index].player, len(order.shares) == 1
        roll = pb.RollRecord(
            id=receipt.roll_id(index),
            kind=order.kind,
            status=pb.ROLL_STATUS_PENDING,
            player=player,
            receiver=order.receiver,
            request_id=order.request_id,
            once_key=order.once_key,
            note=request.note,
        )
        if isinstance(request, pb.SpawnRequest):
            roll.results.add(items=request.items)
            return roll
        assert self.spec.rolling
        (ruleset, plan), needs = self.spec.rolling, self.spec.needs
        roll.origin.CopyFrom(request.origin)
        roll.context.CopyFrom(request.context)
        roll.tables_version, roll.draws = receipt.tables_version, order.draws
        if needs.is_timed:
            roll.context.time_ms, roll.windows_since_ms = now.time_ms, needs.windows_since(now.time_ms)
        if isinstance(now.target, Item):
            roll.context.level = roll.context.level or now.target.level
        if needs.is_timed or needs.target:
            plan = ruleset.plan(*read_subject(roll.origin, roll.context))
        if isinstance(request, pb.GrantRequest):
            roll.cost.extend(request.cost or (() if request.free else cost_of(plan, order.draws)))
            roll.operations.extend(request.operations)
            roll.target = request.target.id
        try:
            if isinstance(request, pb.GrantRequest) or needs.has_counters:
                objections.check(order.grant, roll, self.spec, plan, now)
        except errors.Refused as objection:
            roll.refusal.CopyFrom(objection.to_refusal())
            return roll
        roll.seed = receipt.seed if alone else derived_seed(receipt.seed, f"member {player}")
        results, after = roll_results(ruleset, plan, roll.seed, now.counters, order.draws)
        roll.results.extend(results)
        if player and after:
            roll.pity_before.update({counter: now.counters.get(counter, 0) for counter in after})
            roll.pity_after.update(after)
        return roll

    def _scatter(
        self, loot: Sequence[NewItem], scatter: pb.Scatter, first_point: int, add: AddOperation
    ) -> None:
        stacks = [(item, count) for item in loot for count in self._stack_counts(item)]
        self._points = self._points or Points(scatter, derived_seed(self.receipt.seed, "scatter"))
        for (item, count), point in zip(stacks, self._points.take(first_point, len(stacks)), strict=True):
            stack = add.items.add()
            stack.CopyFrom(item)
            stack.count, stack.at.container = count, scatter.container or DEFAULT_GROUND
            stack.at.point.CopyFrom(point)

    def _stack_counts(self, item: NewItem) -> list[int]:
        count = item.count or 1
        limit = self.spec.max_stacks.get(item.definition, count)
        return [min(left, limit) for left in range(count, 0, -limit)]
