"""Logged rolls as people read them."""

from collections.abc import Mapping, Sequence

from haversack import attributes_of
from haversack.v1 import loot_pb2 as pb
from haversack.v1.operations_pb2 import Lot, NewItem
from haversack_loot.tables.counters import BOX, LIMIT, UNTIL
from haversack_tools.text.entries import word_for
from haversack_tools.text.times import moment


def headline_of(roll: pb.RollRecord) -> str:
    words = [word_for(pb.RollKind, roll.kind)]
    if kind := roll.origin.WhichOneof("origin"):
        words.append(f"of {kind} {getattr(roll.origin, kind)}")
    if roll.target:
        words.append(f"on item {roll.target}")
    return f"{' '.join(words)} to {roll.receiver}, {word_for(pb.RollStatus, roll.status).replace('_', ' ')}"


def outcome_of(roll: pb.RollRecord) -> str:
    parts = [loot_of(roll.results)] if roll.results else []
    if price := price_paid(roll):
        parts.append(f"price: {', '.join(map(_lot, price))}")
    if roll.HasField("refusal"):
        parts.append(f"refused: {roll.refusal.message}")
    if roll.HasField("settlement"):
        settlement = roll.settlement
        who = "the history" if settlement.by_history else settlement.caller or "hand"
        parts.append(f"settled by {who}" + (f" {settlement.note!r}" if settlement.note else ""))
    return "; ".join(["on its way", *parts] if roll.status == pb.ROLL_STATUS_PENDING else parts)


def price_paid(roll: pb.RollRecord) -> list[Lot]:
    return [*(each.remove.lot for each in roll.operations if each.HasField("remove")), *roll.cost]


def loot_of(results: Sequence[pb.LootResult]) -> str:
    items = [item for result in results for item in (*result.items, *result.materials)]
    modifiers = [each for result in results for each in result.modifiers if not each.HasField("item")]
    return ", ".join([*map(_item, items), *(f"modifier {each.name}" for each in modifiers)]) or "nothing"


def _item(item: NewItem) -> str:
    details = [f"level {item.level}"] if item.level > 1 else []
    details += [f"{name}={value!r}" for name, value in sorted(attributes_of(item).items())]
    return f"{item.count or 1:,} × {item.definition}" + (f" ({', '.join(details)})" if details else "")


def _lot(lot: Lot) -> str:
    name = lot.definition or lot.tag or f"item {lot.item.id}"
    return f"{lot.count:,} × {name}" if lot.count else name


def meaning_of(counter: str, counters: Mapping[str, int]) -> str:
    """Says what one of a player's counters counts."""
    if counter.startswith(LIMIT):
        until = counters.get(counter + UNTIL)
        return f"hits, until {moment(until * 1000)}" if until else "hits"
    return "prizes taken" if counter.startswith(BOX) else "misses since the last hit"
