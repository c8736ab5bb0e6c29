"""What a player must be told beside the odds: pity, limits, boxes, caps, windows and the price, in words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from haversack_kit.content.new_items import Ingredient
from haversack_loot.odds import Modified, Outcome
from haversack_loot.tables.context import Context
from haversack_loot.tables.fields import time_as_text
from haversack_loot.tables.modifiers import name_of
from haversack_loot.tables.ruleset import Plan, Ruleset
from haversack_loot.tables.schema import Entry, Limit, Pity, Prize, Reward, Windowed
from haversack_tools.text.figures import percent
from haversack_tools.text.terminal import counted

Terms = dict[Outcome, dict[str, None]]
"""Each outcome's terms, in order and without repeats."""

_UNITS = {"week": 7 * 86400, "day": 86400, "hour": 3600, "minute": 60, "second": 1}


def terms_of(ruleset: Ruleset, plan: Plan) -> dict[Outcome, str]:
    """Returns the terms of every entry and table on the ways to each outcome that has any."""

    @cache
    def in_table(name: str, context: Context) -> Terms:
        table, entries = ruleset.tables[name], ruleset.entries(name, context).entries
        if not table.is_open(context.time_ms):
            return {}
        found: Terms = defaultdict(dict)
        in_box = int(sum(entry.weight for entry in entries)) if table.box else 0
        for entry in (*entries, *ruleset.materials(name, context).entries):
            _add(found, of_prize(entry, context), list(_entry_terms(entry, in_box)))
        for other in table.also:
            _add(found, in_table(other, context), [])
        cap = [f"{name} gives at most {counted(table.max_drops, 'drop')}"] if table.max_drops else []
        for terms in found.values():
            terms.update(dict.fromkeys([*cap, *_window(table)]))
        return found

    def of_prize(prize: Prize, context: Context) -> Terms:
        if prize.item is not None:
            return of_item(prize.item, prize, context)
        if prize.table is not None:
            return in_table(prize.table, context)
        return {} if prize.nothing else {Modified("", name_of(prize)): {}}

    def of_item(item: str, reward: Reward, context: Context) -> Terms:
        level = ruleset.level_of(item, reward, context.level, reward.level_offset[1])
        drawn = in_table(reward.modifiers, context.for_modifiers(level)) if reward.modifiers else {}
        found: Terms = {
            Modified(item, key.modifier): drawn[key] for key in drawn if isinstance(key, Modified)
        }
        return found | {item: {}}

    everything: Terms = defaultdict(dict)
    for reward in plan.guaranteed_items:
        _add(everything, of_item(reward.item, reward, plan.context), [])
    _add(everything, in_table(plan.table, plan.context) if plan.table else {}, [])
    return {outcome: "; ".join(terms) for outcome, terms in everything.items() if terms}


def price_of(cost: Sequence[Ingredient]) -> str:
    return ", ".join(f"{each.count:,} × {each.item or each.tag}" for each in cost)


def _add(found: Terms, inner: Terms, outer: Sequence[str]) -> None:
    for outcome, terms in inner.items():
        found[outcome] |= dict.fromkeys(outer) | terms


def _entry_terms(entry: Entry, in_box: int) -> Iterator[str]:
    through = f"{entry.table}: " if entry.table else ""
    if entry.pity:
        yield through + _pity(entry.pity)
    if entry.limit and in_box:
        yield f"{through}{entry.limit.count:,} in a box of {in_box:,}, drawn without replacement"
    elif entry.limit:
        yield through + _limit(entry.limit)
    yield from _window(entry)


def _pity(rule: Pity) -> str:
    parts = (
        [f"{percent(rule.step)[:-1]} points more on each try from try {rule.starts_at:,}"]
        if rule.starts_at
        else []
    )
    parts += [f"certain on try {rule.certain_at:,}"] if rule.certain_at else []
    parts += [f"a hit resets {' and '.join(rule.resets)}"] if rule.resets else []
    return f"pity {rule.counter}, {', '.join(parts)}"


def _limit(limit: Limit) -> str:
    text = f"at most {limit.count:,} for each player"
    if limit.per_seconds:
        unit = next(unit for unit, seconds in _UNITS.items() if limit.per_seconds % seconds == 0)
        text += f" every {counted(limit.per_seconds // _UNITS[unit], unit).removeprefix('1 ')}"
    if (instead := limit.otherwise) and instead.item:
        low, high = instead.count
        return f"{text}, then {low:,}{f' to {high:,}' * (low < high)} × {instead.item}"
    return f"{text}, then {instead.table or name_of(instead) or 'nothing'}" if instead else text


def _window(timed: Windowed) -> list[str]:
    ends = [
        f"{word} {time_as_text(time)}"
        for word, time in (("from", timed.since), ("until", timed.until))
        if time
    ]
    return [" ".join(ends)] if ends else []
