"""Follows an item from one owner onwards, through gives, splits and merges."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from haversack import Inventory
from haversack.errors import OwnerNotFound
from haversack.v1 import history_pb2 as pb
from haversack.v1.ledger_pb2 import Gap
from haversack.v1.state_pb2 import Item

LOSSES = (pb.HISTORY_KIND_DESTROYED, pb.HISTORY_KIND_EXPIRED)
# Coins spread without end. A sword takes one for each change of hands.
MOST_STACKS = 500


class Holding(NamedTuple):
    owner: str
    item: Item


@dataclass(frozen=True)
class Trail:
    steps: list[pb.HistoryEntry]
    """Oldest first."""
    holdings: list[Holding]
    """The stacks on the trail that exist now."""
    cold: list[str]
    """The owners that it went to, and whose history no longer tells of it."""
    cut_short: bool
    """It spread over more stacks than are followed."""
    gaps: list[Gap]
    """Where the histories that it passes through are cut."""

    @property
    def losses(self) -> list[pb.HistoryEntry]:
        return [step for step in self.steps if step.kind in LOSSES]


class _Lead(NamedTuple):
    owner: str
    item_id: str
    cause: pb.HistoryEntry | None
    """The step that led here. What the stack did before is not part of the trail."""


def follow(inventory: Inventory, owner: str, item_id: str) -> Trail:
    """Traces an item through owners' histories. After a merge, the trail is that of the whole stack."""
    gaps: list[Gap] = []

    def note_gap(gap: Gap) -> None:
        if gap not in gaps:
            gaps.append(gap)

    @cache
    def history_of(owner: str, item_id: str) -> list[pb.HistoryEntry]:
        return list(inventory.history(owner, item_id=item_id, on_gap=note_gap))[::-1]

    @cache
    def items_of(owner: str) -> dict[str, Item]:
        try:
            return {item.id: item for item in inventory.get(owner).items}
        except OwnerNotFound:
            return {}

    steps: dict[tuple[str, str], pb.HistoryEntry] = {}
    followed: set[tuple[str, str, str]] = set()
    stacks: dict[tuple[str, str], bool] = {}  # Whether the history tells of each.
    leads = deque([_Lead(owner, item_id, None)])
    while leads and len(stacks) < MOST_STACKS:
        lead = leads.popleft()
        entries = _since(lead.cause, history_of(lead.owner, lead.item_id))
        stacks[lead.owner, lead.item_id] = stacks.get((lead.owner, lead.item_id), False) or bool(entries)
        for entry in entries:
            steps[entry.owner, entry.id] = entry
            if (entry.owner, entry.id, lead.item_id) not in followed:
                followed.add((entry.owner, entry.id, lead.item_id))
                leads.extend(_onward(entry, lead.item_id))

    holdings = [Holding(holder, item) for holder, stack in stacks if (item := items_of(holder).get(stack))]
    cold = [holder for (holder, stack), told in stacks.items() if not told and stack not in items_of(holder)]
    ordered = _in_order(list(steps.values()))
    made_at_ms = ordered[0].time_ms if ordered and ordered[0].kind == pb.HISTORY_KIND_CREATED else 0
    later_gaps = [gap for gap in gaps if gap.until_ms > made_at_ms]
    return Trail(ordered, holdings, list(dict.fromkeys(cold)), bool(leads), later_gaps)


def _since(cause: pb.HistoryEntry | None, entries: Sequence[pb.HistoryEntry]) -> Sequence[pb.HistoryEntry]:
    if cause is None:
        return entries
    for place, entry in enumerate(entries):
        is_other_half = entry.kind == pb.HISTORY_KIND_RECEIVED and (entry.counterparty, entry.request_id) == (
            cause.owner,
            cause.request_id,
        )
        if entry == cause or is_other_half:
            return entries[place:]
    return [entry for entry in entries if entry.time_ms >= cause.time_ms]


def _onward(entry: pb.HistoryEntry, item_id: str) -> list[_Lead]:
    if entry.item.id != item_id:
        went_into_it = entry.kind in (pb.HISTORY_KIND_RECEIVED, pb.HISTORY_KIND_SPLIT)
        return [_Lead(entry.owner, entry.item.id, entry)] if went_into_it else []
    if entry.kind == pb.HISTORY_KIND_GIVEN:
        return [_Lead(entry.counterparty, item_id, entry)]
    if entry.kind == pb.HISTORY_KIND_MERGED:
        return [_Lead(entry.owner, entry.related_item_id, entry)]
    return []


def _in_order(steps: list[pb.HistoryEntry]) -> list[pb.HistoryEntry]:
    """Sorts steps by time, but keeps each owner's order, and GIVEN before its RECEIVED: clocks differ."""
    untold: defaultdict[str, deque[pb.HistoryEntry]] = defaultdict(deque)
    for step in sorted(steps, key=lambda step: [int(part) for part in re.findall(r"\d+", step.id)]):
        untold[step.owner].append(step)
    gifts = Counter(_gift_of(step) for step in steps if step.kind == pb.HISTORY_KIND_GIVEN)

    def turn(step: pb.HistoryEntry) -> tuple[bool, int]:
        return step.kind == pb.HISTORY_KIND_RECEIVED and gifts[_gift_of(step)] > 0, step.time_ms

    ordered = []
    while heads := [queue[0] for queue in untold.values() if queue]:
        step = untold[min(heads, key=turn).owner].popleft()
        ordered.append(step)
        if step.kind == pb.HISTORY_KIND_GIVEN:
            gifts[_gift_of(step)] -= 1
    return ordered


def _gift_of(half: pb.HistoryEntry) -> tuple[str, str, str]:
    """Returns the giver, the receiver and the request id, which pair a GIVEN entry with its RECEIVED."""
    if half.kind == pb.HISTORY_KIND_GIVEN:
        return half.owner, half.counterparty, half.request_id
    return half.counterparty, half.owner, half.request_id
