"""Turns a ticket into rolls, each with the transaction that delivers it. No I/O happens here."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from haversack import calls, limits, ops
from haversack.v1 import loot_pb2 as pb
from haversack.v1.inventory_pb2 import Transaction
from haversack.v1.operations_pb2 import NO_ROOM_POLICY_OVERFLOW, AddOperation, DropTerms, Headroom, NewItem
from haversack_kit.content import attributes
from haversack_kit.server.auth import caller_name
from haversack_loot.delivery.scatter import Spots
from haversack_loot.messages import roll_results
from haversack_loot.storage.receipts import Ticket
from haversack_loot.tables.roller import derived_seed
from haversack_loot.tables.ruleset import Plan, Ruleset
from haversack_loot.tables.worst_case import Load, Splits

DEFAULT_GROUND = "ground"


class Basis(NamedTuple):
    """What an order means under one version of the content."""

    tables_version: int
    rolling: tuple[Ruleset, Plan] | None
    """None for a Spawn."""
    worst_case: Load
    """Of one roll."""
    splits: Splits
    stack_bytes: int
    """The most for one stack, or 0 for the usual."""
    max_stacks: Mapping[str, int]


class Shipment(NamedTuple):
    roll: pb.RollRecord
    transaction: Transaction
    stacks: int
    """How many points on the ground it takes."""


def load_of(items: Iterable[NewItem], max_stacks: Mapping[str, int]) -> Load:
    load = Load()
    for item in items:
        stacks = -(-(item.count or 1) // max_stacks[item.definition])
        load += Load(0, 1, _cargo(item)) * stacks
    return load


def splits_of(items: Iterable[NewItem], weights: Mapping[str, float]) -> Splits:
    splits = Splits()
    for item in items:
        if item.count > 1:
            splits = splits.including(weights.get(item.definition), _cargo(item))
    return splits


def _cargo(item: NewItem) -> int:
    encoded = attributes.encode(item.attributes, "attributes")
    return attributes.size_in_bytes(encoded) + len(encoded) * limits.ATTRIBUTE_OVERHEAD


class Packer:
    def __init__(self, ticket: Ticket, basis: Basis) -> None:
        self._ticket = ticket
        self._order = ticket.order
        self._basis = basis
        self._spots: Spots | None = None

    def pack(self, index: int, misses: Mapping[str, int], first_spot: int) -> Shipment:
        """The order's roll with this index. Earlier ones have used the points before `first_spot`."""
        order, request = self._order, self._order.request
        roll = self._roll(index, misses)
        loot = [item for result in roll.results for item in (*result.items, *result.materials)]
        transaction = Transaction(
            owner=order.receiver, request_id=roll.id, once_key=f"roll:{roll.id}", note=request.note
        )
        transaction.on_behalf_of = caller_name.get()
        if (trace_id := calls.trace_id.get()) != order.request_id:  # The roll has the request id already.
            transaction.trace_id = trace_id
        # Everything that may refuse the delivery comes first, and is the same whatever was rolled.
        if isinstance(request, pb.GrantRequest):
            transaction.claim = request.claim
            transaction.operations.extend(map(ops.remove, request.cost))
        headroom, terms = transaction.operations.add().expect.headroom, order.shares[index].terms
        self._ask_for_the_worst_case(headroom, terms)
        if isinstance(request, pb.GrantRequest):
            headroom.to.containers.extend(request.containers)
        else:
            headroom.to.at.container = request.scatter.container or DEFAULT_GROUND
            headroom.to.at.point.SetInParent()
        if not loot:
            return Shipment(roll, transaction, 0)
        add = transaction.operations.add().add
        # Were a lack of room to refuse it, a nearly full bag would buy free re-rolls.
        add.to.on_no_room = NO_ROOM_POLICY_OVERFLOW
        if isinstance(request, pb.GrantRequest):
            add.to.containers.extend(request.containers)
            add.items.extend(loot)
            return Shipment(roll, transaction, 0)
        if terms:
            add.to.drop.CopyFrom(terms)
        self._scatter(loot, request.scatter, first_spot, add)
        return Shipment(roll, transaction, len(add.items))

    def _ask_for_the_worst_case(self, headroom: Headroom, terms: DropTerms | None) -> None:
        worst, splits = self._basis.worst_case, self._basis.splits
        party = terms.reserved_for if terms else ()
        reservations = sum([len(owner.encode()) + limits.RESERVATION_OVERHEAD for owner in party])
        headroom.stacks = max(1, worst.stacks)
        headroom.attribute_bytes = worst.attribute_bytes + worst.stacks * reservations
        headroom.stack_bytes = self._basis.stack_bytes
        if splits.weights:
            headroom.splits = min(len(splits.weights), worst.stacks)
            headroom.split_attribute_bytes = splits.attribute_bytes + reservations

    def _roll(self, index: int, misses: Mapping[str, int]) -> pb.RollRecord:
        ticket, order, request = self._ticket, self._order, self._order.request
        player, alone = order.shares[index].player, len(order.shares) == 1
        roll = pb.RollRecord(
            id=ticket.id if alone else f"{ticket.id}.{index}",
            kind=order.kind,
            status=pb.ROLL_STATUS_PENDING,
            player=player,
            receiver=order.receiver,
            request_id=order.request_id,
            once_key=order.once_key,
            note=request.note,
        )
        if isinstance(request, pb.GrantRequest):
            roll.cost.extend(request.cost)
        if isinstance(request, pb.SpawnRequest):
            roll.results.add(items=request.items)
            return roll
        assert self._basis.rolling
        roll.origin.CopyFrom(request.origin)
        roll.context.CopyFrom(request.context)
        roll.tables_version, roll.draws = ticket.tables_version, order.draws
        roll.seed = ticket.seed if alone else derived_seed(ticket.seed, f"member {player}")
        results, after = roll_results(*self._basis.rolling, roll.seed, misses, order.draws)
        roll.results.extend(results)
        if player and after:
            roll.pity_before.update({counter: misses.get(counter, 0) for counter in after})
            roll.pity_after.update(after)
        return roll

    def _scatter(
        self, loot: Sequence[NewItem], scatter: pb.Scatter, first_spot: int, add: AddOperation
    ) -> None:
        stacks = [(item, count) for item in loot for count in self._stack_counts(item)]
        self._spots = self._spots or Spots(scatter, derived_seed(self._ticket.seed, "scatter"))
        for (item, count), point in zip(stacks, self._spots.take(first_spot, len(stacks)), strict=True):
            stack = add.items.add()
            stack.CopyFrom(item)
            stack.count, stack.at.container = count, scatter.container or DEFAULT_GROUND
            stack.at.point.CopyFrom(point)

    def _stack_counts(self, item: NewItem) -> list[int]:
        count = item.count or 1
        limit = self._basis.max_stacks.get(item.definition, count)
        return [min(left, limit) for left in range(count, 0, -limit)]
