"""Times as people read them."""

from datetime import UTC, datetime


def utc(time_ms: int) -> str:
    """Returns the date and time without the zone's name, for where a heading or the sentence gives that."""
    return f"{datetime.fromtimestamp(time_ms / 1000, UTC):%Y-%m-%d %H:%M:%S}"


def moment(time_ms: int) -> str:
    return f"{utc(time_ms)} UTC"
