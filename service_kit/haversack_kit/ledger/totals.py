"""What both services' daily totals share: their days, and the range of an amount."""

DAY_MS = 24 * 3600 * 1000
"""Totals are kept by day, in UTC."""

_LARGEST = 2**63 - 1


def days_between(since_ms: int, until_ms: int) -> tuple[int, int]:
    """Returns the first day that a span touches, and the day after its last. An `until_ms` of 0 is no end."""
    return since_ms // DAY_MS, -(-(until_ms or _LARGEST) // DAY_MS)


def in_64_bits(amount: int) -> int:
    """Returns the nearest amount that a message's field can hold."""
    return max(min(int(amount), _LARGEST), -_LARGEST)
