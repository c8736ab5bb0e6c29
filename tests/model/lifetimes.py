"""The only lifetimes in a game. One is always waited out and the others never end, so speed cannot matter."""

from typing import NamedTuple

from tests.model.reference.timing import FromNow, after

BRIEF, WEEK, MONTH = 0.001, 7 * 86400, 30 * 86400
BRIEF_MS = after(BRIEF).ms
PERIOD_MS = 1000
"""Of every limit and restock that has one. It too is waited out."""
_ALL = [after(seconds) for seconds in (BRIEF, WEEK, MONTH)]


class Span(NamedTuple):
    """When a transaction ran, by Redis's clock. No two spans share a millisecond."""

    first_ms: int
    last_ms: int

    def relative(self, time):
        """A time that was set in this span, as the model puts it. Any other stays as it is."""
        if not time or isinstance(time, FromNow):
            return time
        return next((each for each in _ALL if self.first_ms <= time - each.ms <= self.last_ms), time)


NO_SPAN = Span(0, -1)
