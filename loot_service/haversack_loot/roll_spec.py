"""What an order's rolls are under one version of the content, and the most that each can make."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from haversack import errors, limits
from haversack.v1.operations_pb2 import NewItem
from haversack_loot.messages import Subject
from haversack_loot.orders import Order
from haversack_loot.tables.load import Load, Splits, contents_load, stack_load
from haversack_loot.tables.ruleset import NO_NEEDS, Needs, Plan, Ruleset
from haversack_loot.tables.worst_case import WorstCases

SPECS_KEPT = 1024  # A game asks for the same few sources and levels again and again.
NEEDS_A_PLAYER = (
    "this table has pity, a limit or a box, and its odds hold only for a drop that names its player"
)


@dataclass(frozen=True)
class StackLimits:
    """What one catalog version says of the size of stacks, and what else this service must know of items."""

    version: int = 0
    max_stacks: Mapping[str, int] = field(default_factory=dict)
    retired: Collection[str] = ()
    weights: Mapping[str, float] = field(default_factory=dict)
    """Of the items that stack and weigh anything."""
    bulky: Mapping[str, int] = field(default_factory=dict)
    """The stored bytes of a stack, for the items that may take more than is usual."""
    limited: Collection[str] = ()
    """The items of which an owner may have only so many."""
    tags: Mapping[str, Sequence[str]] = field(default_factory=dict)
    new_ids: Mapping[str, str] = field(default_factory=dict)
    """By earlier id."""


class RollSpec(NamedTuple):
    tables_version: int
    rolling: tuple[Ruleset, Plan] | None
    """What to roll. None for a Spawn."""
    worst_case: Load
    """Of one roll."""
    splits: Splits
    stack_bytes: int
    """The most for one stack, or 0 for the usual."""
    max_stacks: Mapping[str, int]
    needs: Needs = NO_NEEDS
    needs_player: bool = False
    """Whether a counter is eligible when every window is open."""
    worst_cases: WorstCases | None = None
    counter_names: frozenset[str] = frozenset()


class Specs:
    """Finds the specs of one tables version under one catalog's limits, and keeps the latest."""

    def __init__(self, tables_version: int, ruleset: Ruleset, stacks: StackLimits) -> None:
        self.stacks = stacks
        self.of = lru_cache(SPECS_KEPT)(self._find)
        self._tables_version = tables_version
        self._ruleset = ruleset
        self._worst = WorstCases(
            ruleset.tables, stacks.max_stacks, stacks.weights, stacks.bulky, stacks.limited
        )

    def worst_case(self, plan: Plan, draws: int) -> Load:
        return self._worst.of_roll(plan.table, plan.context.quantity, plan.guaranteed_items, draws)

    def _find(self, subject: Subject, draws: int) -> RollSpec:
        plan = self._ruleset.plan(*subject)
        needs = self._ruleset.needs(plan)
        return RollSpec(
            self._tables_version,
            (self._ruleset, plan),
            self.worst_case(plan, draws),
            self._worst.splits(plan.table, plan.guaranteed_items),
            self._worst.stack_bytes(plan.table, plan.guaranteed_items),
            self.stacks.max_stacks,
            needs,
            self._ruleset.uses_counters(plan),
            self._worst,
            needs.counter_names,
        )


def definitions_in(items: Sequence[NewItem]) -> list[str]:
    return [name for item in items for name in (item.definition, *definitions_in(item.contents))]


def spawn_spec(items: Sequence[NewItem], stacks: StackLimits) -> RollSpec:
    for name in (names := definitions_in(items)):
        if name not in stacks.max_stacks:
            raise errors.ContentNotFound(f"there is no item {name!r}")
    load, splits = Load(), Splits()
    for item in items:
        count, stack = item.count or 1, stack_load(item)
        made = -(-count // stacks.max_stacks[item.definition]) + (item.definition in stacks.limited)
        load += stack * min(made, count) + contents_load(item.contents, stacks.max_stacks) * count
        if count > 1:
            splits = splits.including(stacks.weights.get(item.definition), stack.attribute_bytes)
    bulkiest = max(stacks.bulky.get(name, 0) for name in names)
    return RollSpec(0, None, load, splits, bulkiest, stacks.max_stacks)


def check(order: Order, spec: RollSpec) -> None:
    """Refuses an order that could pass a limit, or lacks the player or target that its table needs."""
    spec.worst_case.refuse_excess()
    if (stacks := spec.worst_case.stacks * len(order.shares)) > limits.ITEMS_IN_OWNER:
        raise errors.LimitExceeded(
            f"the party's rolls could make {stacks:,} stacks; a zone holds {limits.ITEMS_IN_OWNER:,}"
        )
    # With windows it depends on the roll's time, so objections.py judges it.
    if spec.needs_player and not order.shares[0].player and not spec.needs.times:
        raise errors.InvalidRequest(NEEDS_A_PLAYER)
    if spec.needs.target != order.grant.HasField("target"):
        raise errors.InvalidRequest(
            "this table gives modifiers, so it is for a Grant with a target"
            if spec.needs.target
            else "this table has no modifiers for the target"
        )
