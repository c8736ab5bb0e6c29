"""Turns a ticket into rolls, each with the transaction that delivers it. No I/O happens here."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from haversack import ops
from haversack.v1 import loot_pb2 as pb
from haversack.v1.inventory_pb2 import Transaction
from haversack.v1.operations_pb2 import NewItem, Operation
from haversack_kit import attributes
from haversack_loot.messages import roll_results
from haversack_loot.orders import Share
from haversack_loot.roller import derived_seed
from haversack_loot.ruleset import Plan, Ruleset
from haversack_loot.scatter import Spots
from haversack_loot.tickets import Ticket
from haversack_loot.worst_case import Load

DEFAULT_GROUND = "ground"


@dataclass(frozen=True)
class Basis:
    """What an order means under one version of the content."""

    tables_version: int
    rolling: tuple[Ruleset, Plan] | None
    """None for a Spawn."""
    worst_case: Load
    """Of one roll."""
    max_stacks: Mapping[str, int]


@dataclass(frozen=True)
class Shipment:
    roll: pb.RollRecord
    transaction: Transaction
    stacks: int
    """How many points on the ground it takes."""


def load_of(items: Iterable[NewItem], max_stacks: Mapping[str, int]) -> Load:
    load = Load()
    for item in items:
        stacks = -(-(item.count or 1) // max_stacks[item.definition])
        load += (
            Load(0, 1, attributes.size_in_bytes(attributes.encode(item.attributes, "attributes"))) * stacks
        )
    return load


class Packer:
    def __init__(self, ticket: Ticket, basis: Basis) -> None:
        self._ticket = ticket
        self._order = ticket.order
        self._basis = basis

    def pack(self, index: int, misses: Mapping[str, int], first_spot: int) -> Shipment:
        """The order's roll with this index. Earlier ones have used the points before `first_spot`."""
        order, request = self._order, self._order.request
        share = order.shares[index]
        roll = self._roll(index, misses)
        loot = [item for result in roll.results for item in (*result.items, *result.materials)]
        # Everything that may refuse the delivery comes first, and is the same whatever was rolled.
        worst = self._basis.worst_case
        guards = [
            *map(ops.remove, roll.cost),
            ops.expect_headroom(max(1, worst.stacks), worst.attribute_bytes),
        ]
        if order.scatter is not None:
            loot = self._scattered(loot, order.scatter, first_spot)
        transaction = Transaction(
            owner=order.receiver,
            request_id=roll.id,
            once_key=f"roll:{roll.id}",
            operations=[*guards, self._add(loot, share)] if loot else guards,
            claim=request.claim if isinstance(request, pb.GrantRequest) else 0,
            note=request.note,
        )
        return Shipment(roll, transaction, 0 if order.scatter is None else len(loot))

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
            cost=request.cost if isinstance(request, pb.GrantRequest) else (),
            note=request.note,
        )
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
        if player:
            roll.pity_before.update({counter: misses.get(counter, 0) for counter in after})
            roll.pity_after.update(after)
        return roll

    def _add(self, loot: Sequence[NewItem], share: Share) -> Operation:
        request = self._order.request
        containers = request.containers if isinstance(request, pb.GrantRequest) else None
        # Were a lack of room to refuse it, a nearly full bag would buy free re-rolls.
        return ops.add_items(loot, to=containers, on_no_room="overflow", drop=share.terms)

    def _scattered(self, loot: Sequence[NewItem], scatter: pb.Scatter, first_spot: int) -> list[NewItem]:
        stacks = [stack for item in loot for stack in self._in_stacks(item)]
        for stack, point in zip(stacks, self._spots.take(first_spot, len(stacks)), strict=True):
            stack.at.container = scatter.container or DEFAULT_GROUND
            stack.at.point.CopyFrom(point)
        return stacks

    def _in_stacks(self, item: NewItem) -> Iterator[NewItem]:
        count = item.count or 1
        limit = self._basis.max_stacks.get(item.definition, count)
        for left in range(count, 0, -limit):
            stack = NewItem()
            stack.CopyFrom(item)
            stack.count = min(left, limit)
            yield stack

    @cached_property
    def _spots(self) -> Spots:
        assert self._order.scatter is not None
        return Spots(self._order.scatter, derived_seed(self._ticket.seed, "scatter"))
