"""Says in words where a record is cut."""

from datetime import UTC, datetime

from haversack.v1 import ledger_pb2 as pb

_CAUSES = {
    pb.GAP_CAUSE_NOT_KEPT: "they were not kept",
    pb.GAP_CAUSE_RETENTION: "retention has removed them",
    pb.GAP_CAUSE_LOST: "the ledger has lost them",
}


def utc(time_ms: int) -> str:
    return f"{datetime.fromtimestamp(time_ms / 1000, UTC):%Y-%m-%d %H:%M:%S}"


def describe_gap(gap: pb.Gap) -> str:
    span = f"{utc(gap.from_ms)} to" if gap.from_ms else "before"
    cause = _CAUSES.get(gap.cause, "the cause is unknown")
    return f"Records from {span} {utc(gap.until_ms)} UTC may be missing: {cause}"
