"""Checks a whole deployment, while it runs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from haversack import Inventory, Loot
from haversack.errors import LedgerMismatch, NewerFormat, OwnerNotFound, Unavailable
from haversack.v1 import economy_pb2, history_pb2, loot_pb2
from haversack.v1.ledger_pb2 import LEDGER_STATE_NONE
from haversack_tools.support.work import Progress, in_parallel, unseen
from haversack_tools.text.entries import word_for
from haversack_tools.text.times import moment

# A true duplicate that is being moved about escapes one rereading, but hardly several.
REREADINGS = 3


class Finding(NamedTuple):
    kind: str
    owner: str
    message: str


@dataclass
class Report:
    owners: int = 0
    items: int = 0
    findings: list[Finding] = field(default_factory=list)


class _Reading(NamedTuple):
    owner: str
    findings: list[Finding]
    revisions: Mapping[str, int]
    """By item id."""
    is_compared: bool = False
    """With the ledger."""


def audit(
    inventory: Inventory,
    loot: Loot,
    *,
    stuck_seconds: float = 60,
    doubts_since_ms: int = 0,
    trades_since_ms: int = 0,
    progress: Progress = unseen,
) -> Report:
    report = Report(findings=_troubled_rolls(loot, stuck_seconds, doubts_since_ms))
    imbalances = _imbalances(inventory, trades_since_ms)  # First: it waits for a ledger that is opening.
    uncompared = 0
    owners = sorted(progress(inventory.list_owners(), "Listing owners"))
    first_holders: dict[str, str] = {}
    suspects: dict[str, set[str]] = defaultdict(set)
    readings = in_parallel(lambda owner: _read(inventory, owner), owners)
    for reading in filter(None, progress(readings, "Auditing owners", len(owners))):
        report.owners += 1
        report.findings += reading.findings
        uncompared += not (reading.is_compared or reading.findings)
        for item_id in reading.revisions:
            first = first_holders.setdefault(item_id, reading.owner)
            if first != reading.owner:
                suspects[item_id] |= {first, reading.owner}
    report.items = len(first_holders)
    report.findings += _duplicates(inventory, suspects)
    if imbalances == [] and uncompared:
        imbalances = [Finding("unchecked", "", f"the ledger did not answer for {uncompared:,} of the owners")]
    report.findings += imbalances or []
    return report


def _imbalances(inventory: Inventory, trades_since_ms: int) -> list[Finding] | None:
    """Balances the ledger's books. Returns None if the game keeps no ledger."""
    status = inventory.get_ledger()
    if status.state == LEDGER_STATE_NONE:
        return None
    cause = status.cause
    try:
        if not cause:
            found = inventory.audit_ledger()
            return [_finding_of(each) for each in found if not 0 < each.time_ms < trades_since_ms]
    except (Unavailable, LedgerMismatch) as trouble:
        cause = trouble.message
    return [Finding("unchecked", "", f"the books were not balanced: {cause}")]


def _finding_of(each: economy_pb2.Imbalance) -> Finding:
    goods, trade = (
        f"{each.amount:,} × {each.definition}",
        f"at {moment(each.time_ms)} (request {each.request_id})",
    )
    kind, message = {
        economy_pb2.IMBALANCE_KIND_NOT_RECEIVED: (
            "lost",
            f"it gave {goods} {trade}, which {each.counterparty!r} does not have",
        ),
        economy_pb2.IMBALANCE_KIND_NOT_GIVEN: (
            "duplicated",
            f"it received {goods} {trade}, which {each.counterparty!r} has not given up",
        ),
        economy_pb2.IMBALANCE_KIND_SUPPLY: ("supply", f"the holdings differ from the supply by {goods}"),
        economy_pb2.IMBALANCE_KIND_OWNER_MISSING: ("missing", f"Redis has lost this owner, with {goods}"),
    }.get(each.kind, ("imbalance", goods))
    return Finding(kind, each.owner, message)


def _read(inventory: Inventory, owner: str) -> _Reading | None:
    """Audits one owner, or returns None if it is gone. The service sees one moment, so damage is certain."""
    try:
        answer = inventory.audit_owner(owner)
    except OwnerNotFound:
        return None
    except NewerFormat as refusal:
        return _Reading(owner, [Finding("newer_format", owner, refusal.message)], {})
    findings = [
        Finding(word_for(history_pb2.DamageKind, damage.kind), owner, damage.message)
        for damage in answer.damage
    ]
    return _Reading(owner, findings, answer.item_revisions, answer.is_compared_with_ledger)


def _duplicates(inventory: Inventory, suspects: Mapping[str, Iterable[str]]) -> Iterator[Finding]:
    shared: dict[tuple[str, str], set[str]] = defaultdict(set)
    for item_id, holders in suspects.items():
        for pair in combinations(sorted(holders), 2):
            shared[pair].add(item_id)
    for (first, second), item_ids in shared.items():
        for item_id in sorted(_held_by_both(inventory, first, second, item_ids)):
            yield Finding("duplicate", first, f"item {item_id} is also held by {second!r}")


def _held_by_both(inventory: Inventory, first: str, second: str, item_ids: set[str]) -> set[str]:
    """Returns the ids of the items that both owners provably held at the same time.

    An item traded between two readings shows in both. So the first owner is read before and after the second,
    and the item's revision must not have changed.
    """

    def revisions(owner: str) -> Mapping[str, int]:
        reading = _read(inventory, owner)
        return reading.revisions if reading else {}

    proven: set[str] = set()
    for _ in range(REREADINGS):
        before, between, after = revisions(first), revisions(second), revisions(first)
        item_ids = item_ids.intersection(before, between, after)
        proven |= {item_id for item_id in item_ids if before[item_id] == after[item_id]}
        if not (item_ids := item_ids - proven):
            break
        first, second = second, first
    return proven


def _troubled_rolls(loot: Loot, stuck_seconds: float, doubts_since_ms: int) -> list[Finding]:
    try:
        rolls = loot.audit_rolls(stuck_seconds=stuck_seconds)
    except NewerFormat as refusal:
        return [Finding("newer_format", "", f"the rolls were not checked: {refusal.message}")]
    findings = []
    for roll in rolls:
        owner, subject = roll.player or roll.receiver, f"roll {roll.id} for {roll.receiver!r}"
        if roll.status == loot_pb2.ROLL_STATUS_PENDING:
            findings.append(
                Finding("stuck", owner, f"{subject} has been pending for over {stuck_seconds:g} s")
            )
        elif roll.recorded_at_ms >= doubts_since_ms:
            findings.append(
                Finding("in_doubt", owner, f"{subject} may not have arrived: {roll.refusal.message}")
            )
    return findings
