"""Why a roll is not to be made, as things stand when it is recorded. No result has a part in any of these."""

from collections.abc import Mapping
from typing import NamedTuple

from haversack import attributes_of, errors
from haversack.v1 import loot_pb2 as pb
from haversack.v1.state_pb2 import Item
from haversack_kit.content import attributes
from haversack_loot.roll_spec import NEEDS_A_PLAYER, RollSpec
from haversack_loot.tables.counters import Counters
from haversack_loot.tables.fields import time_as_text
from haversack_loot.tables.modifiers import is_number
from haversack_loot.tables.ruleset import Plan, Ruleset
from haversack_loot.tables.supply import Supply


class Situation(NamedTuple):
    """What has been read for one try at recording a roll."""

    counters: Mapping[str, int]
    time_ms: int
    latest_version: int = 0
    """Of the tables. Read only for a Grant that expects one."""
    target: Item | errors.Refused | None = None


def check(grant: pb.GrantRequest, roll: pb.RollRecord, spec: RollSpec, plan: Plan, now: Situation) -> None:
    """Raises the refusal, if there is one. `roll` has its cost, and no results yet."""
    assert spec.rolling
    ruleset, counters = spec.rolling[0], Counters(now.counters)
    is_paid = bool(roll.cost) or any(each.HasField("remove") for each in roll.operations)
    if spec.needs_player and not roll.player and ruleset.uses_counters(plan):
        raise errors.InvalidRequest(NEEDS_A_PLAYER)
    if roll.kind == pb.ROLL_KIND_GRANT:
        _check_it_is_as_shown(grant, spec, now)
        _check_it_is_open(ruleset, plan, is_paid)
    if spec.needs.limits:
        _check_the_box_is_not_overdrawn(ruleset, plan, counters, roll.draws)
    if is_paid:
        _check_the_last_draw_can_give(ruleset, plan, counters, roll.draws)
    if isinstance(now.target, errors.Refused):
        raise now.target
    if now.target:
        _check_target(now.target, spec, plan)


def _check_it_is_as_shown(grant: pb.GrantRequest, spec: RollSpec, now: Situation) -> None:
    expected = grant.expected_tables_version
    if (
        grant.HasField("expected_tables_version")
        and not expected == spec.tables_version == now.latest_version
    ):
        raise errors.VersionConflict(f"the tables are at version {now.latest_version}, not {expected}")
    if grant.shown_at_ms and (since := spec.needs.windows_since(now.time_ms)) > grant.shown_at_ms:
        raise errors.VersionConflict(
            f"a window opened or closed at {time_as_text(since)}, after the odds were shown"
        )


def _check_it_is_open(ruleset: Ruleset, plan: Plan, is_paid: bool) -> None:
    table, time_ms = ruleset.tables.get(plan.table or ""), plan.context.time_ms
    if table and not table.is_open(time_ms) and (is_paid or not plan.guaranteed_items):
        is_early = table.since and time_ms < table.since
        when = (
            f"opens at {time_as_text(table.since or 0)}"
            if is_early
            else f"closed at {time_as_text(table.until or 0)}"
        )
        raise errors.NothingToDrop(f"table {plan.table!r} {when}")


def _check_the_box_is_not_overdrawn(ruleset: Ruleset, plan: Plan, counters: Counters, draws: int) -> None:
    """Refuses draws of a box that are sure to ask for more prizes than it has left."""
    name, context = plan.table, plan.context
    if name is None or not (ruleset.tables[name].box and ruleset.tables[name].is_open(context.time_ms)):
        return
    wanted = draws * Supply(ruleset, plan, counters).sure_picks(name, context.quantity, context.guaranteed)
    if (
        ruleset.entries(name, context).entries
        and (left := ruleset.picks_left(name, context, counters)) < wanted
    ):
        raise errors.LimitReached(
            f"table {name!r} has {left:,} left for this player, and the call asks for {wanted:,}"
        )


def _check_the_last_draw_can_give(ruleset: Ruleset, plan: Plan, counters: Counters, draws: int) -> None:
    if (left := Supply(ruleset, plan, counters).draws_left()) >= draws:
        return
    if left or Supply(ruleset, plan, Counters({})).draws_left():
        raise errors.LimitReached(
            f"table {plan.table!r} has something for this player in at most {int(left):,} more draws, "
            f"and the call asks for {draws:,}"
        )
    raise errors.NothingToDrop(
        "nothing can drop for this player at this level, time and tags, so the price was not taken"
    )


def _check_target(target: Item, spec: RollSpec, plan: Plan) -> None:
    """Refuses a target that any of the table's results would not suit."""
    assert spec.worst_cases and plan.table
    encoded = attributes.encode(target.attributes, "the target's attributes")
    sizes = {name: attributes.size_in_bytes({name: value}) for name, value in encoded.items()}
    if excess := spec.worst_cases.attribute_excess(plan.table, sizes, plan.context.quantity):
        raise errors.LimitExceeded(f"item {target.id!r} is too full: the modifiers {excess}")
    incremented = spec.worst_cases.incremented(plan.table)
    for name, value in attributes_of(target).items():
        if name in incremented and not is_number(value):
            raise errors.AttributeOutOfRange(
                f"the modifiers add to {name!r}, which on item {target.id!r} is no number"
            )
