"""What the code that serves a call may know of it, apart from its request."""

from contextvars import ContextVar
from typing import NamedTuple

from haversack_kit.server.capacity import Capacity

LARGE_BYTES = 64 * 1024
"""A request or an answer above this size is large: its bytes are counted, and it is made in turn."""

# Allows for the time that a request spends on its way, and for unequal clocks.
MARGIN_SECONDS, LARGEST_SHARE_FOR_MARGIN = 30, 0.1


class Call(NamedTuple):
    connection: str
    """The caller's end of its connection, which is what callers are told apart by."""
    first_sent_at: float
    """When its request was first sent, by `time.monotonic`. For a first attempt, when it arrived."""
    is_repeat: bool
    large_bytes: Capacity

    def too_late_at(self, remembered_seconds: float) -> float:
        """The time after which a missing receipt no longer proves that the request has not run.

        A first attempt has such a time too, since it may be held up until its own repeat is forgotten.
        """
        seconds = remembered_seconds - min(MARGIN_SECONDS, remembered_seconds * LARGEST_SHARE_FOR_MARGIN)
        return self.first_sent_at + (seconds if self.is_repeat else max(seconds, MARGIN_SECONDS))


_BACKGROUND = Call("", float("inf"), False, Capacity(1, "bytes"))
current_call: ContextVar[Call] = ContextVar("current_call", default=_BACKGROUND)
