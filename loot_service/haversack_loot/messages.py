"""Between the contract's messages and the roller's own values."""

from collections.abc import Mapping
from typing import NamedTuple

from haversack import limits, values
from haversack.errors import InvalidRequest
from haversack.v1 import loot_pb2 as pb
from haversack.v1.operations_pb2 import NewItem
from haversack_kit import checks
from haversack_loot.odds import Odds
from haversack_loot.tables.context import Context
from haversack_loot.tables.roller import Draw, Rolled, Roller
from haversack_loot.tables.ruleset import OriginKind, Plan, Ruleset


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
    )


def read_draws(draws: int) -> int:
    return checks.integer(draws, "draws", 0, limits.PICKS_IN_ROLL) or 1


def read_counters(counters: Mapping[str, int], field: str) -> dict[str, int]:
    names = checks.identifiers(list(counters), f"{field} name", limits.PITY_COUNTERS)
    return {
        name: checks.integer(counters[name], f"{field}[{name!r}]", 0, limits.STACK_COUNT) for name in names
    }


def roll_results(
    ruleset: Ruleset, plan: Plan, seed: int, misses: Mapping[str, int], draws: int
) -> tuple[list[pb.LootResult], dict[str, int]]:
    """The result of each draw, and the counters afterwards."""
    roller = Roller.seeded(ruleset, plan, seed, misses)
    return [_result(roller.draw()) for _ in range(draws)], roller.misses


def odds_response(ruleset: Ruleset, plan: Plan, odds: Odds) -> pb.GetOddsResponse:
    eligible = () if plan.table is None else ruleset.entries(plan.table, plan.context).entries
    entries = [
        pb.EligibleEntry(
            item=entry.item or "",
            table=entry.table or "",
            weight=plan.context.weight_of(entry),
            chance=entry.chance,
        )
        for entry in eligible
    ]
    return pb.GetOddsResponse(
        items=[
            pb.ItemOdds(definition=item, chance=chance, mean=mean)
            for item, (chance, mean) in odds.items.items()
        ],
        nothing=odds.nothing,
        estimated_from=odds.estimated_from,
        entries=entries,
        total_weight=sum(entry.weight for entry in entries),
    )


def _result(draw: Draw) -> pb.LootResult:
    result = pb.LootResult(total_rolls=draw.total_rolls)
    for rolled in draw.items:
        _describe(rolled, result.items.add())
    for rolled in draw.materials:
        _describe(rolled, result.materials.add())
    return result


def _describe(rolled: Rolled, item: NewItem) -> None:
    item.definition, item.count, item.level = rolled.item, rolled.amount, rolled.level
    for name, value in rolled.attributes.items():
        item.attributes[name].CopyFrom(values.attribute_value(value))
    if rolled.contents:
        item.contents.extend(each.as_message() for each in rolled.contents)
