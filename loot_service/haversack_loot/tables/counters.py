"""A player's counters, of pity, limits and boxes. Their names are a stored format.

NAME               pity: the tries missed
limit:NAME         a limit's hits
limit:NAME:until   if it has a period, when those hits lapse, in Unix seconds
box:TABLE:PRIZE    how many of a box's prize have been taken
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping

from haversack_loot.tables.references import all_entries
from haversack_loot.tables.schema import Entry, Limit, Table

LIMIT, BOX, UNTIL = "limit:", "box:", ":until"


class Counters(dict[str, int]):
    """The counters that a roll has read or moved. Any other is taken from `stored` when needed."""

    def __init__(self, stored: Mapping[str, int], at_once: Iterable[str] = ()) -> None:
        super().__init__({name: stored.get(name, 0) for name in at_once})
        self.stored = stored

    def __missing__(self, name: str) -> int:
        return self.setdefault(name, self.stored.get(name, 0))

    def hits_left(self, limit: Limit, time_ms: int) -> int:
        return max(limit.count - self._hits(limit, time_ms), 0)

    def count_hit(self, limit: Limit, time_ms: int) -> None:
        hits = self._hits(limit, time_ms)
        if limit.per_seconds and not hits:
            self[f"{limit.counter}{UNTIL}"] = end_of_period(limit, time_ms)
        self[f"{limit.counter}"] = hits + 1

    def _hits(self, limit: Limit, time_ms: int) -> int:
        has_lapsed = limit.per_seconds and self[f"{limit.counter}{UNTIL}"] * 1000 <= time_ms
        return 0 if has_lapsed else self[f"{limit.counter}"]


def end_of_period(limit: Limit, time_ms: int) -> int:
    """Returns it in Unix seconds."""
    return (time_ms // 1000 // limit.per_seconds + 1) * limit.per_seconds


def counted_entries(
    tables: Mapping[str, Table], name: str, new_ids: Mapping[str, str] | None = None
) -> list[Entry]:
    """Returns a table's entries, with each limit's counter named in full. A box's prizes get a limit each.

    With `new_ids`, the names are those that the counters would have once these items were renamed.
    """
    entries, is_box, seen = all_entries(tables, name), tables[name].box, Counter[str]()
    for index, entry in enumerate(entries):
        if not (is_box or entry.limit):
            continue
        item = entry.item and (new_ids or {}).get(entry.item, entry.item)
        prize = item or entry.table or entry.modifier or ("nothing" if entry.nothing else "modifier")
        seen[prize] += 1
        if entry.limit:
            limit = entry.limit.model_copy(update={"counter": LIMIT + (entry.limit.counter or prize)})
        else:
            counter = f"{BOX}{name}:{prize}" + (f"#{seen[prize]}" if seen[prize] > 1 else "")
            limit = Limit.model_construct(count=int(entry.weight), counter=counter)
        entries[index] = entry.model_copy(update={"limit": limit})
    return entries


def limits_in(tables: Mapping[str, Table], new_ids: Mapping[str, str] | None = None) -> Iterator[Limit]:
    """Yields the limit of every entry that has one, and of every prize in a box."""
    return (each.limit for name in tables for each in counted_entries(tables, name, new_ids) if each.limit)


def names_of(limit: Limit) -> list[str]:
    return [f"{limit.counter}", *([f"{limit.counter}{UNTIL}"] if limit.per_seconds else [])]


def stored_names(counter: str) -> list[str]:
    """Returns the stored names of a limit's or a prize's counter. Any limit may have had a period."""
    return [counter, counter + UNTIL] if counter.startswith(LIMIT) else [counter]


def renames_with_items(tables: Mapping[str, Table], new_ids: Mapping[str, str]) -> dict[str, str]:
    """Returns the new names of the counters that are named after items which are renamed."""
    pairs = zip(limits_in(tables), limits_in(tables, new_ids), strict=True)
    names = (
        each
        for was, now in pairs
        for each in zip(stored_names(f"{was.counter}"), stored_names(f"{now.counter}"), strict=True)
    )
    return {was: now for was, now in names if was != now}


def renames_leading_to(tables: Mapping[str, Table], new_ids: Mapping[str, str]) -> dict[str, str]:
    """Returns the names that these tables' counters would have had under their items' earlier ids.

    Each comes with its name now. The tables need not have been published when the item was renamed.
    """
    renames: dict[str, str] = {}
    left = dict(new_ids)
    while left:
        earlier_ids = {now: earlier for earlier, now in left.items()}
        renames |= {was: now for now, was in renames_with_items(tables, earlier_ids).items()}
        left = {earlier: now for earlier, now in left.items() if earlier_ids[now] != earlier}
    return renames


def moves_for(used: Collection[str], stored: Mapping[str, int], renames: Mapping[str, str]) -> dict[str, str]:
    """Returns the names to which stored counters must move, for a roll that uses these names to find them.

    `renames` are the latest version's. For a roll of an earlier version, a counter moves back.
    """
    if not renames:
        return {}
    as_used = {renames.get(name, name): name for name in sorted(used)}
    latest = {name: renames.get(name, name) for name, count in stored.items() if count and name not in used}
    return {name: to for name, now in latest.items() if (to := as_used.get(now, now)) != name}


def under_new_names(counters: Mapping[str, int], renames: Mapping[str, str]) -> dict[str, int]:
    renamed: Counter[str] = Counter()
    for name, count in counters.items():
        now = renames.get(name, name)
        renamed[now] = max(renamed[now], count) if is_time(now) else renamed[now] + count
    return dict(renamed)


def without_lapsed(counters: Mapping[str, int], limits: Mapping[str, Limit], time_ms: int) -> dict[str, int]:
    """Returns the counters as a roll would count them. One that no limit uses goes by its stored time."""

    def counts(name: str) -> bool:
        hits = name.removesuffix(UNTIL) if is_time(name) else name
        limit = limits.get(hits)
        has_period = limit.per_seconds if limit else is_time(hits + UNTIL) and hits + UNTIL in counters
        return counters.get(hits + UNTIL, 0) * 1000 > time_ms if has_period else name == hits

    return {name: count for name, count in counters.items() if counts(name)}


def is_time(name: str) -> bool:
    return name.startswith(LIMIT) and name.endswith(UNTIL)


def changes_for(asked: Mapping[str, int], limits: Mapping[str, Limit], time_ms: int) -> dict[str, int]:
    """Returns what to store to set these counters. `box:TABLE` stands for all of its prizes."""
    changes: dict[str, int] = {}
    for name, count in asked.items():
        is_box = name.startswith(BOX) and name not in limits
        prizes = [each for each in limits if each.startswith(f"{name}:")] if is_box else []
        changes |= dict.fromkeys(prizes or [name], count)
        if (limit := limits.get(name)) and limit.per_seconds:
            changes[name + UNTIL] = asked.get(name + UNTIL, count and end_of_period(limit, time_ms))
    return changes
