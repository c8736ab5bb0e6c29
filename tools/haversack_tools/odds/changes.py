"""How the odds differ between two versions of a pack."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from haversack_loot.odds import ItemOdds, Odds, Outcome, TagsOf, odds_of
from haversack_loot.tables.context import Context
from haversack_loot.tables.fields import time_as_text
from haversack_loot.tables.references import all_entries, all_materials, lineage
from haversack_loot.tables.ruleset import joined
from haversack_loot.tables.schema import Entry
from haversack_tools.odds.terms import price_of, terms_of
from haversack_tools.odds.workbench import Origin, Workbench, taggers_of
from haversack_tools.text.figures import label
from haversack_tools.text.unknown_names import unknown

MOST_CONTEXTS = 400
MOST_WAYS = 10_000
NO_DROPS = Odds({}, nothing=1)


@dataclass(frozen=True)
class Move:
    """How the odds of one item, tag or modifier differ, in one context."""

    item: str
    context: Context
    old: ItemOdds
    new: ItemOdds
    estimated: bool

    @property
    def size(self) -> tuple[float, float]:
        # Rounding lets the plainest context win a tie.
        return round(abs(self.new.chance - self.old.chance), 12), round(
            abs(self.new.mean - self.old.mean), 12
        )


@dataclass(frozen=True)
class OddsChange:
    origin: Origin
    status: str
    contexts: int
    moves: list[Move]
    terms: dict[str, tuple[str, str]]
    """The old and the new ones, of each outcome whose terms differ, and of the price."""


def odds_changes(
    benches: Sequence[Workbench],
    table: str | None,
    given: Context,
    item_tags: Sequence[str] | None,
    *,
    vary_level: bool,
) -> list[OddsChange]:
    """Compares every table, source and pool of the old and the new pack, or those of one name."""
    taggers = taggers_of(benches, item_tags)
    origins = list(dict.fromkeys(benches[1].origins + benches[0].origins))
    wanted = [origin for origin in origins if table in (None, origin.name)]
    if table is not None and not wanted:
        raise unknown("table, source or pool", table, [origin.name for origin in origins])
    changes = []
    for origin in wanted:
        before, after = (
            _definition(bench, tags_of, origin) for bench, tags_of in zip(benches, taggers, strict=True)
        )
        if before != after:
            entries = [e for bench in benches if origin in bench.origins for e in bench.entries_of(origin)]
            times = [given.time_ms] if given.time_ms else _times(benches, origin)
            tag_sets = {given.tags} if given.tags else _tag_sets(benches, origin, entries)
            contexts = _contexts(entries, given, times, tag_sets, vary_level=vary_level)
            status = "added" if before is None else "removed" if after is None else "changed"
            moves, terms = (
                _largest_moves(benches, taggers, origin, contexts),
                _new_terms(benches, origin, contexts),
            )
            changes.append(OddsChange(origin, status, len(contexts), moves, terms))
    return changes


def _definition(bench: Workbench, tags_of: TagsOf, origin: Origin) -> object:
    """Returns all the content that the origin's odds depend on, or None if the pack lacks the origin."""
    if origin not in bench.origins:
        return None
    tables = bench.ruleset.tables
    used = {
        ancestor: tables[ancestor] for name in bench.tables_of(origin) for ancestor in lineage(tables, name)
    }
    # An item that stacks drops at level 1, and its modifiers are drawn at that level.
    items = [
        (tags_of(reward.item), reward.modifiers and reward.item in bench.stackable)
        for reward in bench.rewards_of(origin)
        if reward.item is not None
    ]
    return bench.ruleset.plan(*origin, Context()), used, items


def _times(benches: Sequence[Workbench], origin: Origin) -> list[int]:
    """Returns the present and each later edge of a window, or just 0 if time makes no difference."""
    rulesets = [bench.ruleset for bench in benches if origin in bench.origins]
    edges, now_ms = (
        joined(each.needs(each.plan(*origin, Context())) for each in rulesets).times,
        benches[0].now_ms,
    )
    return [now_ms, *sorted(edge for edge in edges if edge > now_ms)] if edges else [0]


def _tag_sets(benches: Sequence[Workbench], origin: Origin, entries: Sequence[Entry]) -> set[tuple[str, ...]]:
    """Returns the sets of tags to try.

    They are none, all the required ones together, and each entry's: alone, and with those on the way to it.
    """
    found: list[Iterable[str]] = [(), (tag for entry in entries for tag in entry.required_tags)]
    for entry in entries:
        found += [entry.required_tags, *([tag] for tag in entry.forbidden_tags)]
    for bench in (bench for bench in benches if origin in bench.origins):
        for outer, entry in islice(_under_tags(bench, origin), MOST_WAYS):
            needed = outer.union(entry.required_tags)
            found += [needed, *(needed | {tag} for tag in entry.forbidden_tags)]
    return {tuple(sorted(set(tags))) for tags in found}


def _under_tags(bench: Workbench, origin: Origin) -> Iterator[tuple[frozenset[str], Entry]]:
    """Yields each entry that lies under others which require tags, after the tags of one way to it."""
    tables = bench.ruleset.tables
    waiting = [(name, frozenset[str]()) for name in bench.tables_of(origin)]
    seen = set()
    while waiting:
        if (way := waiting.pop()) in seen:
            continue
        seen.add(way)
        name, outer = way
        waiting += [(other, outer) for other in tables[name].also]
        for entry in (*all_entries(tables, name), *all_materials(tables, name)):
            if outer:
                yield outer, entry
            inner = (each for prize in entry.prizes for each in (prize.table, prize.modifiers) if each)
            waiting += [(each, outer.union(entry.required_tags)) for each in inner]


def _contexts(
    entries: Sequence[Entry],
    given: Context,
    times: Sequence[int],
    tag_sets: set[tuple[str, ...]],
    *,
    vary_level: bool,
) -> list[Context]:
    levels = {given.level}
    for entry in entries if vary_level else ():
        levels |= {max(1, entry.min_level), entry.max_level + 1}
    tried = [(tags, level, time) for time in times for tags in sorted(tag_sets) for level in sorted(levels)]
    spread = tried[:: math.ceil(len(tried) / MOST_CONTEXTS)]
    return [replace(given, level=level, tags=tags, time_ms=time) for tags, level, time in spread]


def _largest_moves(
    benches: Sequence[Workbench], taggers: Sequence[TagsOf], origin: Origin, contexts: Sequence[Context]
) -> list[Move]:
    largest: dict[Outcome, Move] = {}
    for context in contexts:
        plans = {bench: bench.plan(origin, context) for bench in benches if origin in bench.origins}
        old, new = (
            odds_of(bench.ruleset, plans[bench], tags_of=tags_of) if bench in plans else NO_DROPS
            for bench, tags_of in zip(benches, taggers, strict=True)
        )
        in_effect = list(plans.values())[-1].context  # A source may have set the level and added tags.
        for each in (*new.outcomes, *old.outcomes):
            if not all(map(math.isclose, old.of(each), new.of(each))):
                estimated = bool(old.estimated_from or new.estimated_from)
                move = Move(label(each), in_effect, old.of(each), new.of(each), estimated)
                if each not in largest or move.size > largest[each].size:
                    largest[each] = move
    return sorted(largest.values(), key=lambda move: move.size, reverse=True)


def _new_terms(
    benches: Sequence[Workbench], origin: Origin, contexts: Sequence[Context]
) -> dict[str, tuple[str, str]]:
    def stated(bench: Workbench, context: Context) -> dict[str, str]:
        if origin not in bench.origins:
            return {}
        plan = bench.plan(origin, context)
        terms = {label(outcome): text for outcome, text in terms_of(bench.ruleset, plan).items()}
        return terms | {"(the price)": price_of(plan.cost)}

    found: dict[str, tuple[str, str]] = {}
    for context in contexts:
        old, new = (stated(bench, context) for bench in benches)
        for name in old | new:
            if (pair := (old.get(name, ""), new.get(name, "")))[0] != pair[1]:
                found.setdefault(name, pair)
    return found


def change_as_json(change: OddsChange) -> dict[str, Any]:
    items = {
        move.item: {
            "old": move.old._asdict(),
            "new": move.new._asdict(),
            "level": move.context.level,
            "tags": move.context.tags,
            "estimated": move.estimated,
        }
        | ({"at": time_as_text(move.context.time_ms)} if move.context.time_ms else {})
        for move in change.moves
    }
    terms = {name: {"old": old, "new": new} for name, (old, new) in change.terms.items()}
    described = {change.origin.kind: change.origin.name, "status": change.status, "items": items}
    return described | ({"terms": terms} if terms else {})
