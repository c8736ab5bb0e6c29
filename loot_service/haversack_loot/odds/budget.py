"""A bound on the work of an answer."""

from threading import Event

STEPS = 3_000_000  # About a second.
QUICK_STEPS = 30_000


class TooLarge(Exception):
    """There is no exact answer at a bearable cost."""


class Abandoned(Exception):
    """Nobody waits for the answer any more."""


class Budget:
    """Another thread may set `stop`, which ends the work at its next step."""

    def __init__(self, steps: int, stop: Event | None = None) -> None:
        self._left = steps
        self._stop = stop

    def require(self, steps: int) -> None:
        """Gives up at once on work that is known to be too much."""
        if self._stop and self._stop.is_set():
            raise Abandoned
        if steps > self._left:
            raise TooLarge

    def spend(self, steps: int) -> None:
        """Call it before the work."""
        self.require(steps)
        self._left -= steps
