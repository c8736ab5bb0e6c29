"""Between the contract's messages and the roller's own values."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from haversack import limits, values
from haversack.errors import InvalidRequest
from haversack.v1 import loot_pb2 as pb
from haversack.v1.operations_pb2 import Lot, NewItem
from haversack_kit import checks
from haversack_loot.odds import Odds, Tagged
from haversack_loot.tables.context import Context
from haversack_loot.tables.counters import UNTIL, Counters
from haversack_loot.tables.modifiers import Modifier, Step, name_of
from haversack_loot.tables.roller import Draw, Rolled, Roller
from haversack_loot.tables.ruleset import ROLLER_RULES, OriginKind, Plan, Ruleset
from haversack_loot.tables.schema import Tables

LATEST_TIME_MS = 253_402_300_799_999  # The end of the year 9999.


class Subject(NamedTuple):
    """What a request asks to have rolled. These are the arguments of `Ruleset.plan`."""

    kind: OriginKind
    name: str
    context: Context


def read_subject(origin: pb.LootOrigin, context: pb.LootContext) -> Subject:
    kind = origin.WhichOneof("origin")
    if kind is None:
        raise InvalidRequest("origin must name a table, a source or a pool")
    check = checks.tag if kind == "pool" else checks.identifier
    return Subject(kind, check(getattr(origin, kind), f"origin.{kind}"), read_context(context))


def read_context(context: pb.LootContext) -> Context:
    checks.number(abs(context.luck), "context.luck", limits.LUCK)
    quantity = context.quantity if context.HasField("quantity") else 1
    return Context(
        level=checks.integer(context.level, "context.level", 0, limits.LEVEL) or 1,
        tags=tuple(checks.tags(context.tags, "context.tags")),
        quantity=checks.number(quantity, "context.quantity", limits.PICKS_IN_ROLL),
        guaranteed=context.guaranteed,
        luck=context.luck,
        time_ms=checks.integer(context.time_ms, "context.time_ms", 0, LATEST_TIME_MS),
    )


def read_draws(draws: int) -> int:
    return checks.integer(draws, "draws", 0, limits.PICKS_IN_ROLL) or 1


def read_counters(counters: Mapping[str, int], field: str) -> dict[str, int]:
    names = checks.identifiers(list(counters), f"{field} name", limits.PITY_COUNTERS)
    return {
        name: checks.integer(counters[name], f"{field}[{name!r}]", 0, limits.STACK_COUNT) for name in names
    }


def roll_results(
    ruleset: Ruleset, plan: Plan, seed: int, stored: Mapping[str, int], draws: int
) -> tuple[list[pb.LootResult], dict[str, int]]:
    """The result of each draw, and the counters that they used as they are afterwards."""
    roller = Roller.seeded(ruleset, plan, seed, stored)
    return [_result(roller.draw()) for _ in range(draws)], roller.counters


def rules_for(tables: Tables, max_stacks: Mapping[str, int]) -> pb.RollerRules:
    """Returns the rules under which these tables would be published now."""
    named = {reward.item for _, reward in tables.rewards() if reward.item}
    return pb.RollerRules(
        number=ROLLER_RULES, stackable=sorted(item for item in named if max_stacks.get(item, 1) > 1)
    )


def cost_of(plan: Plan, draws: int) -> list[Lot]:
    return [
        Lot(definition=each.item, count=each.count * draws)
        if each.item
        else Lot(tag=each.tag or "", count=each.count * draws)
        for each in plan.cost
    ]


def eligible_entries(ruleset: Ruleset, plan: Plan, stored: Mapping[str, int]) -> list[pb.EligibleEntry]:
    context = plan.context
    if plan.table is None or not ruleset.tables[plan.table].is_open(context.time_ms):
        return []
    deck, is_weighted = (
        ruleset.entries_left(plan.table, context, Counters(stored)),
        ruleset.tables[plan.table].pick == "weighted",
    )
    return [
        pb.EligibleEntry(
            item=entry.item or "",
            table=entry.table or "",
            modifier=name_of(entry) if entry.is_modifier else "",
            weight=weight if is_weighted else 0,
            chance=entry.chance if is_weighted else context.chance_of(entry),
        )
        for entry, weight in zip(deck.entries, deck.weights(context), strict=True)
    ]


def odds_response(
    ruleset: Ruleset, plan: Plan, odds: Odds, stored: Mapping[str, int] | None, tags: Sequence[str]
) -> pb.GetOddsResponse:
    entries, needs = eligible_entries(ruleset, plan, stored or {}), ruleset.needs(plan)
    response = pb.GetOddsResponse(
        items=[
            pb.ItemOdds(definition=item, chance=chance, mean=mean)
            for item, (chance, mean) in odds.items.items()
        ],
        tags=[pb.TagOdds(tag=tag, **odds.of(Tagged(tag))._asdict()) for tag in tags],
        modifiers=[
            pb.ModifierOdds(
                definition=key.item, name=key.modifier, chance=each.chance, share=odds.share_of(key)
            )
            for key, each in odds.modifiers.items()
        ],
        nothing=odds.nothing,
        estimated_from=odds.estimated_from,
        entries=entries,
        total_weight=sum(entry.weight for entry in entries),
        cost=cost_of(plan, 1),
        until_ms=needs.windows_until(plan.context.time_ms),
    )
    if stored is not None:
        response.pity.update({name: stored.get(name, 0) for name in needs.pity})
        response.pity.update(
            {name: n for name, n in stored.items() if name.removesuffix(UNTIL) in needs.limits}
        )
    return response


def read_modifier(modifier: pb.Modifier) -> Modifier:
    steps = [
        Step(
            step.attribute,
            step.by.integer if step.by.HasField("integer") else step.by.number,
            *(getattr(step, bound) if step.HasField(bound) else None for bound in ("at_least", "at_most")),
        )
        for step in modifier.increments
    ]
    given = {
        name: getattr(value, value.WhichOneof("value") or "flag") for name, value in modifier.set.items()
    }
    return Modifier(modifier.name, modifier.unset, given, steps, modifier.destroy)


def _result(draw: Draw) -> pb.LootResult:
    result = pb.LootResult(total_rolls=draw.total_rolls)
    for index, rolled in enumerate(draw.items):
        _describe(rolled, result.items.add())
        for name in rolled.modifiers:
            result.modifiers.add(name=name, item=index)
    for rolled in draw.materials:
        _describe(rolled, result.materials.add())
    for name, unset, given, steps, destroy in draw.modifiers:
        modifier = result.modifiers.add(
            name=name, unset=unset, set=values.attribute_values(given), destroy=destroy
        )
        for step in steps:
            modifier.increments.add(**step._asdict() | {"by": values.attribute_value(step.by)})
    return result


def _describe(rolled: Rolled, item: NewItem) -> None:
    item.definition, item.count, item.level = rolled.item, rolled.amount, rolled.level
    for name, value in rolled.attributes.items():
        item.attributes[name].CopyFrom(values.attribute_value(value))
    if rolled.contents:
        item.contents.extend(each.as_message() for each in rolled.contents)
