"""Says in words where a record is cut."""

from haversack.v1 import ledger_pb2 as pb
from haversack_tools.text.times import moment, utc

NOTABLE_LAG_SECONDS = 3

_CAUSES = {
    pb.GAP_CAUSE_NOT_KEPT: "they were not kept",
    pb.GAP_CAUSE_RETENTION: "retention has removed them",
    pb.GAP_CAUSE_LOST: "the ledger has lost them",
}


def describe_gap(gap: pb.Gap) -> str:
    span = f"{utc(gap.from_ms)} to" if gap.from_ms else "before"
    cause = _CAUSES.get(gap.cause, "the cause is unknown")
    return f"Records from {span} {moment(gap.until_ms)} may be missing: {cause}"


def ledger_warnings(status: pb.LedgerStatus) -> list[str]:
    """Returns why the ledger's totals may not be whole. Retention is no cause: it removes no totals."""
    lost = [f"{describe_gap(gap)}." for gap in status.gaps if gap.cause == pb.GAP_CAUSE_LOST]
    if status.state == pb.LEDGER_STATE_OPENING:
        return ["The ledger is still opening, so these figures are not yet whole.", *lost]
    if status.lag_seconds > NOTABLE_LAG_SECONDS:
        return [f"The ledger is {status.lag_seconds:,.0f} s behind the game.", *lost]
    return lost
